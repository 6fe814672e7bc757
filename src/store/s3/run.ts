import { gunzipSync } from "node:zlib";
import { LRUCache } from "lru-cache";
import { readObject } from "../../storage/s3/objects.js";
import { spilled } from "../../jobs/work-folder.js";
import { MIB } from "../../message/bytes.js";
import { messageOf } from "../../message/error.js";
import { parseStored } from "../backend.js";
import type { FacetTally } from "../census.js";
import { BLOCK_LINES, type Page } from "./run-writer.js";

interface Piece {
  readonly url: string;
  readonly start: number;
  readonly length: number;
}

/** Pages of summaries, and blocks as they are stored. Runs never change, so nothing here goes stale. */
const cache = new LRUCache<string, Promise<Buffer>>({ maxSize: 64 * MIB });
/** How many blocks are fetched at once, at most. */
const MAX_BLOCKS = 256;

/** Pieces that follow each other in an object are fetched in one range. */
function fetchPieces(pieces: readonly Piece[], isKept: boolean): Promise<Buffer[]> {
  const keyOf = ({ url, start }: Piece): string => `${start} ${url}`;
  const found = pieces.map((piece) => cache.get(keyOf(piece)));
  for (let first = 0, end = 1; first < pieces.length; first = end++) {
    if (found[first]) continue;
    const { url, start } = pieces[first]!;
    while (end < pieces.length && !found[end] && pieces[end]!.url === url) end++;
    const range = readObject(url, start, pieces[end - 1]!.start + pieces[end - 1]!.length - start);
    for (const [i, piece] of pieces.slice(first, end).entries()) {
      found[first + i] = range.then((bytes) =>
        Buffer.from(bytes.subarray(piece.start - start, piece.start - start + piece.length)),
      );
      if (isKept) cache.set(keyOf(piece), found[first + i], { size: piece.length + 500 });
      found[first + i]!.catch(() => cache.delete(keyOf(piece)));
    }
  }
  return Promise.all(found as Promise<Buffer>[]);
}

/** The first position whose item passes, where all later ones do too. */
function firstThat<T>(items: readonly T[], passes: (item: T) => boolean): number {
  let low = 0;
  let high = items.length;
  while (low < high) {
    const middle = (low + high) >> 1;
    if (passes(items[middle]!)) high = middle;
    else low = middle + 1;
  }
  return low;
}

/** Reads what `writeRun` wrote. */
export class Run {
  readonly #prefix: string;
  readonly #parts = new Map<string, Promise<unknown>>();

  constructor(prefix: string) {
    this.#prefix = prefix;
  }

  async tallies(): Promise<FacetTally[]> {
    return (await this.#json<{ tallies: FacetTally[] }>("tallies.json")).tallies;
  }

  /** The lines after `low` and before `high`, many at a time. It first fetches about as many as are `wanted`. */
  async *lines(low: string, high: string, wanted: number, reverse = false): AsyncGenerator<string[], void> {
    const { pages } = await this.#json<{ pages: Page[] }>("run.json");
    // A line is longer than its key and time, and "~" sorts after the space that follows them.
    const within = pages.slice(
      firstThat(pages, ([, last]) => `${last}~` > low),
      firstThat(pages, ([first]) => first >= high),
    );
    const isKept = wanted < Infinity;
    const take = <T>(items: T[], count: number): T[] =>
      reverse ? items.splice(-count) : items.splice(0, count);
    for (let count = Math.min(MAX_BLOCKS, Math.ceil(wanted / BLOCK_LINES) + 1); within.length > 0;) {
      const url = `${this.#prefix}cluster.idx`;
      const summary = await fetchPieces(
        take(within, 2).map(([, , start, length]) => ({ url, start, length })),
        isKept,
      );
      const all = summary.flatMap(spilled);
      const blocks = all.slice(
        Math.max(0, firstThat(all, (line) => `${line.split("\t", 1)[0]}~` > low) - 1),
        firstThat(all, (line) => line.split("\t", 1)[0]! >= high),
      );
      for (; blocks.length > 0; count = Math.min(MAX_BLOCKS, 2 * count)) {
        const pieces = take(blocks, count).map((line): Piece => {
          const [, shard, start, length] = line.split("\t");
          return { url: this.#prefix + shard!, start: Number(start), length: Number(length) };
        });
        const stored = await fetchPieces(pieces, isKept);
        for (const bytes of reverse ? stored.reverse() : stored) {
          const lines = this.#inflated(bytes);
          const chosen = lines.slice(
            firstThat(lines, (line) => line > low),
            firstThat(lines, (line) => line >= high),
          );
          if (chosen.length > 0) yield reverse ? chosen.reverse() : chosen;
        }
      }
    }
  }

  #inflated(bytes: Buffer): string[] {
    try {
      return spilled(gunzipSync(bytes, { chunkSize: 128 * 1024 }));
    } catch (cause) {
      throw new Error(
        `cannot use the index ${this.#prefix}: ${messageOf(cause)}; warcsmith reindex rebuilds it`,
        { cause },
      );
    }
  }

  #json<T>(name: string): Promise<T> {
    if (!this.#parts.has(name)) {
      const url = this.#prefix + name;
      const loaded = readObject(url).then((bytes) =>
        parseStored(bytes.toString(), url, "; warcsmith reindex rebuilds it"),
      );
      loaded.catch(() => this.#parts.delete(name));
      this.#parts.set(name, loaded);
    }
    return this.#parts.get(name) as Promise<T>;
  }
}
