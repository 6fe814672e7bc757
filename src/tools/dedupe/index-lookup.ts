// Finds originals in earlier archives, through their CDX files or a CDX server.
import { dirname, resolve } from "node:path";
import type { IndexLine } from "../../cdx/parse.js";
import { readIndex } from "../../cdx/read-index.js";
import { detachedString } from "../../message/bytes.js";
import { WarcsmithError } from "../../message/error.js";
import { WarcError } from "../../message/problem.js";
import { readRecord } from "../../read/node/read.js";
import type { WarcSource } from "../../storage/node/open.js";
import { isRegularFile } from "../../storage/node/output-path.js";
import { parseWarcDate } from "../../warc/date.js";
import type { Digest } from "../../warc/digest.js";
import { digestKey } from "./identity.js";
import { type NamedOriginal, originalNamedBy } from "./named-originals.js";
import type { DedupeOriginal } from "./originals.js";
import type { InputSurvey } from "./survey.js";

/** Finds the earliest capture that has one of a payload's digests. `url` is that of the response with the payload. */
export type IndexLookup = (url: string, digests: readonly Digest[]) => Promise<DedupeOriginal | undefined>;

/** A set of digests, each as `digestKey` gives it. */
type DigestKeys = Pick<ReadonlySet<string>, "has">;

/** Where an index says that a revisit record is. */
interface IndexedRevisit {
  readonly index: WarcSource;
  readonly filename: string;
  readonly offset: number;
}

const REVISIT = "warc/revisit";
/** Some indexes add milliseconds to the 14 digits of a timestamp. */
const TIMESTAMP_DIGITS = 14;

/**
 * Reads some index files. It keeps only the entries for `inputDigests`, so the indexes may be of any size.
 *
 * An index does not say what a revisit refers to. So if it lists a payload only as a revisit, that record is read from
 * its archive, which is looked for beside the index, beside the inputs and in the current folder. What it names is
 * added to the survey's `outsideOriginals`.
 */
export async function fileLookup(
  indexes: readonly WarcSource[],
  inputs: readonly WarcSource[],
  { digestKeys: inputDigests, outsideOriginals }: InputSurvey,
): Promise<IndexLookup> {
  const revisits = new Map<string, IndexedRevisit>();
  async function* allLines(): AsyncIterable<IndexLine> {
    for (const index of indexes) {
      for await (const line of readIndex(index)) {
        yield line;
        const { mime, digest, filename, offset } = line;
        if (
          mime !== REVISIT ||
          !digest ||
          !answersGet(line) ||
          filename === undefined ||
          offset === undefined
        )
          continue;
        const key = digestKey(digest);
        if (inputDigests.has(key))
          revisits.set(detachedString(key), { index, filename: detachedString(filename), offset });
      }
    }
  }
  const originals = await earliestCaptures(allLines(), inputDigests);
  const otherFolders = [...new Set(inputs.flatMap(folderOf)), "."];
  for (const [key, place] of revisits) {
    const named = originals.has(key) ? undefined : await followRevisit(key, place, otherFolders);
    if (named) outsideOriginals.add(named);
  }
  return async (_url, digests) => firstWithDigest(originals, digests);
}

function folderOf(source: WarcSource): string[] {
  return typeof source === "string" && isRegularFile(source) ? [dirname(source)] : [];
}

/** Returns the original that a revisit names, if its archive is found and the record there has the digest `key`. */
async function followRevisit(
  key: string,
  { index, filename, offset }: IndexedRevisit,
  otherFolders: readonly string[],
): Promise<NamedOriginal | undefined> {
  for (const folder of [...folderOf(index), ...otherFolders]) {
    const path = resolve(folder, filename);
    if (!isRegularFile(path)) continue;
    try {
      const named = originalNamedBy(await readRecord(path, { offset }));
      if (named?.key === key) return named;
    } catch (error) {
      // This is another file of the same name.
      if (!(error instanceof WarcError)) throw error;
    }
  }
  return undefined;
}

function answersGet({ method = "GET" }: IndexLine): boolean {
  return method === "GET";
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

/** Returns the earliest answer to a GET with each of `digestKeys`. Revisits do not count, since they hold no payload. */
async function earliestCaptures(
  lines: AsyncIterable<IndexLine>,
  digestKeys: DigestKeys,
): Promise<Map<string, DedupeOriginal>> {
  const originals = new Map<string, DedupeOriginal>();
  for await (const line of lines) {
    const { url, timestamp, mime, digest } = line;
    if (!digest || mime === REVISIT || !answersGet(line)) continue;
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
