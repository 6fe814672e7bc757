// A push parser for programs that do their own I/O and decompression.
import { concat, KIB, NO_BYTES, plainBytes } from "../message/bytes.js";
import type { FilePosition, Headers } from "../message/headers.js";
import { type Limits, resolveLimits } from "../message/limits.js";
import { type Flaw, type Problem, WarcError } from "../message/problem.js";
import { arcFraming, isVersionBlock } from "./arc.js";
import { type Framing, type RecordHead, isPadding, WARC_MAGIC, warcFraming } from "./head.js";

/** One event from a `WarcParser`. Each record gives one `start`, any number of `data`, and one `end`. */
export type ParserEvent =
  | {
      readonly type: "start";
      /** The position in the input at which the record starts. */
      readonly offset: number;
      /** The format and its version, such as `WARC/1.1` or `ARC/1.0`. */
      readonly version: string;
      /** The record's header fields. */
      readonly headers: Headers;
      /** The size of the record's block in bytes. */
      readonly contentLength: number;
    }
  | {
      readonly type: "data";
      /** The next part of the block. It is usually a view of the bytes that were pushed, and not a copy. */
      readonly bytes: Uint8Array;
    }
  | {
      readonly type: "end";
      /** The position in the input at which the record starts. */
      readonly offset: number;
      /** The size of the whole record in bytes, including its header and the line ends after its block. */
      readonly length: number;
    };

/** The options of a `WarcParser`. */
export interface ParserOptions {
  /** The name of the input in errors and warnings. The default is `<input>`. */
  readonly name?: string | undefined;
  /** The position in its file of the first byte that will be pushed. The default is 0. */
  readonly offset?: number | undefined;
  /** Called for each quirk, which is a departure from the standard that loses no data. */
  readonly onWarning?: ((warning: Problem) => void) | undefined;
  /** Whether to throw a `WarcError` for a quirk instead of tolerating it. */
  readonly strict?: boolean | undefined;
  /** Limits on the size of a header, to use instead of the defaults. */
  readonly limits?: Partial<Limits> | undefined;
}

/** An incomplete header of at least this size is parsed again only once it has doubled, which keeps the time linear. */
const LARGE_HEADER_SIZE = 8 * KIB;

/**
 * Parses uncompressed WARC or ARC bytes as they are pushed, synchronously and without I/O. Damage throws a
 * `WarcError`. If the same call also found events before the damage, it returns them, and the next call throws.
 */
export class WarcParser {
  readonly #options: ParserOptions;
  readonly #limits: Limits;
  #state: "head" | "block" | "trailer" = "head";
  #framing: Framing = warcFraming;
  /** The start of a header whose end has not arrived yet. */
  #buffered: Uint8Array[] = [];
  #bufferedSize = 0;
  /** How many bytes of that header there must be before it is parsed again. */
  #nextAttemptSize = 0;
  #offset: number;
  #recordOffset: number;
  #blockRemaining = 0;
  /** How many bytes have followed the current block so far. */
  #trailerSize = 0;
  /** Whether those bytes have all been the ones that the format prescribes. */
  #trailerMatches = true;
  /** Any number of blank lines may follow the first record of an ARC file. */
  #acceptsAnyTrailer = false;
  #error: WarcError | undefined;

  constructor(options: ParserOptions = {}) {
    this.#options = options;
    this.#limits = resolveLimits(options.limits);
    this.#offset = options.offset ?? 0;
    this.#recordOffset = this.#offset;
  }

  /** Parses the next bytes of the input, which may be split anywhere, and returns the events that they complete. */
  push(bytes: Uint8Array): ParserEvent[] {
    return this.#parse(plainBytes(bytes), false);
  }

  /** Ends the input and returns the last events. Throws if the input ends inside a record. */
  end(): ParserEvent[] {
    const events = this.#parse(NO_BYTES, true);
    if (this.#error) throw this.#error;
    return events;
  }

  /** Each `#parse…` step below consumes some of its input, adds to `events`, and returns the rest of the input. */
  #parse(input: Uint8Array, isEnd: boolean): ParserEvent[] {
    if (this.#error) throw this.#error;
    const events: ParserEvent[] = [];
    try {
      let rest = input;
      while (rest.length > 0 || (isEnd && this.#isInsideRecord())) {
        if (this.#state === "head") rest = this.#parseHead(rest, isEnd, events);
        else if (this.#state === "block") rest = this.#parseBlock(rest, events);
        else rest = this.#parseTrailer(rest, events);
      }
    } catch (error) {
      if (!(error instanceof WarcError)) throw error;
      this.#error = error;
      if (events.length === 0) throw error;
    }
    return events;
  }

  #isInsideRecord(): boolean {
    return this.#state !== "head" || this.#bufferedSize > 0;
  }

  #parseHead(input: Uint8Array, isEnd: boolean, events: ParserEvent[]): Uint8Array {
    if (this.#bufferedSize === 0) {
      if (isPadding(input[0])) return this.#skipPadding(input);
      this.#recordOffset = this.#offset;
    }
    if (!isEnd && this.#bufferedSize + input.length < this.#nextAttemptSize) return this.#buffer(input);
    const bytes = this.#bufferedSize === 0 ? input : concat([...this.#buffered, input]);
    this.#framing = framingOf(bytes);
    const head = this.#framing.parseHead(bytes, isEnd, this.#limits, this.#recordPosition());
    if (head === "more") {
      if (isEnd) this.#fail({ code: "truncated", detail: "the input ends inside a record's header" });
      this.#nextAttemptSize = bytes.length < LARGE_HEADER_SIZE ? 0 : 2 * bytes.length;
      return this.#buffer(input);
    }
    if ("code" in head) this.#fail(head);
    this.#startRecord(head, events);
    return bytes.subarray(head.size);
  }

  #skipPadding(input: Uint8Array): Uint8Array {
    const isStartOfInput = this.#offset === this.#recordOffset;
    if (isStartOfInput) this.#warn({ code: "padding", detail: "skipped padding" });
    let size = 0;
    while (isPadding(input[size])) size++;
    this.#offset += size;
    return input.subarray(size);
  }

  #buffer(input: Uint8Array): Uint8Array {
    this.#buffered.push(input.slice());
    this.#bufferedSize += input.length;
    return NO_BYTES;
  }

  #startRecord(head: RecordHead, events: ParserEvent[]): void {
    const { version, headers, blockSize } = head;
    if (blockSize === undefined)
      this.#fail({ code: "bad-length", detail: "the record has no Content-Length" });
    if (this.#options.strict || this.#options.onWarning) {
      for (const quirk of head.quirks()) this.#warn(quirk);
    }
    events.push({ type: "start", offset: this.#recordOffset, version, headers, contentLength: blockSize });
    this.#buffered = [];
    this.#bufferedSize = 0;
    this.#nextAttemptSize = 0;
    this.#state = blockSize > 0 ? "block" : "trailer";
    this.#blockRemaining = blockSize;
    this.#trailerSize = 0;
    this.#trailerMatches = true;
    this.#acceptsAnyTrailer = isVersionBlock(head);
    this.#offset += head.size;
  }

  #parseBlock(input: Uint8Array, events: ParserEvent[]): Uint8Array {
    if (input.length === 0)
      this.#fail({ code: "truncated", detail: "the input ends inside a record's block" });
    const bytes = input.subarray(0, this.#blockRemaining);
    events.push({ type: "data", bytes });
    this.#offset += bytes.length;
    this.#blockRemaining -= bytes.length;
    if (this.#blockRemaining === 0) this.#state = "trailer";
    return input.subarray(bytes.length);
  }

  #parseTrailer(input: Uint8Array, events: ParserEvent[]): Uint8Array {
    const { trailer } = this.#framing;
    let size = 0;
    while (isPadding(input[size])) {
      if (input[size] !== trailer[this.#trailerSize + size]) this.#trailerMatches = false;
      size++;
    }
    this.#trailerSize += size;
    this.#offset += size;
    // The trailer may continue in the next input. Empty input means that there is none.
    if (size === input.length && size > 0) return NO_BYTES;

    const isRegular = this.#trailerMatches && this.#trailerSize === trailer.length;
    if (!isRegular && !this.#acceptsAnyTrailer) this.#reportIrregularTrailer(input[size]);
    events.push({ type: "end", offset: this.#recordOffset, length: this.#offset - this.#recordOffset });
    this.#state = "head";
    return input.subarray(size);
  }

  /** An irregular trailer is only a quirk if the input ends or another record may start. Otherwise it is damage. */
  #reportIrregularTrailer(nextByte: number | undefined): void {
    const recordMayFollow =
      this.#framing === warcFraming ? nextByte === WARC_MAGIC[0] : this.#trailerSize > 0;
    if (nextByte !== undefined && !recordMayFollow) {
      this.#fail({ code: "bad-length", detail: "the record does not end where it states" });
    }
    const detail = `an irregular trailer of ${this.#trailerSize} bytes follows the record`;
    this.#warn({ code: "bad-trailer", detail });
  }

  #recordPosition(): FilePosition {
    return { file: this.#options.name ?? "<input>", offset: this.#recordOffset };
  }

  #warn(flaw: Flaw): void {
    if (this.#options.strict) this.#fail(flaw);
    this.#options.onWarning?.({ ...flaw, ...this.#recordPosition() });
  }

  #fail(flaw: Flaw): never {
    throw new WarcError({ ...flaw, ...this.#recordPosition() });
  }
}

/** An ARC header starts with a URL, and so with a letter. Anything else goes to the WARC parser, which reports it. */
function framingOf(bytes: Uint8Array): Framing {
  if (warcFraming.startsRecord(bytes)) return warcFraming;
  return /^[a-z]/i.test(String.fromCharCode(bytes[0]!)) ? arcFraming : warcFraming;
}
