import { parseWarcDate, timeOf, toTimestamp } from "../warc/date.js";
import { type Exchange, headerOf, HttpError } from "./http.js";

/** Stands for "the latest capture". */
export const END_OF_TIME = "99991231235959";

/** The last second that 1 to 14 digits can mean, as pywb takes them: `2024` is the end of that year. */
export function lastMoment(digits: string): string {
  const padded = digits.padEnd(14, "9");
  const part = (from: number, least: number, most: number): string =>
    String(Math.max(least, Math.min(most, Number(padded.slice(from, from + 2))))).padStart(2, "0");
  const year = padded.slice(0, 4);
  const month = part(4, 1, 12);
  const days = new Date(Date.UTC(Number(year), Number(month), 0)).getUTCDate();
  return year + month + part(6, 1, days) + part(8, 0, 23) + part(10, 0, 59) + part(12, 0, 59);
}

export function httpDate(timestamp: string): string {
  return new Date(timeOf(timestamp)).toUTCString();
}

/** The time that a Memento client asks for. */
export function acceptedTime(exchange: Exchange): string | undefined {
  const value = headerOf(exchange, "accept-datetime");
  if (value === undefined) return undefined;
  const date = /^\w{3}, \d\d? \w{3} \d{4} \d\d:\d\d:\d\d GMT$/.test(value)
    ? new Date(value)
    : parseWarcDate(value);
  if (date && !Number.isNaN(date.getTime())) return toTimestamp(date);
  throw new HttpError(400, 'Accept-Datetime must be a date such as "Fri, 01 Mar 2024 09:00:00 GMT"');
}
