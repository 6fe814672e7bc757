// Orders the captures of a key by their distance from a time.
import { type Capture, keySpan } from "../../store/capture.js";
import type { CollectionView } from "../../store/view.js";
import { timestampToMillis } from "../../warc/date.js";

/** Most URLs have no more captures than this, so one query usually finds them all. */
const FIRST_PAGE_SIZE = 12;

/** How far a capture is from a time, in milliseconds. An error is a little further than a success at the same distance. */
function distanceFrom(timestamp: string): (capture: Capture) => number {
  const time = timestampToMillis(timestamp);
  return ({ timestamp: captured, status = 200 }) =>
    Math.abs(timestampToMillis(captured) - time) + (status >= 400 ? 0.5 : 0);
}

/** A comparator that puts the capture closest to a time first. At equal distance, a success comes before an error. */
export function byCloseness(timestamp: string): (a: Capture, b: Capture) => number {
  const distanceOf = distanceFrom(timestamp);
  return (a, b) => distanceOf(a) - distanceOf(b);
}

/** Sorts as `byCloseness` does. It parses each timestamp only once, which matters for a long list. */
export function sortedByCloseness(captures: readonly Capture[], timestamp: string): Capture[] {
  const distanceOf = distanceFrom(timestamp);
  const measured = captures.map((capture) => ({ capture, distance: distanceOf(capture) }));
  return measured.sort((a, b) => a.distance - b.distance).map(({ capture }) => capture);
}

/** The captures of a key, the closest to a time first. It reads the index only as far as the caller iterates. */
export async function* nearestCaptures(
  view: CollectionView,
  key: string,
  timestamp: string,
): AsyncGenerator<Capture, void> {
  const compare = byCloseness(timestamp);
  const firstPage = await view.page({ ...keySpan(key), limit: FIRST_PAGE_SIZE + 1 });
  if (firstPage.length <= FIRST_PAGE_SIZE) {
    yield* firstPage.sort(compare);
    return;
  }

  // Read backwards and forwards from the time, and merge the two directions.
  const afterTimestamp = String(Number(timestamp) + 1).padStart(14, "0");
  const earlierPages = view.pages({ ...keySpan(key, undefined, timestamp), reverse: true }, FIRST_PAGE_SIZE);
  const laterPages = view.pages(keySpan(key, afterTimestamp), FIRST_PAGE_SIZE);
  const nextPageOf = async (pages: typeof laterPages): Promise<Capture[]> =>
    (await pages.next()).value?.sort(compare) ?? [];
  let earlier: Capture[] = [];
  let later: Capture[] = [];
  for (;;) {
    if (earlier.length === 0) earlier = await nextPageOf(earlierPages);
    if (later.length === 0) later = await nextPageOf(laterPages);
    if (earlier.length === 0 && later.length === 0) return;
    const isEarlierNext = later.length === 0 || (earlier.length > 0 && compare(earlier[0]!, later[0]!) <= 0);
    yield isEarlierNext ? earlier.shift()! : later.shift()!;
  }
}
