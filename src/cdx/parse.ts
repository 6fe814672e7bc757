import { Digest } from "../warc/digest.js";

/** What an index line says. Indexes differ in which fields they have. */
export interface IndexLine {
  /** 14 digits or more. */
  readonly timestamp: string;
  readonly url: string;
  readonly mime: string | undefined;
  readonly status: number | undefined;
  readonly digest: Digest | undefined;
  readonly length: number | undefined;
}

/** The legends of files and servers that print none, by the number of fields. */
const LEGENDS: Record<number, string> = { 7: "NbamskS", 9: "NbamskrVg", 10: "NbamskrMVg", 11: "NbamskrMSVg" };

/** Reads the lines of a CDX or CDXJ index, or of a CDX server's answer. */
export class IndexParser {
  #legend: string | undefined;

  /** `undefined` for a line without an entry. Throws a `SyntaxError` for one that is not understood. */
  parse(text: string): IndexLine | undefined {
    const line = text.trim();
    if (line === "" || /^[!#@]/.test(line)) return undefined;
    if (/^CDX\s/i.test(line)) {
      this.#legend = line.slice(3).replace(/\s/g, "");
      return undefined;
    }
    const [, timestamp, json] = /^(?:[^ \t]+[ \t]+(\d+)[ \t]+)?(\{.*\})$/s.exec(line) ?? [];
    if (json) return toLine({ timestamp, ...(JSON.parse(json) as object) });

    const fields = line.split(/[ \t]+/);
    const legend = this.#legend ?? LEGENDS[fields.length];
    if (legend?.length !== fields.length) {
      throw new SyntaxError(
        `expected a CDXJ line or ${legend?.length ?? "7, 9, 10 or 11"} fields, but found ${fields.length}`,
      );
    }
    const [b, a, m, s, k, S] = Array.from("bamskS", (letter) => fields[legend.indexOf(letter)]);
    return toLine({ timestamp: b, url: a, mime: m, status: s, digest: k, length: S });
  }
}

function toLine(fields: Record<string, unknown>): IndexLine {
  const text = (name: string): string | undefined => {
    const value = fields[name];
    return (typeof value === "string" || typeof value === "number") && value !== "-"
      ? String(value)
      : undefined;
  };
  const count = (name: string): number | undefined =>
    /^\d+$/.test(text(name) ?? "") ? Number(text(name)) : undefined;
  const timestamp = text("timestamp");
  const url = text("url");
  const digest = text("digest");
  if (!url || !timestamp || !/^\d{14,17}$/.test(timestamp))
    throw new SyntaxError("expected a URL and a timestamp of 14 to 17 digits");
  // Without a label, only its length tells a SHA-256 from a SHA-1.
  const labelled = digest && !digest.includes(":") && digest.length > 50 ? `sha256:${digest}` : digest;
  return {
    timestamp,
    url,
    mime: text("mime"),
    status: count("status"),
    digest: Digest.parse(labelled),
    length: count("length"),
  };
}
