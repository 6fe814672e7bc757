// Finds originals in earlier archives, through their CDX files or a CDX server.
import type { IndexLine } from "../../cdx/parse.js";
import { readIndex } from "../../cdx/read-index.js";
import { detachedString } from "../../message/bytes.js";
import { WarcsmithError } from "../../message/error.js";
import { WarcError } from "../../message/problem.js";
import type { WarcSource } from "../../storage/node/open.js";
import { parseWarcDate } from "../../warc/date.js";
import type { Digest } from "../../warc/digest.js";
import { digestKey } from "./identity.js";
import type { DedupeOriginal } from "./originals.js";

/** Finds the earliest capture that has one of a payload's digests. `url` is that of the response with the payload. */
export type IndexLookup = (url: string, digests: readonly Digest[]) => Promise<DedupeOriginal | undefined>;

/** A set of digests, each as `digestKey` gives it. */
type DigestKeys = Pick<ReadonlySet<string>, "has">;

/** Some indexes add milliseconds to the 14 digits of a timestamp. */
const TIMESTAMP_DIGITS = 14;

/** Reads some index files. It keeps only the entries for `inputDigests`, so the indexes may be of any size. */
export async function fileLookup(
  indexes: readonly WarcSource[],
  inputDigests: DigestKeys,
): Promise<IndexLookup> {
  async function* allLines(): AsyncIterable<IndexLine> {
    for (const index of indexes) yield* readIndex(index);
  }
  const originals = await earliestCaptures(allLines(), inputDigests);
  return async (_url, digests) => firstWithDigest(originals, digests);
}

/** Asks a CDX server for the captures of each URL, in a form that pywb, OutbackCDX and the Wayback Machine all take. */
export function serverLookup(server: string): IndexLookup {
  return async (url, digests) => {
    const query = new URL(server);
    query.searchParams.set("matchType", "exact");
    query.searchParams.set("url", url);
    try {
      const originals = await earliestCaptures(readIndex(query), new Set(digests.map(digestKey)));
      return firstWithDigest(originals, digests);
    } catch (cause) {
      if (!(cause instanceof WarcError)) throw cause;
      if (cause.detail.endsWith("answered 404")) return undefined;
      // A `WarcError` would be blamed on the input, and the work would go on with the next one.
      throw new WarcsmithError("network-failed", `the CDX server failed: ${cause.message}`, { cause });
    }
  };
}

/** Returns the earliest capture of each of `digestKeys`. Revisits do not count, since they hold no payload. */
async function earliestCaptures(
  lines: AsyncIterable<IndexLine>,
  digestKeys: DigestKeys,
): Promise<Map<string, DedupeOriginal>> {
  const originals = new Map<string, DedupeOriginal>();
  for await (const { url, timestamp, mime, digest } of lines) {
    if (!digest || mime === "warc/revisit") continue;
    const key = digestKey(digest);
    if (!digestKeys.has(key)) continue;
    const date = parseWarcDate(timestamp.slice(0, TIMESTAMP_DIGITS))?.toISOString();
    const earliest = originals.get(key);
    if (date === undefined || (earliest && earliest.date <= date)) continue;
    // A WARC field needs the algorithm's name, which CDX leaves out.
    const labelledDigest = digest.raw.includes(":") ? digest.raw : key;
    originals.set(detachedString(key), {
      id: undefined,
      url: detachedString(url),
      date,
      digest: detachedString(labelledDigest),
    });
  }
  return originals;
}

function firstWithDigest(
  originals: Map<string, DedupeOriginal>,
  digests: readonly Digest[],
): DedupeOriginal | undefined {
  return digests.map((digest) => originals.get(digestKey(digest))).find((original) => original !== undefined);
}
