import { hash } from "node:crypto";
import { withScheme } from "../../store/capture.js";
import type { Collection } from "../../store/collection.js";
import type { Store } from "../../store/store.js";
import { sendAsset } from "../assets.js";
import { type Exchange, headerOf, redirect, HttpError, reply, replyJson } from "../http.js";
import { contentPolicy } from "../policy.js";
import { addressesOf, OWN_PATH, parseUrl } from "../rewrite/addresses.js";
import { corsHeaders, destinationOf, preflightHeaders } from "../serving.js";
import { lastMoment } from "../time.js";
import { neighboursOf, sendBanner } from "./banner.js";
import { sendOwn, sendRewritten } from "./rewritten.js";

/*
 * A visit to a collection at a time is a site of its own to the browser: TIMESTAMP-NAME.localhost. The banner is there,
 * and each archived site on an origin under it. So the frame is not a third party, and its storage and cookies work.
 */

const HOST = /^(?:([\w.-]+)\.)?((\d{14})-([a-z\d-]+)\.localhost(:\d+)?)$/;

/** A collection's name, or its hash if it is no host name's label. */
function labelOf(name: string): string {
  return /^(?!.*--)[a-z\d-]{1,48}$/.test(name) ? name : `x--${hash("sha256", name).slice(0, 24)}`;
}

export function visitHost(name: string, timestamp: string, port: string): string {
  return `${timestamp}-${labelOf(name)}.localhost${port}`;
}

export function isVisitHost(host: string): boolean {
  return HOST.test(host);
}

async function collectionAt(store: Store, label: string): Promise<Collection> {
  const name = label.startsWith("x--") ? (await store.names()).find((one) => labelOf(one) === label) : label;
  const collection = name === undefined ? undefined : await store.find(name);
  if (!collection) throw new HttpError(404, "there is no such collection");
  return collection;
}

export async function answerSite(exchange: Exchange, store: Store, host: string): Promise<void> {
  const [, site, root = "", digits = "", label = "", port = ""] = HOST.exec(host)!;
  const path = exchange.request.url!;
  const layout = { root };
  const timestamp = lastMoment(digits);
  const own = path.startsWith(OWN_PATH) ? path.slice(OWN_PATH.length) : undefined;
  const collection = await collectionAt(store, label);

  if (site === undefined) {
    if (own === "ping") {
      exchange.policy = [];
      return reply(exchange, 200, "text/plain", "");
    }
    if (own?.startsWith("neighbours/"))
      return replyJson(exchange, await neighboursOf(collection, own.slice(11), timestamp));
    if (own !== undefined) return sendAsset(exchange, own);
    const home = `http://localhost${port}/${collection.name}/`;
    const url = parseUrl(withScheme(path.slice(1)))?.href;
    if (!url || !/^https?:/.test(url)) return redirect(exchange, home);
    const setup = { collection: collection.name, url, layout, home, neighbours: `${OWN_PATH}neighbours/` };
    return sendBanner(exchange, setup, `http://${root}${OWN_PATH}`);
  }

  exchange.policy = contentPolicy(`http://*.${root}`, `http://${root}`);
  const origin = headerOf(exchange, "origin");
  if (origin?.endsWith(`.${root}`)) exchange.policy.push(...corsHeaders(origin));
  if (own !== undefined) return sendOwn(exchange, own, layout);
  const preflight = preflightHeaders(exchange);
  if (preflight) return reply(exchange, 200, "text/plain", "", preflight);

  const url = parseUrl(addressesOf(layout).toArchived(`http://${host}${path}`) ?? "")?.href;
  if (!url) throw new HttpError(421, "this host name stands for no site");
  const destination = destinationOf(exchange);
  // Outside the banner's frame, nothing would stop the page from navigating away.
  if (destination === "document") return redirect(exchange, `http://${root}/${url}`);
  return sendRewritten(
    exchange,
    { collection, timestamp, url, destination },
    {
      layout,
      headersFor: ({ headers }) => {
        const exposed =
          headers?.tokens("Access-Control-Expose-Headers").filter((name) => /^[\w*-]+$/.test(name)) ?? [];
        return exposed.length > 0 ? ["Access-Control-Expose-Headers", exposed.join(", ")] : [];
      },
    },
  );
}
