// Reads a URL map. format.ts describes the layout.
import { nodePlatform } from "../../codecs/node/platform.js";
import { normalizedUrl } from "../../content/references.js";
import {
  decodeByteString,
  encodeByteString,
  KIB,
  LF,
  MIB,
  readUint,
  toByteString,
} from "../../message/bytes.js";
import type { Decompressor } from "../../message/platform.js";
import { WarcError } from "../../message/problem.js";
import { nodeEnvironment } from "../../read/node/environment.js";
import { readChunks } from "../../storage/node/files.js";
import { ScratchFile } from "../../storage/node/scratch-file.js";
import type { LocalSource } from "../../storage/source.js";
import {
  BLOCKS_PER_PAGE,
  HEADER_SIZE,
  MAGIC,
  TRAILER_SIZE,
  type UrlMapDirectory,
  type UrlMapRoot,
  URLS_PER_BLOCK,
  VERSION,
  VERSION_SIZE,
} from "./format.js";

/** This many directory pages cover 16 million URLs, and take about 25 MB. */
const MAX_CACHED_PAGES = 1024;
/** A gzip member has a 10-byte header and an 8-byte trailer, whose last 4 bytes are the uncompressed size. */
const MIN_GZIP_SIZE = 18;
const GZIP_SIZE_FIELD = 4;
/** A member that claims to be larger than this is damaged. */
const MAX_UNCOMPRESSED_SIZE = 256 * MIB;
/** No byte of UTF-8 is this high, so a prefix with it appended sorts after every URL that has the prefix. */
const HIGHEST_BYTE = "\xff";

/** The index of the last key that does not sort after `url`, or 0 if they all do. */
function floorIndex(keys: readonly string[], url: string): number {
  let low = 0;
  let high = keys.length - 1;
  while (low < high) {
    const middle = (low + high + 1) >> 1;
    if (keys[middle]! <= url) low = middle;
    else high = middle - 1;
  }
  return low;
}

/** A sorted dictionary between URLs and ids. It reads only the blocks of its file that a look-up needs. */
export class UrlMap {
  readonly #source: LocalSource;
  readonly #decompressor: Decompressor;
  readonly #root: UrlMapRoot;
  readonly #cachedPages = new Map<number, UrlMapDirectory>();
  #compressed = new Uint8Array(64 * KIB);
  #inflated = Buffer.alloc(64 * KIB);
  /** The block that is in `#inflated`, if that holds a block. */
  #currentBlock: { index: number; size: number } | undefined;

  /** @internal */
  constructor(source: LocalSource, decompressor: Decompressor) {
    this.#source = source;
    this.#decompressor = decompressor;
    this.#checkHeader();
    this.#root = this.#readRoot();
  }

  /** How many URLs the map has. Their ids run from 0 to one less than this. */
  get size(): number {
    return this.#root.count;
  }

  /**
   * The id of a URL, or `undefined` if the map does not have it. A URL that is not found as it is written is tried as a
   * browser would spell it, which is how the URLs of archives are stored.
   */
  getId(url: string): number | undefined {
    const { id, isMatch } = this.#seek(encodeByteString(url));
    if (isMatch) return id;
    const normalized = normalizedUrl(url);
    return normalized === undefined || normalized === url ? undefined : this.getId(normalized);
  }

  /** The URL with an id, or `undefined` if the map has no such id. */
  getUrl(id: number): string | undefined {
    if (!Number.isInteger(id) || id < 0) return undefined;
    const [url] = this.urls(id, id + 1);
    return url;
  }

  /** The range of ids whose URLs start with a prefix. It includes `start` but not `end`. */
  prefixRange(prefix: string): { start: number; end: number } {
    const bytes = encodeByteString(prefix);
    return { start: this.#seek(bytes).id, end: this.#seek(bytes + HIGHEST_BYTE).id };
  }

  /** The URLs that start with a prefix, in order. If there are none, the prefix is tried as a browser would spell it. */
  getPrefix(prefix: string): Iterable<string> {
    const { start, end } = this.prefixRange(prefix);
    // Normalizing drops a fragment, which would make the prefix match other URLs.
    const normalized = start < end || prefix.includes("#") ? prefix : (normalizedUrl(prefix) ?? prefix);
    return normalized === prefix ? this.urls(start, end) : this.getPrefix(normalized);
  }

  /** The URLs with ids from `start` up to but not including `end`, in order. By default it yields them all. */
  *urls(start = 0, end: number = this.size): Iterable<string> {
    const limit = Math.min(end, this.size);
    if (start >= limit) return;
    for (let block = Math.floor(start / URLS_PER_BLOCK); block * URLS_PER_BLOCK < limit; block++) {
      const size = this.#loadBlock(block);
      // This is a copy, because the caller may look up something else between two URLs.
      const text = this.#inflated.toString("latin1", 0, size);
      let url = "";
      let at = 0;
      for (let id = block * URLS_PER_BLOCK; at < size && id < limit; id++) {
        const shared = text.charCodeAt(at);
        const lineEnd = text.indexOf("\n", at + 1);
        url = url.slice(0, shared) + text.slice(at + 1, lineEnd);
        at = lineEnd + 1;
        if (id >= start) yield decodeByteString(url);
      }
    }
  }

  /** Closes the map's file. */
  close(): void {
    this.#decompressor.close();
    this.#source.close();
  }

  #checkHeader(): void {
    const header = new Uint8Array(HEADER_SIZE);
    this.#source.read(0, header);
    if (!toByteString(header).startsWith(MAGIC))
      throw this.#error(0, "it is not a URL map; warcsmith urlmap build makes one");
    const version = readUint(header, MAGIC.length, VERSION_SIZE);
    if (version > VERSION)
      throw this.#error(0, `it has format version ${version}, which needs a newer warcsmith`);
  }

  #readRoot(): UrlMapRoot {
    const trailer = new Uint8Array(TRAILER_SIZE);
    const trailerOffset = this.#source.size - TRAILER_SIZE;
    this.#source.read(trailerOffset, trailer);
    const offset = readUint(trailer, 0, TRAILER_SIZE);
    if (offset < HEADER_SIZE || offset > trailerOffset) throw this.#error(0, "the URL map is cut short");
    const root = this.#readDirectory(offset, trailerOffset - offset) as UrlMapRoot;
    if (!Number.isInteger(root.count)) throw this.#error(offset, "the URL map is damaged");
    return root;
  }

  /**
   * Finds the id of the first entry that does not sort before `url`, which has one character for each byte. It compares
   * the front-coded entries in place, without rebuilding their URLs.
   */
  #seek(url: string): { id: number; isMatch: boolean } {
    if (this.size === 0) return { id: 0, isMatch: false };
    const page = floorIndex(this.#root.keys, url);
    const block = page * BLOCKS_PER_PAGE + floorIndex(this.#page(page).keys, url);
    const size = this.#loadBlock(block);
    const bytes = this.#inflated;
    let id = block * URLS_PER_BLOCK;
    let at = 0;
    /** How many leading bytes the previous entry has in common with `url`. That entry sorts before `url`. */
    let matched = 0;
    while (at < size) {
      const shared = bytes[at]!;
      at++;
      // An entry that shares more than that with the previous one differs from `url` in the same byte, and is skipped.
      if (shared <= matched) {
        matched = shared;
        while (bytes[at] === url.charCodeAt(matched) && bytes[at] !== LF) {
          at++;
          matched++;
        }
        if (matched === url.length) return { id, isMatch: bytes[at] === LF };
        if (bytes[at] !== LF && bytes[at]! > url.charCodeAt(matched)) break;
      }
      while (at < size && bytes[at] !== LF) at++;
      at++;
      id++;
    }
    return { id, isMatch: false };
  }

  #page(index: number): UrlMapDirectory {
    const cached = this.#cachedPages.get(index);
    if (cached) return cached;
    if (this.#cachedPages.size >= MAX_CACHED_PAGES) {
      const [oldest] = this.#cachedPages.keys();
      this.#cachedPages.delete(oldest!);
    }
    const page = this.#readDirectory(this.#root.offsets[index]!, this.#root.sizes[index]!);
    this.#cachedPages.set(index, page);
    return page;
  }

  /** Puts a block in `#inflated`, and returns its size. */
  #loadBlock(index: number): number {
    if (this.#currentBlock?.index === index) return this.#currentBlock.size;
    const { offsets, sizes } = this.#page(Math.floor(index / BLOCKS_PER_PAGE));
    const size = this.#inflate(offsets[index % BLOCKS_PER_PAGE]!, sizes[index % BLOCKS_PER_PAGE]!);
    this.#currentBlock = { index, size };
    return size;
  }

  #readDirectory(offset: number, compressedSize: number): UrlMapDirectory {
    const size = this.#inflate(offset, compressedSize);
    return JSON.parse(this.#inflated.toString("latin1", 0, size)) as UrlMapDirectory;
  }

  /** Decompresses a gzip member into `#inflated`, and returns its uncompressed size. */
  #inflate(offset: number, compressedSize: number): number {
    this.#currentBlock = undefined;
    if (this.#compressed.length < compressedSize) this.#compressed = new Uint8Array(compressedSize);
    const member = this.#compressed.subarray(0, compressedSize);
    if (compressedSize < MIN_GZIP_SIZE || this.#source.read(offset, member) !== compressedSize)
      throw this.#error(offset, "the URL map is damaged");
    const size = readUint(member, compressedSize - GZIP_SIZE_FIELD, GZIP_SIZE_FIELD);
    if (size > MAX_UNCOMPRESSED_SIZE) throw this.#error(offset, "the URL map is damaged");

    if (this.#inflated.length <= size) this.#inflated = Buffer.alloc(size + 1);
    const { written, ended, flaw } = this.#decompressor.step(member, this.#inflated);
    this.#decompressor.reset();
    if (flaw || !ended || written !== size) throw this.#error(offset, "the URL map is damaged");
    return size;
  }

  #error(offset: number, detail: string): WarcError {
    return new WarcError({ code: "bad-index", file: this.#source.name, offset, detail });
  }
}

/** Opens a URL map for look-ups. A map that is not a local file is first copied to a temporary one. */
export async function openUrlMap(path: string): Promise<UrlMap> {
  let source = await nodeEnvironment.open(path, {});
  try {
    if (source.kind !== "local") {
      source.close();
      const copy = new ScratchFile();
      for await (const chunk of readChunks(path)) copy.append(chunk);
      source = copy.asSource(source.name);
    }
    const decompressor = await nodePlatform.decompressor("gzip", { bulk: true });
    return new UrlMap(source, decompressor!);
  } catch (error) {
    source.close();
    throw error;
  }
}
