// From a request to an archived response: what all three fronts share.
import type { Collection } from "../store/collection.js";
import { toByteString } from "../message/bytes.js";
import { assembled, contentOf, type Entity, heldEntity } from "./entity.js";
import { type Exchange, headerOf, headerSafe, HttpError, sentIn } from "./http.js";
import { CALLBACK } from "./lookup/cache-busters.js";
import { lookUp, type Match } from "./lookup/lookup.js";
import { parseUrl } from "./rewrite/addresses.js";
import type { HeaderList } from "./rewrite/headers.js";
import { httpDate } from "./time.js";

/** A URL of a collection at a time. */
export interface Visit {
  readonly collection: Collection;
  readonly timestamp: string;
  readonly url: string;
  /** What the browser wants it for, as `Sec-Fetch-Dest` has it. */
  readonly destination: string | undefined;
}

export class NotArchived extends HttpError {
  constructor({ url, collection }: Pick<Visit, "url" | "collection">) {
    super(404, `${url} is not in the collection ${collection.name}`);
  }
}

/** Browsers state a destination only to secure origins and to `localhost`. Elsewhere, `Accept` mostly tells. */
export function destinationOf(exchange: Exchange): string | undefined {
  const stated = headerOf(exchange, "sec-fetch-dest");
  if (stated) return stated;
  if (headerOf(exchange, "upgrade-insecure-requests")) return "document";
  const accept = headerOf(exchange, "accept") ?? "";
  if (accept.startsWith("text/css")) return "style";
  if (accept.startsWith("image/")) return "image";
  return headerOf(exchange, "referer") && !accept.startsWith("text/html") ? "unknown" : undefined;
}

export function isPage(destination: string | undefined): boolean {
  return destination === undefined || /^(?:document|i?frame|embed|object)$/.test(destination);
}

/** Throws `NotArchived` if nothing matches. `respelt` is another form of the URL to try. */
export async function matchFor(
  exchange: Exchange,
  visit: Visit,
  respelt: string = visit.url,
): Promise<Match> {
  const { collection, url, timestamp, destination } = visit;
  const kind = isPage(destination)
    ? "page"
    : destination === "video" || destination === "audio"
      ? "media"
      : "part";
  const wanted = { url, timestamp, kind, sent: await sentIn(exchange) } as const;
  const match =
    (await lookUp(collection, wanted)) ??
    (respelt === url ? undefined : await lookUp(collection, { ...wanted, url: respelt }));
  if (!match) throw new NotArchived(visit);
  if (match.status < 200 || match.status > 599)
    throw new HttpError(502, `the capture has the status ${match.status}`);
  return match;
}

/** Where to send a browser that asked for a page by another path, such as without its final slash. Its links depend on it. */
export function properPlace({ how, capture }: Match, { url, destination }: Visit): string | undefined {
  if (how !== "key" || destination === undefined || !isPage(destination)) return undefined;
  const asked = parseUrl(url);
  const had = parseUrl(capture.url);
  if (!asked || !had || asked.pathname.endsWith("/") === had.pathname.endsWith("/")) return undefined;
  return asked.origin + had.pathname + asked.search;
}

export function mementoHeaders({ capture, how, type, headers }: Match): HeaderList {
  const list = ["Memento-Datetime", httpDate(capture.timestamp), "X-Warcsmith-Match", how];
  if (how !== "exact") list.push("X-Warcsmith-Url", headerSafe(capture.url));
  if (type && !headers?.has("Content-Type")) list.push("Content-Type", type.raw.replace(/[^ -~]/g, ""));
  return list;
}

/** The status and body to send. `read` gives an ordinary capture's body. */
export async function bodyFor(
  match: Match,
  visit: Visit,
  read: (match: Match) => Promise<Entity>,
): Promise<[status: number, Entity]> {
  if (match.status === 206) return [200, (await assembled(visit.collection, match)) ?? (await read(match))];
  const callbackOf = (url: string): string | undefined =>
    url
      .split(/[?&]/)
      .find((parameter) => CALLBACK.test(parameter))
      ?.match(/=([\w$.]+)$/)?.[1];
  const [asked, had] = match.how === "loose" ? [callbackOf(visit.url), callbackOf(match.capture.url)] : [];
  const bytes = asked && had && (await contentOf(match)).bytes;
  if (!bytes) return [match.status, await read(match)];
  // A JSONP answer calls the function that the captured request named, perhaps after checking that it exists.
  const text = toByteString(bytes);
  const start = text.indexOf(`${had}(`) + had.length;
  const renamed =
    start < had.length ? text : text.slice(0, start).replaceAll(had, () => asked) + text.slice(start);
  return [match.status, heldEntity(Buffer.from(renamed, "latin1"))];
}

/** Lets a page ask for anything in its own collection. */
export function preflightHeaders(exchange: Exchange): HeaderList | undefined {
  const method =
    exchange.request.method === "OPTIONS" ? headerOf(exchange, "access-control-request-method") : undefined;
  if (method === undefined) return undefined;
  return [
    "Access-Control-Allow-Methods",
    method,
    "Access-Control-Allow-Headers",
    headerOf(exchange, "access-control-request-headers") ?? "",
  ];
}

export function corsHeaders(origin: string): HeaderList {
  return [
    "Access-Control-Allow-Origin",
    origin,
    "Access-Control-Allow-Credentials",
    "true",
    "Vary",
    "Origin",
  ];
}
