import { concat, NO_BYTES, plainBytes } from "../message/bytes.js";
import type { Headers } from "../message/headers.js";
import { type Limits, resolveLimits } from "../message/limits.js";
import { type Flaw, type Problem, WarcError } from "../message/problem.js";
import { arcFraming, isVersionBlock } from "./arc.js";
import { type Framing, isPadding, warcFraming } from "./head.js";

/** What `WarcParser` found. Each record is one `start`, any number of `data`, and one `end`. */
export type ParserEvent =
  | {
      readonly type: "start";
      readonly offset: number;
      readonly version: string;
      readonly headers: Headers;
      readonly contentLength: number;
    }
  /** Part of the block, usually as a view of the bytes that were pushed. */
  | { readonly type: "data"; readonly bytes: Uint8Array }
  | { readonly type: "end"; readonly offset: number; readonly length: number };

export interface ParserOptions {
  /** What problems call the input. */
  readonly name?: string | undefined;
  /** The offset of the first byte that will be pushed. */
  readonly offset?: number | undefined;
  readonly onWarning?: ((warning: Problem) => void) | undefined;
  readonly strict?: boolean | undefined;
  readonly limits?: Partial<Limits> | undefined;
}

/**
 * Parses uncompressed WARC or ARC bytes as they are pushed, with no I/O and no waiting. Damage throws a
 * `WarcError`. Events that came before it are returned first, and then the next call throws.
 */
export class WarcParser {
  readonly #options: ParserOptions;
  readonly #limits: Limits;
  #state: "head" | "block" | "trailer" = "head";
  #framing: Framing = warcFraming;
  /** The start of a header that is not yet complete. */
  #held: Uint8Array[] = [];
  #heldSize = 0;
  /** The size at which the held bytes are next worth parsing. */
  #retryAt = 0;
  #position: number;
  #recordOffset: number;
  /** The bytes left in the block, or the bytes seen of the trailer. */
  #count = 0;
  #regularTrailer = true;
  /** ARC's version block is followed by any number of blank lines. */
  #anyTrailer = false;
  #error: WarcError | undefined;

  constructor(options: ParserOptions = {}) {
    this.#options = options;
    this.#limits = resolveLimits(options.limits);
    this.#position = this.#recordOffset = options.offset ?? 0;
  }

  push(bytes: Uint8Array): ParserEvent[] {
    return this.#run(plainBytes(bytes), false);
  }

  /** Says that the input is over. Throws if that is inside a record. */
  end(): ParserEvent[] {
    const events = this.#run(NO_BYTES, true);
    if (this.#error) throw this.#error;
    return events;
  }

  #run(input: Uint8Array, last: boolean): ParserEvent[] {
    if (this.#error) throw this.#error;
    const events: ParserEvent[] = [];
    try {
      let bytes = input;
      while (bytes.length > 0 || (last && (this.#state !== "head" || this.#heldSize > 0))) {
        if (this.#state === "head") bytes = this.#head(bytes, last, events);
        else if (this.#state === "block") bytes = this.#block(bytes, events);
        else bytes = this.#trailer(bytes, events);
      }
    } catch (error) {
      if (!(error instanceof WarcError)) throw error;
      this.#error = error;
      if (events.length === 0) throw error;
    }
    return events;
  }

  #head(input: Uint8Array, last: boolean, events: ParserEvent[]): Uint8Array {
    if (this.#heldSize === 0) {
      if (isPadding(input[0])) {
        const size = input.findIndex((byte) => !isPadding(byte)) >>> 0;
        if (this.#position === this.#recordOffset) this.#warn({ code: "padding", detail: "skipped padding" });
        this.#position += Math.min(size, input.length);
        return input.subarray(size);
      }
      this.#recordOffset = this.#position;
    }
    if (!last && this.#heldSize + input.length < this.#retryAt) return this.#hold(input);
    const bytes = this.#heldSize === 0 ? input : concat([...this.#held, input]);
    this.#framing =
      warcFraming.startsRecord(bytes) || !/^[a-z]/i.test(String.fromCharCode(bytes[0]!))
        ? warcFraming
        : arcFraming;
    const head = this.#framing.parseHead(bytes, last, this.#limits, this.#place());
    if (head === "more") {
      if (last) this.#fail({ code: "truncated", detail: "the input ends inside a record's header" });
      this.#retryAt = bytes.length < 8192 ? 0 : 2 * bytes.length;
      return this.#hold(input);
    }
    if ("code" in head) this.#fail(head);
    if (head.blockSize === undefined)
      this.#fail({ code: "bad-length", detail: "the record has no Content-Length" });
    if (this.#options.strict || this.#options.onWarning) for (const quirk of head.quirks()) this.#warn(quirk);

    const { version, headers, blockSize } = head;
    events.push({ type: "start", offset: this.#recordOffset, version, headers, contentLength: blockSize });
    [this.#held, this.#heldSize, this.#retryAt] = [[], 0, 0];
    this.#state = blockSize > 0 ? "block" : "trailer";
    this.#count = blockSize;
    this.#regularTrailer = true;
    this.#anyTrailer = isVersionBlock(head);
    this.#position += head.size;
    return bytes.subarray(head.size);
  }

  #hold(input: Uint8Array): Uint8Array {
    this.#held.push(input.slice());
    this.#heldSize += input.length;
    return NO_BYTES;
  }

  #block(input: Uint8Array, events: ParserEvent[]): Uint8Array {
    if (input.length === 0)
      this.#fail({ code: "truncated", detail: "the input ends inside a record's block" });
    const bytes = input.subarray(0, this.#count);
    events.push({ type: "data", bytes });
    this.#position += bytes.length;
    if ((this.#count -= bytes.length) === 0) this.#state = "trailer";
    return input.subarray(bytes.length);
  }

  #trailer(input: Uint8Array, events: ParserEvent[]): Uint8Array {
    const { trailer } = this.#framing;
    let at = 0;
    for (; isPadding(input[at]); at++) this.#regularTrailer &&= input[at] === trailer[this.#count + at];
    this.#count += at;
    this.#position += at;
    if (at === input.length && at > 0) return NO_BYTES;

    if (!(this.#regularTrailer && this.#count === trailer.length) && !this.#anyTrailer) {
      const runsOn = this.#framing === warcFraming ? input[at] !== 0x57 : this.#count === 0;
      if (at < input.length && runsOn)
        this.#fail({ code: "bad-length", detail: "the record does not end where it states" });
      this.#warn({
        code: "bad-trailer",
        detail: `an irregular trailer of ${this.#count} bytes follows the record`,
      });
    }
    events.push({ type: "end", offset: this.#recordOffset, length: this.#position - this.#recordOffset });
    this.#state = "head";
    return input.subarray(at);
  }

  #place(): { file: string; offset: number } {
    return { file: this.#options.name ?? "<input>", offset: this.#recordOffset };
  }

  #warn(flaw: Flaw): void {
    if (this.#options.strict) this.#fail(flaw);
    this.#options.onWarning?.({ ...flaw, ...this.#place() });
  }

  #fail(flaw: Flaw): never {
    throw new WarcError({ ...flaw, ...this.#place() });
  }
}
