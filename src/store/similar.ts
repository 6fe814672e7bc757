// Finds pages to suggest when a URL is not in a collection.
import { isHtmlType } from "../content/payload-type.js";
import { type Capture, keyOf, prefixSpan, REVISIT } from "./capture.js";
import type { CollectionView } from "./view.js";

const MAX_SUGGESTIONS = 8;
/** How many captures are examined on each side of the URL's position in the index. */
const MAX_EXAMINED = 200;
const NON_HTML_EXTENSION = /\.(?!html?\b)\w{2,5}(?:\?|$)/;

function commonPrefixLength(a: string, b: string): number {
  let length = 0;
  while (length < a.length && a[length] === b[length]) length++;
  return length;
}

/** The index does not have the type of a revisit's payload, so a revisit is judged by its file extension. */
function isLikelyPage({ mime, key, status = 200 }: Capture): boolean {
  if (status !== 200) return false;
  return mime === REVISIT ? !NON_HTML_EXTENSION.test(key) : isHtmlType(mime);
}

/** The pages of the same host whose URLs share the longest prefix with this one. Each is a list of its captures. */
export async function similarPages(view: CollectionView, url: string): Promise<Capture[][]> {
  const key = keyOf(url);
  const hostSpan = prefixSpan(key.slice(0, key.indexOf(")") + 1) || key);
  const neighbours = await Promise.all([
    view.page({ from: [key, "0"], to: hostSpan.to, limit: MAX_EXAMINED }),
    view.page({ from: hostSpan.from, to: [key, "0"], limit: MAX_EXAMINED, reverse: true }),
  ]);
  const capturesByKey = new Map<string, Capture[]>();
  for (const capture of neighbours.flat().filter(isLikelyPage)) {
    const captures = capturesByKey.get(capture.key) ?? [];
    captures.push(capture);
    capturesByKey.set(capture.key, captures);
  }
  return [...capturesByKey]
    .sort(([a], [b]) => commonPrefixLength(b, key) - commonPrefixLength(a, key) || a.length - b.length)
    .slice(0, MAX_SUGGESTIONS)
    .map(([, captures]) => captures);
}
