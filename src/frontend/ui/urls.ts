// Builds the addresses of the UI's views, of API calls and of replayed captures.
import type { CaptureLink } from "../../server/api/answers.js";

/** The parameters of a query string. Those that are empty or `undefined` are left out. */
export type QueryParams = Readonly<Record<string, string | undefined>>;

/** An http(s) URL that has no fragment, backslash or space, and does not end in the wildcard `*`. */
const PLAIN_URL = /^https?:\/\/[^#\\\s]*[^#\\\s*]$/i;
const DOT_SEGMENT = /\/(?:\.|%2e){1,2}(?:[/?]|$)/i;

function queryString(params: QueryParams): string {
  const search = new URLSearchParams();
  for (const [name, value] of Object.entries(params)) if (value) search.append(name, value);
  // Slashes and colons need no escaping in a query, and URLs are easier to read without it.
  const text = search.toString().replace(/%2F|%3A/g, decodeURIComponent);
  return text && `?${text}`;
}

/** Prepares an archived URL for the end of a path. It is escaped only if the browser or the router would alter it. */
function asPathSuffix(url: string): string {
  if (PLAIN_URL.test(url) && !DOT_SEGMENT.test(url)) return url;
  return encodeURIComponent(url.toWellFormed()).replaceAll("*", "%2A");
}

/** The address of a collection's overview. */
export function overviewUrl(collection: string): string {
  return `/${collection}/`;
}

/** The address of one of a collection's other views. */
export function viewUrl(collection: string, view: string, params: QueryParams = {}): string {
  return `/${collection}/_/${view}${queryString(params)}`;
}

/** The address of an endpoint of the JSON API. `collection` is empty for an endpoint of the whole store. */
export function apiUrl(collection: string, endpoint: string, params: QueryParams = {}): string {
  const path = collection ? `${collection}/${endpoint}` : endpoint;
  return `/_/api/${path}${queryString(params)}`;
}

/** The address of the view that lists every capture of a URL. */
export function historyUrl(collection: string, url: string): string {
  return `/${collection}/*/${asPathSuffix(url)}`;
}

/** The address at which a capture is replayed. For a capture that has no such address, it is that of its record. */
export function replayUrl(
  collection: string,
  { url, timestamp, id, hasLink }: Partial<CaptureLink> & Pick<CaptureLink, "url" | "timestamp">,
): string {
  if (id !== undefined && !hasLink) return viewUrl(collection, "record", { id });
  return `/${collection}/${timestamp}/${asPathSuffix(url)}`;
}
