// The decompression and hashing that the portable code needs. Node and browsers each have an implementation.
import type { Flaw } from "./problem.js";

/** A compression format, either of a whole archive or of an HTTP body. */
export type CompressionFormat = "gzip" | "deflate" | "deflate-raw" | "br" | "zstd" | "lz4" | "xz";

/** The result of one call to `Decompressor.step`. */
export interface DecompressorStep {
  /** How many bytes of the input were consumed. */
  readonly read: number;
  /** How many bytes were written to the output. */
  readonly written: number;
  /**
   * Whether the member has ended, so that the next call starts another. Formats without a trailer (deflate and br)
   * report this only when they are offered a byte beyond their end.
   */
  readonly ended: boolean;
  /** Set if the member is corrupt. If `ended` is also true, the position of the member's end is still known. */
  readonly flaw?: Flaw | undefined;
}

/** Decompresses one member (a gzip member, a zstd frame and so on) after another. It does no I/O. */
export interface Decompressor {
  /** Decompresses until the input is used up, the output is full, or the member ends. Input may be split anywhere. */
  step(input: Uint8Array, output: Uint8Array): DecompressorStep;
  /** Abandons the current member, so that the next call starts a new one. */
  reset(): void;
  /** Frees the decompressor's memory. */
  close(): void;
}

export interface DecompressorOptions {
  /** A zstd dictionary. */
  readonly dictionary?: Uint8Array | undefined;
  /** Whether there is enough input to make it worth loading a faster library. */
  readonly bulk?: boolean;
}

/** Computes a digest incrementally. */
export interface Hasher {
  update(bytes: Uint8Array): unknown;
  digest(): Uint8Array;
}

/** The services that the portable code needs from Node or from a browser. */
export interface Platform {
  /** Makes a decompressor. The result is `undefined` if this platform cannot read the format. */
  decompressor(format: CompressionFormat, options?: DecompressorOptions): Promise<Decompressor | undefined>;
  /** Makes a hasher. The result is `undefined` if this platform lacks the algorithm. */
  hasher(algorithm: string): Hasher | undefined;
  /** Hashes bytes in one call. The result is `undefined` if this platform lacks the algorithm. */
  hash(algorithm: string, bytes: Uint8Array): Uint8Array | undefined;
}
