// Buffers a file, a stream or a decompressor, so that parsers can look at its bytes by position.
import { KIB, MIB, NO_BYTES } from "../message/bytes.js";
import { systemReason, WarcsmithError } from "../message/error.js";
import { WarcError } from "../message/problem.js";
import type { LocalSource, Source, StreamSource } from "./source.js";

/** Bytes that can be looked at by position, whether they come from a file, a stream or a decompressor. */
export interface ByteInput {
  /** How far past the released position a caller may look without making the input buffer too much. */
  readonly maxLookahead: number;
  /**
   * Returns at least `length` bytes from a position, and often more. It returns fewer only if the input ends first.
   * The result is valid only until the next call.
   */
  peek(position: number, length: number): Uint8Array | Promise<Uint8Array>;
  /** Like `peek`, but returns `undefined` if it would have to wait. */
  view(position: number, length: number): Uint8Array | undefined;
  /** Promises that nothing before a position will be asked for again, so that those bytes can be discarded. */
  release(position: number): void;
  /** The first position that can still be asked for. */
  readonly released: number;
  close(): Promise<void>;
}

/** The most bytes of a stream that are buffered in order to check a record before it is yielded. */
export const MAX_LOOKAHEAD: number = 16 * MIB;

/**
 * Wraps a failure to read in a `WarcError` that names the file. An error that already names it, a caller's mistake
 * (a `TypeError`) and an abort are returned as they are.
 */
export function unreadable(file: string, offset: number, cause: unknown): unknown {
  if (cause instanceof WarcError || cause instanceof TypeError) return cause;
  if (cause instanceof Error && cause.name === "AbortError") return cause;
  return new WarcError(
    { code: "unreadable", file, offset, detail: `cannot read: ${systemReason(cause)}` },
    { cause },
  );
}

/** The bytes of a source from `start` up to `end`, which lie at the start of `buffer`. */
interface ReadWindow {
  buffer: ArrayBuffer;
  start: number;
  end: number;
}

const MIN_READ_SIZE = 2 * KIB;
const MAX_READ_SIZE = 256 * KIB;
/** A large request reads up to four times what it asks for, but no more than this much extra. */
const MAX_READ_AHEAD = 2 * MIB;

/**
 * Reads a local source through two windows. One usually holds the start of a record, and the other its end and what
 * follows. Reads stay small while the caller skips over blocks, and grow while it reads sequentially.
 */
class LocalInput implements ByteInput {
  readonly maxLookahead = Infinity;
  readonly released = 0;
  readonly #source: LocalSource;
  readonly #end: number;
  #recent: ReadWindow = { buffer: new ArrayBuffer(0), start: 0, end: 0 };
  #older: ReadWindow = { buffer: new ArrayBuffer(0), start: 0, end: 0 };
  #readSize = MIN_READ_SIZE;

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
      window = this.#older;
      this.#older = this.#recent;
      this.#recent = window;
      if (position < window.start || end > window.end) this.#load(window, position, length);
    }
    return new Uint8Array(window.buffer, position - window.start, window.end - position);
  }

  release(): void {}

  async close(): Promise<void> {}

  /** Fills a window with at least `length` bytes from a position. */
  #load(window: ReadWindow, position: number, length: number): void {
    this.#readSize = this.#isNearWindows(position)
      ? Math.min(2 * this.#readSize, MAX_READ_SIZE)
      : MIN_READ_SIZE;
    const withReadAhead = Math.min(4 * length, length + MAX_READ_AHEAD);
    const size = Math.min(Math.max(this.#readSize, withReadAhead), this.#end - position);
    if (window.buffer.byteLength < size) window.buffer = new ArrayBuffer(size);
    window.start = position;
    window.end = position;
    try {
      window.end += this.#source.read(position, new Uint8Array(window.buffer, 0, size));
    } catch (error) {
      throw unreadable(this.#source.name, position, error);
    }
  }

  /** Whether a position is within the span of the two windows or just after it, as in sequential reading. */
  #isNearWindows(position: number): boolean {
    const start = Math.min(this.#recent.start, this.#older.start);
    const end = Math.max(this.#recent.end, this.#older.end);
    return position >= start && position < end + MIN_READ_SIZE;
  }
}

/** Supplies the bytes of a stream in order. */
export interface ChunkFeed {
  /** Returns the next chunk, which is valid until the next call, or `undefined` at the end. */
  next(released: number): Promise<Uint8Array | undefined>;
  /** Skips to a later position, if that is quicker than reading up to it. Returns whether it did. */
  jump?(position: number): Promise<boolean>;
  close(): Promise<void>;
}

const MIN_JOIN_BUFFER_SIZE = 64 * KIB;

/** Buffers a feed, keeping the bytes that are not yet released contiguous. Chunks are copied only to join them. */
export class FeedInput implements ByteInput {
  readonly maxLookahead: number = MAX_LOOKAHEAD;
  readonly #feed: ChunkFeed;
  /** The buffered bytes, which are a view of either the feed's latest chunk or `#joinBuffer`. */
  #bytes = NO_BYTES;
  /** The position of `#bytes[0]`. */
  #start: number;
  #released: number;
  #joinBuffer = NO_BYTES;

  constructor(feed: ChunkFeed, start: number) {
    this.#feed = feed;
    this.#start = start;
    this.#released = start;
  }

  get released(): number {
    return this.#released;
  }

  peek(position: number, length: number): Uint8Array | Promise<Uint8Array> {
    return this.view(position, length) ?? this.#fill(position, length);
  }

  view(position: number, length: number): Uint8Array | undefined {
    if (position < this.#released)
      throw new WarcsmithError("internal", `position ${position} is already released`);
    const index = position - this.#start;
    return index + length <= this.#bytes.length ? this.#bytes.subarray(index) : undefined;
  }

  release(position: number): void {
    if (position > this.#released) this.#released = position;
  }

  close(): Promise<void> {
    return this.#feed.close();
  }

  async #fill(position: number, length: number): Promise<Uint8Array> {
    if (this.#released > this.#start + this.#bytes.length) {
      const hasJumped = await this.#feed.jump?.(this.#released);
      if (hasJumped) {
        this.#bytes = NO_BYTES;
        this.#start = this.#released;
      }
    }
    while (this.#start + this.#bytes.length < position + length) {
      this.#prepareForNextChunk();
      const chunk = await this.#feed.next(this.#released);
      if (!chunk) break;
      if (this.#bytes.length > 0) this.#join(chunk);
      else this.#bytes = chunk;
    }
    return this.#bytes.subarray(position - this.#start);
  }

  /** Discards the released bytes, and copies any others out of the feed's chunk, which is about to be overwritten. */
  #prepareForNextChunk(): void {
    const discardedSize = Math.min(this.#released - this.#start, this.#bytes.length);
    this.#start += discardedSize;
    this.#bytes = this.#bytes.subarray(discardedSize);
    if (this.#bytes.length > 0) {
      this.#join(NO_BYTES);
    } else if (this.#joinBuffer.length > MAX_LOOKAHEAD) {
      // Only the look-ahead at the start of a large record needs so large a buffer, so free it.
      this.#joinBuffer = NO_BYTES;
    }
  }

  /** Appends a chunk to `#bytes`, which becomes a view of the join buffer if it is not one already. */
  #join(chunk: Uint8Array): void {
    const kept = this.#bytes;
    const size = kept.length + chunk.length;
    let offset = kept.byteOffset;
    if (kept.buffer !== this.#joinBuffer.buffer || offset + size > this.#joinBuffer.length) {
      // Spare room of at least a quarter keeps the total cost of these moves proportional to the size of the stream.
      if (size * 1.25 > this.#joinBuffer.length) {
        this.#joinBuffer = new Uint8Array(Math.max(2 * size, MIN_JOIN_BUFFER_SIZE));
      }
      this.#joinBuffer.set(kept);
      offset = 0;
    }
    this.#joinBuffer.set(chunk, offset + kept.length);
    this.#bytes = this.#joinBuffer.subarray(offset, offset + size);
  }
}

/** A new request costs about as much as reading this many bytes of the current one. */
const MIN_JUMP_DISTANCE = 4 * MIB;

/** The feed of a stream or a remote file. */
class SourceFeed implements ChunkFeed {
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
    if (this.#source.kind === "stream" || position - this.#position < MIN_JUMP_DISTANCE) return false;
    await this.close();
    this.#chunks = undefined;
    this.#position = position;
    return true;
  }

  async close(): Promise<void> {
    await this.#chunks?.return?.();
  }
}

/** Buffers a source's stored bytes from `start` up to `end`. A stream is not seekable, so it is read from 0. */
export function storedInput(source: Source, start: number, end: number): ByteInput {
  if (source.kind === "local") return new LocalInput(source, end);
  const from = source.kind === "stream" ? 0 : start;
  return new FeedInput(new SourceFeed(source, from, end), from);
}
