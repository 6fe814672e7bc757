// Every path of the management origin and of the content origin.
import type { Collection } from "../store/collection.js";
import type { Store } from "../store/store.js";
import { answerPywbCdx } from "./api/cdx-pywb.js";
import { answerWaybackCdx } from "./api/cdx-wayback.js";
import { answerTimeGate, answerTimeMap } from "./api/memento.js";
import { sendAsset } from "../replay/assets.js";
import { neighboursOf } from "../replay/fronts/banner.js";
import {
  answerContent,
  answerPermalink,
  archivedUrl,
  parseWaybackPath,
  type Place,
  withLikelyScheme,
} from "../replay/fronts/paths.js";
import { type Exchange, headerOf, HttpError, replyJson } from "../replay/http.js";
import { acceptedTime, END_OF_TIME, lastMoment } from "../replay/time.js";

/** Answers a request if its path is one of the web UI. */
export type Ui = (exchange: Exchange) => Promise<void> | undefined;

export async function collectionNamed(store: Store, name: string): Promise<Collection> {
  const collection = await store.find(name);
  if (!collection) throw new HttpError(404, `there is no collection ${name}`);
  return collection;
}

function split(path: string): [name: string, rest: string] {
  if (path[0] !== "/") throw new HttpError(400, "the request names no path");
  const [, name = "", rest = ""] = /^\/([^/?]*)\/?(.*)$/s.exec(path) ?? [];
  return [name, rest];
}

export async function routeManagement(
  exchange: Exchange,
  store: Store,
  place: Place,
  ui: Ui | undefined,
): Promise<void> {
  // A link from elsewhere is welcome. A script, an image or a frame that another site asks for is not.
  if (
    /^(?:same|cross)-site$/.test(headerOf(exchange, "sec-fetch-site") ?? "") &&
    headerOf(exchange, "sec-fetch-dest") !== "document"
  )
    throw new HttpError(403, "other sites may only link to this server");
  const [name, rest] = split(exchange.request.url!);
  const answered = ui?.(exchange);
  if (answered) return answered;
  if (name === "_" && rest.startsWith("assets/")) return sendAsset(exchange, rest.slice("assets/".length));
  const [, visited, digits, target] =
    (name === "_" && /^neighbours\/([^/]+)\/(\d+)\/(.*)$/s.exec(rest)) || [];
  if (visited)
    return replyJson(
      exchange,
      await neighboursOf(await collectionNamed(store, visited), target!, lastMoment(digits!)),
    );

  const collection = await collectionNamed(store, name);
  const base = `${place.origin}/${name}/`;
  const [, cdx, query] = /^(cdx|cdx\/search\/cdx)\/?(?:\?(.*))?$/s.exec(rest) ?? [];
  if (cdx)
    return (cdx === "cdx" ? answerPywbCdx : answerWaybackCdx)(
      exchange,
      collection,
      new URLSearchParams(query),
    );
  const [, output, url = ""] = /^timemap\/(link|json|cdxj)\/(.+)$/s.exec(rest) ?? [];
  if (output === "link") return answerTimeMap(exchange, collection, archivedUrl(url), base);
  if (output)
    return answerPywbCdx(
      exchange,
      collection,
      new URLSearchParams({ url: archivedUrl(url), output, matchType: "exact" }),
    );
  const path = parseWaybackPath(rest);
  const time = path?.digits ? lastMoment(path.digits) : (!path && acceptedTime(exchange)) || END_OF_TIME;
  const typed = await withLikelyScheme(collection, path?.target ?? rest, time);
  return path
    ? answerPermalink(exchange, collection, { ...path, target: typed }, place)
    : answerTimeGate(exchange, collection, archivedUrl(typed), base);
}

export async function routeContent(exchange: Exchange, store: Store, place: Place): Promise<void> {
  const [name, rest] = split(exchange.request.url!);
  const path = parseWaybackPath(rest);
  if (!path?.digits)
    throw new HttpError(404, `this port only serves archived pages; start at ${place.origin}/`);
  return answerContent(exchange, await collectionNamed(store, name), path, place);
}
