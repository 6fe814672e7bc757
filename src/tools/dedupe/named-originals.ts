// Learns from revisit records where payloads are stored, even if the archives that hold them are not at hand.
import { detachedString } from "../../message/bytes.js";
import type { Digest } from "../../warc/digest.js";
import type { BaseRecord } from "../../warc/record.js";
import { RevisitRecord } from "../../warc/record-types.js";
import { captureKey, digestKey } from "./identity.js";
import type { DedupeOriginal } from "./originals.js";

/** An original under the digest of its payload. */
export interface KeyedOriginal {
  /** The digest, as `digestKey` gives it. */
  readonly key: string;
  readonly original: DedupeOriginal;
}

/** An original as a revisit names it. */
export interface NamedOriginal extends KeyedOriginal {
  /** The time of the revisit itself, in milliseconds. */
  readonly revisitTime: number;
}

/** A record id that `WARC-Refers-To` can hold. Other tools' archives may have ids that are not URIs. */
const URI = /^[a-z][\w+.-]*:[^\s<>]+$/i;
/** The digests that deduplication computes, and can therefore compare with a stated one. */
const ALGORITHMS = new Set(["sha1", "sha256"]);

/** Returns a record id if a revisit can refer to it. */
export function referableId(id: string | undefined): string | undefined {
  return id !== undefined && URI.test(id) ? id : undefined;
}

/** Returns the original that a record names, if it is a revisit that gives its payload's digest, URL and date. */
export function originalNamedBy(record: BaseRecord): NamedOriginal | undefined {
  // The digest of a `server-not-modified` revisit may describe something other than the original's payload.
  if (!(record instanceof RevisitRecord) || record.profileName === "server-not-modified") return undefined;
  const { payloadDigest, refersToDate, date } = record;
  const url = record.refersToUrl ?? record.url;
  if (!payloadDigest?.bytes || !ALGORITHMS.has(payloadDigest.algorithm) || !url || !refersToDate || !date)
    return undefined;
  const id = referableId(record.refersTo);
  const original = {
    id: id && detachedString(id),
    url: detachedString(url),
    date: refersToDate.toISOString(),
    digest: detachedString(payloadDigest.raw),
  };
  return { key: detachedString(digestKey(payloadDigest)), original, revisitTime: date.getTime() };
}

/** The originals that some revisits name. For each digest it keeps the earliest. */
export class NamedOriginals {
  readonly #byDigest = new Map<string, NamedOriginal>();
  /** The digests of the originals that were added, by their `captureKey`. */
  readonly #digestsByCapture = new Map<string, string[]>();

  get isEmpty(): boolean {
    return this.#byDigest.size === 0;
  }

  add(named: NamedOriginal): void {
    const { key, original } = named;
    const known = this.#byDigest.get(key);
    if (known && known.original.date <= original.date) {
      if (named.revisitTime < known.revisitTime)
        this.#byDigest.set(key, { ...known, revisitTime: named.revisitTime });
      return;
    }
    this.#byDigest.set(key, named);
    const capture = captureKey(original.url, new Date(original.date));
    const digests = this.#digestsByCapture.get(capture) ?? [];
    digests.push(key);
    this.#digestsByCapture.set(capture, digests);
  }

  /** Forgets the original with this `captureKey`, because more is known about that record than a revisit says. */
  forget(capture: string): void {
    for (const key of this.#digestsByCapture.get(capture) ?? []) this.#byDigest.delete(key);
  }

  /**
   * Returns the original for a response with these digests and this date. The response has to be later than the revisit.
   * An earlier one may be the very record that the revisit means, if the revisit has its URL or date slightly wrong.
   */
  find(digests: readonly Digest[], date: Date): DedupeOriginal | undefined {
    for (const digest of digests) {
      const named = this.#byDigest.get(digestKey(digest));
      if (named && named.revisitTime < date.getTime()) return named.original;
    }
    return undefined;
  }

  values(): Iterable<NamedOriginal> {
    return this.#byDigest.values();
  }
}
