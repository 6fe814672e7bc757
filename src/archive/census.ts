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
