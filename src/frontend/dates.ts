/** `2024-03-01 09:00:00`, or as much of it as `length` digits give. */
export function formatTimestamp(timestamp: string, length = 14): string {
  const [, year, month, day, hour, minute, second] = /^(.{4})(..)?(..)?(..)?(..)?(..)?/.exec(
    timestamp.slice(0, length),
  )!;
  return `${[year, month, day].filter(Boolean).join("-")} ${[hour, minute, second].filter(Boolean).join(":")}`.trim();
}
