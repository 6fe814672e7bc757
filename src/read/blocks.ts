// The blocks of records that come from a reader. They read from the reader's own buffers, so they expire when it moves on.
import { type Block, errorAt } from "../message/block.js";
import { MIB } from "../message/bytes.js";
import type { FilePosition } from "../message/headers.js";
import type { WarcError } from "../message/problem.js";
import type { ByteInput } from "../storage/input.js";

/** Reads a range of an uncompressed local file directly, without going through the reader's buffers. */
export type DirectRead = (start: number, end: number) => AsyncIterable<Uint8Array>;

const MAX_CHUNK = MIB;

/** A block that can be read only while its record is the reader's current one. */
export abstract class ExpiringBlock implements Block {
  readonly size: number;
  // These are not `#private`, because a block is made for every record and plain fields are quicker to set up.
  private readonly location: FilePosition;
  private hasExpired = false;
  /** The reads that have to finish before the block may expire. */
  private pendingReads: Promise<unknown>[] | undefined;

  constructor(size: number, location: FilePosition) {
    this.size = size;
    this.location = location;
  }

  abstract peek(length: number): Uint8Array;
  protected abstract read(from: number): AsyncIterable<Uint8Array>;

  async *chunks(from: number): AsyncIterable<Uint8Array> {
    this.throwIfExpired();
    let position = from;
    for await (const chunk of this.read(from)) {
      this.throwIfExpired();
      position += chunk.length;
      yield chunk;
      if (position < this.size) this.throwIfExpired();
    }
    if (position < this.size)
      throw errorAt(this.location, { code: "truncated", detail: "the file ends inside the record" });
  }

  hold<T>(work: Promise<T>): Promise<T> {
    if (this.hasExpired) return work;
    this.pendingReads ??= [];
    this.pendingReads.push(work);
    return work;
  }

  /** Waits for the pending reads, and then makes the block unreadable. */
  async expire(): Promise<void> {
    while (this.pendingReads) {
      const reads = this.pendingReads;
      this.pendingReads = undefined;
      await Promise.allSettled(reads);
    }
    this.hasExpired = true;
  }

  /** Makes the block unreadable unless a read is pending, and returns whether it has expired. */
  tryExpire(): boolean {
    if (!this.pendingReads) this.hasExpired = true;
    return this.hasExpired;
  }

  protected throwIfExpired(): void {
    if (this.hasExpired) throw this.unavailableError("read it before the loop moves to the next record");
  }

  protected unavailableError(remedy: string): WarcError {
    return errorAt(this.location, {
      code: "body-unavailable",
      detail: `the body can no longer be read; ${remedy}`,
    });
  }
}

/** A block that can be read any number of times, because it is in the input's buffer or in an uncompressed local file. */
export class RandomAccessBlock extends ExpiringBlock {
  readonly #input: ByteInput;
  readonly #start: number;
  readonly #readDirectly: DirectRead | undefined;

  constructor(
    input: ByteInput,
    start: number,
    size: number,
    location: FilePosition,
    readDirectly: DirectRead | undefined,
  ) {
    super(size, location);
    this.#input = input;
    this.#start = start;
    this.#readDirectly = readDirectly;
  }

  peek(length: number): Uint8Array {
    this.throwIfExpired();
    // The framer has already looked at the block's end, so no waiting is needed.
    const bytes = this.#input.view(this.#start, Math.min(length, this.size))!;
    return bytes.length > this.size ? bytes.subarray(0, this.size) : bytes;
  }

  protected async *read(from: number): AsyncIterable<Uint8Array> {
    if (from >= this.size) return;
    if (this.#readDirectly) yield* this.#readDirectly(this.#start + from, this.#start + this.size);
    else yield this.peek(this.size).slice(from);
  }
}

/** A block that is too large to buffer. Only its first bytes are kept in memory. */
export class LargeBlock extends ExpiringBlock {
  readonly #prefix: Uint8Array;
  readonly #open: (from: number) => AsyncIterable<Uint8Array> | undefined;

  /** `open` streams the block, or returns `undefined` if that is no longer possible. */
  constructor(
    prefix: Uint8Array,
    size: number,
    location: FilePosition,
    open: (from: number) => AsyncIterable<Uint8Array> | undefined,
  ) {
    super(size, location);
    this.#prefix = prefix;
    this.#open = open;
  }

  peek(): Uint8Array {
    this.throwIfExpired();
    return this.#prefix;
  }

  protected read(from: number): AsyncIterable<Uint8Array> {
    const chunks = this.#open(from);
    if (!chunks) throw this.unavailableError("a body over 16 MiB that streams by can be read only once");
    return chunks;
  }
}

/** Copies a range of an input chunk by chunk, and releases each chunk from the input as it goes. */
export async function* consumeRange(input: ByteInput, start: number, end: number): AsyncIterable<Uint8Array> {
  let position = start;
  while (position < end) {
    input.release(position);
    const available = await input.peek(position, 1);
    const chunk = available.slice(0, Math.min(end - position, MAX_CHUNK));
    if (chunk.length === 0) return;
    position += chunk.length;
    yield chunk;
  }
}
