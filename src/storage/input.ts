import { KIB, MIB, NO_BYTES } from "../message/bytes.js";
import { WarcError } from "../message/problem.js";
import { systemReason } from "../message/error.js";
import type { LocalSource, Source, StreamSource } from "./source.js";

/** Bytes by position, whether they come from a file, a stream or a decompressor. */
export interface ByteInput {
  /** How far past the released position a caller may look without gathering too much. */
  readonly reach: number;
  /**
   * At least `length` bytes from a position, or fewer if the input ends there; often more. The view is on loan
   * until the next call.
   */
  peek(position: number, length: number): Uint8Array | Promise<Uint8Array>;
  /** The same, or `undefined` if that would mean waiting. */
  view(position: number, length: number): Uint8Array | undefined;
  /** Says that nothing before a position will be asked for again. */
  release(position: number): void;
  /** The first position that can still be asked for. */
  readonly released: number;
  close(): Promise<void>;
}

/** The most that is gathered from a stream to check a record before it is handed on. */
export const REACH: number = 16 * MIB;

export function unreadable(file: string, offset: number, cause: unknown): unknown {
  if (cause instanceof WarcError || cause instanceof TypeError) return cause;
  if (cause instanceof Error && cause.name === "AbortError") return cause;
  return new WarcError(
    { code: "unreadable", file, offset, detail: `cannot read: ${systemReason(cause)}` },
    { cause },
  );
}

interface Window {
  buffer: ArrayBuffer;
  start: number;
  end: number;
}

/**
 * A local source through two windows: one usually holds a record's start, and the other its end and what follows.
 * Reads stay small while the caller jumps over bodies, and grow while it does not.
 */
class LocalInput implements ByteInput {
  readonly reach = Infinity;
  readonly released = 0;
  readonly #source: LocalSource;
  readonly #end: number;
  #recent: Window = { buffer: new ArrayBuffer(0), start: 0, end: 0 };
  #other: Window = { buffer: new ArrayBuffer(0), start: 0, end: 0 };
  #readSize = 2 * KIB;

  constructor(source: LocalSource, end: number) {
    this.#source = source;
    this.#end = Math.min(end, source.size);
  }

  peek(position: number, length: number): Uint8Array {
    return this.view(position, length);
  }

  view(position: number, length: number): Uint8Array {
    if (position >= this.#end) return NO_BYTES;
    const end = Math.min(position + length, this.#end);
    let window = this.#recent;
    if (position < window.start || end > window.end) {
      const previous = window;
      window = this.#recent = this.#other;
      this.#other = previous;
      if (position < window.start || end > window.end) {
        const gap = position - Math.max(previous.end, window.end);
        const nearby = gap < 0 && position >= Math.min(previous.start, window.start);
        this.#readSize =
          nearby || (gap >= 0 && gap < 2 * KIB) ? Math.min(2 * this.#readSize, 256 * KIB) : 2 * KIB;
        this.#load(window, position, Math.max(this.#readSize, Math.min(4 * length, length + 2 * MIB)));
      }
    }
    return new Uint8Array(window.buffer, position - window.start, window.end - position);
  }

  release(): void {}

  async close(): Promise<void> {}

  #load(window: Window, position: number, wanted: number): void {
    const size = Math.min(wanted, this.#end - position);
    if (window.buffer.byteLength < size) window.buffer = new ArrayBuffer(size);
    window.start = window.end = position;
    try {
      window.end += this.#source.read(position, new Uint8Array(window.buffer, 0, size));
    } catch (error) {
      throw unreadable(this.#source.name, position, error);
    }
  }
}

/** Gives a stream's bytes in order. */
export interface Feed {
  /** The next chunk, which holds until the next call; `undefined` at the end. */
  next(released: number): Promise<Uint8Array | undefined>;
  /** Goes on from a later position instead, if that is quicker than reading up to it. */
  jump?(position: number): Promise<boolean>;
  close(): Promise<void>;
}

/** A feed, with the bytes that are not yet released kept in one piece. Chunks are copied only to join them. */
export class FeedInput implements ByteInput {
  readonly reach: number = REACH;
  readonly #feed: Feed;
  #bytes = NO_BYTES;
  /** The position of `#bytes[0]`. */
  #start: number;
  #released: number;
  #store = NO_BYTES;

  constructor(feed: Feed, start: number) {
    this.#feed = feed;
    this.#start = this.#released = start;
  }

  get released(): number {
    return this.#released;
  }

  peek(position: number, length: number): Uint8Array | Promise<Uint8Array> {
    return this.view(position, length) ?? this.#fill(position, length);
  }

  view(position: number, length: number): Uint8Array | undefined {
    if (position < this.#released) throw new RangeError(`position ${position} is already released`);
    const at = position - this.#start;
    return at + length <= this.#bytes.length ? this.#bytes.subarray(at) : undefined;
  }

  release(position: number): void {
    if (position > this.#released) this.#released = position;
  }

  close(): Promise<void> {
    return this.#feed.close();
  }

  async #fill(position: number, length: number): Promise<Uint8Array> {
    if (this.#released > this.#start + this.#bytes.length && (await this.#feed.jump?.(this.#released))) {
      this.#bytes = NO_BYTES;
      this.#start = this.#released;
    }
    while (this.#start + this.#bytes.length < position + length) {
      const dropped = Math.min(this.#released - this.#start, this.#bytes.length);
      this.#start += dropped;
      this.#bytes = this.#bytes.subarray(dropped);
      if (this.#bytes.length > 0) this.#keep(NO_BYTES);
      // Only the look ahead at the start of a large record needs so much.
      else if (this.#store.length > REACH) this.#store = NO_BYTES;
      const chunk = await this.#feed.next(this.#released);
      if (!chunk) break;
      if (this.#bytes.length > 0) this.#keep(chunk);
      else this.#bytes = chunk;
    }
    return this.#bytes.subarray(position - this.#start);
  }

  /** Makes `#bytes` a view of the store, with a chunk added to it. */
  #keep(chunk: Uint8Array): void {
    const kept = this.#bytes;
    const size = kept.length + chunk.length;
    let at = kept.byteOffset;
    if (kept.buffer !== this.#store.buffer || at + size > this.#store.length) {
      // Leaving spare room keeps the cost of moving in proportion to the bytes that pass through.
      if (size * 1.25 > this.#store.length) this.#store = new Uint8Array(Math.max(2 * size, 64 * KIB));
      this.#store.set(kept);
      at = 0;
    }
    this.#store.set(chunk, at + kept.length);
    this.#bytes = this.#store.subarray(at, at + size);
  }
}

/** A new request costs about as much as reading this much of the current one. */
const WORTH_A_JUMP = 4 * MIB;

class SourceFeed implements Feed {
  readonly #source: StreamSource;
  readonly #end: number;
  #position: number;
  #chunks: AsyncIterator<Uint8Array> | undefined;

  constructor(source: StreamSource, start: number, end: number) {
    this.#source = source;
    this.#position = start;
    this.#end = end;
  }

  async next(): Promise<Uint8Array | undefined> {
    if (this.#position >= this.#end) return undefined;
    this.#chunks ??= this.#source.chunks(this.#position, this.#end)[Symbol.asyncIterator]();
    try {
      const next = await this.#chunks.next();
      if (next.done) return undefined;
      const chunk = next.value.subarray(0, this.#end - this.#position);
      this.#position += chunk.length;
      return chunk;
    } catch (error) {
      throw unreadable(this.#source.name, this.#position, error);
    }
  }

  async jump(position: number): Promise<boolean> {
    if (this.#source.kind === "stream" || position - this.#position < WORTH_A_JUMP) return false;
    await this.close();
    this.#chunks = undefined;
    this.#position = position;
    return true;
  }

  async close(): Promise<void> {
    await this.#chunks?.return?.();
  }
}

/** A source's stored bytes from `start` up to `end`. A stream is always read from 0. */
export function storedInput(source: Source, start: number, end: number): ByteInput {
  if (source.kind === "local") return new LocalInput(source, end);
  const from = source.kind === "stream" ? 0 : start;
  return new FeedInput(new SourceFeed(source, from, end), from);
}
