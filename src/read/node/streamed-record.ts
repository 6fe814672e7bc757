// Opens a record whose offset and length are known by reading only its start. The rest is streamed on each use.
import { GZIP, ZSTD } from "../../codecs/container.js";
import { nodePlatform } from "../../codecs/node/platform.js";
import { parseHeader, ZSTD_MAGIC } from "../../codecs/zstd-frame.js";
import { BODY_SAMPLE_SIZE } from "../../http/message.js";
import { type Block, errorAt, memoryBlock } from "../../message/block.js";
import { concat, firstBytes, KIB, readUint, startsWith, toByteString } from "../../message/bytes.js";
import type { FilePosition } from "../../message/headers.js";
import { Slots } from "../../runtime/slots.js";
import type { ByteInput } from "../../storage/input.js";
import { type Source, sourceChunks } from "../../storage/source.js";
import { arcFraming, isVersionBlock } from "../../warc/arc.js";
import { isPadding, type RecordHead, warcFraming } from "../../warc/head.js";
import { recordFactory, type WarcRecord } from "../../warc/record-types.js";
import { type ArchiveCompression, detectCompression } from "../detect-compression.js";
import { largeBlockPrefixSize } from "../large-record.js";
import { contextOf } from "../reader.js";
import {
  contentChunks,
  inputOf,
  needsMuchMemory,
  type RecordLocation,
  streamContent,
} from "./record-content.js";

/** The start of a record, as far as it stays in memory. */
interface RecordStart {
  readonly head: RecordHead;
  readonly blockSize: number;
  readonly trailerSize: number;
  /** The first bytes of the block, or all of them. */
  readonly prefix: Uint8Array;
}

/** Almost all WARC and HTTP headers are smaller than this. */
const USUAL_HEADER_SIZE = 24 * KIB;
/** More than the largest header of a zstd frame. */
const FRAME_HEADER_SIZE = 32;
const context = contextOf({}, nodePlatform);
const makeRecord = recordFactory(undefined);
/** Limits how many of the decompressors that take much memory are reading the starts of records. */
const startReaders = new Slots(2);

/** Whether a block starts with text, such as an HTTP header, that has no blank line within the usual size. */
function mayHaveLongHeader(block: Uint8Array): boolean {
  const text = toByteString(block, USUAL_HEADER_SIZE);
  return /^[ -~]{8}/.test(text) && !/\n\r?\n/.test(text);
}

/** Reads the header and the start of the block. A block of up to `maxInMemory` bytes is read and checked whole. */
async function readStart(
  chunks: AsyncGenerator<Uint8Array, void>,
  position: FilePosition,
  maxInMemory: number,
): Promise<RecordStart | undefined> {
  const collected: Uint8Array[] = [];
  let size = 0;
  const readAtLeast = async (count: number): Promise<Uint8Array> => {
    while (size < count) {
      const { value: chunk } = await chunks.next();
      if (!chunk) break;
      collected.push(chunk);
      size += chunk.length;
    }
    return collected.length === 1 ? collected[0]! : concat(collected);
  };

  const first = await readAtLeast(USUAL_HEADER_SIZE);
  const framing = [warcFraming, arcFraming].find((candidate) => candidate.startsRecord(first));
  if (!framing) return undefined;
  const head = framing.parseHead(first, size < USUAL_HEADER_SIZE, context.limits, position);
  if (head === "more" || "code" in head || isVersionBlock(head)) return undefined;
  const { blockSize } = head;
  if (blockSize === undefined) return undefined;
  const trailerSize = framing.trailer.length;

  if (blockSize <= maxInMemory) {
    const blockEnd = head.size + blockSize;
    const recordSize = blockEnd + trailerSize;
    const bytes = await readAtLeast(recordSize + 1);
    const isExact = bytes.length === recordSize && startsWith(bytes, framing.trailer, blockEnd);
    return isExact
      ? { head, blockSize, trailerSize, prefix: bytes.subarray(head.size, blockEnd) }
      : undefined;
  }
  const usualPrefixSize = USUAL_HEADER_SIZE + BODY_SAMPLE_SIZE;
  let bytes = await readAtLeast(head.size + usualPrefixSize);
  if (mayHaveLongHeader(bytes.subarray(head.size)))
    bytes = await readAtLeast(head.size + largeBlockPrefixSize(context.limits));
  // The last byte is left out, because it may only be given out when the record has been checked.
  return { head, blockSize, trailerSize, prefix: bytes.subarray(head.size, head.size + blockSize - 1) };
}

/** The size of the record's content modulo 2^32, if the file states it. */
async function statedContentSize(
  source: Source,
  { offset, length }: RecordLocation,
  compression: ArchiveCompression | undefined,
  frameHeader: Uint8Array,
): Promise<number | undefined> {
  if (!compression) return length;
  if (compression.container === ZSTD && startsWith(frameHeader, ZSTD_MAGIC))
    return parseHeader(frameHeader).contentSize;
  if (compression.container !== GZIP) return undefined;
  // A member's last four bytes are the size of its content.
  return readUint(await firstBytes(sourceChunks(source, offset + length - 4, offset + length), 4), 0, 4);
}

/** A block that withholds its last bytes until the record's checksum and trailer have proved right. */
function streamedBlock(
  location: RecordLocation,
  compression: ArchiveCompression | undefined,
  position: FilePosition,
  { head, blockSize, prefix }: RecordStart,
): Block {
  async function* chunks(from: number): AsyncIterable<Uint8Array> {
    if (from >= blockSize) return;
    if (from < prefix.length) yield prefix.slice(from);
    const start = Math.max(from, prefix.length);
    let remaining = blockSize - start;
    let last: Uint8Array | undefined;
    for await (const chunk of streamContent(location, compression, head.size + start)) {
      const inBlock = chunk.subarray(0, remaining);
      remaining -= inBlock.length;
      if (!chunk.subarray(inBlock.length).every(isPadding)) {
        const detail = `the record does not end after the ${blockSize} bytes that it states`;
        throw errorAt(position, { code: "bad-length", detail });
      }
      if (remaining > 0) yield inBlock;
      else last ??= inBlock;
    }
    if (!last) throw errorAt(position, { code: "truncated", detail: "the file ends inside the record" });
    yield last;
  }
  return { size: blockSize, peek: () => prefix, hold: (work) => work, chunks };
}

async function openFrom(
  source: Source,
  stored: ByteInput,
  location: RecordLocation,
  maxInMemory: number,
): Promise<WarcRecord | undefined> {
  const { offset, length } = location;
  const position = { file: source.name, offset };
  const compression = await detectCompression(source, stored, offset, nodePlatform);
  const frameHeader = (await stored.peek(offset, FRAME_HEADER_SIZE)).slice(0, FRAME_HEADER_SIZE);
  const read = async (): Promise<RecordStart | undefined> => {
    location.throwIfCancelled?.();
    const chunks = contentChunks(source, stored, location, compression, 0);
    return readStart(chunks, position, maxInMemory).finally(() => chunks.return());
  };
  const start = await (needsMuchMemory(compression) ? startReaders.run(read) : read());
  if (!start) return undefined;

  const { head, blockSize, trailerSize, prefix } = start;
  const isInMemory = prefix.length === blockSize;
  const statedSize = isInMemory
    ? undefined
    : await statedContentSize(source, location, compression, frameHeader);
  if (statedSize !== undefined) {
    const surplus = (statedSize - head.size - blockSize) >>> 0;
    const hasFurtherFrames = compression?.container === ZSTD && statedSize < head.size + blockSize;
    if (surplus > trailerSize && !hasFurtherFrames) return undefined;
  }
  const block = isInMemory ? memoryBlock(prefix) : streamedBlock(location, compression, position, start);
  const container = compression?.container.format;
  const extent = { offset, length, container, finish: (): Promise<void> => Promise.resolve() };
  return makeRecord({ head, block, context, extent, filePosition: position }) as WarcRecord;
}

/**
 * Opens a record that holds no file open. A block of up to `maxInMemory` bytes is read and checked at once. A larger one
 * is checked whenever it is read to its end. For a record that is framed irregularly this returns `undefined`, and the
 * caller uses a reader, which knows how to judge it.
 */
export async function tryOpenStreamedRecord(
  source: Source,
  location: RecordLocation,
  maxInMemory: number,
): Promise<WarcRecord | undefined> {
  const stored = inputOf(source, location.offset, location.offset + location.length);
  try {
    return await openFrom(source, stored, location, maxInMemory);
  } finally {
    await stored.close();
  }
}
