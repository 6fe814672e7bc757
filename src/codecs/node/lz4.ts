import type * as Lz4 from "lz4-napi";
import type { XXHashAPI } from "xxhash-wasm";
import { concat, KIB, NO_BYTES, plainBytes, readUint, startsWith } from "../../message/bytes.js";
import type { Decompressor } from "../../message/platform.js";
import type { Flaw } from "../../message/problem.js";
import { brokenFrame, FrameDecompressor, type FrameReader } from "../frames.js";
import { LZ4 } from "../container.js";
import { require } from "../../runtime/require.js";
import { loadXxhash } from "./xxhash.js";

/*
 * A frame:
 *
 *   04 22 4D 18 | flags | block size | content size? | dictionary id? | header checksum | blocks | 0 | checksum?
 */
const DICTIONARY_ID = 1;
const CONTENT_CHECKSUM = 4;
const CONTENT_SIZE = 8;
const BLOCK_CHECKSUM = 16;
const INDEPENDENT = 32;
const WINDOW = 64 * KIB;
const BAD_CHECKSUM: Flaw = { code: "bad-checksum", detail: "the LZ4 frame fails its checksum" };

function* readFrame(magic: Uint8Array, lz4: typeof Lz4, xxhash: XXHashAPI): FrameReader {
  if (!startsWith(magic, LZ4.magic)) return brokenFrame("expected an LZ4 frame");
  const start = yield 2;
  const flags = start[0]!;
  const descriptor = concat([start, yield (flags & CONTENT_SIZE ? 8 : 0) + (flags & DICTIONARY_ID ? 4 : 0)]);
  if ((yield 1)[0] !== ((xxhash.h32Raw(descriptor) >>> 8) & 0xff) || flags >> 6 !== 1) {
    return brokenFrame("the LZ4 frame header is corrupt");
  }
  const maxBlock = 1 << (8 + 2 * ((start[1]! >> 4) & 7));
  const checksum = flags & CONTENT_CHECKSUM ? xxhash.create32() : undefined;
  let window = NO_BYTES;
  let total = 0;
  // A frame that cannot be decoded is still followed to its end, where the next one starts.
  let flaw: Flaw | undefined;

  for (let word = readUint(yield 4, 0, 4); word !== 0; word = readUint(yield 4, 0, 4)) {
    const size = word & 0x7fffffff;
    if (size > maxBlock) return brokenFrame("an LZ4 block is larger than its frame allows");
    const block = yield size;
    if (flags & BLOCK_CHECKSUM && readUint(yield 4, 0, 4) !== xxhash.h32Raw(block) >>> 0)
      flaw ??= BAD_CHECKSUM;
    if (flaw) continue;
    const content = size === word ? decodeBlock(lz4, block, maxBlock, window) : block;
    if (!content) {
      flaw = { code: "bad-compression", detail: "an LZ4 block is corrupt" };
      continue;
    }
    if (!(flags & INDEPENDENT)) window = concat([window, content.subarray(-WINDOW)]).subarray(-WINDOW);
    checksum?.update(content);
    total += content.length;
    yield content;
  }
  if (checksum && readUint(yield 4, 0, 4) !== checksum.digest() >>> 0) flaw ??= BAD_CHECKSUM;
  if (flags & CONTENT_SIZE && readUint(descriptor, 2, 8) !== total) flaw ??= BAD_CHECKSUM;
  return flaw && { flaw, ended: true };
}

function decodeBlock(
  lz4: typeof Lz4,
  block: Uint8Array,
  maxBlock: number,
  window: Uint8Array,
): Uint8Array | undefined {
  // The library wants the room it may use in front of the block. A byte of LZ4 expands to 255 at most.
  const room = Buffer.alloc(4);
  room.writeUInt32LE(Math.min(maxBlock, block.length * 255));
  try {
    return plainBytes(lz4.uncompressSync(concat([room, block]), window.length > 0 ? window : undefined));
  } catch {
    return undefined;
  }
}

export async function lz4Decompressor(): Promise<Decompressor> {
  const lz4 = require("lz4-napi") as typeof Lz4;
  const xxhash = await loadXxhash();
  return new FrameDecompressor({ read: (magic) => readFrame(magic, lz4, xxhash) });
}
