// Parses the header of a WARC record, and defines the interface that the ARC parser shares.
import { CR, decodeByteString, isUtf8, LF, toByteString } from "../message/bytes.js";
import {
  fieldQuirks,
  type FieldStarts,
  firstLine,
  HeadSizeEstimate,
  parseCount,
  scanFields,
} from "../message/fields.js";
import { type FilePosition, Headers } from "../message/headers.js";
import { type Limits, overLimit } from "../message/limits.js";
import { type Flaw, quote } from "../message/problem.js";
import { isWarcDate } from "./date.js";

/** The parsed header of a WARC or ARC record. */
export interface RecordHead {
  /** The format and its version, such as `WARC/1.1` or `ARC/1.0`. */
  readonly version: string;
  readonly headers: Headers;
  /** The header's size in bytes, as stored. */
  readonly size: number;
  /** The block's size in bytes, if `headers` states it and is not known to be wrong. */
  readonly blockSize: number | undefined;
  /** Lists the header's departures from the standard. The search takes time, so it is done only on request. */
  quirks(): Flaw[];
}

/** A header, the flaw that makes it unreadable, or "more" if the bytes end before it does. */
export type RecordHeadResult = RecordHead | Flaw | "more";

/** The syntax that delimits records in a file. There is one for WARC and one for ARC. */
export interface Framing {
  readonly name: "WARC" | "ARC";
  /** The bytes that should follow each block. */
  readonly trailer: readonly number[];
  /**
   * Parses the header at the start of `bytes`. `complete` says that no more bytes follow. `measuredSize` is the block's
   * real size, for a header whose own length has proved wrong.
   */
  parseHead(
    bytes: Uint8Array,
    complete: boolean,
    limits: Limits,
    position: FilePosition,
    measuredSize?: number,
  ): RecordHeadResult;
  /** Whether `bytes` start with a header's first line, or with as much of one as there are bytes. */
  startsRecord(bytes: Uint8Array): boolean;
  /** Returns the first index in a byte string, at or after `from`, at which a header may start, or -1. */
  findHead(text: string, from: number): number;
}

/** Whether a byte is one of those that writers leave between records and between members: CR, LF or zero. */
export function isPadding(byte: number | undefined): boolean {
  return byte === CR || byte === LF || byte === 0;
}

const MAGIC_TEXT = "WARC/";
/** The bytes that every WARC record starts with, which spell `WARC/`. */
export const WARC_MAGIC: readonly number[] = [0x57, 0x41, 0x52, 0x43, 0x2f];

const SLASH = 0x2f;
const DIGIT_ZERO = 0x30;
/** Setting this bit turns an ASCII letter into lower case. */
const CASE_BIT = 0x20;

const STANDARD_VERSION_LINE = /^WARC\/1\.[01]\r\n/;
const STANDARD_VERSION_LINE_LENGTH = "WARC/1.1\r\n".length;
const SLASH_INDEX = "WARC".length;
const MINOR_VERSION_INDEX = "WARC/1.".length;
const LENIENT_VERSION_LINE = /^(WARC\/\d{1,2}\.\d{1,2})[ \t]*\r{0,2}\n/i;
/** Shorter text without a line end may be the start of a version line. */
const MAX_VERSION_LINE_LENGTH = 20;
/** Matches a version line, which is the first group, or a blank line. */
const VERSION_OR_BLANK_LINE = /(WARC\/\d{1,2}\.\d{1,2}[ \t]*\r{0,2})(?=\n)|\n\r{0,2}\n/g;

const RUN_OF_ZEROS = "\0".repeat(8);
/** The WARC fields that may not repeat, which is all but `WARC-Concurrent-To` and `WARC-Protocol`. */
const UNREPEATABLE_FIELD = /^WARC-(?!Conc|Prot)/i;
const URI_FIELDS = ["WARC-Target-URI"];
const REVISIT_URI_FIELDS = [...URI_FIELDS, "WARC-Profile", "WARC-Refers-To-Target-URI"];

const headSizeEstimate = new HeadSizeEstimate();

export const warcFraming: Framing = {
  name: "WARC",
  trailer: [CR, LF, CR, LF],

  parseHead(bytes, _complete, limits, position, measuredSize) {
    // Only about as many bytes as a header usually takes are converted to text, and more if they prove too few.
    for (let textLength = headSizeEstimate.size; ; textLength *= 8) {
      const text = toByteString(bytes, Math.min(textLength, limits.headerBytes));
      const version = parseVersion(text);
      if (!version) return explainMissingVersion(text, this.startsRecord(bytes));
      const starts = scanFields(text, text.indexOf("\n") + 1, false);
      if (starts) return buildHead(text, version, starts, limits, position, measuredSize);
      if (text.length === limits.headerBytes) return overLimit("the header's size", "headerBytes", limits);
      if (text.length === bytes.length) return "more";
    }
  },

  startsRecord(bytes) {
    for (let i = 0; i < MAGIC_TEXT.length && i < bytes.length; i++) {
      if ((bytes[i]! | CASE_BIT) !== (MAGIC_TEXT.charCodeAt(i) | CASE_BIT)) return false;
    }
    return true;
  },

  findHead(text, from) {
    const firstMagic = text.indexOf(MAGIC_TEXT, from);
    if (firstMagic < 0) return -1;
    // Of several version lines with no blank line between them, only the last can start a header.
    let lastVersionLine = -1;
    VERSION_OR_BLANK_LINE.lastIndex = firstMagic;
    for (let match = VERSION_OR_BLANK_LINE.exec(text); match; match = VERSION_OR_BLANK_LINE.exec(text)) {
      if (match[1]) lastVersionLine = match.index;
      else if (lastVersionLine >= 0) break;
    }
    return lastVersionLine;
  },
};

function parseVersion(text: string): string | undefined {
  if (!STANDARD_VERSION_LINE.test(text)) return LENIENT_VERSION_LINE.exec(text)?.[1];
  return text.charCodeAt(MINOR_VERSION_INDEX) === DIGIT_ZERO ? "WARC/1.0" : "WARC/1.1";
}

function explainMissingVersion(text: string, startsWithMagic: boolean): Flaw | "more" {
  if (startsWithMagic && text.length < MAX_VERSION_LINE_LENGTH && !text.includes("\n")) return "more";
  const detail = `expected a WARC record, but found ${quote(firstLine(text), 30)}`;
  return { code: startsWithMagic ? "bad-header" : "garbage", detail };
}

/** Builds a header from its scanned fields, unless it is too large or shows signs of damage. */
function buildHead(
  text: string,
  version: string,
  starts: FieldStarts,
  limits: Limits,
  position: FilePosition,
  measuredSize: number | undefined,
): RecordHead | Flaw {
  const headers = new Headers(text, starts, position);
  const size = starts[starts.length - 1]!;
  if (headers.size > limits.fieldCount) return overLimit("the number of fields", "fieldCount", limits);
  if (runsIntoNextHead(text, starts, headers)) {
    return { code: "truncated", detail: "the header breaks off, and another record starts inside it" };
  }
  // Zeros can join the start of one header to the end of a later one, and so give a record another record's block.
  const firstZeros = text.indexOf(RUN_OF_ZEROS);
  if (firstZeros >= 0 && firstZeros < size) {
    return { code: "bad-header", detail: "part of the header is overwritten with zeros" };
  }
  const contentLength = headers.byteString("Content-Length");
  if (measuredSize !== undefined) {
    const quirks = (): Flaw[] => [
      wrongLength(contentLength ?? "", measuredSize),
      ...findQuirks(text, size, version, headers, true),
    ];
    return { version, headers, size, blockSize: undefined, quirks };
  }
  const blockSize = parseCount(contentLength);
  if (contentLength !== undefined && blockSize === undefined) {
    return { code: "bad-length", detail: `the Content-Length ${quote(contentLength)} is not a size` };
  }
  headSizeEstimate.update(size);
  return {
    version,
    headers,
    size,
    blockSize,
    quirks: () => findQuirks(text, size, version, headers, blockSize !== undefined),
  };
}

/**
 * Detects a header that a crash cut off, after which more records were appended. It parses as one header, in which
 * some line ends with the next record's version line and many fields occur twice.
 */
function runsIntoNextHead(text: string, starts: FieldStarts, headers: Headers): boolean {
  for (let index = 1; index < starts.length - 1; index++) {
    const lineEnd = starts[index]!;
    const versionStart = lineEnd - STANDARD_VERSION_LINE_LENGTH;
    // This runs for every field of every record, so one character is tested before the pattern.
    if (text.charCodeAt(versionStart + SLASH_INDEX) !== SLASH) continue;
    if (!STANDARD_VERSION_LINE.test(text.slice(versionStart, lineEnd))) continue;
    // A sound field can end in "WARC/1.1" too, so it takes more evidence.
    const isField = text.slice(starts[index - 1], lineEnd).includes(":");
    return !isField || repeatsUnrepeatableField(headers);
  }
  return false;
}

function repeatsUnrepeatableField(headers: Headers): boolean {
  return [...headers].some(([name]) => UNREPEATABLE_FIELD.test(name) && headers.isRepeated(name));
}

function findQuirks(
  text: string,
  size: number,
  version: string,
  headers: Headers,
  hasLength: boolean,
): Flaw[] {
  const quirks: Flaw[] = [];
  const type = headers.byteString("WARC-Type");
  if (version !== "WARC/1.0" && version !== "WARC/1.1") {
    quirks.push({ code: "nonstandard-version", detail: `${version} is neither WARC/1.0 nor WARC/1.1` });
  }
  addSyntaxQuirks(text, size, quirks);
  addMandatoryFieldQuirks(headers, type, hasLength, quirks);
  addUriQuirks(headers, type === "revisit" ? REVISIT_URI_FIELDS : URI_FIELDS, quirks);
  return quirks;
}

function addSyntaxQuirks(text: string, size: number, quirks: Flaw[]): void {
  const { isPlainAscii, hasOddLineEnds, malformedLine } = fieldQuirks(text, text.indexOf("\n") + 1, size);
  if (hasOddLineEnds) {
    quirks.push({ code: "line-ends", detail: "header lines do not end in CR LF" });
  }
  if (malformedLine !== undefined) {
    quirks.push({ code: "malformed-field", detail: `malformed field ${quote(malformedLine)}` });
  }
  if (!isPlainAscii && !isUtf8(text.slice(0, size))) {
    quirks.push({ code: "field-encoding", detail: "the header is not UTF-8" });
  }
}

/** Checks the type, date, id and length. Of the first three, only the first that is missing is reported. */
function addMandatoryFieldQuirks(
  headers: Headers,
  type: string | undefined,
  hasLength: boolean,
  quirks: Flaw[],
): void {
  const date = headers.byteString("WARC-Date");
  if (type === undefined) quirks.push(missingField("WARC-Type"));
  else if (date === undefined) quirks.push(missingField("WARC-Date"));
  else if (!headers.has("WARC-Record-ID")) quirks.push(missingField("WARC-Record-ID"));

  if (!hasLength) {
    quirks.push({ code: "missing-length", detail: "the record has no Content-Length" });
  } else if (headers.isRepeated("Content-Length")) {
    quirks.push({ code: "repeated-field", detail: "Content-Length is repeated, and the first is used" });
  }
  if (date !== undefined && !isWarcDate(date)) {
    quirks.push({ code: "bad-date", detail: `${quote(date)} is not a date` });
  }
}

/** The quirk of a record that was measured by its member, because the length that it states is wrong. */
export function wrongLength(statedLength: string, measuredSize: number): Flaw {
  const detail = `the stated length ${quote(statedLength)} is wrong; the record's intact member has a block of ${measuredSize} bytes`;
  return { code: "wrong-length", detail };
}

function missingField(name: string): Flaw {
  return { code: "missing-field", detail: `the record has no ${name}` };
}

function addUriQuirks(headers: Headers, names: readonly string[], quirks: Flaw[]): void {
  for (const name of names) {
    const uri = headers.byteString(name);
    if (uri === undefined) continue;
    if (uri.startsWith("<")) {
      quirks.push({ code: "bracketed-uri", detail: `${name} is in angle brackets` });
    }
    if (/[^!-~\x80-\xff]/.test(uri)) {
      const detail = `${name} has a space or a control character: ${quote(decodeByteString(uri))}`;
      quirks.push({ code: "malformed-uri", detail });
    }
  }
}
