// Reads a run of the index. run-writer.ts describes its objects.
import { gunzipSync } from "node:zlib";
import { linesOfPart } from "../../jobs/work-folder.js";
import { KIB } from "../../message/bytes.js";
import { readObject } from "../../storage/s3/objects.js";
import type { FacetTally } from "../facets.js";
import { parseStoredJson, REINDEX_REMEDY, unusableIndex } from "../stored-format.js";
import { AFTER_LINE_START } from "./lines.js";
import { fetchRanges, type ObjectRange } from "./range-cache.js";
import { LINES_PER_BLOCK, type SummaryPage } from "./run-writer.js";

const MAX_BLOCKS_PER_FETCH = 256;
/** A range of keys may straddle two pages of the summary. */
const PAGES_PER_FETCH = 2;

/** By binary search, the position of the first item that passes a test, given that all later ones pass too. */
function firstPassing<T>(items: readonly T[], passes: (item: T) => boolean): number {
  let low = 0;
  let high = items.length;
  while (low < high) {
    const middle = (low + high) >> 1;
    if (passes(items[middle]!)) high = middle;
    else low = middle + 1;
  }
  return low;
}

/** Removes and returns some items from the start of a list, or from its end. */
function takeFrom<T>(items: T[], count: number, fromEnd: boolean): T[] {
  return fromEnd ? items.splice(-count) : items.splice(0, count);
}

/** The key and time of a block's first line, from the block's line in the summary. */
const firstKeyOf = (summaryLine: string): string => summaryLine.split("\t", 1)[0]!;

export class RunReader {
  readonly #prefix: string;
  readonly #jsonByName = new Map<string, Promise<unknown>>();

  constructor(prefix: string) {
    this.#prefix = prefix;
  }

  async tallies(): Promise<FacetTally[]> {
    const { tallies } = await this.#json<{ tallies: FacetTally[] }>("tallies.json");
    return tallies;
  }

  /**
   * The lines that sort after `low` and before `high`, a block at a time. The first fetch is sized for `expectedCount`
   * lines, and each later one is twice as large. With `Infinity`, the caller is reading it all once, so nothing is cached.
   */
  async *lines(
    low: string,
    high: string,
    expectedCount: number,
    reverse = false,
  ): AsyncGenerator<string[], void> {
    const shouldCache = expectedCount < Infinity;
    const pages = await this.#pagesBetween(low, high);
    let blocksPerFetch = Math.min(MAX_BLOCKS_PER_FETCH, Math.ceil(expectedCount / LINES_PER_BLOCK) + 1);
    while (pages.length > 0) {
      const blocks = await this.#blocksBetween(
        takeFrom(pages, PAGES_PER_FETCH, reverse),
        low,
        high,
        shouldCache,
      );
      while (blocks.length > 0) {
        const ranges = takeFrom(blocks, blocksPerFetch, reverse).map((line) => this.#rangeOf(line));
        const compressed = await fetchRanges(ranges, shouldCache);
        if (reverse) compressed.reverse();
        for (const bytes of compressed) {
          const lines = this.#linesBetween(bytes, low, high);
          if (reverse) lines.reverse();
          if (lines.length > 0) yield lines;
        }
        blocksPerFetch = Math.min(MAX_BLOCKS_PER_FETCH, 2 * blocksPerFetch);
      }
    }
  }

  async #pagesBetween(low: string, high: string): Promise<SummaryPage[]> {
    const { pages } = await this.#json<{ pages: SummaryPage[] }>("run.json");
    return pages.slice(
      firstPassing(pages, ([, lastKey]) => lastKey + AFTER_LINE_START > low),
      firstPassing(pages, ([firstKey]) => firstKey >= high),
    );
  }

  /** The summary's lines for those blocks of some pages that may have lines in the range. */
  async #blocksBetween(
    pages: readonly SummaryPage[],
    low: string,
    high: string,
    shouldCache: boolean,
  ): Promise<string[]> {
    const url = `${this.#prefix}cluster.idx`;
    const ranges = pages.map(([, , start, length]) => ({ url, start, length }));
    const blocks = (await fetchRanges(ranges, shouldCache)).flatMap(linesOfPart);
    // The range may begin inside the block before the first one that starts in it.
    const firstInRange = firstPassing(blocks, (line) => firstKeyOf(line) + AFTER_LINE_START > low);
    const end = firstPassing(blocks, (line) => firstKeyOf(line) >= high);
    return blocks.slice(Math.max(0, firstInRange - 1), end);
  }

  #rangeOf(summaryLine: string): ObjectRange {
    const [, shard, start, length] = summaryLine.split("\t");
    return { url: this.#prefix + shard!, start: Number(start), length: Number(length) };
  }

  #linesBetween(block: Buffer, low: string, high: string): string[] {
    let lines: string[];
    try {
      // Most blocks fit in one chunk of this size.
      lines = linesOfPart(gunzipSync(block, { chunkSize: 128 * KIB }));
    } catch (cause) {
      throw unusableIndex(`the index ${this.#prefix}`, cause);
    }
    return lines.slice(
      firstPassing(lines, (line) => line > low),
      firstPassing(lines, (line) => line >= high),
    );
  }

  /** Fetches one of the run's JSON objects once. A failed fetch is tried again at the next call. */
  #json<T>(name: string): Promise<T> {
    if (!this.#jsonByName.has(name)) {
      const url = this.#prefix + name;
      const parsed = readObject(url).then((bytes) => parseStoredJson(bytes.toString(), url, REINDEX_REMEDY));
      parsed.catch(() => this.#jsonByName.delete(name));
      this.#jsonByName.set(name, parsed);
    }
    return this.#jsonByName.get(name) as Promise<T>;
  }
}
