// Presents the segments of a record as one record, without copying their bytes.
import type { Block } from "../message/block.js";
import { firstBytes, MIB, NO_BYTES } from "../message/bytes.js";
import type { BaseRecord } from "../warc/record.js";
import { detachedRecord } from "../warc/record-types.js";

/** This much of a joined block is kept in memory, so that its HTTP header can be parsed synchronously. */
const PREFIX_SIZE = 2 * MIB;

/** A segment that stays in its archive. */
interface StoredSegment {
  /** The size of the segment's block. */
  readonly size: number;
  open(): Promise<BaseRecord>;
}

/** Returns a block whose bytes are those of several blocks in turn. */
export async function concatenateBlocks(blocks: readonly Block[]): Promise<Block> {
  const prefix = await firstBytes(chunksFrom(blocks, 0), PREFIX_SIZE);
  return {
    size: blocks.reduce((sum, block) => sum + block.size, 0),
    peek: () => prefix,
    chunks: (start) => chunksFrom(blocks, start),
    hold: (work) => work,
  };
}

async function* chunksFrom(blocks: readonly Block[], start: number): AsyncIterable<Uint8Array> {
  let blockStart = 0;
  for (const block of blocks) {
    if (start < blockStart + block.size) yield* block.chunks(Math.max(0, start - blockStart));
    blockStart += block.size;
  }
}

/** Returns one record with the header of `first` and the blocks of `segments`, each opened whenever it is needed. */
export async function joinStoredSegments(
  first: BaseRecord,
  segments: readonly StoredSegment[],
): Promise<BaseRecord> {
  const { head, context, filePosition } = first.parts;
  return detachedRecord(head, await concatenateBlocks(segments.map(lazyBlock)), context, filePosition);
}

function lazyBlock(segment: StoredSegment): Block {
  return {
    size: segment.size,
    peek: () => NO_BYTES,
    hold: (work) => work,
    async *chunks(start) {
      const record = await segment.open();
      yield* record.parts.block.chunks(start);
    },
  };
}
