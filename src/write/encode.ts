// Turns new and copied records into the bytes that are stored: header, block and trailer, compressed if the file is.
import { concat, MIB, NO_BYTES } from "../message/bytes.js";
import type { Archive } from "../read/archive.js";
import { MAX_LOOKAHEAD } from "../storage/input.js";
import { type LocalSource, sourceChunks } from "../storage/source.js";
import { warcFraming } from "../warc/head.js";
import type { BaseRecord } from "../warc/record.js";
import { compressInChunks, type Compression, type Compressor } from "./compression.js";
import { copiedHeader, type PreparedRecord } from "./prepare.js";
import { type ScratchSpace, spool } from "./spool.js";

/** A record in the form in which it is stored. */
export interface EncodedRecord {
  readonly id: string | undefined;
  /** The stored bytes. For a large record this is a stream, which reads and compresses the block as it is consumed. */
  readonly data: Uint8Array | AsyncIterable<Uint8Array>;
  /** The stored size. For a stream it is the uncompressed size, which is about the most that can be stored. */
  readonly size: number;
  /** Removes the block's temporary file, if it has one. */
  readonly free?: (() => void) | undefined;
}

export interface EncodeOptions {
  readonly compression: Compression;
  /** It is `undefined` for an uncompressed file. */
  readonly compressor: Compressor | undefined;
  /** Compresses a copied record again, even if its stored gzip member could be reused. */
  readonly recompress: boolean;
}

/** A record from a reader that is being encoded. */
export interface RecordCopy {
  readonly encoded: Promise<EncodedRecord>;
  /** Whether the block is read only during the write, so that the reader must not move on until then. */
  readonly needsReader: boolean;
}

/** A block up to this size is compressed in one call. A larger one is streamed. */
export const MAX_BUFFERED_BLOCK: number = 4 * MIB;
const TRAILER = Uint8Array.from(warcFraming.trailer);

async function* recordChunks({ header, block }: PreparedRecord): AsyncIterable<Uint8Array> {
  yield header;
  yield* block.chunks(0);
  yield TRAILER;
}

/** Encodes a record as a stream, which reads and compresses the block only while it is being written. */
export function encodeAsStream(
  record: PreparedRecord,
  { compressor, compression }: EncodeOptions,
): EncodedRecord {
  const { id, header, block } = record;
  const chunks = recordChunks(record);
  const data = compressor ? compressInChunks(chunks, compressor, compression) : chunks;
  return { id, data, size: header.length + block.size + TRAILER.length, free: block.free };
}

/** Encodes a record. A small block that is in memory is copied before the first `await`, so its reader may move on. */
export async function encodeRecord(record: PreparedRecord, options: EncodeOptions): Promise<EncodedRecord> {
  const { id, header, block } = record;
  if (block.size > MAX_BUFFERED_BLOCK) return encodeAsStream(record, options);

  const inMemory = block.peek(block.size);
  const chunks: Uint8Array[] = [];
  if (inMemory.length >= block.size) chunks.push(header, inMemory.subarray(0, block.size), TRAILER);
  else for await (const chunk of recordChunks(record)) chunks.push(chunk);
  const bytes = concat(chunks);
  const data = options.compressor ? await options.compressor.compress(bytes, "member") : bytes;
  return { id, data, size: data.length, free: block.free };
}

/** Starts to encode a record that came from a reader. Throws at once if that reader has already moved on. */
export function encodeCopy(
  record: BaseRecord,
  options: EncodeOptions,
  createScratch: (() => ScratchSpace) | undefined,
): RecordCopy {
  const { id } = record;
  const { block } = record.parts;
  // This throws if the block has expired.
  block.peek(0);
  const source = sourceOfReusableMember(record, options);
  if (source) return copyStoredMember(record, source);

  const header = copiedHeader(record);
  const isCheckedToItsEnd = block.size <= MAX_LOOKAHEAD || record.length !== undefined;
  if (isCheckedToItsEnd) {
    return {
      encoded: encodeRecord({ id, header, block }, options),
      needsReader: block.size > MAX_BUFFERED_BLOCK,
    };
  }
  // The record may still prove damaged, and then none of it may reach the output. So it is spooled first.
  const spooling = block.hold(spool(NO_BYTES, block.chunks(0), createScratch));
  const encoded = spooling.then((spooled) => encodeRecord({ id, header, block: spooled }, options));
  return { encoded, needsReader: false };
}

/**
 * The local file from which a record's gzip member can be copied unchanged, if there is one. zstd frames are never reused,
 * because warc-zstd has requirements for them that not every writer meets.
 */
function sourceOfReusableMember(record: BaseRecord, options: EncodeOptions): LocalSource | undefined {
  const archive = record.parts.extent.storedIn as Archive | undefined;
  if (archive?.source.kind !== "local" || options.recompress) return undefined;
  const isGzipToGzip = archive.compression?.container.format === "gzip" && options.compression === "gzip";
  const statesItsLength = record.parts.head.blockSize !== undefined;
  return isGzipToGzip && statesItsLength ? archive.source : undefined;
}

function copyStoredMember(record: BaseRecord, source: LocalSource): RecordCopy {
  const { id } = record;
  const offset = record.offset!;
  const size = record.length!;
  if (size > MAX_BUFFERED_BLOCK) {
    const data = sourceChunks(source, offset, offset + size);
    return { encoded: Promise.resolve({ id, data, size }), needsReader: true };
  }
  const data = new Uint8Array(size);
  source.read(offset, data);
  return { encoded: Promise.resolve({ id, data, size }), needsReader: false };
}
