import { quote } from "../message/problem.js";
import { OptionError } from "../message/error.js";

const ISO =
  /^(\d{4})(?:-(\d\d)(?:-(\d{2,3})(?:[T ](\d\d):(\d\d)(?::(\d\d)(?:[.,](\d+))?)? ?(?:Z|([+-]\d\d):?(\d\d)?)?)?)?)?$/i;
const COMPACT = /^(\d{4})(\d\d)(\d\d)(\d\d)(\d\d)(\d\d)$/;

/** Dates that need no closer look: in UTC, and not on 29 February. */
const PLAINLY_VALID =
  /^\d{4}-(?!02-(?:29|3)|(?:0[469]|11)-31)(?:0[1-9]|1[0-2])-(?:0[1-9]|[12]\d|3[01])T(?:[01]\d|2[0-3]):[0-5]\d:[0-5]\d(?:\.\d+)?Z$/;

/**
 * Reads a W3C date of any precision, from a bare year to fractions of a second, or a 14-digit timestamp.
 * A time without a zone is UTC. An impossible date gives `undefined`.
 */
export function parseWarcDate(text: string | undefined): Date | undefined {
  const parts = text === undefined ? null : (ISO.exec(text) ?? COMPACT.exec(text));
  if (!parts) return undefined;
  const [, year, month = 1, day = 1, hour = 0, minute = 0, second = 0, fraction = "", zone, zoneMinute] =
    parts;
  const date = new Date(0);
  date.setUTCFullYear(Number(year), Number(month) - 1, Number(day));
  // ClueWeb09 has the day of the year in place of the day of the month.
  if (date.getUTCMonth() !== Number(month) - 1) date.setUTCFullYear(Number(year), 0, Number(day));
  if (date.getUTCMonth() !== Number(month) - 1 || date.getUTCFullYear() !== Number(year)) return undefined;
  if (Number(hour) > 23 || Number(minute) > 59) return undefined;
  if (Number(second) > 60) return undefined;
  const shift = zone ? Number(zone) * 60 + Number(zone[0] + (zoneMinute ?? "0")) : 0;
  date.setUTCHours(
    Number(hour),
    Number(minute) - shift,
    Number(second),
    Number(`${fraction}000`.slice(0, 3)),
  );
  return date;
}

export function isWarcDate(text: string): boolean {
  return (
    PLAINLY_VALID.test(text) || (!(Number(text.split(/[-T]/)[2]) > 31) && parseWarcDate(text) !== undefined)
  );
}

/** The 14 digits that indexes and replay URLs use for a time. */
export function toTimestamp(date: Date): string {
  return date.toISOString().replace(/\D/g, "").slice(0, 14);
}

export const DATE_FORMS =
  "a date in UTC that starts with its year, such as 2024, 2024-03-01 or 20240301090000";

/** `2024`, `2024-03-01`, `2024/03/01 09:00` or `20240301090000`, as the digits that a timestamp starts with. */
export function typedDate(text: string): string | undefined {
  const [year = "", ...rest] = text
    .trim()
    .replace(/(?:\.\d+)?z$/i, "")
    .split(/[-/.:T ]+/i);
  if (rest.length > 0 && year.length !== 4) return undefined;
  const digits = year + rest.map((part) => part.padStart(2, "0")).join("");
  return /^\d{4}(?:(?:0[1-9]|1[0-2])(?:(?:0[1-9]|[12]\d|3[01])(?:(?:[01]\d|2[0-3])(?:[0-5]\d){0,2})?)?)?$/.exec(
    digits,
  )?.[0];
}

/** The first and last timestamp of a period. Both ends count whole: `2024` to `2024` is that year. */
export function periodOf({
  from,
  to,
}: {
  readonly from?: string | undefined;
  readonly to?: string | undefined;
}): [string, string] {
  const padded = (text: string | undefined, filler: string): string => {
    const digits = text === undefined ? "" : typedDate(text);
    if (digits === undefined) throw new OptionError(`expected ${DATE_FORMS}, not ${quote(text!)}`);
    return digits.padEnd(14, filler);
  };
  const period: [string, string] = [padded(from, "0"), padded(to, "9")];
  if (period[0] > period[1]) throw new OptionError(`the period ends (${to}) before it starts (${from})`);
  return period;
}

/** A timestamp in milliseconds. */
export function timeOf(timestamp: string): number {
  const part = (from: number, to: number): number => Number(timestamp.slice(from, to));
  return Date.UTC(part(0, 4), part(4, 6) - 1, part(6, 8), part(8, 10), part(10, 12), part(12, 14));
}
