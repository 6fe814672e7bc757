import type { Block } from "../message/block.js";
import { firstBytes, MIB, NO_BYTES } from "../message/bytes.js";
import type { BaseRecord } from "../warc/record.js";
import { looseRecord } from "../warc/record-types.js";

async function* chunksFrom(parts: readonly Block[], from: number): AsyncIterable<Uint8Array> {
  let start = 0;
  for (const part of parts) {
    if (from < start + part.size) yield* part.chunks(Math.max(0, from - start));
    start += part.size;
  }
}

/** Several blocks as one. */
export async function joinedBlock(parts: readonly Block[]): Promise<Block> {
  const prefix = await firstBytes(chunksFrom(parts, 0), 2 * MIB);
  return {
    size: parts.reduce((sum, part) => sum + part.size, 0),
    peek: () => prefix,
    chunks: (from) => chunksFrom(parts, from),
    hold: (work) => work,
  };
}

/** One record from segments that are read again whenever their bytes are needed. `first` gives the header. */
export async function joinStored(
  first: BaseRecord,
  segments: readonly { readonly size: number; open(): Promise<BaseRecord> }[],
): Promise<BaseRecord> {
  const blocks = segments.map((segment): Block => ({
    size: segment.size,
    peek: () => NO_BYTES,
    hold: (work) => work,
    async *chunks(from) {
      yield* (await segment.open()).parts.block.chunks(from);
    },
  }));
  const { head, context, place } = first.parts;
  return looseRecord(head, await joinedBlock(blocks), context, place);
}
