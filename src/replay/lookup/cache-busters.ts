// Finds captures whose URLs differ from a requested one only in cache-busting query parameters.
//
// A parameter is ignored only if it cannot be what identifies the content. For example, `t` names a forum thread as
// often as a time, so it is ignored only if its value looks like a time.
import { type Capture, keySpan, prefixSpan } from "../../store/capture.js";
import type { CollectionView } from "../../store/view.js";

export const JSONP_CALLBACK = /^(?:callback|jsonp|jsoncallback|jsonpcallback)=/i;
/** Names that are ignored whatever their value is. */
const IGNORED_NAME = /^(?:_+|_dc|_ts?|cb|cache_?bust(?:er)?|no_?cache|bust|rand|random|rnd|utm_\w+)(?:=|$)/;
/** A Unix time in seconds or milliseconds, or the result of `Math.random()`, alone or under one of a few names. */
const TIME_OR_RANDOM = /^(?:(?:t|ts|time|timestamp|now|r|v|z|ord)=)?(?:1\d{9}(?:\d{3})?|0\.\d{8,})$/;
/** A version is ignored only on a static file. */
const VERSION = /^(?:v|ver|version|rev|build)=/;
const STATIC_FILE = /\.(?:m?js|css|woff2?|ttf|otf|eot|wasm|png|jpe?g|gif|svg|webp|avif|ico)$/;
const MEDIA_FILE = /\.(?:mp[34]|m4[av]|webm|og[agv]|mov|wav)$/;

/** How many captures of one path are compared: the latest of those without a query, and the first of those with one. */
const MAX_WITHOUT_QUERY = 100;
const MAX_WITH_QUERY = 20_000;

/** A key or URL without its query. */
export function withoutQuery(key: string): string {
  return key.split("?", 1)[0]!;
}

function isCacheBuster(parameter: string, isStaticFile: boolean): boolean {
  return (
    IGNORED_NAME.test(parameter) ||
    JSONP_CALLBACK.test(parameter) ||
    TIME_OR_RANDOM.test(parameter) ||
    (isStaticFile && VERSION.test(parameter))
  );
}

/** The parameters of a key that are not cache-busters. They are sorted, as in every key. */
function significantParameters(key: string, isStaticFile: boolean): string[] {
  const questionMark = key.indexOf("?");
  if (questionMark < 0) return [];
  const parameters = key.slice(questionMark + 1).split("&");
  return parameters.filter((parameter) => parameter !== "" && !isCacheBuster(parameter, isStaticFile));
}

/**
 * The captures whose keys differ from this one only in cache-busters. A request for audio or video may also have
 * parameters that the capture lacks, because players add their own.
 */
export async function looseMatches(view: CollectionView, key: string, isMedia: boolean): Promise<Capture[]> {
  const path = withoutQuery(key);
  const isStaticFile = STATIC_FILE.test(path);
  const allowsExtraParameters = isMedia && MEDIA_FILE.test(path);
  const requested = significantParameters(key, isStaticFile);
  const isMatch = (capture: Capture): boolean => {
    if (capture.key === key) return false;
    const captured = significantParameters(capture.key, isStaticFile);
    if (allowsExtraParameters) return captured.every((parameter) => requested.includes(parameter));
    return (
      captured.length === requested.length && captured.every((parameter, i) => parameter === requested[i])
    );
  };

  const withNoQuery = await view.page({ ...keySpan(path), limit: MAX_WITHOUT_QUERY, reverse: true });
  const matches = withNoQuery.filter(isMatch);
  let compared = 0;
  for await (const page of view.pages(prefixSpan(`${path}?`))) {
    matches.push(...page.filter(isMatch));
    compared += page.length;
    if (compared >= MAX_WITH_QUERY) break;
  }
  return matches;
}
