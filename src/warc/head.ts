import { CR, isAscii, isUtf8, KIB, LF, toByteString } from "../message/bytes.js";
import { contentEnd, type FieldScan, lineAt, scanFields } from "../message/fields.js";
import { Headers, type Place } from "../message/headers.js";
import { type Limits, overLimit } from "../message/limits.js";
import { type Flaw, quote } from "../message/problem.js";
import { isWarcDate } from "./date.js";

/** A record's header, parsed. */
export interface Head {
  /** `WARC/1.1`, `ARC/1.0` and so on. */
  readonly version: string;
  readonly headers: Headers;
  /** The header's size as stored. */
  readonly size: number;
  /** The block's size, if the header states one. */
  readonly blockSize: number | undefined;
  /** What is odd about the header. Finding out takes time, so it is done only on request. */
  quirks(): Flaw[];
}

/** A header, what makes it unreadable, or "more" if the bytes end before it does. */
export type HeadResult = Head | Flaw | "more";

/** The syntax that frames records: WARC's or ARC's. */
export interface Framing {
  readonly name: "WARC" | "ARC";
  /** What should follow a block. */
  readonly trailer: readonly number[];
  /** Parses the header at the start of `bytes`. `complete` says that no bytes follow them. */
  parseHead(bytes: Uint8Array, complete: boolean, limits: Limits, place: Place): HeadResult;
  /** Whether `bytes` start with a header's first line, or with as much of one as there are bytes. */
  startsRecord(bytes: Uint8Array): boolean;
  /** The next index in a byte string at which a header may start, or -1. */
  findHead(text: string, from: number): number;
}

/** Bytes that carry nothing, and that writers leave between records and between members. */
export function isPadding(byte: number | undefined): boolean {
  return byte === CR || byte === LF || byte === 0;
}

const MAGIC = "WARC/";
const VERSION_LINE = /^(WARC\/\d{1,2}\.\d{1,2})[ \t]*\r{0,2}\n/i;
const REQUIRED = ["WARC-Type", "WARC-Record-ID", "WARC-Date"];
const URI_FIELDS = ["WARC-Target-URI", "WARC-Profile", "WARC-Refers-To-Target-URI"];

export const warcFraming: Framing = {
  name: "WARC",
  trailer: [0x0d, 0x0a, 0x0d, 0x0a],

  parseHead(bytes, _complete, limits, place) {
    for (let size = KIB; ; size *= 8) {
      const text = toByteString(bytes, Math.min(size, limits.headerBytes));
      const first = VERSION_LINE.exec(text);
      if (!first) {
        if (text.length < 20 && !text.includes("\n") && this.startsRecord(bytes)) return "more";
        const code = this.startsRecord(bytes) ? "bad-header" : "garbage";
        return { code, detail: `expected a WARC record, but found ${quote(lineAt(text, 0), 30)}` };
      }
      const fields = scanFields(text, first[0].length);
      if (fields.terminated) return toHead(text.slice(0, fields.end), first, fields, limits, place);
      if (text.length === limits.headerBytes) return overLimit("the header's size", "headerBytes", limits);
      if (text.length === bytes.length) return "more";
    }
  },

  startsRecord(bytes) {
    for (let i = 0; i < MAGIC.length && i < bytes.length; i++) {
      if ((bytes[i]! | 0x20) !== (MAGIC.charCodeAt(i) | 0x20)) return false;
    }
    return true;
  },

  findHead: (text, from) => text.indexOf(MAGIC, from),
};

function toHead(
  text: string,
  first: RegExpExecArray,
  fields: FieldScan,
  limits: Limits,
  place: Place,
): Head | Flaw {
  if (fields.spans.length > 3 * limits.fieldCount)
    return overLimit("the number of fields", "fieldCount", limits);
  const spans = fields.malformedAt < 0 ? fields.spans : rejoinUrl(text, fields.spans);
  const headers = new Headers(text, spans, place);
  if (text.includes(MAGIC, 1) && runsIntoNextHead(text, headers, fields)) {
    return { code: "truncated", detail: "the header breaks off, and another record starts inside it" };
  }
  const length = headers.byteString("Content-Length");
  if (length !== undefined && !/^\d{1,15}$/.test(length)) {
    return { code: "bad-length", detail: `the Content-Length ${quote(length)} is not a size` };
  }
  const version = first[1]!;
  return {
    version,
    headers,
    size: text.length,
    blockSize: length === undefined ? undefined : Number(length),
    quirks: () => quirksOf(text, version, headers, fields),
  };
}

/** A crash in mid-header, and then more records, leave text that parses as one header with two of everything. */
function runsIntoNextHead(text: string, headers: Headers, fields: FieldScan): boolean {
  if (!/[^]WARC\/\d+\.\d+\r?\n/.test(text)) return false;
  return (
    fields.malformedAt >= 0 ||
    [...headers].some(([name]) => /^WARC-(?!Conc)/i.test(name) && headers.isRepeated(name))
  );
}

/** ClueWeb09 has URLs with raw line breaks, whose tails look like fields without a colon. */
function rejoinUrl(text: string, spans: readonly number[]): number[] {
  const joined: number[] = [];
  let inUrl = false;
  for (let at = 0; at < spans.length; at += 3) {
    const [start, colon, end] = spans.slice(at, at + 3) as [number, number, number];
    if (inUrl && colon === end) {
      joined[joined.length - 1] = contentEnd(text, start, end);
      continue;
    }
    inUrl = text.slice(start, colon).toLowerCase() === "warc-target-uri";
    joined.push(start, colon, end);
  }
  return joined;
}

function quirksOf(text: string, version: string, headers: Headers, fields: FieldScan): Flaw[] {
  const quirks: Flaw[] = [];
  if (version !== "WARC/1.0" && version !== "WARC/1.1") {
    quirks.push({ code: "nonstandard-version", detail: `${version} is neither WARC/1.0 nor WARC/1.1` });
  }
  if (fields.oddLineEnds || !text.startsWith("\r\n", version.length)) {
    quirks.push({ code: "line-ends", detail: "header lines do not end in CR LF" });
  }
  if (fields.malformedAt >= 0) {
    quirks.push({
      code: "malformed-field",
      detail: `malformed field ${quote(lineAt(text, fields.malformedAt))}`,
    });
  }
  if (!isAscii(text) && !isUtf8(text))
    quirks.push({ code: "field-encoding", detail: "the header is not UTF-8" });
  for (const name of REQUIRED) {
    if (!headers.has(name)) quirks.push({ code: "missing-field", detail: `the record has no ${name}` });
  }
  if (headers.isRepeated("Content-Length")) {
    quirks.push({ code: "repeated-field", detail: "Content-Length is repeated, and the first is used" });
  }
  const date = headers.byteString("WARC-Date");
  if (date !== undefined && !isWarcDate(date))
    quirks.push({ code: "bad-date", detail: `${quote(date)} is not a date` });
  for (const name of URI_FIELDS) {
    const uri = headers.byteString(name);
    if (uri === undefined) continue;
    if (uri.startsWith("<")) quirks.push({ code: "bracketed-uri", detail: `${name} is in angle brackets` });
    if (/[^!-~\x80-\xff]/.test(uri)) {
      quirks.push({
        code: "malformed-uri",
        detail: `${name} has a space or a control character: ${quote(uri)}`,
      });
    }
  }
  return quirks;
}
