// Formats timestamps of up to 14 digits, such as `20240301090000`.

/** The number of digits that give a timestamp's day. */
export const DAY_DIGITS = 8;

/** Formats a timestamp as `2024-03-01 09:00:00`. A shorter timestamp gives as much of that as it has digits for. */
export function formatTimestamp(timestamp: string): string {
  const [, year, month, day, hour, minute, second] = /^(.{4})(..)?(..)?(..)?(..)?(..)?/.exec(timestamp)!;
  const date = [year, month, day].filter(Boolean).join("-");
  const time = [hour, minute, second].filter(Boolean).join(":");
  return time ? `${date} ${time}` : date;
}

/** Formats a timestamp's day as `2024-03-01`. */
export function formatDay(timestamp: string): string {
  return formatTimestamp(timestamp.slice(0, DAY_DIGITS));
}

/** Formats the days from one timestamp to another. */
export function formatPeriod(first: string | undefined, last: string | undefined): string {
  if (!first || !last) return "No dates";
  const firstDay = formatDay(first);
  const lastDay = formatDay(last);
  return firstDay === lastDay ? firstDay : `${firstDay} to ${lastDay}`;
}
