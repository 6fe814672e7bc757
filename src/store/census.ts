import { type Capture, hostOfKey } from "./capture.js";

export type Facet = "day" | "host" | "mime" | "status";
export const FACETS: readonly Facet[] = ["day", "host", "mime", "status"];

/** How many captures have one value of a facet. None of them has a key before `first` or after `last`. */
export interface FacetTally {
  readonly facet: Facet;
  readonly value: string;
  count: number;
  first: string;
  last: string;
}

/** A host is as keys have it: `org,example`. Where a capture has no value, that is empty. */
export function facetOf(facet: Facet, { key, timestamp, mime, status }: Capture): string {
  if (facet === "day") return timestamp.slice(0, 8);
  if (facet === "host") return hostOfKey(key);
  return facet === "mime" ? (mime?.toLowerCase() ?? "") : String(status ?? "");
}

/** Sums up captures as they are indexed. */
export class Census {
  captures = 0;
  first: string | undefined;
  last: string | undefined;
  readonly #tallies = FACETS.map(() => new Map<string, FacetTally>());

  /** Whether the tallies take enough memory that they should be taken. */
  get isFull(): boolean {
    return this.#tallies.some(({ size }) => size >= 50_000);
  }

  count(capture: Capture): void {
    const { key, timestamp } = capture;
    if (key[0] === "!") return;
    this.captures++;
    if (!(this.first! <= timestamp)) this.first = timestamp;
    if (!(this.last! >= timestamp)) this.last = timestamp;
    for (let i = 0; i < FACETS.length; i++) {
      const value = facetOf(FACETS[i]!, capture);
      const tally = this.#tallies[i]!.get(value);
      if (!tally) this.#tallies[i]!.set(value, { facet: FACETS[i]!, value, count: 1, first: key, last: key });
      else if ((tally.count++, key > tally.last)) tally.last = key;
      else if (key < tally.first) tally.first = key;
    }
  }

  /** The tallies since they were last taken. */
  take(): FacetTally[] {
    const all = this.#tallies.flatMap((tallies) => [...tallies.values()]);
    for (const tallies of this.#tallies) tallies.clear();
    return all;
  }
}

/** A facet's most frequent values, from tallies in which a value may come several times. */
export function summed(tallies: readonly FacetTally[], facet: Facet, limit: number): FacetTally[] {
  const sums = new Map<string, FacetTally>();
  for (const tally of tallies) {
    if (tally.facet !== facet) continue;
    const sum = sums.get(tally.value);
    if (!sum) sums.set(tally.value, { ...tally });
    else {
      sum.count += tally.count;
      if (tally.first < sum.first) sum.first = tally.first;
      if (tally.last > sum.last) sum.last = tally.last;
    }
  }
  return [...sums.values()].sort((a, b) => b.count - a.count || (a.value < b.value ? -1 : 1)).slice(0, limit);
}
