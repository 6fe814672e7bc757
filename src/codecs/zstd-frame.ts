import { KIB, readUint, startsWith } from "../message/bytes.js";

/*
 * A frame (RFC 8878, section 3.1.1):
 *
 *   28 B5 2F FD | descriptor | window? | dictionary id? | content size? | blocks | checksum?
 */
export const ZSTD_MAGIC: readonly number[] = [0x28, 0xb5, 0x2f, 0xfd];
/** The skippable frame in which warc-zstd keeps its dictionary. */
export const DICTIONARY_MAGIC: readonly number[] = [0x5d, 0x2a, 0x4d, 0x18];
export const MAX_BLOCK: number = 128 * KIB;

export interface FrameHeader {
  readonly window: number;
  readonly dictionaryId: number;
  readonly contentSize: number | undefined;
  readonly hasChecksum: boolean;
}

/** The sizes of the window, dictionary id and content size fields. */
function fieldSizes(descriptor: number): [number, number, number] {
  const single = (descriptor >> 5) & 1;
  return [1 - single, [0, 1, 2, 4][descriptor & 3]!, [single, 2, 4, 8][descriptor >> 6]!];
}

/** The size of a frame's header, magic included. */
export function headerSize(descriptor: number): number {
  return fieldSizes(descriptor).reduce((sum, size) => sum + size, 5);
}

export function parseHeader(frame: Uint8Array): FrameHeader {
  const [windowSize, idSize, sizeSize] = fieldSizes(frame[4]!);
  const stated = readUint(frame, 5 + windowSize + idSize, sizeSize) + (sizeSize === 2 ? 256 : 0);
  const base = 2 ** (10 + (frame[5]! >> 3));
  return {
    window: windowSize ? base + (base / 8) * (frame[5]! & 7) : stated,
    dictionaryId: readUint(frame, 5 + windowSize, idSize),
    contentSize: sizeSize ? stated : undefined,
    hasChecksum: (frame[4]! & 4) !== 0,
  };
}

export interface BlockHeader {
  readonly last: boolean;
  /** The bytes stored after the three of the header. */
  readonly stored: number;
  /** The most that the block can decompress to. */
  readonly bound: number;
}

/** `undefined` if the three bytes are no block header. */
export function parseBlockHeader(bytes: Uint8Array, at = 0): BlockHeader | undefined {
  const bits = readUint(bytes, at, 3);
  const type = (bits >> 1) & 3;
  const size = bits >> 3;
  if (type === 3 || !(size <= MAX_BLOCK)) return undefined;
  return { last: (bits & 1) === 1, stored: type === 1 ? 1 : size, bound: type === 2 ? MAX_BLOCK : size };
}

/** The size of the frame at the start of `bytes` and a bound on its content, if all of it is there. */
export function measureFrame(
  bytes: Uint8Array,
): { size: number; bound: number; header: FrameHeader } | undefined {
  if (bytes.length < 9 || !startsWith(bytes, ZSTD_MAGIC)) return undefined;
  let size = headerSize(bytes[4]!);
  let bound = 0;
  for (let last = false; !last;) {
    const block = size + 3 <= bytes.length ? parseBlockHeader(bytes, size) : undefined;
    if (!block) return undefined;
    size += 3 + block.stored;
    bound += block.bound;
    last = block.last;
  }
  const header = parseHeader(bytes);
  size += header.hasChecksum ? 4 : 0;
  return size <= bytes.length ? { size, bound: header.contentSize ?? bound, header } : undefined;
}
