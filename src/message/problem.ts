// The problems that an archive can have: their codes, their shape, and how they are worded. See docs/bad-input.md.
import { WarcsmithError } from "./error.js";
import { toJson } from "./escape.js";

/** A departure from the standards that loses no data. It is reported to `onWarning`, or thrown under `strict`. */
export type QuirkCode =
  | "empty-file"
  | "byte-order-mark"
  | "padding"
  | "not-seekable"
  | "split-record"
  | "nonstandard-version"
  | "line-ends"
  | "malformed-field"
  | "field-encoding"
  | "missing-field"
  | "repeated-field"
  | "missing-length"
  | "wrong-length"
  | "bad-trailer"
  | "bad-date"
  | "bracketed-uri"
  | "malformed-uri"
  | "arc-field"
  | "http-undeclared"
  | "http-no-start-line"
  | "http-start-line"
  | "http-line-ends"
  | "http-malformed-field"
  | "http-unterminated-head"
  | "http-extra-line"
  | "http-length"
  | "http-truncated"
  | "stale-coding"
  | "unknown-coding"
  | "data-after-body"
  | "missing-original";

/** A reason why stored bytes cannot be trusted. Damage is thrown, unless there is an `onDamage` to report it to. */
export type DamageCode =
  | "truncated"
  | "bad-checksum"
  | "bad-compression"
  | "bad-header"
  | "bad-length"
  | "garbage"
  | "bad-offset"
  | "limit-exceeded";

/** A failure of a whole file, of one body, or of one call. */
export type FileErrorCode =
  | "not-an-archive"
  | "unreadable"
  | "unsupported"
  | "bad-chunking"
  | "bad-coding"
  | "body-unavailable"
  | "unindexable"
  | "unwritable"
  | "bad-index"
  | "bad-wacz"
  | "file-changed";

/** What validation finds besides quirks and damage. The writer also uses the first two when it refuses a record. */
export type FindingCode =
  | "invalid-field"
  | "forbidden-field"
  | "extension"
  | "date-precision"
  | "block-digest"
  | "payload-digest"
  | "chunked-payload-digest"
  | "unchecked-digest"
  | "incomplete-segments";

/** The `code` of any warning, damage report or `WarcError`. */
export type ProblemCode = QuirkCode | DamageCode | FileErrorCode | FindingCode;

/** Something that is wrong with an archive, without its position. Parsers return these, and their callers add it. */
export interface Flaw {
  /** The kind of problem. Codes are stable, so programs can test them. */
  readonly code: ProblemCode;
  /** An explanation for people. Its wording may change. */
  readonly detail: string;
}

/** Something that is wrong with an archive, and where. Warnings, damage reports and errors all have this shape. */
export interface Problem extends Flaw {
  /** The name of the file, URL or stream. */
  readonly file: string;
  /** The position in the stored file of the record, or of the compressed member that holds the record. */
  readonly offset: number;
}

/** A problem that made the reader skip the stored bytes from `offset` up to `end`. */
export interface Damage extends Problem {
  /** The position in the stored file just after the last skipped byte. */
  readonly end: number;
}

/** The codes that can be about a whole file. With these, an offset of 0 means that there is no position to show. */
const WHOLE_FILE_CODES: ReadonlySet<ProblemCode> = new Set([
  "unreadable",
  "unwritable",
  "bad-wacz",
  "bad-index",
  "file-changed",
]);

/** Formats a problem as one line for people, in the form `FILE: offset N: DETAIL [CODE]`. */
export function describeProblem(problem: Problem): string {
  const isAboutWholeFile = problem.offset === 0 && WHOLE_FILE_CODES.has(problem.code);
  const position = isAboutWholeFile ? "" : ` offset ${problem.offset}:`;
  return `${problem.file}:${position} ${problem.detail} [${problem.code}]`;
}

/** The error for any problem in an archive, or in reading or writing one. It names the file and the offset. */
export class WarcError extends WarcsmithError implements Problem {
  override readonly name = "WarcError";
  /** The kind of problem. Codes are stable, so programs can test them. */
  declare readonly code: ProblemCode;
  /** The explanation for people, without the file, offset and code that `message` adds. */
  readonly detail: string;
  /** The name of the file, URL or stream. */
  readonly file: string;
  /** The position in the stored file of the record, or of the compressed member that holds the record. */
  readonly offset: number;

  constructor(problem: Problem, options?: ErrorOptions) {
    super(problem.code, describeProblem(problem), options);
    this.detail = problem.detail;
    this.file = problem.file;
    this.offset = problem.offset;
  }
}

/** Quotes archived text for a message. The result is safe to print, and is cut after `limit` characters. */
export function quote(text: string, limit = 60): string {
  const quoted = toJson(text.slice(0, limit));
  return text.length > limit ? `${quoted}...` : quoted;
}
