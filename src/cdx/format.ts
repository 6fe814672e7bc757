// Formats index entries as lines of CDX or CDXJ.
import { OptionError } from "../message/error.js";
import { escapeField, toJson } from "../message/escape.js";
import type { CdxEntry } from "./entry.js";

/** Options that choose how index entries are written. */
export interface FormatOptions {
  /** The format: `CDX11` (the default), `CDX10`, `CDX9`, `CDXJ`, or a legend of field letters such as `N b a V g`. */
  readonly format?: string | undefined;
  /** Prints each digest as it is stored, and not as bare base32. */
  readonly digestUnchanged?: boolean | undefined;
}

/** Turns index entries into the lines of one index format. */
export interface CdxFormat {
  /** The line that starts a file and names the fields. CDXJ has none. */
  readonly header: string | undefined;
  /** Formats one entry, without a line end. */
  line(entry: CdxEntry): string;
}

const LEGENDS = new Map([
  ["CDX9", "N b a m s k r V g"],
  ["CDX10", "N b a m s k r M V g"],
  ["CDX11", "N b a m s k r M S V g"],
]);

type FieldFormatters = Record<string, (entry: CdxEntry) => string | undefined>;

const escaped = (value: string | undefined): string | undefined => value && escapeField(value);

/** The value of each field, by its letter in the CDX specification. */
const FORMATTERS: FieldFormatters = {
  N: (entry) => escaped(entry.key),
  b: (entry) => entry.timestamp,
  a: (entry) => escaped(entry.url),
  m: (entry) => escaped(entry.mime) ?? "application/octet-stream",
  s: (entry) => String(entry.status || 200),
  k: (entry) => entry.digest?.base32 ?? escaped(entry.digest?.value),
  r: (entry) => escaped(entry.redirect),
  S: (entry) => String(entry.length),
  V: (entry) => String(entry.offset),
  g: (entry) => escaped(entry.filename),
};

/** Returns a formatter that writes entries as jwarc does. Letters of the CDX specification that have no value here print `-`. */
export function cdxFormat({ format = "CDX11", digestUnchanged }: FormatOptions = {}): CdxFormat {
  if (format.toUpperCase() === "CDXJ") return { header: undefined, line: cdxjLine };
  const legend = LEGENDS.get(format.toUpperCase()) ?? parseLegend(format);
  const formatters: FieldFormatters = digestUnchanged
    ? { ...FORMATTERS, k: (entry) => escaped(entry.digest?.raw) }
    : FORMATTERS;
  const fields = legend.split(" ").map((letter) => formatters[letter]);
  return {
    header: ` CDX ${legend}`,
    line(entry) {
      let line = "";
      for (const field of fields) {
        if (line !== "") line += " ";
        line += field?.(entry) || "-";
      }
      return line;
    },
  };
}

/** Accepts field letters between spaces or commas, with or without the leading `CDX` of a header line. */
function parseLegend(format: string): string {
  const legend = format
    .replace(/^\s*CDX\s/, "")
    .trim()
    .split(/[\s,]+/)
    .join(" ");
  if (/^[a-z](?: [a-z])*$/i.test(legend)) return legend;
  throw new OptionError(
    `the format must be CDX9, CDX10, CDX11, CDXJ or field letters such as "N b a", not "${format}"`,
  );
}

function cdxjLine(entry: CdxEntry): string {
  const { url, mime, status, digest, length, offset, filename, method, requestBody } = entry;
  const fields = {
    url,
    mime,
    status: status || undefined,
    digest: digest?.raw,
    length,
    offset,
    filename,
    method,
    requestBody,
  };
  const members = Object.entries(fields)
    .filter(([, value]) => value !== undefined)
    .map(([name, value]) => `"${name}": ${toJson(String(value))}`);
  return `${escapeField(entry.key)} ${entry.timestamp} {${members.join(", ")}}`;
}
