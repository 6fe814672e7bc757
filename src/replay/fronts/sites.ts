// The sites front, which replays each archived site on an origin of its own.
//
// A "visit" is a collection at one time. It has the host TIMESTAMP-NAME.localhost, which serves the banner, and each
// archived site is a subdomain of that host. To the browser they are all one site, so the banner's frame is not a third
// party, and its storage and cookies work.
import { hash } from "node:crypto";
import { withScheme } from "../../store/capture.js";
import type { CollectionView } from "../../store/view.js";
import { type Exchange, headerOf, HttpError, redirect, replyEmpty } from "../http.js";
import type { LookupMatch } from "../lookup/lookup.js";
import { contentPolicy } from "../policy.js";
import { destinationOf } from "../request.js";
import { corsHeaders, preflightHeaders } from "../response.js";
import { addressesOf, OWN_PATH, parseUrl } from "../rewrite/addresses.js";
import type { HeaderList } from "../rewrite/headers.js";
import { lastMoment } from "../time.js";
import { isHttpUrl } from "../urls.js";
import { sendBanner } from "./banner.js";
import { sendRewritten, sendShimOrAsset } from "./rewritten.js";

/** The parts of a `Host` header that names a visit, or an archived site within one. */
export interface VisitAddress {
  /** The whole header. */
  readonly host: string;
  /** Whether it names an archived site, and not the visit's own host. */
  readonly isSite: boolean;
  /** The visit's own host, with its port. */
  readonly root: string;
  readonly timestamp: string;
  /** The collection, as `hostLabelOf` spells it. */
  readonly label: string;
  /** The port with its colon, or an empty string. */
  readonly portSuffix: string;
}

const VISIT_HOST = /^(?:([\w.-]+)\.)?((\d{14})-([a-z\d-]+)\.localhost(:\d+)?)$/;
/** A DNS label has at most 63 characters, of which the timestamp and its hyphen take 15. */
const USABLE_AS_LABEL = /^(?!.*--)[a-z\d-]{1,48}$/;
export const HASHED_LABEL_PREFIX = "x--";

/** A collection's name as it appears in a host name. A name that cannot be in a DNS label is hashed. */
export function hostLabelOf(collectionName: string): string {
  if (USABLE_AS_LABEL.test(collectionName)) return collectionName;
  return HASHED_LABEL_PREFIX + hash("sha256", collectionName).slice(0, 24);
}

export function visitHostName(collectionName: string, timestamp: string): string {
  return `${timestamp}-${hostLabelOf(collectionName)}.localhost`;
}

/** `undefined` if the host does not belong to the sites front. */
export function parseVisitAddress(host: string): VisitAddress | undefined {
  const match = VISIT_HOST.exec(host);
  if (!match) return undefined;
  const [, site, root = "", digits = "", label = "", portSuffix = ""] = match;
  return { host, isSite: site !== undefined, root, timestamp: lastMoment(digits), label, portSuffix };
}

/** Answers the request by which a banner on another origin tests whether the browser can resolve the visit's host. */
export function answerPing(exchange: Exchange): void {
  // The default policy would keep the other origin from receiving the response.
  exchange.policy = [];
  replyEmpty(exchange);
}

/** Sends the banner for an archived URL. Without a usable URL, it redirects to the collection's page in the web UI. */
export function answerVisitBanner(
  exchange: Exchange,
  view: CollectionView,
  { root, portSuffix }: VisitAddress,
  urlInPath: string,
): void {
  const home = `http://localhost${portSuffix}/${view.name}/`;
  const url = parseUrl(withScheme(urlInPath))?.href;
  if (!url || !isHttpUrl(url)) return redirect(exchange, home);
  const setup = { collection: view.name, url, layout: { root }, home, neighbours: `${OWN_PATH}neighbours/` };
  return sendBanner(exchange, setup, `http://${root}${OWN_PATH}`);
}

/** Lets a page load anything from the sites of its own visit, and nothing else. */
function setSitePolicy(exchange: Exchange, { root }: VisitAddress): void {
  exchange.policy = contentPolicy(`http://*.${root}`, `http://${root}`);
  const origin = headerOf(exchange, "origin");
  if (origin?.endsWith(`.${root}`)) exchange.policy.push(...corsHeaders(origin));
}

/** Lets scripts of other archived sites read the headers that the archived response exposed to them. */
function exposedHeaders({ headers }: LookupMatch): HeaderList {
  const names =
    headers?.tokens("Access-Control-Expose-Headers").filter((name) => /^[\w*-]+$/.test(name)) ?? [];
  return names.length > 0 ? ["Access-Control-Expose-Headers", names.join(", ")] : [];
}

/** Sends the shim or a stylesheet to a page of an archived site. */
export function answerSiteAsset(exchange: Exchange, address: VisitAddress, name: string): void {
  setSitePolicy(exchange, address);
  sendShimOrAsset(exchange, name, { root: address.root });
}

/** Answers a request to an archived site's origin with the capture of that URL. */
export async function answerSite(
  exchange: Exchange,
  view: CollectionView,
  address: VisitAddress,
): Promise<void> {
  setSitePolicy(exchange, address);
  const preflight = preflightHeaders(exchange);
  if (preflight) return replyEmpty(exchange, preflight);

  const { host, root, timestamp } = address;
  const layout = { root };
  const url = parseUrl(addressesOf(layout).toArchived(`http://${host}${exchange.request.url}`) ?? "")?.href;
  if (!url) throw new HttpError(421, "this host name stands for no site");
  const destination = destinationOf(exchange);
  // Outside the banner's frame, nothing would stop the page from navigating to the live web.
  if (destination === "document") return redirect(exchange, `http://${root}/${url}`);
  return sendRewritten(
    exchange,
    { view, timestamp, url, destination },
    { layout, extraHeaders: exposedHeaders },
  );
}
