import type { Archive } from "../read/archive.js";
import { REACH } from "../storage/input.js";
import { sourceChunks } from "../storage/source.js";
import { concat, MIB, NO_BYTES } from "../message/bytes.js";
import { warcFraming } from "../warc/head.js";
import type { BaseRecord } from "../warc/record.js";
import { type Packer, packLarge, type PackOptions } from "./packer.js";
import { copiedHead, type RawRecord, type Style } from "./prepare.js";
import { spool } from "./spool.js";

/** A record in its stored form. */
export interface Unit {
  readonly id: string | undefined;
  /** All of it, or for a large record a stream that does the work as it is read. */
  readonly data: Uint8Array | AsyncIterable<Uint8Array>;
  /** The stored size, or for a stream about the most that it can be. */
  readonly size: number;
  readonly free?: (() => void) | undefined;
}

/** The largest record that is compressed in one piece. */
export const WHOLE: number = 4 * MIB;
const TRAILER = Uint8Array.from(warcFraming.trailer);

export interface Packing extends PackOptions {
  readonly packer: Packer | undefined;
  /** Never reuse the compressed form in which a record was read. */
  readonly recompress: boolean;
}

async function* chunksOf({ head, block }: RawRecord): AsyncIterable<Uint8Array> {
  yield head;
  yield* block.chunks(0);
  yield TRAILER;
}

/** A unit that reads and compresses its block only as it is written. */
export function lazyUnit(raw: RawRecord, { packer, compression }: Packing): Unit {
  const data = packer ? packLarge(chunksOf(raw), packer, compression) : chunksOf(raw);
  return { id: raw.id, data, size: raw.head.length + raw.block.size + TRAILER.length, free: raw.block.free };
}

/** A small block that is at hand is copied before this returns, so its reader may move on. */
export async function toUnit(raw: RawRecord, packing: Packing): Promise<Unit> {
  const { id, head, block } = raw;
  const { packer } = packing;
  if (block.size > WHOLE) return lazyUnit(raw, packing);

  const atHand = block.peek(block.size);
  const parts = [head, atHand.subarray(0, block.size), TRAILER];
  if (atHand.length < block.size) {
    parts.length = 0;
    for await (const chunk of chunksOf(raw)) parts.push(chunk);
  }
  const data = packer ? await packer.pack(concat(parts), false) : concat(parts);
  return { id, data, size: data.length, free: block.free };
}

/** A record that was read. It also tells whether its reader has to stay at it until it is written. */
export function copyUnit(
  record: BaseRecord,
  packing: Packing,
  style: Style,
): { unit: Promise<Unit>; needsReader: boolean } {
  const { id, offset, length } = record;
  const { block, extent } = record.parts;
  const archive = extent.storedIn as Archive | undefined;
  block.peek(0); // Throws if the reader has moved on.
  if (
    archive?.source.kind === "local" &&
    !packing.recompress &&
    isSameForm(archive, packing) &&
    record.parts.head.blockSize !== undefined
  ) {
    const small = length! <= WHOLE;
    const data = small ? new Uint8Array(length!) : sourceChunks(archive.source, offset!, offset! + length!);
    if (data instanceof Uint8Array) archive.source.read(offset!, data);
    return { unit: Promise.resolve({ id, data, size: length! }), needsReader: !small };
  }
  const head = copiedHead(record);
  if (block.size <= REACH || length !== undefined) {
    return { unit: toUnit({ id, head, block }, packing), needsReader: block.size > WHOLE };
  }
  // Its end is not yet checked, and none of a damaged record may reach the output.
  const unit = block
    .hold(spool(NO_BYTES, block.chunks(0), style.scratch))
    .then((kept) => toUnit({ id, head, block: kept }, packing));
  return { unit, needsReader: false };
}

/** zstd frames are not reused, since warc-zstd asks things of them that not every writer does. */
function isSameForm({ compression }: Archive, packing: Packing): boolean {
  return compression?.container.format === "gzip" && packing.compression === "gzip";
}
