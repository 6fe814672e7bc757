import { MIB } from "./bytes.js";
import type { FilePosition } from "./headers.js";
import type { Limits } from "./limits.js";
import type { Platform } from "./platform.js";
import { type Flaw, WarcError } from "./problem.js";

/** The stored bytes of one record's block. Every method throws once they are out of reach. */
export interface Block {
  readonly size: number;
  /**
   * The block's first `length` bytes or more, without using them up. A large block may give only enough for an
   * HTTP header and a sample of its body. The view is on loan: it holds only until
   * the next call or `await`.
   */
  peek(length: number): Uint8Array;
  /** The block from an index on, in chunks that the caller may keep. */
  chunks(from: number): AsyncIterable<Uint8Array>;
  /** Keeps the block within reach until some work settles, even if the reader is asked to move on. */
  hold<T>(work: Promise<T>): Promise<T>;
}

/** What a record and its bodies need from their reader. */
export interface Context {
  readonly limits: Limits;
  readonly platform: Platform;
  /** Absent when nobody listens, so that quirks need not be looked for. Throws under `strict`. */
  readonly warn: ((flaw: Flaw, place: FilePosition) => void) | undefined;
}

/** A block with all that is needed to decode it and to say what went wrong where. */
export interface Origin {
  readonly block: Block;
  readonly place: FilePosition;
  readonly context: Context;
}

export function errorAt(place: FilePosition, flaw: Flaw, options?: ErrorOptions): WarcError {
  return new WarcError(
    { file: place.file, offset: place.offset, code: flaw.code, detail: flaw.detail },
    options,
  );
}

/** A block that is in memory, and so stays readable. */
export function memoryBlock(bytes: Uint8Array): Block {
  return {
    size: bytes.length,
    peek: () => bytes,
    async *chunks(from) {
      for (let at = from; at < bytes.length; at += 4 * MIB) yield bytes.slice(at, at + 4 * MIB);
    },
    hold: (work) => work,
  };
}
