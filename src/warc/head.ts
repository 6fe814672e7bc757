import { CR, decodeByteString, isUtf8, LF, toByteString } from "../message/bytes.js";
import {
  fieldQuirks,
  type FieldStarts,
  firstLine,
  parseCount,
  scanFields,
  SizeGuess,
} from "../message/fields.js";
import { Headers, type FilePosition } from "../message/headers.js";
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
  parseHead(bytes: Uint8Array, complete: boolean, limits: Limits, place: FilePosition): HeadResult;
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
export const WARC_MAGIC: readonly number[] = [0x57, 0x41, 0x52, 0x43, 0x2f];
const USUAL_VERSION_LINE = /^WARC\/1\.[01]\r\n/;
const VERSION_LINE = /^(WARC\/\d{1,2}\.\d{1,2})[ \t]*\r{0,2}\n/i;

const ZEROS = "\0".repeat(8);
const VERSION_OR_BLANK = /(WARC\/\d{1,2}\.\d{1,2}[ \t]*\r{0,2})(?=\n)|\n\r{0,2}\n/g;
const TARGET_URI = ["WARC-Target-URI"];
const REVISIT_URIS = [...TARGET_URI, "WARC-Profile", "WARC-Refers-To-Target-URI"];

const guess = new SizeGuess();

export const warcFraming: Framing = {
  name: "WARC",
  trailer: [0x0d, 0x0a, 0x0d, 0x0a],

  parseHead(bytes, _complete, limits, place) {
    for (let size = guess.size; ; size *= 8) {
      const text = toByteString(bytes, Math.min(size, limits.headerBytes));
      const version = versionOf(text);
      if (!version) {
        if (text.length < 20 && !text.includes("\n") && this.startsRecord(bytes)) return "more";
        const code = this.startsRecord(bytes) ? "bad-header" : "garbage";
        return { code, detail: `expected a WARC record, but found ${quote(firstLine(text), 30)}` };
      }
      const starts = scanFields(text, text.indexOf("\n") + 1, false);
      if (starts) return toHead(text, version, starts, limits, place);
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

  findHead(text, from) {
    // Of several version lines with no blank line between them, only the last can start a header.
    let found = -1;
    VERSION_OR_BLANK.lastIndex = text.indexOf(MAGIC, from) >>> 0;
    for (let match; (match = VERSION_OR_BLANK.exec(text));) {
      if (match[1]) found = match.index;
      else if (found >= 0) break;
    }
    return found;
  },
};

function versionOf(text: string): string | undefined {
  if (USUAL_VERSION_LINE.test(text)) return text.charCodeAt(7) === 0x30 ? "WARC/1.0" : "WARC/1.1";
  return VERSION_LINE.exec(text)?.[1];
}

function toHead(
  text: string,
  version: string,
  starts: FieldStarts,
  limits: Limits,
  place: FilePosition,
): Head | Flaw {
  const headers = new Headers(text, starts, place);
  const size = starts[starts.length - 1]!;
  if (headers.size > limits.fieldCount) return overLimit("the number of fields", "fieldCount", limits);
  if (runsIntoNextHead(text, starts, headers)) {
    return { code: "truncated", detail: "the header breaks off, and another record starts inside it" };
  }
  // Zeros can join the start of one header to the end of a later one, and so give a record another's block.
  if (text.indexOf(ZEROS) >>> 0 < size)
    return { code: "bad-header", detail: "part of the header is overwritten with zeros" };
  const length = headers.byteString("Content-Length");
  const blockSize = parseCount(length);
  if (length !== undefined && blockSize === undefined) {
    return { code: "bad-length", detail: `the Content-Length ${quote(length)} is not a size` };
  }
  guess.learn(size);

  return {
    version,
    headers,
    size,
    blockSize,
    quirks: () => quirksOf(text, size, version, headers, blockSize !== undefined),
  };
}

/** A crash in mid-header, and then more records, leave text that parses as one header with two of everything. */
function runsIntoNextHead(text: string, starts: FieldStarts, headers: Headers): boolean {
  for (let at = 1; at < starts.length - 1; at++) {
    const end = starts[at]!;
    if (text.charCodeAt(end - 6) !== 0x2f || !USUAL_VERSION_LINE.test(text.slice(end - 10, end))) continue;
    const isDoubled = ([name]: [string, string]): boolean =>
      /^WARC-(?!Conc|Prot)/i.test(name) && headers.isRepeated(name);
    return !text.slice(starts[at - 1], end).includes(":") || [...headers].some(isDoubled);
  }
  return false;
}

function quirksOf(text: string, size: number, version: string, headers: Headers, sized: boolean): Flaw[] {
  const quirks: Flaw[] = [];
  const { plain, oddLineEnds, malformed } = fieldQuirks(text, text.indexOf("\n") + 1, size);
  if (version !== "WARC/1.0" && version !== "WARC/1.1") {
    quirks.push({ code: "nonstandard-version", detail: `${version} is neither WARC/1.0 nor WARC/1.1` });
  }
  if (oddLineEnds) quirks.push({ code: "line-ends", detail: "header lines do not end in CR LF" });
  if (malformed !== undefined)
    quirks.push({ code: "malformed-field", detail: `malformed field ${quote(malformed)}` });
  if (!plain && !isUtf8(text.slice(0, size)))
    quirks.push({ code: "field-encoding", detail: "the header is not UTF-8" });
  const type = headers.byteString("WARC-Type");
  const date = headers.byteString("WARC-Date");
  const missing =
    type === undefined ? "Type" : date === undefined ? "Date" : !headers.has("WARC-Record-ID") && "Record-ID";
  if (missing) quirks.push({ code: "missing-field", detail: `the record has no WARC-${missing}` });
  if (!sized) quirks.push({ code: "missing-length", detail: "the record has no Content-Length" });
  else if (headers.isRepeated("Content-Length")) {
    quirks.push({ code: "repeated-field", detail: "Content-Length is repeated, and the first is used" });
  }
  if (date !== undefined && !isWarcDate(date))
    quirks.push({ code: "bad-date", detail: `${quote(date)} is not a date` });
  for (const name of type === "revisit" ? REVISIT_URIS : TARGET_URI) {
    const uri = headers.byteString(name);
    if (uri === undefined) continue;
    if (uri.startsWith("<")) quirks.push({ code: "bracketed-uri", detail: `${name} is in angle brackets` });
    if (/[^!-~\x80-\xff]/.test(uri)) {
      quirks.push({
        code: "malformed-uri",
        detail: `${name} has a space or a control character: ${quote(decodeByteString(uri))}`,
      });
    }
  }
  return quirks;
}
