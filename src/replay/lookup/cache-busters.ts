// Finds captures whose URLs differ from a requested one only in cache-busting query parameters.
//
// A parameter is ignored only if it cannot be what identifies the content. For example, `t` names a forum thread as
// often as a time, so it is ignored only if its value looks like a time.
import { type Capture, prefixSpan } from "../../store/capture.js";
import type { CollectionView } from "../../store/view.js";
import { ViewCache } from "../view-cache.js";
import { nearestCaptures } from "./nearest.js";

export const JSONP_CALLBACK = /^(?:callback|jsonp|jsoncallback|jsonpcallback)=/i;
/** Names that are ignored whatever their value is. */
const IGNORED_NAME = /^(?:_+|_dc|_ts?|cb|cache_?bust(?:er)?|no_?cache|bust|rand|random|rnd|utm_\w+)(?:=|$)/;
/** A Unix time in seconds or milliseconds, or the result of `Math.random()`, alone or under one of a few names. */
const TIME_OR_RANDOM = /^(?:(?:t|ts|time|timestamp|now|r|v|z|ord)=)?(?:1\d{9}(?:\d{3})?|0\.\d{8,})$/;
/** A version is ignored only on a static file. */
const VERSION = /^(?:v|ver|version|rev|build)=/;
const STATIC_FILE = /\.(?:m?js|css|woff2?|ttf|otf|eot|wasm|png|jpe?g|gif|svg|webp|avif|ico)$/;
const MEDIA_FILE = /\.(?:mp[34]|m4[av]|webm|og[agv]|mov|wav)$/;

/** How many of a path's captures with a query are searched for cache-busters. */
const MAX_WITH_QUERY = 20_000;
/** A path with no more captures than this is searched again for each request. */
const MIN_REMEMBERED = 32;
/** How many captures of one group are offered on each side of the requested time. */
const MAX_CANDIDATES = 50;

/** Captures of one path in order of time, grouped by the significant parameters of their queries. */
type QueryGroups = ReadonlyMap<string, readonly Capture[]>;

/** Without this, each missing `/thumb.php?id=N` would be compared with all the others. Sizes count captures. */
const groupsByPath = new ViewCache<Promise<QueryGroups>>(5 * MAX_WITH_QUERY);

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

function keyWith(path: string, query: string): string {
  return query === "" ? path : `${path}?${query}`;
}

/**
 * Groups the captures of a path that have cache-busters. Any other capture can be found by its key, so it is left out,
 * unless it is of a media file.
 */
async function groupCaptures(path: string, pages: AsyncIterable<Capture[]>): Promise<QueryGroups> {
  const isStaticFile = STATIC_FILE.test(path);
  const isMediaFile = MEDIA_FILE.test(path);
  const groups = new Map<string, Capture[]>();
  let compared = 0;
  for await (const page of pages) {
    for (const capture of page) {
      const query = significantParameters(capture.key, isStaticFile).join("&");
      if (!isMediaFile && capture.key === keyWith(path, query)) continue;
      const group = groups.get(query) ?? [];
      group.push(capture);
      groups.set(query, group);
    }
    compared += page.length;
    if (compared >= MAX_WITH_QUERY) break;
  }
  for (const group of groups.values()) group.sort((a, b) => Number(a.timestamp) - Number(b.timestamp));
  return groups;
}

async function groupsOf(view: CollectionView, path: string): Promise<QueryGroups> {
  const span = prefixSpan(`${path}?`);
  const beyondFew = await view.page({ ...span, skip: MIN_REMEMBERED, limit: 1 });
  if (beyondFew.length === 0) return groupCaptures(path, view.pages(span));
  const cacheKey = `${await view.version()} ${path}`;
  // Requests that arrive together share one search. If its client goes away, another starts it again.
  for (let shared = groupsByPath.get(view, cacheKey); shared; shared = groupsByPath.get(view, cacheKey)) {
    const groups = await shared.catch(() => undefined);
    if (groups) return groups;
  }
  const search = groupCaptures(path, view.pages(span)).catch((error: unknown) => {
    groupsByPath.delete(view, cacheKey);
    throw error;
  });
  groupsByPath.set(view, cacheKey, search);
  const groups = await search;
  const size = [...groups.values()].reduce((sum, group) => sum + group.length, MIN_REMEMBERED);
  groupsByPath.set(view, cacheKey, Promise.resolve(groups), size);
  return groups;
}

/** The captures of a group that lie on either side of a time. */
function capturesAround(group: readonly Capture[], timestamp: string): readonly Capture[] {
  let low = 0;
  let high = group.length;
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (group[middle]!.timestamp <= timestamp) low = middle + 1;
    else high = middle;
  }
  return group.slice(Math.max(0, low - MAX_CANDIDATES), low + MAX_CANDIDATES);
}

async function nearestOfKey(view: CollectionView, key: string, timestamp: string): Promise<Capture[]> {
  const limit = 2 * MAX_CANDIDATES;
  const captures: Capture[] = [];
  for await (const capture of nearestCaptures(view, key, timestamp)) {
    captures.push(capture);
    if (captures.length === limit) break;
  }
  return captures;
}

/**
 * The captures whose keys differ from this one only in cache-busters. Only those near `timestamp` are
 * returned. A request for audio or video may also have parameters that the capture lacks, because players add their own.
 */
export async function looseMatches(
  view: CollectionView,
  key: string,
  isMedia: boolean,
  timestamp: string,
): Promise<Capture[]> {
  const path = withoutQuery(key);
  const requested = significantParameters(key, STATIC_FILE.test(path));
  const groups = await groupsOf(view, path);
  const queries = new Set([requested.join("&")]);
  if (isMedia && MEDIA_FILE.test(path)) {
    queries.add("");
    for (const query of groups.keys()) {
      if (query.split("&").every((parameter) => requested.includes(parameter))) queries.add(query);
    }
  }

  const matches: Capture[] = [];
  for (const query of queries) {
    const plainKey = keyWith(path, query);
    const plain = plainKey === key ? [] : await nearestOfKey(view, plainKey, timestamp);
    const others = capturesAround(groups.get(query) ?? [], timestamp);
    matches.push(...plain, ...others.filter((capture) => capture.key !== key && capture.key !== plainKey));
  }
  return matches;
}
