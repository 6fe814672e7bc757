// A record's block of stored bytes, together with what is needed to decode it and to report its problems.
import { MIB } from "./bytes.js";
import type { FilePosition } from "./headers.js";
import type { Limits } from "./limits.js";
import type { Platform } from "./platform.js";
import { type Flaw, WarcError } from "./problem.js";

/** The stored bytes of one record's block. Every method throws once the reader has discarded them. */
export interface Block {
  readonly size: number;
  /**
   * Returns at least the block's first `length` bytes, without consuming them. A large block may return only
   * enough for an HTTP header and a sample of its body. The result is valid only until the next call or `await`.
   */
  peek(length: number): Uint8Array;
  /** Reads the block from the index `from` to its end, in chunks that the caller may keep. */
  chunks(from: number): AsyncIterable<Uint8Array>;
  /** Keeps the block readable until `work` settles, even if the reader is asked for its next record. */
  hold<T>(work: Promise<T>): Promise<T>;
}

/** The settings and services that a record and its bodies get from their reader. */
export interface ReadContext {
  readonly limits: Limits;
  readonly platform: Platform;
  /**
   * Reports a quirk, or throws it if the reader is `strict`. It is `undefined` when nothing listens for
   * warnings, so that callers can skip the search for quirks.
   */
  readonly warn: ((flaw: Flaw, position: FilePosition) => void) | undefined;
}

/** A block, its position in a file, and the context of the reader that found it. */
export interface LocatedBlock {
  readonly block: Block;
  readonly filePosition: FilePosition;
  readonly context: ReadContext;
}

/** Makes the error for a flaw at a known position. */
export function errorAt(position: FilePosition, flaw: Flaw, options?: ErrorOptions): WarcError {
  return new WarcError(
    { file: position.file, offset: position.offset, code: flaw.code, detail: flaw.detail },
    options,
  );
}

const MEMORY_CHUNK_SIZE = 4 * MIB;

/** Makes a block from bytes in memory. Such a block stays readable for good. */
export function memoryBlock(bytes: Uint8Array): Block {
  return {
    size: bytes.length,
    peek: () => bytes,
    async *chunks(from) {
      for (let start = from; start < bytes.length; start += MEMORY_CHUNK_SIZE) {
        yield bytes.slice(start, start + MEMORY_CHUNK_SIZE);
      }
    },
    hold: (work) => work,
  };
}
