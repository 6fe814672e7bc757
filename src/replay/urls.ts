// Compares archived URLs, and reads them from the paths of requests.
import { unescape } from "node:querystring";
import { keyOf, withScheme } from "../store/capture.js";
import type { CollectionView } from "../store/view.js";
import { HttpError } from "./http.js";
import { nearestCaptures } from "./lookup/nearest.js";
import { parseUrl } from "./rewrite/addresses.js";

const PERCENT_ENCODED_URL = /^https?%3A/i;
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

/** Reads the URL at the end of a request's path. It may lack its scheme, or be percent-encoded as a whole. */
export function archivedUrl(urlInPath: string): string {
  const url = withScheme(PERCENT_ENCODED_URL.test(urlInPath) ? unescape(urlInPath) : urlInPath);
  if (!isHttpUrl(url)) return url;
  const parsed = parseUrl(url);
  if (!parsed) throw new HttpError(400, "the URL is malformed");
  return parsed.href;
}

/** Like `archivedUrl`, but a URL without a scheme gets that of its capture which is closest to a time. */
export async function archivedUrlWithLikelyScheme(
  view: CollectionView,
  urlInPath: string,
  timestamp: string,
): Promise<string> {
  const url = archivedUrl(urlInPath);
  const hasScheme = isHttpUrl(urlInPath) || PERCENT_ENCODED_URL.test(urlInPath) || !url.startsWith("http://");
  if (hasScheme) return url;
  let examined = 0;
  for await (const capture of nearestCaptures(view, keyOf(url), timestamp)) {
    if (isSameUrl(capture.url.replace(/^https:/i, "http:"), url)) return archivedUrl(capture.url);
    examined++;
    if (examined === MAX_EXAMINED) break;
  }
  return url;
}
