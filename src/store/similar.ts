import { type Capture, keyOf, prefixSpan, REVISIT } from "./capture.js";
import type { Collection } from "./collection.js";

const LOOKED_AT = 200;

function sharedLength(a: string, b: string): number {
  let length = 0;
  while (length < a.length && a[length] === b[length]) length++;
  return length;
}

/** Pages of the same host whose URLs start most like this one, each with its captures. */
export async function similarPages(collection: Collection, url: string, count: number): Promise<Capture[][]> {
  const key = keyOf(url);
  const host = prefixSpan(key.slice(0, key.indexOf(")") + 1) || key);
  const around = await Promise.all([
    collection.index.page({ from: [key, "0"], to: host.to, limit: LOOKED_AT }),
    collection.index.page({ from: host.from, to: [key, "0"], limit: LOOKED_AT, reverse: true }),
  ]);
  const byKey = new Map<string, Capture[]>();
  for (const capture of around.flat()) {
    const isPage =
      /html/i.test(capture.mime ?? "") ||
      (capture.mime === REVISIT && !/\.(?!html?\b)\w{2,5}(?:\?|$)/.test(capture.key));
    if (isPage && (capture.status ?? 200) === 200)
      byKey.set(capture.key, [...(byKey.get(capture.key) ?? []), capture]);
  }
  return [...byKey]
    .sort(([a], [b]) => sharedLength(b, key) - sharedLength(a, key) || a.length - b.length)
    .slice(0, count)
    .map(([, captures]) => captures);
}
