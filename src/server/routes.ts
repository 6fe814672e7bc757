// The route table: everything that the server answers. To add a route, add a row here and write its handler.
import { replyJson } from "../replay/http.js";
import { OWN_PATH } from "../replay/rewrite/addresses.js";
import type { Answers } from "./api/answers.js";
import { captures, history } from "./api/captures.js";
import { pywbCdx } from "./api/cdx-pywb.js";
import { waybackCdx } from "./api/cdx-wayback.js";
import { collections, summary } from "./api/collections.js";
import { exportCaptures, payload, recordFile } from "./api/downloads.js";
import { cdxjTimeMap, jsonTimeMap, linkTimeMap, timeGate } from "./api/memento.js";
import { diff, digests, needs, record } from "./api/record.js";
import { resolve } from "./api/resolve.js";
import { graph, pages, search } from "./api/text.js";
import type { RequestContext } from "./context.js";
import type { OriginKind } from "./origins.js";
import * as replay from "./replay-handlers.js";
import type { Route } from "./route.js";
import { asset, unknownApiCall, webUi } from "./web-ui.js";

/** Makes a handler of a function that returns the answer of an API call. */
function json<Context extends RequestContext>(
  call: (context: Context) => Promise<Answers[keyof Answers]>,
): (context: Context) => Promise<void> {
  return async (context) => replyJson(context.exchange, await call(context));
}

function withJsonErrors(routes: Route[]): Route[] {
  return routes.map((route) => ({ ...route, hasJsonErrors: true }));
}

function takingTurns(routes: Route[]): Route[] {
  return routes.map((route) => ({ ...route, takesTurns: true }));
}

/** The routes of each kind of origin. The first path that matches is used, so specific paths come before general ones. */
// prettier-ignore
export const ROUTES: Readonly<Record<OriginKind, readonly Route[]>> = {
  management: [
    ...takingTurns(withJsonErrors([
      // The JSON API (docs/api.md).
      { method: "GET", path: "/_/api/collections",              permission: "list", handler: json(collections) },
      { method: "GET", path: "/_/api/{collection}/summary",     permission: "read", handler: json(summary) },
      { method: "GET", path: "/_/api/{collection}/pages",       permission: "read", handler: json(pages) },
      { method: "GET", path: "/_/api/{collection}/resolve",     permission: "read", handler: json(resolve) },
      { method: "GET", path: "/_/api/{collection}/captures",    permission: "read", handler: json(captures) },
      { method: "GET", path: "/_/api/{collection}/history",     permission: "read", handler: json(history) },
      { method: "GET", path: "/_/api/{collection}/search",      permission: "read", handler: json(search) },
      { method: "GET", path: "/_/api/{collection}/graph",       permission: "read", handler: json(graph) },
      { method: "GET", path: "/_/api/{collection}/record",      permission: "read", handler: json(record) },
      { method: "GET", path: "/_/api/{collection}/digests",     permission: "read", handler: json(digests) },
      { method: "GET", path: "/_/api/{collection}/needs",       permission: "read", handler: json(needs) },
      { method: "GET", path: "/_/api/{collection}/diff",        permission: "read", handler: json(diff) },
      { method: "GET", path: "/_/api/{collection}/payload",     permission: "read", handler: payload },
      { method: "GET", path: "/_/api/{collection}/record.warc", permission: "read", handler: recordFile },
      { method: "GET", path: "/_/api/{collection}/export",      permission: "read", handler: exportCaptures },
      { method: "GET", path: "/_/api/{call...?}",               permission: "none", handler: unknownApiCall },
      // pywb's CDX API (docs/cdx-server.md).
      { method: "GET", path: "/{collection}/cdx",               permission: "read", handler: pywbCdx },
    ])),
    // The web UI. Every view is the same page, which reads its address in the browser.
    { method: "GET", path: "/",                                    permission: "none", handler: webUi },
    { method: "GET", path: "/_/assets/{name}",                     permission: "none", handler: asset },
    { method: "GET", path: "/{collection}",                        permission: "list", handler: webUi },
    { method: "GET", path: "/{collection}/_/{view...?}",           permission: "list", handler: webUi },
    { method: "GET", path: "/{collection}/*/{url...?}",            permission: "list", handler: webUi },
    ...takingTurns([
      // The Internet Archive's CDX API, and Memento's TimeMaps.
      { method: "GET", path: "/{collection}/cdx/search/cdx",         permission: "read", handler: waybackCdx },
      { method: "GET", path: "/{collection}/timemap/link/{url...}",  permission: "read", handler: linkTimeMap },
      { method: "GET", path: "/{collection}/timemap/json/{url...}",  permission: "read", handler: jsonTimeMap },
      { method: "GET", path: "/{collection}/timemap/cdxj/{url...}",  permission: "read", handler: cdxjTimeMap },
    ]),
    // Permanent links, the data for their banner, and Memento's TimeGate, which takes every other path.
    { method: "GET", path: "/_/neighbours/{collection}/{timestamp}/{url...?}", permission: "read", handler: replay.neighbours },
    { method: "ANY", path: "/{collection}/{timestamp}{modifier?}/{url...}",    permission: "read", handler: replay.permalink },
    { method: "ANY", path: "/{collection}/{modifier}/{url...}",                permission: "read", handler: replay.permalink },
    { method: "ANY", path: "/{collection}/{url...}",                           permission: "read", handler: timeGate },
  ],
  content: [
    { method: "ANY", path: `/{collection}/{timestamp}{modifier?}${OWN_PATH}{name...?}`, permission: "read", handler: replay.contentAsset },
    { method: "ANY", path: "/{collection}/{timestamp}{modifier?}/{url...}",             permission: "read", handler: replay.content },
    { method: "ANY", path: "/{path...?}",                                               permission: "none", handler: replay.wrongPort },
  ],
  visit: [
    { method: "GET", path: `${OWN_PATH}ping`,                 permission: "read", handler: replay.ping },
    { method: "GET", path: `${OWN_PATH}neighbours/{url...?}`, permission: "read", handler: replay.visitNeighbours },
    { method: "GET", path: `${OWN_PATH}{name...?}`,           permission: "none", handler: asset },
    { method: "GET", path: "/{url...?}",                      permission: "read", handler: replay.visitBanner },
  ],
  site: [
    { method: "ANY", path: `${OWN_PATH}{name...?}`, permission: "none", handler: replay.siteAsset },
    { method: "ANY", path: "/{path...?}",           permission: "read", handler: replay.site },
  ],
  proxy: [
    { method: "ANY", path: "{url...}", permission: "read", handler: replay.proxied },
  ],
};
