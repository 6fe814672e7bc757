// The writer's interface to compression, and the parallel compression of a record that is too large for one call.
import { concat, MIB, NO_BYTES } from "../message/bytes.js";

/** The compression formats that can be written. */
export type Compression = "none" | "gzip" | "zstd";

export interface CompressorOptions {
  readonly compression: Compression;
  readonly level?: number | undefined;
  readonly dictionary?: Uint8Array | undefined;
  readonly threads?: number | undefined;
}

/**
 * What a compressor makes of its input. A `member` is a whole gzip member or zstd frame. A `deflate-chunk` is raw deflate
 * data that ends on a byte boundary, so that several chunks can be joined into one gzip member.
 */
export type CompressedForm = "member" | "deflate-chunk";

/** Compresses inputs, possibly several at once. */
export interface Compressor {
  /** The compressor takes ownership of `bytes`, so the caller must not use them again. */
  compress(bytes: Uint8Array, form: CompressedForm): Promise<Uint8Array>;
  crc32(bytes: Uint8Array, start: number): number;
  /** How many calls of `compress` it takes to keep the compressor busy. */
  readonly concurrency: number;
  close(): Promise<void>;
}

/** The default compression level, for both gzip and zstd. */
export const DEFAULT_LEVEL = 6;

const CHUNK_SIZE = 2 * MIB;
/** A gzip header with no flags, no time stamp and an unknown operating system. */
const GZIP_HEADER = Uint8Array.of(0x1f, 0x8b, 8, 0, 0, 0, 0, 0, 0, 0xff);
/** An empty final deflate block. */
const DEFLATE_END = Uint8Array.of(3, 0);

/** Encodes a number modulo 2^32 as four little-endian bytes. */
export function encodeUint32(value: number): Uint8Array {
  const bytes = new Uint8Array(4);
  new DataView(bytes.buffer).setUint32(0, value, true);
  return bytes;
}

/** Compresses a large record in chunks, in parallel. The result is one gzip member, or one zstd frame for each chunk. */
export async function* compressInChunks(
  content: AsyncIterable<Uint8Array>,
  compressor: Compressor,
  compression: Compression,
): AsyncIterable<Uint8Array> {
  const isGzip = compression === "gzip";
  const inFlight: Promise<Uint8Array>[] = [];
  let crc = 0;
  let size = 0;
  if (isGzip) yield GZIP_HEADER;
  for await (const chunk of inEqualChunks(content)) {
    if (isGzip) crc = compressor.crc32(chunk, crc);
    size += chunk.length;
    const compressed = compressor.compress(chunk, isGzip ? "deflate-chunk" : "member");
    // It is awaited later, in order. Until then, a failure must not count as an unhandled rejection.
    compressed.catch(() => undefined);
    inFlight.push(compressed);
    if (inFlight.length >= compressor.concurrency) yield await inFlight.shift()!;
  }
  for (const compressed of inFlight) yield await compressed;
  if (isGzip) yield concat([DEFLATE_END, encodeUint32(crc), encodeUint32(size)]);
}

/** Copies a stream into new chunks of `CHUNK_SIZE` bytes. The last may be shorter. */
async function* inEqualChunks(content: AsyncIterable<Uint8Array>): AsyncIterable<Uint8Array> {
  let chunk = NO_BYTES;
  let filled = 0;
  for await (const input of content) {
    let used = 0;
    while (used < input.length) {
      if (filled === 0) chunk = new Uint8Array(CHUNK_SIZE);
      const part = input.subarray(used, used + CHUNK_SIZE - filled);
      chunk.set(part, filled);
      used += part.length;
      filled += part.length;
      if (filled < CHUNK_SIZE) continue;
      yield chunk;
      filled = 0;
    }
  }
  if (filled > 0) yield chunk.subarray(0, filled);
}
