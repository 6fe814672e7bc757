import { WarcsmithError } from "./error.js";
import { toJson } from "./escape.js";

/** Departures from the standards that lose nothing. They are read, reported to `onWarning`, and refused by `strict`. */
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

/** Stored bytes that cannot be trusted. Thrown, unless `onDamage` takes them. */
export type DamageCode =
  | "truncated"
  | "bad-checksum"
  | "bad-compression"
  | "bad-header"
  | "bad-length"
  | "garbage"
  | "bad-offset"
  | "limit-exceeded";

/** Failures of a whole file, of one body, or of one call. */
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

/** What validation finds, beyond quirks and damage. The writer refuses a record with the first two too. */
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

export type ProblemCode = QuirkCode | DamageCode | FileErrorCode | FindingCode;

/** What is wrong, before it is known where. */
export interface Flaw {
  readonly code: ProblemCode;
  readonly detail: string;
}

/** What is wrong, and where. Warnings, damage reports and errors all have this shape. */
export interface Problem extends Flaw {
  readonly file: string;
  /** The position in the stored file: of the record, or of the compressed member that holds it. */
  readonly offset: number;
}

/** A problem that cost the stored bytes from `offset` up to `end`. */
export interface Damage extends Problem {
  readonly end: number;
}

/** One line for people: file, place, cause and code. */
export function describeProblem(problem: Problem): string {
  const place =
    ["unreadable", "unwritable", "bad-wacz", "bad-index", "file-changed"].includes(problem.code) &&
    problem.offset === 0
      ? ""
      : ` offset ${problem.offset}:`;
  return `${problem.file}:${place} ${problem.detail} [${problem.code}]`;
}

/** Every failure that an archive can cause. */
export class WarcError extends WarcsmithError implements Problem {
  override readonly name = "WarcError";
  declare readonly code: ProblemCode;
  readonly detail: string;
  readonly file: string;
  readonly offset: number;

  constructor(problem: Problem, options?: ErrorOptions) {
    super(problem.code, describeProblem(problem), options);
    this.detail = problem.detail;
    this.file = problem.file;
    this.offset = problem.offset;
  }
}

/** A short quotation of archived text, safe to print. */
export function quote(text: string, limit = 60): string {
  const shown = toJson(text.slice(0, limit));
  return text.length > limit ? `${shown}...` : shown;
}
