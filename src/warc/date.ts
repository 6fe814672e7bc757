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
