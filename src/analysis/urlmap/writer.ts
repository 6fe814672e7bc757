import { gzipSync } from "node:zlib";
import { encodeByteString, flat, MIB } from "../../message/bytes.js";
import type { Sink } from "../../write/sink.js";
import { BLOCK_URLS, type Directory, HEAD_SIZE, MAGIC, PAGE_BLOCKS, VERSION } from "./format.js";

const empty = (): Directory => ({ keys: [], offsets: [], sizes: [] });

/** Writes a URL map from distinct URLs in byte order. Returns how many there were. */
export async function writeUrlMap(
  batches: AsyncIterable<readonly string[]>,
  sink: Pick<Sink, "write">,
): Promise<number> {
  const head = Buffer.alloc(HEAD_SIZE, MAGIC);
  head.writeUInt32LE(VERSION, MAGIC.length);
  const root = empty();
  const pending = [head];
  let page = empty();
  let position = HEAD_SIZE;
  let written = 0;
  let count = 0;
  let previous = "";
  let block = "";
  let key = "";

  const put = (text: string, into?: Directory, first?: string): void => {
    const bytes = gzipSync(Buffer.from(text, "latin1"), {
      level: 9,
      chunkSize: 4096,
      windowBits: 13,
      memLevel: 6,
    });
    into?.keys.push(first!);
    into?.offsets.push(position);
    into?.sizes.push(bytes.length);
    pending.push(bytes);
    position += bytes.length;
  };
  const endBlock = (isLast: boolean): void => {
    if (block !== "") put(block, page, key);
    block = "";
    if (page.keys.length < (isLast ? 1 : PAGE_BLOCKS)) return;
    put(JSON.stringify(page), root, page.keys[0]);
    page = empty();
  };

  for await (const urls of batches) {
    for (const text of urls) {
      const url = encodeByteString(text);
      let shared = 0;
      while (shared < previous.length && url.charCodeAt(shared) === previous.charCodeAt(shared)) shared++;
      if (!(url > previous)) throw new Error("the URLs of a map were not sorted");
      if (count++ % BLOCK_URLS === 0) {
        endBlock(false);
        key = flat(url.slice(0, shared + 1));
        shared = 0;
      }
      shared = Math.min(shared, 255);
      block += `${String.fromCharCode(shared)}${url.slice(shared)}\n`;
      previous = url;
    }
    if (position - written < MIB) continue;
    await sink.write(Buffer.concat(pending.splice(0)));
    written = position;
  }
  endBlock(true);
  const tail = Buffer.alloc(8);
  tail.writeBigUInt64LE(BigInt(position));
  put(JSON.stringify({ count, ...root }));
  await sink.write(Buffer.concat([...pending, tail]));
  return count;
}
