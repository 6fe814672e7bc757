// The paths front, which replays captures at Wayback paths: /NAME/TIMESTAMP[modifier]/URL.
import type { CollectionView } from "../../store/view.js";
import { payloadOf } from "../entity.js";
import { type Exchange, headerOf, headerSafe, redirect } from "../http.js";
import { lookUp, type LookupMatch } from "../lookup/lookup.js";
import { linkHeaderOf } from "../memento-links.js";
import { contentPolicy } from "../policy.js";
import { destinationOf, findMatch, type ReplayRequest } from "../request.js";
import { mementoHeaders, statusAndBodyOf } from "../response.js";
import { type HeaderList, inertHeaders } from "../rewrite/headers.js";
import { sendEntity } from "../send-entity.js";
import { END_OF_TIME, lastMoment } from "../time.js";
import { archivedUrl, archivedUrlWithLikelyScheme, isHttpUrl } from "../urls.js";
import { sendBanner } from "./banner.js";
import { sendRewritten, sendShimOrAsset } from "./rewritten.js";
import { visitHostName } from "./sites.js";
import { parseUrl } from "../rewrite/addresses.js";
import { keyOf } from "../../store/capture.js";

/** The server's two origins, under the host name that a request used. */
export interface ServerOrigins {
  /** The origin of the web UI, the APIs and permanent links. No archived script runs there. */
  readonly management: string;
  /** The origin on which archived pages run under Wayback paths. */
  readonly content: string;
  /** Whether the request named the server as `localhost` or by a loopback address. */
  readonly isLoopback: boolean;
  /** The port that the request named, with its colon, or an empty string. */
  readonly portSuffix: string;
}

/** The parts of a Wayback path that follow the collection's name. */
export interface WaybackPath {
  /** Up to 14 digits, as they were written. Without any, the latest capture is meant. */
  readonly digits: string;
  /** Such as `id_`, or an empty string. */
  readonly modifier: string;
  /** The archived URL, as it was written. */
  readonly url: string;
}

/** The modifiers that say what a resource is for, with their `Sec-Fetch-Dest` values. */
const DESTINATIONS: Record<string, string> = { js_: "script", cs_: "style", im_: "image", wkr_: "worker" };

function destinationFor(exchange: Exchange, { modifier }: WaybackPath): string | undefined {
  return DESTINATIONS[modifier] ?? destinationOf(exchange);
}

/** The headers that give a capture's Memento links and its permanent URL. */
function permalinkHeaders(collectionUrl: string, modifier: string, { capture }: LookupMatch): HeaderList {
  const permanentUrl = `${collectionUrl}${capture.timestamp}${modifier}/${capture.url}`;
  return ["Link", linkHeaderOf(collectionUrl, capture), "Content-Location", headerSafe(permanentUrl)];
}

/** Answers the `id_` modifier, with the payload as it was archived. */
async function sendUnmodified(
  exchange: Exchange,
  request: ReplayRequest,
  collectionUrl: string,
  { digits, modifier }: WaybackPath,
): Promise<void> {
  const match = await findMatch(exchange, { ...request, destination: undefined });
  const headers = [
    ...inertHeaders(match.headers),
    ...mementoHeaders(match),
    ...permalinkHeaders(collectionUrl, modifier, match),
  ];
  if (isHttpUrl(match.location))
    headers.push("Location", headerSafe(`${collectionUrl}${digits}${modifier}/${match.location}`));
  const { status, entity } = await statusAndBodyOf(match, request, payloadOf);
  await sendEntity(exchange, status, headers, entity);
}

/** Whether a URL survives the move to the sites front, where a browser parses it and its host becomes part of a name. */
function fitsSiteOrigin(url: string): boolean {
  const parsed = parseUrl(url);
  return (
    parsed !== undefined &&
    keyOf(parsed.href) === keyOf(url) &&
    /^(?:[\w-]+(?:\.[\w-]+)*\.?|\[.*\])$/.test(parsed.hostname)
  );
}

/** Sends a banner that frames the page from the content origin, or moves to the sites front if the browser can. */
async function sendPathsBanner(
  exchange: Exchange,
  request: ReplayRequest,
  origins: ServerOrigins,
): Promise<void> {
  const { view, url, timestamp } = request;
  const setup = {
    collection: view.name,
    url,
    home: `${origins.management}/${view.name}/`,
    layout: { prefix: `${origins.content}/${view.name}/${timestamp}mp_/` },
    neighbours: `/_/neighbours/${view.name}/${timestamp}/`,
    probe:
      origins.isLoopback && fitsSiteOrigin(url)
        ? visitHostName(view.name, timestamp) + origins.portSuffix
        : undefined,
  };
  // If the look-up fails, the capture exists but is damaged, and the frame will show that error.
  const isArchived = await lookUp(view, { url, timestamp }).then(Boolean, () => true);
  sendBanner(exchange, setup, `${origins.management}/_/assets/`, isArchived ? 200 : 404);
}

/**
 * Answers a permanent link, on the management origin. A browser gets the banner. Any other client gets the capture,
 * under a policy that lets nothing in it run.
 */
export async function answerPermalink(
  exchange: Exchange,
  view: CollectionView,
  path: WaybackPath,
  origins: ServerOrigins,
): Promise<void> {
  const { digits, modifier } = path;
  const timestamp = digits ? lastMoment(digits) : END_OF_TIME;
  const url = await archivedUrlWithLikelyScheme(view, path.url, timestamp);
  const request = { view, url, timestamp, destination: destinationFor(exchange, path) };
  const collectionUrl = `${origins.management}/${view.name}/`;

  if (modifier === "id_") return sendUnmodified(exchange, request, collectionUrl, path);
  if (request.destination === "document" && isHttpUrl(url))
    return sendPathsBanner(exchange, request, origins);
  return sendRewritten(exchange, request, {
    layout: { prefix: `${collectionUrl}${digits || timestamp}${modifier}/` },
    isInert: true,
    extraHeaders: (match) => permalinkHeaders(collectionUrl, modifier, match),
  });
}

/** Sets the policy that lets a page reach only its own collection's paths, and returns the layout of those paths. */
function enterContentOrigin(
  exchange: Exchange,
  view: CollectionView,
  digits: string,
  origins: ServerOrigins,
): { prefix: string } {
  const collectionUrl = `${origins.content}/${view.name}/`;
  exchange.policy = contentPolicy(collectionUrl, origins.management);
  return { prefix: `${collectionUrl}${lastMoment(digits)}mp_/` };
}

/** Answers a Wayback path on the content origin, where archived pages run. */
export async function answerContent(
  exchange: Exchange,
  view: CollectionView,
  path: WaybackPath,
  origins: ServerOrigins,
): Promise<void> {
  const layout = enterContentOrigin(exchange, view, path.digits, origins);
  const url = await archivedUrl(view, path.url);
  // Outside the banner's frame, nothing would stop the page from navigating to the live web.
  if (headerOf(exchange, "sec-fetch-dest") === "document")
    return redirect(exchange, `${origins.management}/${view.name}/${path.digits}/${url}`);
  const request = {
    view,
    url,
    timestamp: lastMoment(path.digits),
    destination: destinationFor(exchange, path),
  };
  return sendRewritten(exchange, request, { layout });
}

/** Sends the shim or a stylesheet to a page on the content origin. */
export function answerContentAsset(
  exchange: Exchange,
  view: CollectionView,
  { digits, name }: { readonly digits: string; readonly name: string },
  origins: ServerOrigins,
): void {
  sendShimOrAsset(exchange, name, enterContentOrigin(exchange, view, digits, origins));
}
