/** The wait that a `Retry-After` value asks for, as seconds or as a date. It is 0 if the value is missing or malformed. */
export function retryAfterMs(value = ""): number {
  if (/^\d+$/.test(value)) return 1000 * Number(value);
  const time = Date.parse(value);
  return Number.isNaN(time) ? 0 : time - Date.now();
}
