import type { ProblemCode } from "./problem.js";

/** Why a call failed, when the cause is not at one place in an archive. docs/errors.md explains each code. */
export type FailureCode =
  // The caller asked for something that cannot be done.
  | "invalid-option"
  | "invalid-argument"
  | "invalid-filter"
  | "invalid-record"
  | "invalid-list"
  | "closed"
  | "aborted"
  // Outputs and temporary files.
  | "output-exists"
  | "output-not-empty"
  | "output-refused"
  | "output-needs-folder"
  | "outputs-collide"
  | "inputs-unreadable"
  | "io-failed"
  // The network.
  | "address-refused"
  | "network-failed"
  | "too-many-redirects"
  | "cannot-listen"
  | "bad-certificate"
  | "request-refused"
  | "s3-failed"
  | "s3-no-credentials"
  // Crawls.
  | "depth-without-links"
  | "crawl-unfinished"
  | "crawl-not-resumable"
  | "crawl-rotation-changed"
  | "bad-sitemap"
  // Stored data.
  | "no-such-collection"
  | "no-such-file"
  | "no-such-capture"
  | "collection-exists"
  | "originals-needed"
  | "not-indexable-in-place"
  | "no-text-index"
  | "store-unusable"
  | "index-unusable"
  | "newer-format"
  | "in-use"
  | "conflict"
  // Other programs, threads and jobs.
  | "missing-dependency"
  | "browser-missing"
  | "browser-failed"
  | "thread-died"
  | "busy"
  | "job-failed"
  | "query-failed"
  | "out-of-memory"
  | "spark-failed"
  | "spark-work-unreachable"
  // A fault in warcsmith itself.
  | "internal";

/** The `code` of any error that warcsmith throws. */
export type ErrorCode = FailureCode | ProblemCode;

/**
 * Marks the errors that have to extend a built-in class such as `RangeError`, and so cannot extend `WarcsmithError`.
 * It is a registered symbol, so it also works between two copies of the package in one program.
 */
const BRAND = Symbol.for("warcsmith.error");

/** Makes instances of `errorClass` pass `instanceof WarcsmithError`. */
export function countAsWarcsmithError(errorClass: abstract new (...args: never[]) => WarcsmithError): void {
  Object.defineProperty(errorClass.prototype, BRAND, { value: true });
}

/** The base of every error that warcsmith throws. `code` is for programs and is stable. `message` is for people. */
export class WarcsmithError extends Error {
  override readonly name: string = "WarcsmithError";
  readonly code: ErrorCode;

  constructor(code: ErrorCode, message: string, options?: ErrorOptions) {
    super(message, options);
    this.code = code;
  }

  static {
    countAsWarcsmithError(this);
    Object.defineProperty(this, Symbol.hasInstance, {
      value(this: unknown, value: unknown): boolean {
        if (this !== WarcsmithError) return Function.prototype[Symbol.hasInstance].call(this, value);
        return typeof value === "object" && value !== null && BRAND in value;
      },
    });
  }
}

/** An option or argument has a value that makes no sense. It is both a `WarcsmithError` and a `RangeError`. */
export class OptionError extends RangeError implements WarcsmithError {
  readonly code: ErrorCode;

  constructor(message: string, options?: ErrorOptions & { readonly code?: FailureCode }) {
    super(message, options);
    this.code = options?.code ?? "invalid-option";
  }

  static {
    countAsWarcsmithError(this);
  }
}

/** An argument has the wrong type. It is both a `WarcsmithError` and a `TypeError`. */
export class ArgumentError extends TypeError implements WarcsmithError {
  readonly code: ErrorCode;

  constructor(message: string, options?: ErrorOptions & { readonly code?: FailureCode }) {
    super(message, options);
    this.code = options?.code ?? "invalid-argument";
  }

  static {
    countAsWarcsmithError(this);
  }
}

/** The message of anything that was thrown. */
export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** A system error's message without its code and path, such as "no such file or directory". */
export function systemReason(error: unknown): string {
  return messageOf(error).replace(/^E[A-Z]+: ([^,]+),.*/s, "$1") || String((error as { code?: string }).code);
}
