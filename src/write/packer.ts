import { concat, MIB, NO_BYTES } from "../message/bytes.js";

export type Compression = "none" | "gzip" | "zstd";

export interface PackOptions {
  readonly compression: Compression;
  readonly level?: number | undefined;
  readonly dictionary?: Uint8Array | undefined;
  readonly threads?: number | undefined;
}

/** Compresses bytes, perhaps many at once. */
export interface Packer {
  /**
   * A whole member. A gzip `piece` is instead deflate data that ends on a byte boundary, so that more can follow.
   * The bytes are the packer's from here on.
   */
  pack(bytes: Uint8Array, piece: boolean): Promise<Uint8Array>;
  crc32(bytes: Uint8Array, start: number): number;
  /** How many pieces of a large record to have under way. */
  readonly width: number;
  close(): Promise<void>;
}

const PIECE = 2 * MIB;
const GZIP_HEADER = Uint8Array.of(0x1f, 0x8b, 8, 0, 0, 0, 0, 0, 0, 0xff);
/** An empty final deflate block. */
const DEFLATE_END = Uint8Array.of(3, 0);

export function uint32(...values: number[]): Uint8Array {
  const view = new DataView(new ArrayBuffer(4 * values.length));
  for (const [i, value] of values.entries()) view.setUint32(4 * i, value % 2 ** 32, true);
  return new Uint8Array(view.buffer);
}

/** Compresses a large record in pieces side by side: into one gzip member, or into one zstd frame a piece. */
export async function* packLarge(
  chunks: AsyncIterable<Uint8Array>,
  packer: Packer,
  compression: Compression,
): AsyncIterable<Uint8Array> {
  const isGzip = compression === "gzip";
  const underWay: Promise<Uint8Array>[] = [];
  let crc = 0;
  let size = 0;
  if (isGzip) yield GZIP_HEADER;
  for await (const piece of inPieces(chunks)) {
    if (isGzip) crc = packer.crc32(piece, crc);
    size += piece.length;
    const packed = packer.pack(piece, isGzip);
    packed.catch(() => undefined); // It is awaited in its turn.
    if (underWay.push(packed) >= packer.width) yield await underWay.shift()!;
  }
  for (const packed of underWay) yield await packed;
  if (isGzip) yield concat([DEFLATE_END, uint32(crc >>> 0, size)]);
}

async function* inPieces(chunks: AsyncIterable<Uint8Array>): AsyncIterable<Uint8Array> {
  let piece = NO_BYTES;
  let filled = 0;
  for await (const chunk of chunks) {
    for (let at = 0; at < chunk.length;) {
      if (filled === 0) piece = new Uint8Array(PIECE);
      const part = chunk.subarray(at, at + PIECE - filled);
      piece.set(part, filled);
      at += part.length;
      filled = (filled + part.length) % PIECE;
      if (filled === 0) yield piece;
    }
  }
  if (filled > 0) yield piece.subarray(0, filled);
}
