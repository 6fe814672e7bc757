// The handlers of replay's routes. Each passes the parts of its request to one of the fronts in `src/replay/fronts`.
import {
  answerContent,
  answerContentAsset,
  answerPermalink,
  type ServerOrigins,
  type WaybackPath,
} from "../replay/fronts/paths.js";
import { answerProxied } from "../replay/fronts/proxy.js";
import {
  answerPing,
  answerSite,
  answerSiteAsset,
  answerVisitBanner,
  parseVisitAddress,
  type VisitAddress,
} from "../replay/fronts/sites.js";
import { HttpError, replyJson } from "../replay/http.js";
import { neighboursOf } from "../replay/lookup/neighbours.js";
import { lastMoment } from "../replay/time.js";
import type { CollectionContext, RequestContext } from "./context.js";
import { hostOf } from "./host-names.js";

function originsOf({ server, exchange }: RequestContext): ServerOrigins {
  return server.hostNames.originsOf(exchange.request);
}

function visitAddressOf({ exchange }: RequestContext): VisitAddress {
  return parseVisitAddress(hostOf(exchange.request))!;
}

function waybackPathOf({ path }: RequestContext): WaybackPath {
  const { timestamp = "", modifier = "", url = "" } = path;
  // Milliseconds are dropped.
  return { digits: timestamp.slice(0, 14), modifier, url };
}

// The paths front.

export function permalink(context: CollectionContext): Promise<void> {
  return answerPermalink(context.exchange, context.view, waybackPathOf(context), originsOf(context));
}

export async function neighbours(context: CollectionContext): Promise<void> {
  const { url, digits } = waybackPathOf(context);
  replyJson(context.exchange, await neighboursOf(context.view, url, lastMoment(digits)));
}

export function content(context: CollectionContext): Promise<void> {
  return answerContent(context.exchange, context.view, waybackPathOf(context), originsOf(context));
}

export function contentAsset(context: CollectionContext): void {
  const asset = { digits: waybackPathOf(context).digits, name: context.path.name ?? "" };
  answerContentAsset(context.exchange, context.view, asset, originsOf(context));
}

export function wrongPort(context: RequestContext): never {
  throw new HttpError(
    404,
    `this port only serves archived pages; start at ${originsOf(context).management}/`,
  );
}

// The sites front.

export function ping({ exchange }: CollectionContext): void {
  answerPing(exchange);
}

export async function visitNeighbours(context: CollectionContext): Promise<void> {
  const { timestamp } = visitAddressOf(context);
  replyJson(context.exchange, await neighboursOf(context.view, context.path.url ?? "", timestamp));
}

export function visitBanner(context: CollectionContext): void {
  answerVisitBanner(context.exchange, context.view, visitAddressOf(context), context.path.url ?? "");
}

export function site(context: CollectionContext): Promise<void> {
  return answerSite(context.exchange, context.view, visitAddressOf(context));
}

export function siteAsset(context: RequestContext): void {
  answerSiteAsset(context.exchange, visitAddressOf(context), context.path.name ?? "");
}

// The proxy front.

export function proxied({ exchange, view, server: { proxyClients } }: CollectionContext): Promise<void> {
  const { request } = exchange;
  return answerProxied(exchange, view, proxyClients.urlOf(request), proxyClients.timestampOf(request));
}
