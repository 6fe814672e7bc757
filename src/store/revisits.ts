import { toTimestamp } from "../warc/date.js";
import type { RevisitRecord } from "../warc/record-types.js";
import { type Capture, keyOf, keySpan, REVISIT, type Span, urlSpan } from "./capture.js";
import type { Collection } from "./collection.js";

/** How many captures are searched in each place for a revisit's original. */
const MAX_SEARCHED = 100_000;

/** The capture that holds a revisit's payload, from any file of the collection. */
export async function originalOf(
  collection: Collection,
  capture: Capture,
  revisit: RevisitRecord,
  isVisible: (candidate: Capture) => boolean = () => true,
): Promise<Capture | undefined> {
  const { refersToUrl = capture.url, refersToDate } = revisit;
  const key = keyOf(refersToUrl);
  const date = refersToDate && toTimestamp(refersToDate);
  const search = async (span: Span, test: (other: Capture) => boolean): Promise<Capture | undefined> => {
    let searched = 0;
    for await (const page of collection.pages({ ...span, reverse: true }, 16)) {
      const found = page.find(
        (other) => other.mime !== REVISIT && other.status !== 304 && test(other) && isVisible(other),
      );
      if (found || (searched += page.length) >= MAX_SEARCHED) return found;
    }
    return undefined;
  };

  const hasDigest = (other: Capture): boolean => other.digest === capture.digest;
  const unmodified = revisit.profileName === "server-not-modified" || capture.digest === undefined;
  const isWhole = (other: Capture): boolean => (other.status ?? 200) === 200;
  // Digests of different algorithms cannot be compared, so there the stated date has to do.
  const incomparable = (other: Capture): boolean =>
    other.digest?.indexOf(":") !== capture.digest?.indexOf(":");
  const stated =
    date &&
    (await search(
      keySpan(key, date, date),
      (other) => hasDigest(other) || unmodified || incomparable(other),
    ));
  if (stated) return stated;
  if (unmodified) return search(keySpan(key, undefined, date ?? capture.timestamp), isWhole);
  return (
    (await search(keySpan(key), hasDigest)) ??
    // The original may be the answer to a POST, or at a URL that the revisit does not name.
    (await search(urlSpan(refersToUrl, "prefix"), hasDigest)) ??
    search(urlSpan(capture.url, "domain"), hasDigest)
  );
}

/** The capture that a response of 304 says is still current, where that was not stored as a revisit. */
export async function confirmedBy(
  collection: Collection,
  capture: Capture,
  isVisible: (candidate: Capture) => boolean = () => true,
): Promise<Capture | undefined> {
  if (capture.status !== 304 || capture.mime === REVISIT) return undefined;
  const earlier = await collection.index.page({
    ...keySpan(capture.key, undefined, capture.timestamp),
    reverse: true,
    limit: 1000,
  });
  return earlier.find((other) => other.status === 200 && isVisible(other));
}
