// Dates as WARC headers have them, as indexes have them (14-digit timestamps), and as users type them.
import { OptionError } from "../message/error.js";
import { quote } from "../message/problem.js";

/** The length of a timestamp, whose form is `YYYYMMDDhhmmss`. */
export const TIMESTAMP_LENGTH = 14;

/** The groups are the year, month, day, hour, minute, second, fraction, and the zone's hours and minutes. */
const ISO_DATE =
  /^(\d{4})(?:-(\d\d)(?:-(\d{2,3})(?:[T ](\d\d):(\d\d)(?::(\d\d)(?:[.,](\d+))?)? ?(?:Z|([+-]\d\d):?(\d\d)?)?)?)?)?$/i;
const TIMESTAMP = /^(\d{4})(\d\d)(\d\d)(\d\d)(\d\d)(\d\d)$/;

/** A date that is certainly valid: it is in UTC, every part is in range, and it is not 29 February. */
const CERTAINLY_VALID_DATE =
  /^\d{4}-(?!02-(?:29|3)|(?:0[469]|11)-31)(?:0[1-9]|1[0-2])-(?:0[1-9]|[12]\d|3[01])T(?:[01]\d|2[0-3]):[0-5]\d:[0-5]\d(?:\.\d+)?Z$/;

/** The start of a timestamp: a year, and then any number of the later parts, each in its range. */
const TIMESTAMP_PREFIX =
  /^\d{4}(?:(?:0[1-9]|1[0-2])(?:(?:0[1-9]|[12]\d|3[01])(?:(?:[01]\d|2[0-3])(?:[0-5]\d){0,2})?)?)?$/;

/**
 * Parses a W3C date of any precision, from a bare year to fractions of a second, or a 14-digit timestamp.
 * A time without a zone is in UTC. An impossible date gives `undefined`.
 */
export function parseWarcDate(text: string | undefined): Date | undefined {
  if (text === undefined) return undefined;
  const parts = ISO_DATE.exec(text) ?? TIMESTAMP.exec(text);
  if (!parts) return undefined;
  const [
    ,
    year,
    month = 1,
    day = 1,
    hour = 0,
    minute = 0,
    second = 0,
    fraction = "",
    zoneHours,
    zoneMinutes,
  ] = parts;
  const date = startOfDay(Number(year), Number(month), Number(day));
  // Second 60 is a leap second.
  if (!date || Number(hour) > 23 || Number(minute) > 59 || Number(second) > 60) return undefined;
  const utcMinute = Number(minute) - zoneOffsetInMinutes(zoneHours, zoneMinutes);
  const milliseconds = Number(`${fraction}000`.slice(0, 3));
  date.setUTCHours(Number(hour), utcMinute, Number(second), milliseconds);
  return date;
}

/** The first year of the web. A malformed date that seems to be earlier has been misread. */
const FIRST_PLAUSIBLE_YEAR = 1990;
/** A date as HTTP writes it, such as `Sun, 06 Nov 1994 08:49:37 GMT`. */
const HTTP_DATE = /^[a-z]{3,9},? \d{1,2}[ -][a-z]{3}[ -]\d{2,4} \d\d:\d\d:\d\d (?:GMT|UTC|[+-]\d{4})$/i;

/**
 * Reads as much as makes sense of a date that `parseWarcDate` refuses, so that its record can still be indexed. It keeps
 * the parts up to the first impossible one, so day 00 gives the start of the month. It also reads HTTP dates and Unix time.
 */
export function salvageDate(text: string): Date | undefined {
  if (HTTP_DATE.test(text)) return plausible(new Date(text));
  const standard = plausible(parseWarcDate(text));
  if (standard) return standard;
  const digits = /^\d*/.exec(text.replace(/[-/:.T ](?=\d\d)/g, ""))![0];
  for (
    let length = Math.min(digits.length - (digits.length % 2), TIMESTAMP_LENGTH);
    length >= 4;
    length -= 2
  ) {
    const date = plausible(parseWarcDate(digits.slice(0, length) + "00000101000000".slice(length)));
    if (date) return date;
  }
  if (/^\d{9,10}$/.test(text)) return plausible(new Date(Number(text) * 1000));
  return /^\d{12,13}$/.test(text) ? plausible(new Date(Number(text))) : undefined;
}

function plausible(date: Date | undefined): Date | undefined {
  const year = date?.getUTCFullYear() ?? NaN;
  return year >= FIRST_PLAUSIBLE_YEAR && year < 2100 ? date : undefined;
}

/** Returns midnight UTC on a day, or `undefined` if there is no such day. January is month 1. */
function startOfDay(year: number, month: number, day: number): Date | undefined {
  const date = new Date(0);
  date.setUTCFullYear(year, month - 1, day);
  // ClueWeb09 has the day of the year in place of the day of the month.
  if (date.getUTCMonth() !== month - 1) date.setUTCFullYear(year, 0, day);
  return date.getUTCMonth() === month - 1 && date.getUTCFullYear() === year ? date : undefined;
}

/** `hours` has a sign, such as `-05`, which applies to the minutes too. */
function zoneOffsetInMinutes(hours: string | undefined, minutes = "0"): number {
  if (hours === undefined) return 0;
  const sign = hours.startsWith("-") ? -1 : 1;
  return Number(hours) * 60 + sign * Number(minutes);
}

/** Whether text is a valid date. Unlike `parseWarcDate`, this does not accept a day of the year. */
export function isWarcDate(text: string): boolean {
  if (CERTAINLY_VALID_DATE.test(text)) return true;
  const day = Number(text.split(/[-T]/)[2]);
  if (day > 31) return false;
  return parseWarcDate(text) !== undefined;
}

/** Formats a date as the 14-digit timestamp that indexes and replay URLs use. */
export function toTimestamp(date: Date): string {
  return date.toISOString().replace(/\D/g, "").slice(0, TIMESTAMP_LENGTH);
}

/** Converts a 14-digit timestamp to milliseconds since 1970. */
export function timestampToMillis(timestamp: string): number {
  const digits = (from: number, to: number): number => Number(timestamp.slice(from, to));
  return Date.UTC(
    digits(0, 4),
    digits(4, 6) - 1,
    digits(6, 8),
    digits(8, 10),
    digits(10, 12),
    digits(12, 14),
  );
}

/** Describes the dates that a user may type, for error messages. */
export const DATE_FORMS =
  "a date in UTC that starts with its year, such as 2024, 2024-03-01 or 20240301090000";

/**
 * Parses a date as a user types it, such as `2024`, `2024-03-01`, `2024/03/01 09:00` or `20240301090000`. Returns
 * the digits that a timestamp would start with, or `undefined` if the text is not a date.
 */
export function parseTypedDate(text: string): string | undefined {
  const withoutZone = text.trim().replace(/(?:\.\d+)?z$/i, "");
  const [year = "", ...laterParts] = withoutZone.split(/[-/.:T ]+/i);
  if (laterParts.length > 0 && year.length !== 4) return undefined;
  const digits = year + laterParts.map((part) => part.padStart(2, "0")).join("");
  return TIMESTAMP_PREFIX.test(digits) ? digits : undefined;
}

/**
 * Returns the timestamps that bound a period between two typed dates. Both dates are included whole, so `2024` to
 * `2024` is that year. A missing date leaves that end open.
 */
export function periodOf(dates: {
  readonly from?: string | undefined;
  readonly to?: string | undefined;
}): [first: string, last: string] {
  const first = paddedTimestamp(dates.from, "0");
  const last = paddedTimestamp(dates.to, "9");
  if (first > last) throw new OptionError(`the period ends (${dates.to}) before it starts (${dates.from})`);
  return [first, last];
}

function paddedTimestamp(text: string | undefined, padding: "0" | "9"): string {
  if (text === undefined) return padding.repeat(TIMESTAMP_LENGTH);
  const digits = parseTypedDate(text);
  if (digits === undefined) throw new OptionError(`expected ${DATE_FORMS}, not ${quote(text)}`);
  return digits.padEnd(TIMESTAMP_LENGTH, padding);
}
