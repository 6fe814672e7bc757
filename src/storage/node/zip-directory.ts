// Reads the directory of one ZIP file, and opens its entries as sources of their own.
import { Readable } from "node:stream";
import { type Entry, fromRandomAccessReaderPromise, RandomAccessReader, type ZipFile } from "yauzl";
import { loadZlib } from "../../codecs/node/zlib.js";
import { KIB, plainBytes } from "../../message/bytes.js";
import { messageOf, WarcsmithError } from "../../message/error.js";
import { WarcError } from "../../message/problem.js";
import { type Source, sourceChunks } from "../source.js";
import { sliceOf } from "./slices.js";

/** One file in a ZIP file. */
export interface ZipEntry {
  readonly path: string;
  /** Whether it is stored without compression, which makes it seekable. */
  readonly stored: boolean;
  /** Returns where its stored bytes lie in the ZIP file. */
  extent(): Promise<[start: number, size: number]>;
  /** Opens it as a source with the name `ZIP#PATH`. */
  open(): Promise<Source>;
}

/** yauzl reads the directory in small steps. At least this much is fetched at a time, to keep requests few. */
const MIN_FETCH_SIZE = 128 * KIB;
/** How many files a package may hold, together with the packages in it. */
export const MAX_ENTRIES = 100_000;
/** The compression method of an entry that is not compressed. */
const METHOD_STORED = 0;

interface FetchedRange {
  readonly start: number;
  readonly bytes: Buffer;
}

/** Gives yauzl access to a source, through a cache of the latest fetch. */
class CachingZipReader extends RandomAccessReader {
  readonly #source: Source;
  readonly #size: number;
  #cache: FetchedRange = { start: 0, bytes: Buffer.alloc(0) };

  constructor(source: Source, size: number) {
    super();
    this.#source = source;
    this.#size = size;
  }

  override _readStreamForRange(start: number, end: number): Readable {
    return Readable.from(this.#readRange(start, end), { objectMode: false });
  }

  async *#readRange(start: number, end: number): AsyncIterable<Uint8Array> {
    const isCached = start >= this.#cache.start && end <= this.#cache.start + this.#cache.bytes.length;
    // Another read may replace the cache while this one waits, so each uses the range that it fetched.
    const range = isCached ? this.#cache : await this.#fetch(start, end);
    yield range.bytes.subarray(start - range.start, end - range.start);
  }

  async #fetch(start: number, end: number): Promise<FetchedRange> {
    // Near the end of the file, the fetch extends backwards, which is where the directory is.
    const fetchStart = Math.max(0, Math.min(start, this.#size - MIN_FETCH_SIZE));
    const fetchEnd = Math.max(end, fetchStart + MIN_FETCH_SIZE);
    const chunks: Uint8Array[] = [];
    for await (const chunk of sourceChunks(this.#source, fetchStart, fetchEnd)) chunks.push(chunk);
    this.#cache = { start: fetchStart, bytes: Buffer.concat(chunks) };
    return this.#cache;
  }
}

/** Lists the files in a seekable ZIP file, without the folders. */
export async function readZipDirectory(source: Source): Promise<ZipEntry[]> {
  try {
    return await readEntries(source);
  } catch (cause) {
    throw corruptDirectory(source, cause);
  }
}

async function readEntries(source: Source): Promise<ZipEntry[]> {
  const size = source.kind === "local" ? source.size : await source.size!();
  const zipFile = await fromRandomAccessReaderPromise(new CachingZipReader(source, size), size, {
    autoClose: false,
  });
  if (zipFile.entryCount > MAX_ENTRIES) {
    throw new WarcsmithError("limit-exceeded", `it has more entries than the limit of ${MAX_ENTRIES}`);
  }
  const entries: ZipEntry[] = [];
  for await (const entry of zipFile.eachEntry()) {
    if (!entry.fileName.endsWith("/")) entries.push(toZipEntry(source, zipFile, entry));
  }
  return entries;
}

function toZipEntry(source: Source, zipFile: ZipFile, entry: Entry): ZipEntry {
  async function dataStart(): Promise<number> {
    try {
      const header = await zipFile.readLocalFileHeaderPromise(entry, { minimal: true });
      return header.fileDataStart;
    } catch (cause) {
      throw corruptDirectory(source, cause);
    }
  }
  return {
    path: entry.fileName,
    stored: entry.compressionMethod === METHOD_STORED,
    extent: async () => [await dataStart(), entry.compressedSize],
    open: async () => entrySource(source, entry, await dataStart()),
  };
}

function corruptDirectory(source: Source, cause: unknown): WarcError {
  if (cause instanceof WarcError) return cause;
  const detail = `the ZIP directory is missing or corrupt, as when a download is cut short (${messageOf(cause)})`;
  return new WarcError({ code: "bad-wacz", file: source.name, offset: 0, detail }, { cause });
}

/** Makes the source for an entry whose data begins at `start`. Closing it leaves the ZIP file open. */
function entrySource(zip: Source, entry: Entry, start: number): Source {
  const name = `${zip.name}#${entry.fileName}`;
  const size = entry.compressedSize;
  const close = (): void => undefined;
  if (!entry.canDecodeFileData()) {
    const detail = "the entry is encrypted, or neither stored nor deflated";
    throw new WarcError({ code: "unsupported", file: name, offset: 0, detail });
  }
  if (entry.compressionMethod !== METHOD_STORED) {
    return {
      kind: "stream",
      name,
      close,
      chunks: () => inflate(sourceChunks(zip, start, start + size), entry),
    };
  }
  if (zip.kind !== "local") {
    return {
      kind: "remote",
      name,
      close,
      size: () => Promise.resolve(size),
      chunks: (from, to) => zip.chunks(start + from, start + Math.min(to, size)),
    };
  }
  return sliceOf(zip, start, size, name);
}

async function* inflate(chunks: AsyncIterable<Uint8Array>, entry: Entry): AsyncIterable<Uint8Array> {
  const zlib = loadZlib();
  let crc = 0;
  for await (const chunk of Readable.from(chunks).compose<Readable>(zlib.createInflateRaw())) {
    crc = zlib.crc32(chunk as Buffer, crc);
    yield plainBytes(chunk as Buffer);
  }
  if (crc !== entry.crc32) throw new WarcsmithError("bad-checksum", "the ZIP entry fails its CRC check");
}
