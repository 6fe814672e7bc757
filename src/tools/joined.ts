import type { Block } from "../message/block.js";
import { firstBytes, MIB } from "../message/bytes.js";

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
