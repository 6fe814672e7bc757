// The kinds of origin that the server answers on. Each has its own rows in the route table.
import type { IncomingMessage } from "node:http";
import { HASHED_LABEL_PREFIX, hostLabelOf, parseVisitAddress } from "../replay/fronts/sites.js";
import { type Exchange, headerOf, HttpError } from "../replay/http.js";
import { PROXY_POLICY } from "../replay/policy.js";
import type { CollectionView } from "../store/view.js";
import type { RequestContext, ServerState } from "./context.js";
import { hostOf } from "./host-names.js";

/**
 * - `management` is the main port under one of the server's names. It has the web UI, the APIs and permanent links.
 * - `content` is the second port, where the paths front runs archived pages.
 * - `visit` is TIMESTAMP-NAME.localhost on the main port, which has the sites front's banner.
 * - `site` is a subdomain of a visit's host, where the sites front runs one archived site.
 * - `proxy` is any request that reaches the main port as a proxy request.
 */
export type OriginKind = "management" | "content" | "visit" | "site" | "proxy";

export interface OriginRules {
  /** Runs before every route of the origin. It throws to refuse the request. */
  prepare?(exchange: Exchange, server: ServerState): void;
  /** The collection that a request names. */
  collectionOf(context: RequestContext): Promise<CollectionView>;
}

export function originKindOf(request: IncomingMessage, { hostNames, proxyClients }: ServerState): OriginKind {
  if (hostNames.isContentPort(request)) return "content";
  if (proxyClients.isProxyRequest(request)) return "proxy";
  const visit = parseVisitAddress(hostOf(request));
  if (!visit) return "management";
  return visit.isSite ? "site" : "visit";
}

/** Other sites may link to the management origin, but may not load a script, an image or a frame from it. */
function refuseCrossSiteLoads(exchange: Exchange): void {
  const site = headerOf(exchange, "sec-fetch-site");
  const isFromOtherOrigin = site === "same-site" || site === "cross-site";
  if (isFromOtherOrigin && headerOf(exchange, "sec-fetch-dest") !== "document")
    throw new HttpError(403, "other sites may only link to this server");
}

function collectionInPath({ store, path }: RequestContext): Promise<CollectionView> {
  return store.require(path.collection!);
}

async function collectionInHost({ store, exchange }: RequestContext): Promise<CollectionView> {
  const { label } = parseVisitAddress(hostOf(exchange.request))!;
  if (!label.startsWith(HASHED_LABEL_PREFIX)) return store.require(label);
  const names = await store.names();
  const name = names.find((candidate) => hostLabelOf(candidate) === label);
  if (name === undefined) throw new HttpError(404, "there is no such collection");
  return store.require(name);
}

export const ORIGIN_RULES: Readonly<Record<OriginKind, OriginRules>> = {
  management: {
    prepare(exchange, { hostNames }) {
      hostNames.requireKnownName(exchange.request);
      refuseCrossSiteLoads(exchange);
    },
    collectionOf: collectionInPath,
  },
  content: {
    prepare: (exchange, { hostNames }) => hostNames.requireKnownName(exchange.request),
    collectionOf: collectionInPath,
  },
  visit: { collectionOf: collectionInHost },
  site: { collectionOf: collectionInHost },
  proxy: {
    prepare(exchange) {
      exchange.policy = PROXY_POLICY;
    },
    collectionOf: ({ exchange, store, server }) => server.proxyClients.collectionOf(exchange.request, store),
  },
};
