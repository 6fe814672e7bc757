import { Readable } from "node:stream";
import { type Entry, fromRandomAccessReaderPromise, RandomAccessReader } from "yauzl";
import { plainBytes } from "../../message/bytes.js";
import { WarcError } from "../../message/problem.js";
import { messageOf } from "../../message/error.js";
import type { ByteInput } from "../input.js";
import { type LocalSource, type Source, sourceChunks } from "../source.js";
import { loadZlib } from "../../codecs/node/zlib.js";
import { ScratchFile } from "./scratch-file.js";

export interface ZipEntry {
  readonly path: string;
  /** Whether it is stored as it is, so that its bytes can be sought. */
  readonly stored: boolean;
  /** Where its bytes lie in the ZIP file. */
  extent(): Promise<[start: number, size: number]>;
  /** The entry as a source called `ZIP#PATH`. */
  open(): Promise<Source>;
}

export interface Zip {
  readonly entries: readonly ZipEntry[];
  close(): void;
}

/** yauzl reads the directory in small steps. This much is fetched around each, to keep requests few. */
const BLOCK = 128 * 1024;
const MAX_ENTRIES = 100_000;

class SourceReader extends RandomAccessReader {
  readonly #source: Source;
  readonly #size: number;
  #cache = { start: 0, bytes: Buffer.alloc(0) };

  constructor(source: Source, size: number) {
    super();
    this.#source = source;
    this.#size = size;
  }

  override _readStreamForRange(start: number, end: number): Readable {
    return Readable.from(this.#range(start, end), { objectMode: false });
  }

  async *#range(start: number, end: number): AsyncIterable<Uint8Array> {
    if (start < this.#cache.start || end > this.#cache.start + this.#cache.bytes.length) {
      const from = Math.max(0, Math.min(start, this.#size - BLOCK));
      const chunks: Uint8Array[] = [];
      for await (const chunk of sourceChunks(this.#source, from, Math.max(end, from + BLOCK)))
        chunks.push(chunk);
      this.#cache = { start: from, bytes: Buffer.concat(chunks) };
    }
    yield this.#cache.bytes.subarray(start - this.#cache.start, end - this.#cache.start);
  }
}

/** Opens a ZIP file's directory. `head` is the source's start, from which a stream is copied to disk. */
export async function openZip(given: Source, head: ByteInput): Promise<Zip> {
  const source = given.kind === "stream" ? await spooled(head, given.name) : given;
  const close = (): void => (source === given ? undefined : source.close());
  const broken = (cause: unknown): unknown => {
    const detail = `the ZIP directory is missing or corrupt, as when a download is cut short (${messageOf(cause)})`;
    return cause instanceof WarcError
      ? cause
      : new WarcError({ code: "bad-wacz", file: source.name, offset: 0, detail }, { cause });
  };
  try {
    const size = source.kind === "local" ? source.size : await source.size!();
    const zip = await fromRandomAccessReaderPromise(new SourceReader(source, size), size, {
      autoClose: false,
    });
    if (zip.entryCount > MAX_ENTRIES) throw new Error(`it has more entries than the limit of ${MAX_ENTRIES}`);
    const entries: ZipEntry[] = [];
    for await (const entry of zip.eachEntry()) {
      if (entry.fileName.endsWith("/")) continue;
      const extent = async (): Promise<[number, number]> => {
        const { fileDataStart } = await zip
          .readLocalFileHeaderPromise(entry, { minimal: true })
          .catch((cause: unknown) => {
            throw broken(cause);
          });
        return [fileDataStart, entry.compressedSize];
      };
      const open = async (): Promise<Source> => entrySource(source, entry, (await extent())[0]);
      entries.push({ path: entry.fileName, stored: entry.compressionMethod === 0, extent, open });
    }
    return { entries, close };
  } catch (cause) {
    close();
    throw broken(cause);
  }
}

async function spooled(input: ByteInput, name: string): Promise<LocalSource> {
  const file = new ScratchFile();
  try {
    for (let bytes = await input.peek(0, 1); bytes.length > 0; bytes = await input.peek(file.size, 1)) {
      file.append(bytes);
      input.release(file.size);
    }
  } catch (error) {
    file.close();
    throw error;
  }
  return file.asSource(name);
}

function entrySource(zip: Source, entry: Entry, start: number): Source {
  const name = `${zip.name}#${entry.fileName}`;
  const size = entry.compressedSize;
  const close = (): void => undefined;
  if (!entry.canDecodeFileData()) {
    throw new WarcError({
      code: "unsupported",
      file: name,
      offset: 0,
      detail: "the entry is encrypted, or neither stored nor deflated",
    });
  }
  if (entry.compressionMethod !== 0)
    return {
      kind: "stream",
      name,
      close,
      chunks: () => inflated(sourceChunks(zip, start, start + size), entry),
    };
  if (zip.kind !== "local") {
    return {
      kind: "remote",
      name,
      close,
      chunks: (from, to) => zip.chunks(start + from, start + Math.min(to, size)),
    };
  }
  const shared = zip.shared && { descriptor: zip.shared.descriptor, start: zip.shared.start + start };
  const read = (position: number, into: Uint8Array): number =>
    zip.read(start + position, into.subarray(0, Math.max(0, size - position)));
  return { ...zip, name, size, shared, read, close };
}

async function* inflated(chunks: AsyncIterable<Uint8Array>, entry: Entry): AsyncIterable<Uint8Array> {
  const zlib = loadZlib();
  let crc = 0;
  for await (const chunk of Readable.from(chunks).compose<Readable>(zlib.createInflateRaw())) {
    crc = zlib.crc32(chunk as Buffer, crc);
    yield plainBytes(chunk as Buffer);
  }
  if (crc !== entry.crc32) throw new Error("the ZIP entry fails its CRC check");
}
