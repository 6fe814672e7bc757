/*
 * A run is an index in ZipNum form that never changes:
 *
 *   cdx-00000.gz, ...  shards, each a range of keys, in gzip members of 300 lines
 *   cluster.idx        a line for each block: first key and time, shard, offset, length and number, between tabs
 *   cluster.loc        where each shard is, for pywb
 *   paths.txt          where each archive is, for pywb
 *   run.json           a `Page` for every 128 lines of cluster.idx, so that a look-up reads only one page and one block
 *   tallies.json       the captures by day, host, type and status
 */
import { gzipSync } from "node:zlib";
import { putObject } from "../../storage/s3/objects.js";
import { Upload } from "../../storage/s3/upload.js";
import { STORE_FORMAT } from "../backend.js";
import { Census, FACETS, type FacetTally, summed } from "../census.js";
import { boundOf, captureOf } from "./lines.js";

export const BLOCK_LINES = 300;
const PAGE_BLOCKS = 128;
/** A shard ends at the first new key after this many blocks, which is about 100 MB. */
const SHARD_BLOCKS = 6400;
/** Of each facet's values only the most frequent are kept. Only hosts come near that. */
const KEPT = { day: 100_000, host: 10_000, mime: 100_000, status: 1000 };

/** The keys and times of its first and last line, and its bytes in `cluster.idx`. */
export type Page = [first: string, last: string, start: number, length: number];

class RunWriter {
  lines = 0;
  readonly #prefix: string;
  readonly #summary: Upload;
  readonly #pages: Page[] = [];
  readonly #shards: string[] = [];
  readonly #census = new Census();
  #tallies: FacetTally[] = [];
  #shard: { upload: Upload; size: number; blocks: number } | undefined;
  #block: string[] = [];
  #blocks = 0;
  #summarySize = 0;
  #key = "";

  constructor(prefix: string) {
    this.#prefix = prefix;
    this.#summary = new Upload(`${prefix}cluster.idx`, { overwrite: true });
  }

  async add(lines: readonly string[]): Promise<void> {
    for (const line of lines) {
      const capture = captureOf(line);
      if (this.#shard && this.#shard.blocks >= SHARD_BLOCKS && capture.key !== this.#key)
        await this.#endShard();
      this.#key = capture.key;
      this.#census.count(capture);
      if (this.#block.push(line) === BLOCK_LINES) await this.#endBlock();
    }
    this.lines += lines.length;
    if (this.#census.isFull) this.#tally();
  }

  async end(paths: readonly (readonly [name: string, url: string])[]): Promise<void> {
    await this.#endShard();
    await this.#summary.close();
    this.#tally();
    const files = {
      "cluster.loc": this.#shards.map((name) => `${name}\t${name}\t${this.#prefix}${name}\n`).join(""),
      "paths.txt": paths
        .map((pair) => `${pair.join("\t")}\n`)
        .sort()
        .join(""),
      "tallies.json": JSON.stringify({ format: STORE_FORMAT, tallies: this.#tallies }),
      "run.json": JSON.stringify({ format: STORE_FORMAT, pages: this.#pages }),
    };
    await Promise.all(Object.entries(files).map(([name, text]) => putObject(this.#prefix + name, text)));
  }

  async abort(): Promise<void> {
    await Promise.all([this.#summary.abort(), this.#shard?.upload.abort()]);
  }

  #tally(): void {
    const all = [...this.#tallies, ...this.#census.take()];
    this.#tallies = FACETS.flatMap((facet) => summed(all, facet, KEPT[facet]));
  }

  async #endBlock(): Promise<void> {
    const block = this.#block.splice(0);
    if (block.length === 0) return;
    if (!this.#shard) {
      this.#shards.push(`cdx-${String(this.#shards.length).padStart(5, "0")}.gz`);
      this.#shard = {
        upload: new Upload(this.#prefix + this.#shards.at(-1)!, { overwrite: true }),
        size: 0,
        blocks: 0,
      };
    }
    const shard = this.#shard;
    const bytes = gzipSync(`${block.join("\n")}\n`);
    const first = boundOf(block[0]!);
    const line = Buffer.from(
      `${[first, this.#shards.at(-1), shard.size, bytes.length, ++this.#blocks].join("\t")}\n`,
    );
    if (shard.blocks++ % PAGE_BLOCKS === 0) this.#pages.push([first, "", this.#summarySize, 0]);
    const page = this.#pages.at(-1)!;
    page[1] = boundOf(block.at(-1)!);
    page[3] += line.length;
    this.#summarySize += line.length;
    shard.size += bytes.length;
    await shard.upload.write(bytes);
    await this.#summary.write(line);
  }

  async #endShard(): Promise<void> {
    await this.#endBlock();
    await this.#shard?.upload.close();
    this.#shard = undefined;
  }
}

/** Writes sorted lines as a run. Returns how many there were. */
export async function writeRun(
  prefix: string,
  batches: AsyncIterable<string[]>,
  paths: readonly (readonly [string, string])[],
): Promise<number> {
  const writer = new RunWriter(prefix);
  try {
    for await (const lines of batches) await writer.add(lines);
    await writer.end(paths);
    return writer.lines;
  } catch (error) {
    await writer.abort();
    throw error;
  }
}
