// Parses the headers of zstd frames and blocks (RFC 8878, section 3.1.1), without decompressing them.
//
//   28 B5 2F FD | descriptor | window? | dictionary id? | content size? | blocks | checksum?
import { KIB, readUint, startsWith } from "../message/bytes.js";

export const ZSTD_MAGIC: readonly number[] = [0x28, 0xb5, 0x2f, 0xfd];
/** The magic bytes of the skippable frame in which warc-zstd stores its dictionary. */
export const DICTIONARY_MAGIC: readonly number[] = [0x5d, 0x2a, 0x4d, 0x18];
/** The most that one block can store, or decompress to. */
export const MAX_BLOCK: number = 128 * KIB;

/** The index of the descriptor byte in a frame. */
export const DESCRIPTOR_INDEX = 4;
/** The size of the magic bytes and the descriptor. */
export const FIXED_HEADER_SIZE = 5;
export const BLOCK_HEADER_SIZE = 3;
export const CHECKSUM_SIZE = 4;

// The bits of the descriptor.
export const CHECKSUM_FLAG = 0x04;
const SINGLE_SEGMENT_FLAG = 0x20;

// Block types. The remaining one is 0, a block that is stored uncompressed.
const REPEATED_BYTE_BLOCK = 1;
const COMPRESSED_BLOCK = 2;
const RESERVED_BLOCK = 3;

export interface FrameHeader {
  /** How much earlier output a decoder has to keep. */
  readonly windowSize: number;
  /** 0 if the frame names no dictionary. */
  readonly dictionaryId: number;
  readonly contentSize: number | undefined;
  readonly hasChecksum: boolean;
}

/** How many bytes each of the header's optional fields takes. */
function fieldWidths(descriptor: number): { window: number; dictionaryId: number; contentSize: number } {
  const isSingleSegment = (descriptor & SINGLE_SEGMENT_FLAG) !== 0;
  return {
    window: isSingleSegment ? 0 : 1,
    dictionaryId: [0, 1, 2, 4][descriptor & 3]!,
    contentSize: [isSingleSegment ? 1 : 0, 2, 4, 8][descriptor >> 6]!,
  };
}

/** The size of a frame's header, including the magic bytes. */
export function headerSize(descriptor: number): number {
  const widths = fieldWidths(descriptor);
  return FIXED_HEADER_SIZE + widths.window + widths.dictionaryId + widths.contentSize;
}

/** Decodes the window byte: five bits of exponent, and three of mantissa (section 3.1.1.1.2). */
function decodeWindowSize(byte: number): number {
  const base = 2 ** (10 + (byte >> 3));
  return base + (base / 8) * (byte & 7);
}

export function parseHeader(frame: Uint8Array): FrameHeader {
  const descriptor = frame[DESCRIPTOR_INDEX]!;
  const widths = fieldWidths(descriptor);
  const idIndex = FIXED_HEADER_SIZE + widths.window;
  // A content size of two bytes is stored less 256 (section 3.1.1.1.4).
  const bias = widths.contentSize === 2 ? 256 : 0;
  const contentSize = readUint(frame, idIndex + widths.dictionaryId, widths.contentSize) + bias;
  return {
    windowSize: widths.window > 0 ? decodeWindowSize(frame[FIXED_HEADER_SIZE]!) : contentSize,
    dictionaryId: readUint(frame, idIndex, widths.dictionaryId),
    contentSize: widths.contentSize > 0 ? contentSize : undefined,
    hasChecksum: (descriptor & CHECKSUM_FLAG) !== 0,
  };
}

export interface BlockHeader {
  readonly isLast: boolean;
  /** How many bytes follow the block's header. */
  readonly storedSize: number;
  /** The most that the block can decompress to. */
  readonly maxContentSize: number;
}

/** Parses the three bytes at `index`. Returns `undefined` if they are not a valid block header. */
export function parseBlockHeader(bytes: Uint8Array, index = 0): BlockHeader | undefined {
  const bits = readUint(bytes, index, BLOCK_HEADER_SIZE);
  const type = (bits >> 1) & 3;
  const size = bits >> 3;
  if (type === RESERVED_BLOCK || size > MAX_BLOCK) return undefined;
  return {
    isLast: (bits & 1) === 1,
    storedSize: type === REPEATED_BYTE_BLOCK ? 1 : size,
    maxContentSize: type === COMPRESSED_BLOCK ? MAX_BLOCK : size,
  };
}

export interface FrameMeasurement {
  readonly header: FrameHeader;
  readonly storedSize: number;
  /** The most that the frame can decompress to. */
  readonly maxContentSize: number;
}

/** Measures the frame that `bytes` start with. Returns `undefined` unless all of it is there. */
export function measureFrame(bytes: Uint8Array): FrameMeasurement | undefined {
  if (bytes.length <= FIXED_HEADER_SIZE + BLOCK_HEADER_SIZE || !startsWith(bytes, ZSTD_MAGIC))
    return undefined;
  let storedSize = headerSize(bytes[DESCRIPTOR_INDEX]!);
  let maxContentSize = 0;
  for (;;) {
    if (storedSize + BLOCK_HEADER_SIZE > bytes.length) return undefined;
    const block = parseBlockHeader(bytes, storedSize);
    if (!block) return undefined;
    storedSize += BLOCK_HEADER_SIZE + block.storedSize;
    maxContentSize += block.maxContentSize;
    if (block.isLast) break;
  }
  const header = parseHeader(bytes);
  if (header.hasChecksum) storedSize += CHECKSUM_SIZE;
  if (storedSize > bytes.length) return undefined;
  return { header, storedSize, maxContentSize: header.contentSize ?? maxContentSize };
}
