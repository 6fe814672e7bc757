// Fetches byte ranges of a run's objects, and caches them. Runs never change, so nothing in the cache goes stale.
import { LRUCache } from "lru-cache";
import { MIB } from "../../message/bytes.js";
import { readObject } from "../../storage/s3/objects.js";

export interface ObjectRange {
  readonly url: string;
  readonly start: number;
  readonly length: number;
}

/** About how many bytes a cached range takes besides its data. */
const ENTRY_OVERHEAD = 500;

const cache = new LRUCache<string, Promise<Buffer>>({ maxSize: 64 * MIB });

const cacheKeyOf = ({ url, start }: ObjectRange): string => `${start} ${url}`;

/** Fetches ranges that follow each other in one object, with a single request. */
function fetchTogether(ranges: readonly ObjectRange[], shouldCache: boolean): Promise<Buffer>[] {
  const { url, start } = ranges[0]!;
  const last = ranges.at(-1)!;
  const response = readObject(url, start, last.start + last.length - start);
  return ranges.map((range) => {
    const offset = range.start - start;
    // It is copied, so that one cached range does not keep the whole response alive.
    const bytes = response.then((whole) => Buffer.from(whole.subarray(offset, offset + range.length)));
    if (shouldCache) cache.set(cacheKeyOf(range), bytes, { size: range.length + ENTRY_OVERHEAD });
    bytes.catch(() => cache.delete(cacheKeyOf(range)));
    return bytes;
  });
}

/** The bytes of some ranges, which are given in the order in which they are stored. */
export function fetchRanges(ranges: readonly ObjectRange[], shouldCache: boolean): Promise<Buffer[]> {
  const cached = ranges.map((range) => cache.get(cacheKeyOf(range)));
  const results: Promise<Buffer>[] = [];
  while (results.length < ranges.length) {
    const first = results.length;
    const hit = cached[first];
    if (hit) {
      results.push(hit);
      continue;
    }
    let end = first + 1;
    while (end < ranges.length && !cached[end] && ranges[end]!.url === ranges[first]!.url) end++;
    results.push(...fetchTogether(ranges.slice(first, end), shouldCache));
  }
  return Promise.all(results);
}
