// Counts captures by day, host, media type and status.
import { type Capture, hostOfKey, isInternalKey } from "./capture.js";

export type Facet = "day" | "host" | "mime" | "status";
export const FACETS: readonly Facet[] = ["day", "host", "mime", "status"];

/** A counter is full when one facet has this many values. */
const MAX_VALUES = 50_000;

/** How many captures have one value of a facet. Their keys all lie from `first` to `last`. */
export interface FacetTally {
  readonly facet: Facet;
  readonly value: string;
  count: number;
  first: string;
  last: string;
}

/** A capture's value for a facet, which is empty if it has none. A host is written as in keys: `org,example`. */
export function facetOf(facet: Facet, { key, timestamp, mime, status }: Capture): string {
  if (facet === "day") return timestamp.slice(0, "YYYYMMDD".length);
  if (facet === "host") return hostOfKey(key);
  if (facet === "mime") return mime?.toLowerCase() ?? "";
  return String(status ?? "");
}

/** Counts captures as they are indexed, in total and by facet. */
export class CaptureCounter {
  captures = 0;
  /** The earliest timestamp so far. */
  first: string | undefined;
  /** The latest timestamp so far. */
  last: string | undefined;
  readonly #facets = FACETS.map((facet) => ({ facet, tallies: new Map<string, FacetTally>() }));

  /** Whether the tallies use so much memory that `take` should be called. */
  get isFull(): boolean {
    return this.#facets.some(({ tallies }) => tallies.size >= MAX_VALUES);
  }

  count(capture: Capture): void {
    const { key, timestamp } = capture;
    if (isInternalKey(key)) return;
    this.captures++;
    if (this.first === undefined || timestamp < this.first) this.first = timestamp;
    if (this.last === undefined || timestamp > this.last) this.last = timestamp;
    for (const { facet, tallies } of this.#facets) {
      const value = facetOf(facet, capture);
      const tally = tallies.get(value);
      if (!tally) {
        tallies.set(value, { facet, value, count: 1, first: key, last: key });
        continue;
      }
      tally.count++;
      if (key > tally.last) tally.last = key;
      else if (key < tally.first) tally.first = key;
    }
  }

  /** Returns the tallies since the previous call, and forgets them. The totals stay. */
  takeTallies(): FacetTally[] {
    const taken = this.#facets.flatMap(({ tallies }) => [...tallies.values()]);
    for (const { tallies } of this.#facets) tallies.clear();
    return taken;
  }
}

/** Sums tallies in which a value may occur several times, and returns a facet's most frequent values. */
export function mostFrequent(tallies: readonly FacetTally[], facet: Facet, limit: number): FacetTally[] {
  const sums = new Map<string, FacetTally>();
  for (const tally of tallies) {
    if (tally.facet !== facet) continue;
    const sum = sums.get(tally.value);
    if (!sum) {
      sums.set(tally.value, { ...tally });
      continue;
    }
    sum.count += tally.count;
    if (tally.first < sum.first) sum.first = tally.first;
    if (tally.last > sum.last) sum.last = tally.last;
  }
  return [...sums.values()].sort((a, b) => b.count - a.count || (a.value < b.value ? -1 : 1)).slice(0, limit);
}
