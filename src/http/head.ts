import { CR, decodeByteString, LF, toByteString } from "../message/bytes.js";
import { fieldQuirks, type FieldStarts, scanFields, SizeGuess } from "../message/fields.js";
import { type Limits, overLimit } from "../message/limits.js";
import { type Flaw, quote } from "../message/problem.js";

export interface HttpHead {
  /** A byte string that starts with the head. */
  readonly text: string;
  /** In bytes, with any interim (1xx) responses before it. */
  readonly size: number;
  readonly fields: FieldStarts;
  readonly start: StatusLine | RequestLine;
  /** What is odd about the head. Finding out takes time, so it is done only on request. */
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

/** A head, a limit that it breaks, "more" if the bytes end too soon, or "none" if they are not HTTP. */
export type HttpHeadResult = HttpHead | Flaw | "more" | "none";

const PROPER_STATUS = /^HTTP\/1\.[01] [1-9]\d\d /;
const USUAL_STATUS = /^HTTP\/1\.[01] [2-5]\d\d [ -~]*\r\n/;
const ANY_STATUS = /^(HTTP|ICY)(?:[ \t]*\/([\d.]*))?[ \t]*(\d{0,9})[ \t]*(.*)$/is;
const STATUS_START = /[\r\n \t]{0,4}(?=HTTP[ \t]*[/\d]|ICY \d)/iy;
const REQUEST_START = /[\r\n]{0,4}(?=[\w!#$%&'*+.^`|~-]{1,32}[ \t])/y;
const PROPER_REQUEST = /^[^ ]+ [^ \t]+ HTTP\/1\.[01]$/;

const guess = new SizeGuess();

/** Whether a byte string starts with what a browser would take for a status line. */
export function startsWithStatusLine(text: string, at = 0): boolean {
  STATUS_START.lastIndex = at;
  return STATUS_START.test(text);
}

/**
 * Parses a head as leniently as a browser. `complete` says that no bytes follow the given ones, so a head
 * without its blank line ends with them.
 */
export function parseHttpHead(
  bytes: Uint8Array,
  kind: "request" | "response",
  complete: boolean,
  limits: Limits,
): HttpHeadResult {
  for (let size = guess.size; ; size *= 8) {
    const text = toByteString(bytes, Math.min(size, limits.headerBytes + 16));
    const head = parseText(text, kind, complete && text.length === bytes.length);
    if (head === "none") return head;
    if (head === "more" ? text.length === limits.headerBytes + 16 : head.size > limits.headerBytes) {
      return overLimit("the HTTP header's size", "headerBytes", limits);
    }
    if (head !== "more") {
      guess.learn(head.size);
      if (head.fields.length - 1 <= limits.fieldCount) return head;
      return overLimit("the number of HTTP fields", "fieldCount", limits);
    }
    if (text.length === bytes.length) return head;
  }
}

function parseText(
  text: string,
  kind: "request" | "response",
  complete: boolean,
): HttpHead | "more" | "none" {
  if (kind === "response" && USUAL_STATUS.test(text)) {
    const fieldsStart = text.indexOf("\n") + 1;
    const fields = scanFields(text, fieldsStart, complete);
    if (!fields) return "more";
    const size = fields[fields.length - 1]!;
    const status = text.charCodeAt(9) * 100 + text.charCodeAt(10) * 10 + text.charCodeAt(11) - 111 * 0x30;
    const start = {
      version: text.charCodeAt(7) === 0x30 ? "HTTP/1.0" : "HTTP/1.1",
      status,
      reason: text.slice(13, fieldsStart - 2),
    };
    return { text, size, fields, start, quirks: () => quirksOf(text, fieldsStart, size, undefined) };
  }
  const opening = kind === "response" ? STATUS_START : REQUEST_START;
  for (let from = 0; ;) {
    opening.lastIndex = from;
    if (!opening.test(text)) return complete || text.length > 40 ? "none" : "more";
    const lineStart = opening.lastIndex;
    const fieldsStart = text.indexOf("\n", lineStart) + 1 || text.length;
    const fields = scanFields(text, fieldsStart, complete);
    if (!fields) return "more";

    const size = fields[fields.length - 1]!;
    let lineEnd = fieldsStart;
    while (text.charCodeAt(lineEnd - 1) === CR || text.charCodeAt(lineEnd - 1) === LF) lineEnd--;
    const line = text.slice(lineStart, lineEnd);
    const proper = (kind === "response" ? PROPER_STATUS : PROPER_REQUEST).test(line);
    const start = kind === "response" ? statusLine(line) : requestLine(line, proper);
    if ("status" in start && start.status >= 100 && start.status < 200 && start.status !== 101) {
      if (startsWithStatusLine(text, size)) {
        from = size;
        continue;
      }
      if (!complete && text.length < size + 16) return "more";
    }
    const oddLine = proper && lineStart === from ? undefined : line;
    return { text, size, fields, start, quirks: () => quirksOf(text, fieldsStart, size, oddLine) };
  }
}

function quirksOf(text: string, fieldsStart: number, size: number, oddLine: string | undefined): Flaw[] {
  const quirks: Flaw[] = [];
  const { oddLineEnds, malformed, terminated } = fieldQuirks(text, fieldsStart, size);
  if (oddLine !== undefined)
    quirks.push({ code: "http-start-line", detail: `odd HTTP start line ${quote(oddLine)}` });
  if (oddLineEnds) quirks.push({ code: "http-line-ends", detail: "HTTP header lines do not end in CR LF" });
  if (malformed !== undefined) {
    quirks.push({ code: "http-malformed-field", detail: `malformed HTTP field ${quote(malformed)}` });
  }
  if (!terminated)
    quirks.push({ code: "http-unterminated-head", detail: "no blank line ends the HTTP header" });
  return quirks;
}

function statusLine(line: string): StatusLine {
  const [, , version, status, reason] = ANY_STATUS.exec(line)!;
  return { version: `HTTP/${version || "1.0"}`, status: Number(status), reason: decodeByteString(reason!) };
}

function requestLine(line: string, proper: boolean): RequestLine {
  if (proper) {
    const space = line.indexOf(" ");
    return {
      version: line.slice(-8),
      method: line.slice(0, space),
      target: decodeByteString(line.slice(space + 1, -9)),
    };
  }
  const words = decodeByteString(line)
    .trim()
    .split(/[ \t]+/);
  const version =
    words.length > 1 && /^HTTP\//i.test(words.at(-1)!) ? words.pop()!.toUpperCase() : "HTTP/0.9";
  return { version, method: words[0]!, target: words.slice(1).join(" ") };
}
