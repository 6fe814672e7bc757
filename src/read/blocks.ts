import { type Block, errorAt } from "../message/block.js";
import type { FilePosition } from "../message/headers.js";
import type { WarcError } from "../message/problem.js";
import type { ByteInput } from "../storage/input.js";

/** A block that can be read while its record is the reader's current one. */
export abstract class LiveBlock implements Block {
  readonly size: number;
  protected readonly place: FilePosition;
  private live = true;
  private holds: Promise<unknown>[] | undefined;

  constructor(size: number, place: FilePosition) {
    this.size = size;
    this.place = place;
  }

  abstract peek(length: number): Uint8Array;
  protected abstract read(from: number): AsyncIterable<Uint8Array>;

  async *chunks(from: number): AsyncIterable<Uint8Array> {
    this.check();
    let at = from;
    for await (const chunk of this.read(from)) {
      this.check();
      at += chunk.length;
      yield chunk;
      if (at < this.size) this.check();
    }
    if (at < this.size)
      throw errorAt(this.place, { code: "truncated", detail: "the file ends inside the record" });
  }

  hold<T>(work: Promise<T>): Promise<T> {
    if (this.live) (this.holds ??= []).push(work);
    return work;
  }

  /** Ends the block's life, after any reads that hold it. */
  async expire(): Promise<void> {
    while (!this.expireNow()) {
      const holds = this.holds!;
      this.holds = undefined;
      await Promise.allSettled(holds);
    }
  }

  /** Ends the block's life, unless some read holds it. */
  expireNow(): boolean {
    if (!this.holds) this.live = false;
    return !this.live;
  }

  protected check(): void {
    if (!this.live) throw this.unavailable("read it before the loop moves to the next record");
  }

  protected unavailable(remedy: string): WarcError {
    return errorAt(this.place, {
      code: "body-unavailable",
      detail: `the body can no longer be read; ${remedy}`,
    });
  }
}

/** A block that its input holds, or can read at will. */
export class HeldBlock extends LiveBlock {
  readonly #input: ByteInput;
  readonly #start: number;
  readonly #fetch: ((start: number, end: number) => AsyncIterable<Uint8Array>) | undefined;

  /** `fetch` reads straight from the source, where positions are stored offsets. */
  constructor(
    input: ByteInput,
    start: number,
    size: number,
    place: FilePosition,
    fetch: ((start: number, end: number) => AsyncIterable<Uint8Array>) | undefined,
  ) {
    super(size, place);
    this.#input = input;
    this.#start = start;
    this.#fetch = fetch;
  }

  peek(length: number): Uint8Array {
    this.check();
    const bytes = this.#input.view(this.#start, Math.min(length, this.size))!; // The end was already seen.
    return bytes.length > this.size ? bytes.subarray(0, this.size) : bytes;
  }

  protected async *read(from: number): AsyncIterable<Uint8Array> {
    if (from >= this.size) return;
    if (this.#fetch) yield* this.#fetch(this.#start + from, this.#start + this.size);
    else yield this.peek(this.size).slice(from);
  }
}

/** Copies part of an input as it streams by. */
export async function* passingChunks(
  input: ByteInput,
  start: number,
  end: number,
): AsyncIterable<Uint8Array> {
  for (let at = start; at < end;) {
    input.release(at);
    const chunk = (await input.peek(at, 1)).slice(0, Math.min(end - at, 1 << 20));
    if (chunk.length === 0) return;
    at += chunk.length;
    yield chunk;
  }
}

/** A block too large to hold. Its first bytes are kept, and `open` streams it, or cannot any more. */
export class LargeBlock extends LiveBlock {
  readonly #prefix: Uint8Array;
  readonly #open: (from: number) => AsyncIterable<Uint8Array> | undefined;

  constructor(
    prefix: Uint8Array,
    size: number,
    place: FilePosition,
    open: (from: number) => AsyncIterable<Uint8Array> | undefined,
  ) {
    super(size, place);
    this.#prefix = prefix;
    this.#open = open;
  }

  peek(): Uint8Array {
    this.check();
    return this.#prefix;
  }

  protected read(from: number): AsyncIterable<Uint8Array> {
    const chunks = this.#open(from);
    if (!chunks) throw this.unavailable("a body over 16 MiB that streams by can be read only once");
    return chunks;
  }
}
