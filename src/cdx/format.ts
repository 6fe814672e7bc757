import { escapeField, toJson } from "../message/escape.js";
import { OptionError } from "../message/error.js";
import type { CdxEntry } from "./entry.js";

export interface FormatOptions {
  /** `CDX11` (the default), `CDX10`, `CDX9`, `CDXJ`, or a legend of field letters such as `N b a V g`. */
  readonly format?: string | undefined;
  /** Prints the digest as stored, not as bare base32. */
  readonly digestUnchanged?: boolean | undefined;
}

export interface CdxFormat {
  /** The line that starts a file. CDXJ has none. */
  readonly header: string | undefined;
  line(entry: CdxEntry): string;
}

const LEGENDS = new Map([
  ["CDX9", "N b a m s k r V g"],
  ["CDX10", "N b a m s k r M V g"],
  ["CDX11", "N b a m s k r M S V g"],
]);

type Field = (entry: CdxEntry) => string | undefined;

const text = (value: string | undefined): string | undefined => value && escapeField(value);

const FIELDS: Record<string, Field> = {
  N: (entry) => text(entry.key),
  b: (entry) => entry.timestamp,
  a: (entry) => text(entry.url),
  m: (entry) => text(entry.mime) ?? "application/octet-stream",
  s: (entry) => String(entry.status || 200),
  k: (entry) => entry.digest?.base32 ?? text(entry.digest?.value),
  r: (entry) => text(entry.redirect),
  S: (entry) => String(entry.length),
  V: (entry) => String(entry.offset),
  g: (entry) => text(entry.filename),
};

/** Formats entries as jwarc does. Letters of the CDX specification that have no value here print `-`. */
export function cdxFormat({ format = "CDX11", digestUnchanged }: FormatOptions = {}): CdxFormat {
  if (format.toUpperCase() === "CDXJ") return { header: undefined, line: cdxjLine };
  const legend =
    LEGENDS.get(format.toUpperCase()) ??
    format
      .replace(/^\s*CDX\s/, "")
      .trim()
      .split(/[\s,]+/)
      .join(" ");
  if (!/^[a-z](?: [a-z])*$/i.test(legend)) {
    throw new OptionError(
      `the format must be CDX9, CDX10, CDX11, CDXJ or field letters such as "N b a", not "${format}"`,
    );
  }
  const known: Record<string, Field> = digestUnchanged
    ? { ...FIELDS, k: (entry) => text(entry.digest?.raw) }
    : FIELDS;
  const fields = legend.split(" ").map((letter) => known[letter]);
  return {
    header: ` CDX ${legend}`,
    line(entry) {
      let line = "";
      for (const field of fields) line += `${line && " "}${field?.(entry) || "-"}`;
      return line;
    },
  };
}

function cdxjLine(entry: CdxEntry): string {
  const { url, mime, status, digest, length, offset, filename } = entry;
  const members = Object.entries({
    url,
    mime,
    status: status || undefined,
    digest: digest?.raw,
    length,
    offset,
    filename,
  })
    .filter(([, value]) => value !== undefined)
    .map(([name, value]) => `"${name}": ${toJson(String(value))}`);
  return `${escapeField(entry.key)} ${entry.timestamp} {${members.join(", ")}}`;
}
