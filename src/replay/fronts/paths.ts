// Wayback paths: /NAME/TIMESTAMP[modifier]/URL.
import { unescape } from "node:querystring";
import { keyOf, withScheme } from "../../store/capture.js";
import type { Collection } from "../../store/collection.js";
import { mementoLinks } from "../../server/api/memento.js";
import { payloadOf } from "../entity.js";
import { type Exchange, headerOf, headerSafe, redirect, HttpError, sendEntity } from "../http.js";
import { lookUp, type Match, sameUrl } from "../lookup/lookup.js";
import { nearest } from "../lookup/nearest.js";
import { contentPolicy } from "../policy.js";
import { OWN_PATH, parseUrl } from "../rewrite/addresses.js";
import { type HeaderList, inertHeaders } from "../rewrite/headers.js";
import { bodyFor, destinationOf, matchFor, mementoHeaders, type Visit } from "../serving.js";
import { END_OF_TIME, lastMoment } from "../time.js";
import { sendBanner } from "./banner.js";
import { sendOwn, sendRewritten } from "./rewritten.js";
import { visitHost } from "./sites.js";

/** Where a request arrived, as its Host header has it. */
export interface Place {
  readonly hostname: string;
  /** With its colon, or empty. */
  readonly port: string;
  /** The origin of the UI and the APIs. */
  readonly origin: string;
  /** The origin on which archived pages run under paths. */
  readonly contentOrigin: string;
}

export interface WaybackPath {
  /** As written. */
  readonly digits: string;
  readonly modifier: string;
  readonly target: string;
}

const DESTINATIONS: Record<string, string> = { js_: "script", cs_: "style", im_: "image", wkr_: "worker" };

/** Reads what follows `/NAME/`. */
export function parseWaybackPath(rest: string): WaybackPath | undefined {
  const [, digits = "", modifier = "", target] =
    /^(?!\/)(\d{0,14})\d{0,3}([a-z]{2,4}_)?\/(.+)$/s.exec(rest) ?? [];
  return target === undefined ? undefined : { digits, modifier, target };
}

/** A URL in a path, which may lack its scheme or be percent-encoded whole. */
export function archivedUrl(target: string): string {
  const url = withScheme(/^https?%3A/i.test(target) ? unescape(target) : target);
  if (!/^https?:/i.test(url)) return url;
  const parsed = parseUrl(url);
  if (!parsed) throw new HttpError(400, "the URL is malformed");
  return parsed.href;
}

/** A URL that was typed without a scheme, with that of its capture which is closest to a time. */
export async function withLikelyScheme(
  collection: Collection,
  target: string,
  timestamp: string,
): Promise<string> {
  if (/^https?%3A/i.test(target) || !withScheme(target).startsWith("http://") || /^http:/i.test(target))
    return target;
  const url = archivedUrl(target);
  let looked = 0;
  for await (const capture of nearest(collection, keyOf(url), timestamp)) {
    if (sameUrl(capture.url.replace(/^https:/i, "http:"), url)) return capture.url;
    if (++looked === 1000) break;
  }
  return url;
}

function visitOf(
  exchange: Exchange,
  collection: Collection,
  { digits, modifier, target }: WaybackPath,
): Visit {
  const destination = DESTINATIONS[modifier] ?? destinationOf(exchange);
  return { collection, destination, url: archivedUrl(target), timestamp: lastMoment(digits || END_OF_TIME) };
}

/** On the management origin. Browsers get the banner, and other clients the capture, in which nothing can run. */
export async function answerPermalink(
  exchange: Exchange,
  collection: Collection,
  path: WaybackPath,
  place: Place,
): Promise<void> {
  const visit = visitOf(exchange, collection, path);
  const { url, timestamp } = visit;
  const { modifier, digits } = path;
  const base = `${place.origin}/${collection.name}/`;
  const headersFor = ({ capture }: Match): HeaderList => [
    "Link",
    mementoLinks(base, capture),
    "Content-Location",
    headerSafe(`${base}${capture.timestamp}${modifier}/${capture.url}`),
  ];

  if (modifier === "id_") {
    const match = await matchFor(exchange, { ...visit, destination: undefined });
    const headers = [...inertHeaders(match.headers), ...mementoHeaders(match), ...headersFor(match)];
    if (/^https?:/.test(match.location ?? ""))
      headers.push("Location", headerSafe(`${base}${digits}id_/${match.location}`));
    const [status, entity] = await bodyFor(match, visit, payloadOf);
    return sendEntity(exchange, status, headers, entity);
  }
  if (visit.destination !== "document" || !/^https?:/.test(url))
    return sendRewritten(exchange, visit, {
      layout: { prefix: `${base}${digits || timestamp}${modifier}/` },
      isInert: true,
      headersFor,
    });

  const isLocal = /^(?:localhost|127\.[\d.]+|\[::1\])$/.test(place.hostname);
  const setup = {
    collection: collection.name,
    url,
    home: base,
    layout: { prefix: `${place.contentOrigin}/${collection.name}/${timestamp}mp_/` },
    neighbours: `/_/neighbours/${collection.name}/${timestamp}/`,
    probe: isLocal ? visitHost(collection.name, timestamp, place.port) : undefined,
  };
  const isArchived = await lookUp(collection, visit).then(Boolean, () => true);
  return sendBanner(exchange, setup, `${place.origin}/_/assets/`, isArchived ? 200 : 404);
}

/** On the content origin, where pages run. Their policy lets them reach their own collection's paths alone. */
export function answerContent(
  exchange: Exchange,
  collection: Collection,
  path: WaybackPath,
  place: Place,
): Promise<void> | void {
  const base = `${place.contentOrigin}/${collection.name}/`;
  const layout = { prefix: `${base}${lastMoment(path.digits)}mp_/` };
  exchange.policy = contentPolicy(base, place.origin);
  if (`/${path.target}`.startsWith(OWN_PATH))
    return sendOwn(exchange, path.target.slice(OWN_PATH.length - 1), layout);
  const visit = visitOf(exchange, collection, path);
  if (headerOf(exchange, "sec-fetch-dest") === "document")
    return redirect(exchange, `${place.origin}/${collection.name}/${path.digits}/${visit.url}`);
  return sendRewritten(exchange, visit, { layout });
}
