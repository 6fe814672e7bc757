// Decompresses LZ4 frames. The library decodes only blocks, so the frame format is parsed here.
//
//   04 22 4D 18 | flags | block size | content size? | dictionary id? | header checksum | blocks | 0 | checksum?
import type * as Lz4 from "lz4-napi";
import type { XXHashAPI } from "xxhash-wasm";
import { concat, KIB, NO_BYTES, plainBytes, readUint, startsWith } from "../../message/bytes.js";
import { WarcsmithError } from "../../message/error.js";
import type { Decompressor } from "../../message/platform.js";
import type { Flaw } from "../../message/problem.js";
import { require } from "../../runtime/require.js";
import { LZ4 } from "../container.js";
import { brokenFrame, FrameDecompressor, type FrameReader } from "../frames.js";
import { loadXxhash } from "./xxhash.js";

// The bits of the flags byte. Its top two bits are the format's version, which is 1.
const HAS_DICTIONARY_ID = 0x01;
const HAS_CONTENT_CHECKSUM = 0x04;
const HAS_CONTENT_SIZE = 0x08;
const HAS_BLOCK_CHECKSUMS = 0x10;
const INDEPENDENT_BLOCKS = 0x20;

/** How far back a block may refer to earlier content. */
const WINDOW_SIZE = 64 * KIB;
/** One byte of LZ4 decompresses to at most this many. */
const MAX_EXPANSION = 255;
const BAD_CHECKSUM: Flaw = { code: "bad-checksum", detail: "the LZ4 frame fails its checksum" };

function* readFrame(magic: Uint8Array, lz4: typeof Lz4, xxhash: XXHashAPI): FrameReader {
  if (!startsWith(magic, LZ4.magic)) return brokenFrame("expected an LZ4 frame");
  const fixedFields = yield 2;
  const flags = fixedFields[0]!;
  const optionalFields = yield (flags & HAS_CONTENT_SIZE ? 8 : 0) + (flags & HAS_DICTIONARY_ID ? 4 : 0);
  const descriptor = concat([fixedFields, optionalFields]);
  const [headerChecksum] = yield 1;
  const version = flags >> 6;
  if (headerChecksum !== ((xxhash.h32Raw(descriptor) >>> 8) & 0xff) || version !== 1) {
    return brokenFrame("the LZ4 frame header is corrupt");
  }
  // The codes 4 to 7 stand for 64 KiB, 256 KiB, 1 MiB and 4 MiB.
  const blockSizeCode = (fixedFields[1]! >> 4) & 7;
  const maxBlockSize = 1 << (8 + 2 * blockSizeCode);
  const contentHash = flags & HAS_CONTENT_CHECKSUM ? xxhash.create32() : undefined;
  let window = NO_BYTES;
  let contentSize = 0;
  // A frame that cannot be decoded is still read to its end, because the next frame starts there.
  let flaw: Flaw | undefined;

  for (;;) {
    const blockHeader = yield* readUint32();
    if (blockHeader === 0) break;
    // The top bit marks a block that is stored uncompressed.
    const size = blockHeader & 0x7fffffff;
    const isCompressed = size === blockHeader;
    if (size > maxBlockSize) return brokenFrame("an LZ4 block is larger than its frame allows");
    const block = yield size;
    if (flags & HAS_BLOCK_CHECKSUMS) {
      const checksum = yield* readUint32();
      if (checksum !== xxhash.h32Raw(block) >>> 0) flaw ??= BAD_CHECKSUM;
    }
    if (flaw) continue;
    const content = isCompressed ? decodeBlock(lz4, block, maxBlockSize, window) : block;
    if (!content) {
      flaw = { code: "bad-compression", detail: "an LZ4 block is corrupt" };
      continue;
    }
    if (!(flags & INDEPENDENT_BLOCKS))
      window = concat([window, content.subarray(-WINDOW_SIZE)]).subarray(-WINDOW_SIZE);
    contentHash?.update(content);
    contentSize += content.length;
    yield content;
  }
  if (contentHash) {
    const checksum = yield* readUint32();
    if (checksum !== contentHash.digest() >>> 0) flaw ??= BAD_CHECKSUM;
  }
  if (flags & HAS_CONTENT_SIZE && readUint(optionalFields, 0, 8) !== contentSize) flaw ??= BAD_CHECKSUM;
  return flaw && { flaw, ended: true };
}

function* readUint32(): Generator<number, number, Uint8Array> {
  const bytes = yield 4;
  return readUint(bytes, 0, 4);
}

/** Returns `undefined` if the block is corrupt. */
function decodeBlock(
  lz4: typeof Lz4,
  block: Uint8Array,
  maxBlockSize: number,
  window: Uint8Array,
): Uint8Array | undefined {
  // The library expects the size of the output buffer in the four bytes before the block.
  const sizePrefix = Buffer.alloc(4);
  sizePrefix.writeUInt32LE(Math.min(maxBlockSize, block.length * MAX_EXPANSION));
  try {
    return plainBytes(
      lz4.uncompressSync(concat([sizePrefix, block]), window.length > 0 ? window : undefined),
    );
  } catch {
    return undefined;
  }
}

function loadLz4(): typeof Lz4 {
  try {
    return require("lz4-napi") as typeof Lz4;
  } catch (cause) {
    const message = "reading LZ4 needs the native package lz4-napi; install it beside a bundled program";
    throw new WarcsmithError("missing-dependency", message, { cause });
  }
}

export async function lz4Decompressor(): Promise<Decompressor> {
  const lz4 = loadLz4();
  const xxhash = await loadXxhash();
  return new FrameDecompressor({ read: (magic) => readFrame(magic, lz4, xxhash) });
}
