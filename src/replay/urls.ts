// Compares archived URLs, and reads them from the paths of requests.
import { unescape } from "node:querystring";
import { keyOf, keySpan, withScheme } from "../store/capture.js";
import type { CollectionView } from "../store/view.js";
import { HttpError } from "./http.js";
import { nearestCaptures } from "./lookup/nearest.js";
import { parseUrl } from "./rewrite/addresses.js";

const PERCENT_ENCODED_URL = /^https?%3A/i;
const ENCODED_CONTROL = /%(?:[01][\da-f]|7f)/gi;
/** How many captures are examined to choose between `http` and `https`. */
const MAX_EXAMINED = 1000;

export function isHttpUrl(url: string | undefined): boolean {
  return url !== undefined && /^https?:/i.test(url);
}

/** Whether a browser would make the same request for two URLs. */
export function isSameUrl(a: string, b: string): boolean {
  const normalize = (url: string): string => parseUrl(url)?.href.split("#", 1)[0] ?? url;
  return a === b || normalize(a) === normalize(b);
}

function writtenUrl(urlInPath: string): string {
  return withScheme(PERCENT_ENCODED_URL.test(urlInPath) ? unescape(urlInPath) : urlInPath);
}

/**
 * Reads the URL at the end of a request's path, which may lack its scheme or be percent-encoded as a whole.
 *
 * The result is normally the URL as a browser would write it. But archives also have URLs that a browser would refuse or
 * change, such as one with a malformed host, and those are used as they are. An index lists a control character
 * percent-encoded although the key lacks it, so that form is tried too.
 */
export async function archivedUrl(view: CollectionView, urlInPath: string): Promise<string> {
  const written = writtenUrl(urlInPath);
  const standard = isHttpUrl(written) ? parseUrl(written)?.href : written;
  const spellings = new Set([standard ?? written, written, written.replace(ENCODED_CONTROL, "")]);
  if (standard !== undefined && spellings.size === 1) return standard;
  for (const url of spellings) {
    const captures = await view.page({ ...keySpan(keyOf(url)), limit: 1 });
    if (captures.length > 0) return url;
  }
  if (standard === undefined) throw new HttpError(400, "the URL is malformed");
  return standard;
}

/** Like `archivedUrl`, but a URL without a scheme gets that of its capture which is closest to a time. */
export async function archivedUrlWithLikelyScheme(
  view: CollectionView,
  urlInPath: string,
  timestamp: string,
): Promise<string> {
  const url = await archivedUrl(view, urlInPath);
  const hasScheme = isHttpUrl(urlInPath) || PERCENT_ENCODED_URL.test(urlInPath) || !url.startsWith("http://");
  if (hasScheme) return url;
  let examined = 0;
  for await (const capture of nearestCaptures(view, keyOf(url), timestamp)) {
    if (isSameUrl(capture.url.replace(/^https:/i, "http:"), url)) return archivedUrl(view, capture.url);
    examined++;
    if (examined === MAX_EXAMINED) break;
  }
  return url;
}
