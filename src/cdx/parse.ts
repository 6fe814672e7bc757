// Parses the lines of CDX and CDXJ indexes that any tool wrote.
import { WarcsmithError } from "../message/error.js";
import { Digest } from "../warc/digest.js";

/** The fields of one index line. Indexes differ in which fields they have. */
export interface IndexLine {
  /** The time of capture, as 14 to 17 digits. */
  readonly timestamp: string;
  readonly url: string;
  readonly mime: string | undefined;
  readonly status: number | undefined;
  readonly digest: Digest | undefined;
  readonly length: number | undefined;
  readonly offset: number | undefined;
  readonly filename: string | undefined;
  /** The request's method, if the line has it as a field or in its key. */
  readonly method: string | undefined;
}

/** The legends to assume for files and servers that print none, by the number of fields. */
const DEFAULT_LEGENDS: Record<number, string> = {
  7: "NbamskS",
  9: "NbamskrVg",
  10: "NbamskrMVg",
  11: "NbamskrMSVg",
};

/** A SHA-1 has at most 40 characters, in hexadecimal, and a SHA-256 at least 52, in base32. */
const MAX_UNLABELLED_SHA1 = 50;

/** Reads the lines of a CDX or CDXJ index, or of a CDX server's answer. */
export class IndexParser {
  #legend: string | undefined;

  /** Parses one line. It returns `undefined` for a blank line, a comment or a legend, and throws for a malformed one. */
  parse(text: string): IndexLine | undefined {
    const line = text.trim();
    if (line === "" || /^[!#@]/.test(line)) return undefined;
    if (/^CDX\s/i.test(line)) {
      this.#legend = line.slice(3).replace(/\s/g, "");
      return undefined;
    }
    // A CDXJ line is a key, a timestamp and a JSON object. A CDX server may send the object alone.
    const cdxj = /^(?:([^ \t]+)[ \t]+(\d+)[ \t]+)?(\{.*\})$/s.exec(line);
    if (cdxj)
      return toIndexLine({ urlkey: cdxj[1], timestamp: cdxj[2], ...(JSON.parse(cdxj[3]!) as object) });
    return this.#parseFields(line.split(/[ \t]+/));
  }

  #parseFields(fields: readonly string[]): IndexLine {
    const legend = this.#legend ?? DEFAULT_LEGENDS[fields.length];
    if (legend?.length !== fields.length) {
      throw new WarcsmithError(
        "bad-index",
        `expected a CDXJ line or ${legend?.length ?? "7, 9, 10 or 11"} fields, but found ${fields.length}`,
      );
    }
    const field = (letter: string): string | undefined => fields[legend.indexOf(letter)];
    return toIndexLine({
      timestamp: field("b"),
      url: field("a"),
      mime: field("m"),
      status: field("s"),
      digest: field("k"),
      length: field("S"),
      offset: field("V"),
      filename: field("g"),
      urlkey: field("N"),
    });
  }
}

/** A field's value as text. Indexes write `-` for a missing value. */
function textOf(value: unknown): string | undefined {
  const isScalar = typeof value === "string" || typeof value === "number";
  return isScalar && value !== "-" ? String(value) : undefined;
}

function wholeNumberOf(value: unknown): number | undefined {
  const text = textOf(value) ?? "";
  return /^\d+$/.test(text) ? Number(text) : undefined;
}

function digestOf(value: unknown): Digest | undefined {
  const text = textOf(value);
  // Without a label, only its length tells a SHA-256 from a SHA-1.
  const isBareSha256 = text !== undefined && !text.includes(":") && text.length > MAX_UNLABELLED_SHA1;
  return Digest.parse(isBareSha256 ? `sha256:${text}` : text);
}

function toIndexLine(fields: Record<string, unknown>): IndexLine {
  const timestamp = textOf(fields["timestamp"]);
  const url = textOf(fields["url"]);
  if (!url || !timestamp || !/^\d{14,17}$/.test(timestamp))
    throw new WarcsmithError("bad-index", "expected a URL and a timestamp of 14 to 17 digits");
  const methodInKey = /[?&]__wb_method=(\w+)/i.exec(textOf(fields["urlkey"]) ?? "")?.[1];
  return {
    timestamp,
    url,
    mime: textOf(fields["mime"]),
    status: wholeNumberOf(fields["status"]),
    digest: digestOf(fields["digest"]),
    length: wholeNumberOf(fields["length"]),
    offset: wholeNumberOf(fields["offset"]),
    filename: textOf(fields["filename"]),
    method: (textOf(fields["method"]) ?? methodInKey)?.toUpperCase(),
  };
}
