// Streams the uncompressed bytes of one record whose offset and length are known, in little memory.
import { GZIP } from "../../codecs/container.js";
import { nodePlatform } from "../../codecs/node/platform.js";
import { errorAt } from "../../message/block.js";
import { KIB, MIB } from "../../message/bytes.js";
import type { Flaw } from "../../message/problem.js";
import { Slots } from "../../runtime/slots.js";
import { type ByteInput, storedInput } from "../../storage/input.js";
import { ScratchFile } from "../../storage/node/scratch-file.js";
import type { Source } from "../../storage/source.js";
import type { ArchiveCompression } from "../detect-compression.js";

/** Where a record is stored. */
export interface RecordLocation {
  readonly offset: number;
  readonly length: number;
  readonly open: () => Promise<Source>;
  /** Called between chunks. It throws to stop reading when nobody wants the result any more. */
  readonly throwIfCancelled?: (() => void) | undefined;
}

const CHUNK_SIZE = 64 * KIB;
/** A large remote record is requested in parts that end this far from the start, since often only that is wanted. */
const REQUEST_ENDS = [256 * KIB, 4 * MIB];

/**
 * A zstd, LZ4 or xz decompressor takes megabytes. So only a few may wait for their readers. The content for any further
 * reader is decompressed to a temporary file at full speed, one record at a time.
 */
const waitingDecompressors = new Slots(2);
const spoolers = new Slots(1);

export function needsMuchMemory(compression: ArchiveCompression | undefined): boolean {
  return compression !== undefined && compression.container !== GZIP;
}

/** The stored bytes from `start` up to `end`. */
export function inputOf(source: Source, start: number, end: number): ByteInput {
  if (source.kind === "local" || end - start <= 2 * MIB) return storedInput(source, start, end);
  const remote = source;
  async function* chunks(from: number, to: number): AsyncIterable<Uint8Array> {
    let position = from;
    for (const requestEnd of [...REQUEST_ENDS.map((size) => Math.min(from + size, to)), to]) {
      if (position < requestEnd) yield* remote.chunks(position, requestEnd);
      position = requestEnd;
    }
  }
  return storedInput({ ...source, chunks }, start, end);
}

async function* plainChunks(stored: ByteInput, start: number): AsyncIterable<Uint8Array> {
  for (let position = start; ;) {
    stored.release(position);
    const chunk = (await stored.peek(position, 1)).slice(0, CHUNK_SIZE);
    if (chunk.length === 0) return;
    position += chunk.length;
    yield chunk;
  }
}

/** Decompresses the members from `offset` to the end of `stored`, and throws if one fails its checks. */
async function* decompressedChunks(
  file: string,
  stored: ByteInput,
  offset: number,
  { container, dictionary }: ArchiveCompression,
): AsyncIterable<Uint8Array> {
  const decompressor = (await nodePlatform.decompressor(container.format, { dictionary }))!;
  const truncated: Flaw = {
    code: "truncated",
    detail: `the file ends before the ${container.memberName} does`,
  };
  const output = new Uint8Array(CHUNK_SIZE);
  let position = offset;
  let isBetweenMembers = false;
  try {
    for (;;) {
      stored.release(position);
      const input = await stored.peek(position, 1);
      if (input.length === 0 && isBetweenMembers) return;
      const { read, written, ended, flaw } = decompressor.step(input, output);
      if (flaw) throw errorAt({ file, offset }, flaw);
      if (input.length === 0 && written === 0 && !ended) throw errorAt({ file, offset }, truncated);
      position += read;
      isBetweenMembers = ended;
      if (written > 0) yield output.subarray(0, written);
    }
  } finally {
    decompressor.close();
  }
}

/**
 * The record's content from the index `from`, read from `stored`. An uncompressed record is read from there. A compressed
 * one has to be decompressed from its start.
 */
export async function* contentChunks(
  source: Source,
  stored: ByteInput,
  { offset, throwIfCancelled }: RecordLocation,
  compression: ArchiveCompression | undefined,
  from: number,
): AsyncGenerator<Uint8Array, void> {
  const chunks = compression
    ? decompressedChunks(source.name, stored, offset, compression)
    : plainChunks(stored, offset + from);
  let toSkip = compression ? from : 0;
  for await (const chunk of chunks) {
    throwIfCancelled?.();
    // The decompressor reuses its buffer.
    if (toSkip < chunk.length) yield compression ? chunk.slice(toSkip) : chunk;
    toSkip = Math.max(0, toSkip - chunk.length);
    if (source.kind === "local") await source.yieldIfDue();
  }
}

async function* openAndRead(
  location: RecordLocation,
  compression: ArchiveCompression | undefined,
  from: number,
): AsyncIterable<Uint8Array> {
  const { offset, length } = location;
  location.throwIfCancelled?.();
  const source = await location.open();
  const stored = inputOf(source, compression ? offset : offset + from, offset + length);
  try {
    yield* contentChunks(source, stored, location, compression, from);
  } finally {
    await stored.close().finally(() => source.close());
  }
}

async function* throughScratchFile(chunks: AsyncIterable<Uint8Array>): AsyncIterable<Uint8Array> {
  const file = new ScratchFile();
  try {
    await spoolers.run(async () => {
      for await (const chunk of chunks) file.append(chunk);
    });
    for (let position = 0; position < file.size; position += CHUNK_SIZE) {
      const chunk = new Uint8Array(Math.min(CHUNK_SIZE, file.size - position));
      file.read(position, chunk);
      yield chunk;
    }
  } finally {
    file.close();
  }
}

/** Opens the record's file, and streams its content from the index `from`. The reader may be as slow as it likes. */
export async function* streamContent(
  location: RecordLocation,
  compression: ArchiveCompression | undefined,
  from: number,
): AsyncIterable<Uint8Array> {
  const chunks = openAndRead(location, compression, from);
  if (!needsMuchMemory(compression)) return yield* chunks;
  if (!waitingDecompressors.tryTake()) return yield* throughScratchFile(chunks);
  try {
    yield* chunks;
  } finally {
    waitingDecompressors.release();
  }
}
