import { type Capture, keySpan } from "../../store/capture.js";
import type { Collection } from "../../store/collection.js";
import { timeOf } from "../../warc/date.js";

/** Most URLs have no more captures than this, and then one query finds them all. */
const FEW = 12;

/** Sorts by distance from a time. Of a failed attempt and its retry in one second, the retry comes first. */
export function byCloseness(timestamp: string): (a: Capture, b: Capture) => number {
  const time = timeOf(timestamp);
  const distance = (capture: Capture): number => Math.abs(timeOf(capture.timestamp) - time);
  const failed = ({ status = 200 }: Capture): number => (status >= 400 ? 1 : 0);
  return (a, b) => distance(a) - distance(b) || failed(a) - failed(b);
}

/** A key's captures, the closest to a time first. It reads no more of them than are taken. */
export async function* nearest(
  collection: Collection,
  key: string,
  timestamp: string,
): AsyncGenerator<Capture, void> {
  const order = byCloseness(timestamp);
  const few = await collection.index.page({ ...keySpan(key), limit: FEW + 1 });
  if (few.length <= FEW) return yield* few.sort(order);

  const sides = [
    collection.pages({ ...keySpan(key, undefined, timestamp), reverse: true }, FEW),
    collection.pages(keySpan(key, String(Number(timestamp) + 1).padStart(14, "0")), FEW),
  ].map((pages) => ({ pages, held: [] as Capture[] }));
  for (;;) {
    for (const side of sides)
      if (side.held.length === 0) side.held = (await side.pages.next()).value?.sort(order) ?? [];
    const earlier = sides[0]!.held;
    const later = sides[1]!.held;
    const next = (
      later.length === 0 || (earlier.length > 0 && order(earlier[0]!, later[0]!) <= 0) ? earlier : later
    ).shift();
    if (!next) return undefined;
    yield next;
  }
}
