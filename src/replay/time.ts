// The times that requests ask for, as 14-digit timestamps.
import { parseWarcDate, timestampToMillis, toTimestamp } from "../warc/date.js";
import { type Exchange, headerOf, HttpError } from "./http.js";

/** The capture that is closest to this time is the latest one. */
export const END_OF_TIME = "99991231235959";

const HTTP_DATE = /^\w{3}, \d\d? \w{3} \d{4} \d\d:\d\d:\d\d GMT$/;

/** Completes a partial timestamp to the last second that it can mean, as pywb does: `2024` is the end of that year. */
export function lastMoment(digits: string): string {
  const padded = digits.padEnd(14, "9");
  const twoDigitsAt = (position: number, min: number, max: number): string => {
    const value = Number(padded.slice(position, position + 2));
    return String(Math.max(min, Math.min(max, value))).padStart(2, "0");
  };
  const year = padded.slice(0, 4);
  const month = twoDigitsAt(4, 1, 12);
  // Day 0 of the next month is the last day of this one.
  const daysInMonth = new Date(Date.UTC(Number(year), Number(month), 0)).getUTCDate();
  const day = twoDigitsAt(6, 1, daysInMonth);
  const hour = twoDigitsAt(8, 0, 23);
  const minute = twoDigitsAt(10, 0, 59);
  const second = twoDigitsAt(12, 0, 59);
  return year + month + day + hour + minute + second;
}

/** Formats a timestamp for an HTTP header. */
export function httpDate(timestamp: string): string {
  return new Date(timestampToMillis(timestamp)).toUTCString();
}

/** The time in a request's `Accept-Datetime` header, if it has one. An ISO 8601 date is accepted too. */
export function acceptedTime(exchange: Exchange): string | undefined {
  const value = headerOf(exchange, "accept-datetime");
  if (value === undefined) return undefined;
  const date = HTTP_DATE.test(value) ? new Date(value) : parseWarcDate(value);
  if (date && !Number.isNaN(date.getTime())) return toTimestamp(date);
  throw new HttpError(400, 'Accept-Datetime must be a date such as "Fri, 01 Mar 2024 09:00:00 GMT"');
}
