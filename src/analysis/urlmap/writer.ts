// Writes a URL map. format.ts describes the layout.
import { gzipSync } from "node:zlib";
import { encodeByteString, detachedString, MIB } from "../../message/bytes.js";
import { WarcsmithError } from "../../message/error.js";
import type { Sink } from "../../write/sink.js";
import {
  BLOCKS_PER_PAGE,
  HEADER_SIZE,
  MAGIC,
  MAX_SHARED_BYTES,
  TRAILER_SIZE,
  type UrlMapDirectory,
  URLS_PER_BLOCK,
  VERSION,
} from "./format.js";

/** Blocks are a few kilobytes, and zlib's default buffers would take longer to set up than to fill. */
const GZIP_OPTIONS = { level: 9, chunkSize: 4096, windowBits: 13, memLevel: 6 };

function emptyDirectory(): UrlMapDirectory {
  return { keys: [], offsets: [], sizes: [] };
}

function sharedPrefixLength(a: string, b: string): number {
  let length = 0;
  while (length < a.length && a.charCodeAt(length) === b.charCodeAt(length)) length++;
  return length;
}

/** Turns sorted URLs into the bytes of a map. Its strings have one character for each byte. */
class UrlMapEncoder {
  count = 0;
  /** How many bytes are waiting for `takeOutput`. */
  outputSize = 0;
  #output: Buffer[] = [];
  #position = 0;
  readonly #root = emptyDirectory();
  #page = emptyDirectory();
  #block = "";
  #blockKey = "";
  #previousUrl = "";

  constructor() {
    const header = Buffer.alloc(HEADER_SIZE, MAGIC);
    header.writeUInt32LE(VERSION, MAGIC.length);
    this.#append(header);
  }

  add(text: string): void {
    const url = encodeByteString(text);
    if (url <= this.#previousUrl) throw new WarcsmithError("internal", "the URLs of a map were not sorted");
    let shared = sharedPrefixLength(this.#previousUrl, url);
    if (this.count % URLS_PER_BLOCK === 0) {
      this.#endBlock();
      this.#blockKey = detachedString(url.slice(0, shared + 1));
      // A block's first URL is stored whole, so that the block can be read alone.
      shared = 0;
    }
    shared = Math.min(shared, MAX_SHARED_BYTES);
    this.#block += `${String.fromCharCode(shared)}${url.slice(shared)}\n`;
    this.#previousUrl = url;
    this.count++;
  }

  /** Adds the last block, the last page, the root and the trailer. */
  finish(): void {
    this.#endBlock();
    this.#endPage();
    const trailer = Buffer.alloc(TRAILER_SIZE);
    trailer.writeBigUInt64LE(BigInt(this.#position));
    this.#appendMember(JSON.stringify({ count: this.count, ...this.#root }));
    this.#append(trailer);
  }

  takeOutput(): Buffer {
    const bytes = Buffer.concat(this.#output);
    this.#output = [];
    this.outputSize = 0;
    return bytes;
  }

  #endBlock(): void {
    if (this.#block === "") return;
    this.#appendListed(this.#block, this.#page, this.#blockKey);
    this.#block = "";
    if (this.#page.keys.length === BLOCKS_PER_PAGE) this.#endPage();
  }

  #endPage(): void {
    const [firstKey] = this.#page.keys;
    if (firstKey === undefined) return;
    this.#appendListed(JSON.stringify(this.#page), this.#root, firstKey);
    this.#page = emptyDirectory();
  }

  /** Appends a gzip member, and lists it in a directory. */
  #appendListed(text: string, directory: UrlMapDirectory, key: string): void {
    const offset = this.#position;
    this.#appendMember(text);
    directory.keys.push(key);
    directory.offsets.push(offset);
    directory.sizes.push(this.#position - offset);
  }

  #appendMember(text: string): void {
    this.#append(gzipSync(Buffer.from(text, "latin1"), GZIP_OPTIONS));
  }

  #append(bytes: Buffer): void {
    this.#output.push(bytes);
    this.outputSize += bytes.length;
    this.#position += bytes.length;
  }
}

/** Writes a URL map from distinct URLs in byte order, and returns how many there were. */
export async function writeUrlMap(
  batches: AsyncIterable<readonly string[]>,
  sink: Pick<Sink, "write">,
): Promise<number> {
  const encoder = new UrlMapEncoder();
  for await (const urls of batches) {
    for (const url of urls) encoder.add(url);
    if (encoder.outputSize >= MIB) await sink.write(encoder.takeOutput());
  }
  encoder.finish();
  await sink.write(encoder.takeOutput());
  return encoder.count;
}
