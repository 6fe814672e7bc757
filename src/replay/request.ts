// The first half of replay, which all three fronts share: from a client's request to the capture that answers it.
import { MAX_KEYED_BODY, type KeyedRequest } from "../cdx/request-key.js";
import { concat } from "../message/bytes.js";
import { MediaType } from "../message/media-type.js";
import type { CollectionView } from "../store/view.js";
import { type Exchange, headerOf, HttpError } from "./http.js";
import { lookUp, type LookupMatch, type LookupQuery } from "./lookup/lookup.js";
import { parseUrl } from "./rewrite/addresses.js";

/** A request for a URL of a collection, at a time. */
export interface ReplayRequest {
  readonly view: CollectionView;
  /** 14 digits. */
  readonly timestamp: string;
  readonly url: string;
  /** What the browser will use the response for, as a `Sec-Fetch-Dest` value. Other clients have none. */
  readonly destination: string | undefined;
}

export class NotArchivedError extends HttpError {
  constructor(view: CollectionView, url: string) {
    super(404, `${url} is not in the collection ${view.name}`);
  }
}

/** Browsers send `Sec-Fetch-Dest` only to secure origins and `localhost`. Elsewhere it is guessed from other headers. */
export function destinationOf(exchange: Exchange): string | undefined {
  const stated = headerOf(exchange, "sec-fetch-dest");
  if (stated) return stated;
  if (headerOf(exchange, "upgrade-insecure-requests")) return "document";
  const accept = headerOf(exchange, "accept") ?? "";
  if (accept.startsWith("text/css")) return "style";
  if (accept.startsWith("image/")) return "image";
  return headerOf(exchange, "referer") && !accept.startsWith("text/html") ? "unknown" : undefined;
}

/** Whether a browser is loading a page or a frame. */
export function isNavigation(destination: string | undefined): boolean {
  return destination !== undefined && /^(?:document|i?frame|embed|object)$/.test(destination);
}

/** A request from a client that is not a browser counts as one for a page, so it is never matched loosely. */
export function lookupKindOf(destination: string | undefined): NonNullable<LookupQuery["kind"]> {
  if (destination === undefined || isNavigation(destination)) return "page";
  return destination === "video" || destination === "audio" ? "media" : "subresource";
}

/** Reads the method and as much of the body as an index key depends on. `undefined` for GET and HEAD. */
async function readMethodAndBody({ request }: Exchange): Promise<KeyedRequest | undefined> {
  const { method = "GET", headers } = request;
  if (method === "GET" || method === "HEAD") return undefined;
  const chunks: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of request as AsyncIterable<Buffer>) {
    if (size < MAX_KEYED_BODY) chunks.push(chunk);
    size += chunk.length;
  }
  const body = concat(chunks).subarray(0, MAX_KEYED_BODY);
  return { method, type: MediaType.parse(headers["content-type"]), body };
}

/** Finds the capture for a request, or throws `NotArchivedError`. `fallbackUrl` is tried if the URL has no capture. */
export async function findMatch(
  exchange: Exchange,
  { view, url, timestamp, destination }: ReplayRequest,
  fallbackUrl: string = url,
): Promise<LookupMatch> {
  const submission = await readMethodAndBody(exchange);
  const query = { url, timestamp, kind: lookupKindOf(destination), submission };
  let match = await lookUp(view, query);
  if (!match && fallbackUrl !== url) match = await lookUp(view, { ...query, url: fallbackUrl });
  if (!match) throw new NotArchivedError(view, url);
  if (match.status < 200 || match.status > 599)
    throw new HttpError(502, `the capture has the status ${match.status}`);
  return match;
}

/**
 * If a browser asked for a page with a trailing slash and it was captured without one, or the reverse, returns the URL
 * to redirect to. The page's relative links only work at the path that was captured.
 */
export function trailingSlashRedirect(match: LookupMatch, request: ReplayRequest): string | undefined {
  if (match.matchedBy !== "key" || !isNavigation(request.destination)) return undefined;
  const requested = parseUrl(request.url);
  const captured = parseUrl(match.capture.url);
  if (!requested || !captured) return undefined;
  if (requested.pathname.endsWith("/") === captured.pathname.endsWith("/")) return undefined;
  return requested.origin + captured.pathname + requested.search;
}
