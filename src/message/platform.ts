import type { Flaw } from "./problem.js";

export type CompressionFormat = "gzip" | "deflate" | "deflate-raw" | "br" | "zstd" | "lz4" | "xz";

/** What one call of a decompressor did. */
export interface Step {
  readonly read: number;
  readonly written: number;
  /**
   * The member is over, and the next call starts another. Formats with no trailer (deflate, br) show
   * this only once a byte beyond their end is offered.
   */
  readonly ended: boolean;
  /** The member is corrupt. If it has also `ended`, its end is still known. */
  readonly flaw?: Flaw | undefined;
}

/** Decompresses one member after another, in pieces of any size, without I/O. */
export interface Decompressor {
  /** Goes on until the input is used up, the output is full, or the member is over. */
  step(input: Uint8Array, output: Uint8Array): Step;
  /** Abandons the current member. */
  reset(): void;
  close(): void;
}

export interface DecompressorOptions {
  /** A zstd dictionary. */
  readonly dictionary?: Uint8Array | undefined;
  /** There is enough to decompress to repay loading a faster library. */
  readonly bulk?: boolean;
}

export interface Hasher {
  update(bytes: Uint8Array): unknown;
  digest(): Uint8Array;
}

/** What the portable code needs from Node or from a browser. */
export interface Platform {
  /** `undefined` if this platform cannot read the format. */
  decompressor(format: CompressionFormat, options?: DecompressorOptions): Promise<Decompressor | undefined>;
  /** `undefined` for an algorithm that this platform lacks. */
  hasher(algorithm: string): Hasher | undefined;
  /** The same in one step. */
  hash(algorithm: string, bytes: Uint8Array): Uint8Array | undefined;
}
