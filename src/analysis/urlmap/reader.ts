import { nodeEnvironment } from "../../read/node/environment.js";
import { bytesOf } from "../../storage/node/files.js";
import { nodePlatform } from "../../codecs/node/platform.js";
import { ScratchFile } from "../../storage/node/scratch-file.js";
import type { LocalSource } from "../../storage/source.js";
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
import { resolveReference } from "../../content/references.js";
import { BLOCK_URLS, type Directory, HEAD_SIZE, MAGIC, PAGE_BLOCKS, type Root, VERSION } from "./format.js";

/** Enough for 16 million URLs, in about 25 MB. */
const CACHED_PAGES = 1024;

/** The position of the last key that is not after `url`, or 0. */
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

/** A sorted dictionary between URLs and ids. It reads from its file only the blocks that it needs. */
export class UrlMap {
  readonly #source: LocalSource;
  readonly #decompressor: Decompressor;
  readonly #root: Root;
  readonly #pages = new Map<number, Directory>();
  #stored = new Uint8Array(64 * KIB);
  #buffer = Buffer.alloc(64 * KIB);
  /** Which block the buffer has. */
  #held = { index: -1, size: 0 };

  /** @internal */
  constructor(source: LocalSource, decompressor: Decompressor) {
    this.#source = source;
    this.#decompressor = decompressor;
    const head = new Uint8Array(HEAD_SIZE);
    const tail = new Uint8Array(8);
    source.read(0, head);
    if (!toByteString(head).startsWith(MAGIC))
      throw this.#error(0, "it is not a URL map; warcsmith urlmap build makes one");
    const version = readUint(head, MAGIC.length, 4);
    if (version > VERSION)
      throw this.#error(0, `it has format version ${version}, which needs a newer warcsmith`);
    source.read(source.size - 8, tail);
    const offset = readUint(tail, 0, 8);
    if (offset < HEAD_SIZE || offset > source.size - 8) throw this.#error(0, "the URL map is cut short");
    this.#root = JSON.parse(this.#text(offset, source.size - 8 - offset)) as Root;
    if (!Number.isInteger(this.#root.count)) throw this.#error(offset, "the URL map is damaged");
  }

  /** How many URLs there are. Their ids run from 0. */
  get size(): number {
    return this.#root.count;
  }

  /** A URL that is not found as it is written is tried in its standard form, which is how archives' URLs are entered. */
  getId(url: string): number | undefined {
    const [id, isThere] = this.#seek(encodeByteString(url));
    if (isThere) return id;
    const standard = resolveReference(url, "about:blank")?.href;
    return standard === undefined || standard === url ? undefined : this.getId(standard);
  }

  getUrl(id: number): string | undefined {
    if (!Number.isInteger(id) || id < 0) return undefined;
    for (const url of this.urls(id, id + 1)) return url;
    return undefined;
  }

  /** The ids of the URLs that start with a prefix: from `start` up to `end`. */
  prefixRange(prefix: string): { start: number; end: number } {
    const bytes = encodeByteString(prefix);
    return { start: this.#seek(bytes)[0], end: this.#seek(`${bytes}\xff`)[0] };
  }

  /** The URLs that start with a prefix, or else with its standard form, in order. */
  getPrefix(prefix: string): Iterable<string> {
    const { start, end } = this.prefixRange(prefix);
    const standard = start < end ? prefix : (resolveReference(prefix, "about:blank")?.href ?? prefix);
    return standard === prefix || prefix.includes("#") ? this.urls(start, end) : this.getPrefix(standard);
  }

  /** The URLs whose ids run from `start` up to `end`. */
  *urls(start = 0, end: number = this.size): Iterable<string> {
    for (let id = start; id < Math.min(end, this.size);) {
      const size = this.#block(Math.floor(id / BLOCK_URLS));
      const text = this.#buffer.toString("latin1", 0, size);
      for (let [at, url, i] = [0, "", id - (id % BLOCK_URLS)]; at < size && id < end; i++) {
        const stop = text.indexOf("\n", at + 1);
        url = url.slice(0, text.charCodeAt(at)) + text.slice(at + 1, stop);
        at = stop + 1;
        if (i === id) yield (id++, decodeByteString(url));
      }
    }
  }

  close(): void {
    this.#decompressor.close();
    this.#source.close();
  }

  /** The id of the first URL that is not before this one, and whether it is this one. */
  #seek(url: string): [id: number, isThere: boolean] {
    if (this.size === 0) return [0, false];
    const page = floorIndex(this.#root.keys, url);
    const index = page * PAGE_BLOCKS + floorIndex(this.#page(page).keys, url);
    const size = this.#block(index);
    const bytes = this.#buffer;
    let id = index * BLOCK_URLS;
    // `matched` bytes of the entry before, which sorts before the URL, agree with it.
    for (let at = 0, matched = 0; at < size; id++) {
      const shared = bytes[at++]!;
      if (shared <= matched) {
        for (matched = shared; bytes[at] === url.charCodeAt(matched) && bytes[at] !== LF; at++) matched++;
        if (matched === url.length) return [id, bytes[at] === LF];
        if (bytes[at] !== LF && bytes[at]! > url.charCodeAt(matched)) break;
      }
      while (at < size && bytes[at++] !== LF);
    }
    return [id, false];
  }

  #page(index: number): Directory {
    let page = this.#pages.get(index);
    if (!page) {
      if (this.#pages.size >= CACHED_PAGES) this.#pages.delete(this.#pages.keys().next().value!);
      this.#pages.set(
        index,
        (page = JSON.parse(this.#text(this.#root.offsets[index]!, this.#root.sizes[index]!)) as Directory),
      );
    }
    return page;
  }

  /** Puts a block in the buffer, and returns its size. */
  #block(index: number): number {
    if (this.#held.index !== index) {
      const { offsets, sizes } = this.#page(Math.floor(index / PAGE_BLOCKS));
      const size = this.#inflate(offsets[index % PAGE_BLOCKS]!, sizes[index % PAGE_BLOCKS]!);
      this.#held = { index, size };
    }
    return this.#held.size;
  }

  #text(offset: number, size: number): string {
    const length = this.#inflate(offset, size);
    return this.#buffer.toString("latin1", 0, length);
  }

  #inflate(offset: number, size: number): number {
    this.#held.index = -1;
    if (this.#stored.length < size) this.#stored = new Uint8Array(size);
    const stored = this.#stored.subarray(0, size);
    const length =
      size >= 18 && this.#source.read(offset, stored) === size ? readUint(stored, size - 4, 4) : Infinity;
    if (length > 256 * MIB) throw this.#error(offset, "the URL map is damaged");
    if (this.#buffer.length <= length) this.#buffer = Buffer.alloc(length + 1);
    const { written, ended, flaw } = this.#decompressor.step(stored, this.#buffer);
    this.#decompressor.reset();
    if (flaw || !ended || written !== length) throw this.#error(offset, "the URL map is damaged");
    return length;
  }

  #error(offset: number, detail: string): WarcError {
    return new WarcError({ code: "bad-index", file: this.#source.name, offset, detail });
  }
}

/** Opens a URL map. One that is not in a local file is fetched first. */
export async function openUrlMap(path: string): Promise<UrlMap> {
  let source = await nodeEnvironment.open(path, {});
  try {
    if (source.kind !== "local") {
      source.close();
      const copy = new ScratchFile();
      for await (const chunk of bytesOf(path)) copy.append(chunk);
      source = copy.asSource(source.name);
    }
    return new UrlMap(source, (await nodePlatform.decompressor("gzip", { bulk: true }))!);
  } catch (error) {
    source.close();
    throw error;
  }
}
