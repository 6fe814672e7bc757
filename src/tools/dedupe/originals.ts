// Remembers the payloads that have been written, so that a later copy can become a revisit.
import { detachedString } from "../../message/bytes.js";
import { type DedupeCandidate, digestKey } from "./identity.js";

/** The record that a revisit refers to. */
export interface DedupeOriginal {
  /** The record's id. An index does not give it. */
  readonly id: string | undefined;
  /** The record's target URL. */
  readonly url: string;
  /** The record's date, in ISO 8601. */
  readonly date: string;
  /** The payload digest under which an index lists the record. */
  readonly digest: string;
}

/** Describes a response as the original of its payload. */
export function toOriginal({ record, url, date, indexed }: DedupeCandidate): DedupeOriginal {
  return { id: record.id, url, date: date.toISOString(), digest: indexed.raw };
}

/** A cache of originals, by the SHA-256 of their payload. When it is full, it forgets the least recently used. */
export class OriginalCache {
  readonly #capacity: number;
  /** The encoded originals. A map keeps its insertion order, so the least recently used comes first. */
  readonly #bySha256 = new Map<string, string>();
  /** One iterator serves every eviction. A new one would have to step over all the deleted entries each time. */
  readonly #evictionOrder = this.#bySha256.keys();
  /** The `digest` of every original in the cache. */
  readonly #indexedDigests = new Set<string>();

  constructor(capacity: number) {
    this.#capacity = capacity;
  }

  /** Returns the original that has the same payload as a response. */
  find({ sha256 }: DedupeCandidate): DedupeOriginal | undefined {
    const key = digestKey(sha256);
    const encoded = this.#bySha256.get(key);
    if (encoded === undefined) return undefined;
    // Inserting it again makes it the most recently used.
    this.#bySha256.delete(key);
    this.#bySha256.set(key, encoded);
    return decodeOriginal(encoded);
  }

  /** Remembers a response as the original of its payload. */
  add(candidate: DedupeCandidate): void {
    const digest = detachedString(candidate.indexed.raw);
    // Replay finds originals by digest. If another payload already claims this digest, a revisit could get that one.
    if (this.#capacity === 0 || this.#indexedDigests.has(digest)) return;
    this.#indexedDigests.add(digest);
    this.#bySha256.set(detachedString(digestKey(candidate.sha256)), encodeOriginal(toOriginal(candidate)));
    if (this.#bySha256.size > this.#capacity) this.#evictOldest();
  }

  /** Forgets every original. */
  clear(): void {
    this.#bySha256.clear();
    this.#indexedDigests.clear();
  }

  #evictOldest(): void {
    const key = this.#evictionOrder.next().value!;
    this.#indexedDigests.delete(decodeOriginal(this.#bySha256.get(key)!).digest);
    this.#bySha256.delete(key);
  }
}

/** One string takes a third of the memory of an object, and does not keep the record's header in memory. */
function encodeOriginal({ id, url, date, digest }: DedupeOriginal): string {
  return JSON.stringify([id, url, date, digest]);
}

function decodeOriginal(encoded: string): DedupeOriginal {
  const [id, url, date, digest] = JSON.parse(encoded) as [string | null, string, string, string];
  return { id: id ?? undefined, url, date, digest };
}
