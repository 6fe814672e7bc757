/*
 * Writes a run, which is a sorted part of the index in ZipNum form. It never changes, and has these objects:
 *
 *   cdx-00000.gz, ...  shards, each with a range of keys, in blocks of 300 lines that are each a gzip member
 *   cluster.idx        the summary, with a line for each block: first key and time, shard, offset, length and number,
 *                      separated by tabs
 *   cluster.loc        where each shard is, for pywb
 *   paths.txt          where each archive is, for pywb
 *   run.json           a SummaryPage for every 128 lines of cluster.idx, so that a look-up reads one page and one block
 *   tallies.json       the number of captures by day, host, type and status
 */
import { gzipSync } from "node:zlib";
import { putObject } from "../../storage/s3/objects.js";
import { Upload } from "../../storage/s3/upload.js";
import { CaptureCounter, FACETS, type FacetTally, mostFrequent } from "../facets.js";
import { STORE_FORMAT } from "../stored-format.js";
import { keyAndTimeOf, parseLine } from "./lines.js";

export const LINES_PER_BLOCK = 300;
const BLOCKS_PER_PAGE = 128;
/** A shard ends at the first new key after this many blocks, which is about 100 MB. */
const BLOCKS_PER_SHARD = 6400;
/** Only this many of each facet's most frequent values are kept. In practice only hosts reach their limit. */
const MAX_TALLIES = { day: 100_000, host: 10_000, mime: 100_000, status: 1000 };

/** The key and time of the first and last line that a page of the summary covers, and its bytes in `cluster.idx`. */
export type SummaryPage = readonly [firstKey: string, lastKey: string, start: number, length: number];

/** Where one of a run's archives is. */
export interface ArchiveLocation {
  readonly name: string;
  readonly url: string;
}

interface OpenShard {
  readonly name: string;
  readonly upload: Upload;
  size: number;
  blocks: number;
}

class RunWriter {
  lineCount = 0;
  readonly #prefix: string;
  readonly #summary: Upload;
  readonly #pages: { firstKey: string; lastKey: string; start: number; length: number }[] = [];
  readonly #shardNames: string[] = [];
  readonly #counter = new CaptureCounter();
  /** The lines of the unfinished block. */
  readonly #block: string[] = [];
  #tallies: FacetTally[] = [];
  #shard: OpenShard | undefined;
  #blockCount = 0;
  #summarySize = 0;
  #previousKey = "";

  constructor(prefix: string) {
    this.#prefix = prefix;
    this.#summary = new Upload(`${prefix}cluster.idx`, { overwrite: true });
  }

  async add(lines: readonly string[]): Promise<void> {
    for (const line of lines) {
      const capture = parseLine(line);
      const isShardFull = this.#shard !== undefined && this.#shard.blocks >= BLOCKS_PER_SHARD;
      if (isShardFull && capture.key !== this.#previousKey) await this.#endShard();
      this.#previousKey = capture.key;
      this.#counter.count(capture);
      this.#block.push(line);
      if (this.#block.length === LINES_PER_BLOCK) await this.#endBlock();
    }
    this.lineCount += lines.length;
    if (this.#counter.isFull) this.#sumTallies();
  }

  async finish(archives: readonly ArchiveLocation[]): Promise<void> {
    await this.#endShard();
    await this.#summary.close();
    this.#sumTallies();
    const pages = this.#pages.map((page): SummaryPage => [
      page.firstKey,
      page.lastKey,
      page.start,
      page.length,
    ]);
    const pathLines = archives.map(({ name, url }) => `${name}\t${url}\n`).sort();
    const objects = {
      "cluster.loc": this.#shardNames.map((name) => `${name}\t${name}\t${this.#prefix}${name}\n`).join(""),
      "paths.txt": pathLines.join(""),
      "tallies.json": JSON.stringify({ format: STORE_FORMAT, tallies: this.#tallies }),
      "run.json": JSON.stringify({ format: STORE_FORMAT, pages }),
    };
    await Promise.all(Object.entries(objects).map(([name, text]) => putObject(this.#prefix + name, text)));
  }

  async abort(): Promise<void> {
    await Promise.all([this.#summary.abort(), this.#shard?.upload.abort()]);
  }

  #sumTallies(): void {
    const tallies = [...this.#tallies, ...this.#counter.takeTallies()];
    this.#tallies = FACETS.flatMap((facet) => mostFrequent(tallies, facet, MAX_TALLIES[facet]));
  }

  #startShard(): OpenShard {
    const name = `cdx-${String(this.#shardNames.length).padStart(5, "0")}.gz`;
    this.#shardNames.push(name);
    return { name, upload: new Upload(this.#prefix + name, { overwrite: true }), size: 0, blocks: 0 };
  }

  async #endBlock(): Promise<void> {
    const lines = this.#block.splice(0);
    if (lines.length === 0) return;
    this.#shard ??= this.#startShard();
    const shard = this.#shard;
    const compressed = gzipSync(`${lines.join("\n")}\n`);
    const firstKey = keyAndTimeOf(lines[0]!);
    const lastKey = keyAndTimeOf(lines.at(-1)!);
    this.#blockCount++;
    const fields = [firstKey, shard.name, shard.size, compressed.length, this.#blockCount];
    const summaryLine = Buffer.from(`${fields.join("\t")}\n`);

    if (shard.blocks % BLOCKS_PER_PAGE === 0)
      this.#pages.push({ firstKey, lastKey, start: this.#summarySize, length: 0 });
    const page = this.#pages.at(-1)!;
    page.lastKey = lastKey;
    page.length += summaryLine.length;
    this.#summarySize += summaryLine.length;
    shard.blocks++;
    shard.size += compressed.length;
    await shard.upload.write(compressed);
    await this.#summary.write(summaryLine);
  }

  async #endShard(): Promise<void> {
    await this.#endBlock();
    await this.#shard?.upload.close();
    this.#shard = undefined;
  }
}

/** Writes sorted lines as a run, and returns how many there were. */
export async function writeRun(
  prefix: string,
  batches: AsyncIterable<string[]>,
  archives: readonly ArchiveLocation[],
): Promise<number> {
  const writer = new RunWriter(prefix);
  try {
    for await (const lines of batches) await writer.add(lines);
    await writer.finish(archives);
    return writer.lineCount;
  } catch (error) {
    await writer.abort();
    throw error;
  }
}
