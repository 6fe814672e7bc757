// Every path of the web UI and its API.
import type { Store } from "../store/store.js";
import { OptionError } from "../message/error.js";
import { type Exchange, HttpError, reply, replyJson } from "../replay/http.js";
import { ownPagePolicy } from "../replay/policy.js";
import { collectionNamed } from "./routes.js";
import { type ReplayServer, type ServeOptions, serveReplay } from "./server.js";
import type { Answers } from "./api/answers.js";
import { Call } from "./api/call.js";
import { captures, history, resolve, summary } from "./api/captures.js";
import { diff, digests, needs, record, sendPayload } from "./api/record.js";
import { graph, pages, search } from "./api/text.js";
import { ThreadPool } from "../threads/pool.js";
import { defaultThreads } from "../threads/thread.js";

const CALLS: { [Name in Exclude<keyof Answers, "collections">]: (call: Call) => Promise<Answers[Name]> } = {
  summary,
  pages,
  resolve,
  captures,
  history,
  search,
  graph,
  record,
  digests,
  needs,
  diff,
};

/** The writer is loaded only when it is needed. */
const DOWNLOADS: Record<string, (call: Call) => Promise<void>> = {
  payload: sendPayload,
  "record.warc": async (call) => (await import("./api/export.js")).sendRecord(call),
  export: async (call) => (await import("./api/export.js")).sendExport(call),
};

/** The home page, a collection, a URL's history, and a collection's other views. */
const VIEW = /^\/(?:\?.*|([^/?_][^/?]*)(?:\/?(?:\?.*)?|\/\*\/.*|\/_\/.*))?$/s;
const API = /^\/_\/api\/(?:([^/?]+)\/)?([^?]*)(?:\?(.*))?$/s;

const PAGE = `<!doctype html>
<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width"><title>warcsmith</title>
<link rel="stylesheet" href="/_/assets/ui.css"><link rel="icon" href="/_/assets/icon.svg">
<script defer src="/_/assets/ui.js"></script>
<body><noscript>This page needs JavaScript. Its data is at <a href="/_/api/collections">/_/api/collections</a>.</noscript>
`;

async function collections(store: Store, { onError }: ServeOptions): Promise<Answers["collections"]> {
  const described = (await store.names()).map(async (name) => {
    try {
      return await (await store.collection(name)).summary();
    } catch (error) {
      onError?.(error);
      return { name, error: "It cannot be read. The server's log has the cause." };
    }
  });
  return { collections: await Promise.all(described) };
}

/** Serves a store: the web UI, replay, and the CDX and Memento APIs. It fetches nothing from the live web. */
export async function serve(store: Store, options: ServeOptions = {}): Promise<ReplayServer> {
  const workers = new ThreadPool({ size: Math.max(2, defaultThreads() >> 1), maxQueued: 100 });

  const answerApi = async (
    exchange: Exchange,
    name: string | undefined,
    verb: string,
    query: string | undefined,
  ): Promise<void> => {
    if (!/^(?:GET|HEAD)$/.test(exchange.request.method!))
      throw new HttpError(405, "the API is read-only", ["Allow", "GET, HEAD"]);
    if (name === undefined && verb === "collections")
      return replyJson(exchange, await collections(store, options));
    if (name === undefined || !(Object.hasOwn(CALLS, verb) || Object.hasOwn(DOWNLOADS, verb)))
      throw new HttpError(404, "the API has no such call");
    const call = new Call(exchange, await collectionNamed(store, name), workers, new URLSearchParams(query));
    try {
      return await (DOWNLOADS[verb]?.(call) ??
        CALLS[verb as keyof typeof CALLS](call).then((value) => replyJson(exchange, value)));
    } catch (error) {
      throw error instanceof OptionError ? new HttpError(400, error.message) : error;
    }
  };

  const answerView = async (exchange: Exchange, name: string | undefined): Promise<void> => {
    const exists = name === undefined || (await store.find(name).then(Boolean, () => true));
    exchange.policy = ownPagePolicy("'self'", "img-src 'self'; connect-src 'self'; form-action 'self'");
    reply(exchange, exists ? 200 : 404, "text/html; charset=utf-8", PAGE);
  };

  const server = await serveReplay(store, options, (exchange) => {
    const path = exchange.request.url!;
    const view = VIEW.exec(path);
    const api = API.exec(path);
    return api
      ? answerApi(exchange, api[1], api[2]!, api[3])
      : view
        ? answerView(exchange, view[1])
        : undefined;
  });
  return { ...server, close: () => server.close().then(() => workers.close()) };
}
