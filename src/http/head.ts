// Parses the head of an HTTP message (its start line and header fields) as leniently as a browser does.
import { CR, decodeByteString, LF, toByteString } from "../message/bytes.js";
import { fieldQuirks, type FieldStarts, HeadSizeEstimate, scanFields } from "../message/fields.js";
import { type Limits, overLimit } from "../message/limits.js";
import { type Flaw, quote } from "../message/problem.js";

export interface HttpHead {
  /** A byte string that starts with the head. */
  readonly text: string;
  /** The head's size in bytes, including any interim (1xx) responses before it. */
  readonly size: number;
  readonly fields: FieldStarts;
  readonly start: StatusLine | RequestLine;
  /** Lists the head's departures from the standard. The search takes time, so it is done only on request. */
  quirks(): Flaw[];
}

export interface StatusLine {
  readonly version: string;
  readonly status: number;
  readonly reason: string;
}

export interface RequestLine {
  readonly version: string;
  readonly method: string;
  readonly target: string;
}

export type HttpMessageKind = "request" | "response";

/** A head, the limit that it exceeds, "more" if the bytes end before it does, or "none" if they are not HTTP. */
export type HttpHeadResult = HttpHead | Flaw | "more" | "none";

/** How many bytes after an interim response show whether another status line follows. */
export const STATUS_LINE_LOOKAHEAD = 16;
/** Text that is longer than this, and does not yet look like a start line, is not HTTP. */
const MAX_UNDECIDED_LENGTH = 40;
const DIGIT_ZERO = 0x30;

/** The status lines that take the fast path: well formed, in ASCII, and not interim. */
const COMMON_STATUS_LINE = /^HTTP\/1\.[01] [2-5]\d\d [ -~]*\r\n/;
const VALID_STATUS_LINE = /^HTTP\/1\.[01] [1-9]\d\d /;
const VALID_REQUEST_LINE = /^[^ ]+ [^ \t]+ HTTP\/1\.[01]$/;
/** The groups are the version number, the status and the reason. Shoutcast servers answer with `ICY`. */
const LENIENT_STATUS_LINE = /^(?:HTTP|ICY)(?:[ \t]*\/([\d.]*))?[ \t]*(\d{0,9})[ \t]*(.*)$/is;
/** These two match the stray whitespace, if any, before something that looks like a start line. */
const BEFORE_STATUS_LINE = /[\r\n \t]{0,4}(?=HTTP[ \t]*[/\d]|ICY \d)/iy;
const BEFORE_REQUEST_LINE = /[\r\n]{0,4}(?=[\w!#$%&'*+.^`|~-]{1,32}[ \t])/y;

const headSizeEstimate = new HeadSizeEstimate();

/** Whether a byte string has, at `offset`, what a browser would take for a status line. */
export function startsWithStatusLine(text: string, offset = 0): boolean {
  BEFORE_STATUS_LINE.lastIndex = offset;
  return BEFORE_STATUS_LINE.test(text);
}

/**
 * Parses the head at the start of `bytes`. `complete` says that no more bytes follow, in which case a head without a
 * final blank line ends where the bytes do.
 */
export function parseHttpHead(
  bytes: Uint8Array,
  kind: HttpMessageKind,
  complete: boolean,
  limits: Limits,
): HttpHeadResult {
  const maxTextLength = limits.headerBytes + STATUS_LINE_LOOKAHEAD;
  // Only about as many bytes as a head usually takes are converted to text, and more if they prove too few.
  for (let textLength = headSizeEstimate.size; ; textLength *= 8) {
    const text = toByteString(bytes, Math.min(textLength, maxTextLength));
    const head = parseHeadText(text, kind, complete && text.length === bytes.length);
    if (head === "none") return head;
    if (head !== "more") return checkLimits(head, limits);
    if (text.length === maxTextLength) return headTooLarge(limits);
    if (text.length === bytes.length) return "more";
  }
}

function headTooLarge(limits: Limits): Flaw {
  return overLimit("the HTTP header's size", "headerBytes", limits);
}

function checkLimits(head: HttpHead, limits: Limits): HttpHead | Flaw {
  if (head.size > limits.headerBytes) return headTooLarge(limits);
  headSizeEstimate.update(head.size);
  const fieldCount = head.fields.length - 1;
  return fieldCount <= limits.fieldCount
    ? head
    : overLimit("the number of HTTP fields", "fieldCount", limits);
}

function parseHeadText(text: string, kind: HttpMessageKind, complete: boolean): HttpHead | "more" | "none" {
  if (kind === "response" && COMMON_STATUS_LINE.test(text)) return parseCommonResponse(text, complete);
  // Interim responses are skipped, unless nothing follows them.
  let from = 0;
  for (;;) {
    const head = parseLeniently(text, from, kind, complete);
    if (typeof head === "string" || !isInterim(head.start)) return head;
    if (!startsWithStatusLine(text, head.size)) {
      const finalResponseMayFollow = !complete && text.length < head.size + STATUS_LINE_LOOKAHEAD;
      return finalResponseMayFollow ? "more" : head;
    }
    from = head.size;
  }
}

/** 101 Switching Protocols is final, because what follows it is no longer HTTP. */
function isInterim(start: StatusLine | RequestLine): boolean {
  return "status" in start && start.status >= 100 && start.status < 200 && start.status !== 101;
}

/** The fast path. In `HTTP/1.1 200 OK`, the minor version is at index 7, the status at 9 and the reason at 13. */
function parseCommonResponse(text: string, complete: boolean): HttpHead | "more" {
  const fieldsStart = text.indexOf("\n") + 1;
  const fields = scanFields(text, fieldsStart, complete);
  if (!fields) return "more";
  const size = fields[fields.length - 1]!;
  const start = {
    version: digitAt(text, 7) === 0 ? "HTTP/1.0" : "HTTP/1.1",
    status: digitAt(text, 9) * 100 + digitAt(text, 10) * 10 + digitAt(text, 11),
    reason: text.slice(13, fieldsStart - "\r\n".length),
  };
  return { text, size, fields, start, quirks: () => findQuirks(text, fieldsStart, size, undefined) };
}

function digitAt(text: string, index: number): number {
  return text.charCodeAt(index) - DIGIT_ZERO;
}

/** Parses one head that starts at the index `from`, whatever the form of its start line. */
function parseLeniently(
  text: string,
  from: number,
  kind: HttpMessageKind,
  complete: boolean,
): HttpHead | "more" | "none" {
  const beforeStartLine = kind === "response" ? BEFORE_STATUS_LINE : BEFORE_REQUEST_LINE;
  beforeStartLine.lastIndex = from;
  if (!beforeStartLine.test(text)) return complete || text.length > MAX_UNDECIDED_LENGTH ? "none" : "more";
  const lineStart = beforeStartLine.lastIndex;
  const lineFeed = text.indexOf("\n", lineStart);
  const fieldsStart = lineFeed < 0 ? text.length : lineFeed + 1;
  const fields = scanFields(text, fieldsStart, complete);
  if (!fields) return "more";

  const size = fields[fields.length - 1]!;
  let lineEnd = fieldsStart;
  while (text.charCodeAt(lineEnd - 1) === CR || text.charCodeAt(lineEnd - 1) === LF) lineEnd--;
  const line = text.slice(lineStart, lineEnd);
  const isValid = (kind === "response" ? VALID_STATUS_LINE : VALID_REQUEST_LINE).test(line);
  const start = kind === "response" ? parseStatusLine(line) : parseRequestLine(line, isValid);
  const oddStartLine = isValid && lineStart === from ? undefined : line;
  return { text, size, fields, start, quirks: () => findQuirks(text, fieldsStart, size, oddStartLine) };
}

function findQuirks(
  text: string,
  fieldsStart: number,
  size: number,
  oddStartLine: string | undefined,
): Flaw[] {
  const quirks: Flaw[] = [];
  const { hasOddLineEnds, malformedLine, isTerminated } = fieldQuirks(text, fieldsStart, size);
  if (oddStartLine !== undefined) {
    quirks.push({ code: "http-start-line", detail: `odd HTTP start line ${quote(oddStartLine)}` });
  }
  if (hasOddLineEnds) {
    quirks.push({ code: "http-line-ends", detail: "HTTP header lines do not end in CR LF" });
  }
  if (malformedLine !== undefined) {
    quirks.push({ code: "http-malformed-field", detail: `malformed HTTP field ${quote(malformedLine)}` });
  }
  if (!isTerminated) {
    quirks.push({ code: "http-unterminated-head", detail: "no blank line ends the HTTP header" });
  }
  return quirks;
}

function parseStatusLine(line: string): StatusLine {
  const [, version, status, reason] = LENIENT_STATUS_LINE.exec(line)!;
  return { version: `HTTP/${version || "1.0"}`, status: Number(status), reason: decodeByteString(reason!) };
}

function parseRequestLine(line: string, isValid: boolean): RequestLine {
  if (isValid) {
    const methodEnd = line.indexOf(" ");
    const targetEnd = line.length - " HTTP/1.1".length;
    return {
      version: line.slice(targetEnd + 1),
      method: line.slice(0, methodEnd),
      target: decodeByteString(line.slice(methodEnd + 1, targetEnd)),
    };
  }
  const words = decodeByteString(line)
    .trim()
    .split(/[ \t]+/);
  const hasVersion = words.length > 1 && /^HTTP\//i.test(words.at(-1)!);
  return {
    version: hasVersion ? words.at(-1)!.toUpperCase() : "HTTP/0.9",
    method: words[0]!,
    target: words.slice(1, hasVersion ? -1 : undefined).join(" "),
  };
}
