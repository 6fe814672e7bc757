import {
  createServer,
  type IncomingMessage,
  type Server,
  type ServerResponse,
  STATUS_CODES,
} from "node:http";
import { isIP, type Socket } from "node:net";
import { hostname as machineName } from "node:os";
import type { Store } from "../store/store.js";
import { WarcError } from "../message/problem.js";
import { messageOf } from "../message/error.js";
import type { Authority } from "../net/authority.js";
import { listen } from "../net/listen.js";
import type { Place } from "../replay/fronts/paths.js";
import { ProxyFront, type ProxyOptions } from "../replay/fronts/proxy.js";
import { answerSite, isVisitHost } from "../replay/fronts/sites.js";
import { type Exchange, HttpError, reply, replyJson } from "../replay/http.js";
import { INERT_POLICY } from "../replay/policy.js";
import { routeContent, routeManagement, type Ui } from "./routes.js";

export interface ServeOptions {
  /** 8080 by default. 0 takes any free one. */
  readonly port?: number | undefined;
  /** The address to listen on. By default that is loopback. */
  readonly host?: string | undefined;
  /** The second port, on which pages run where subdomains do not resolve. Any free one by default. */
  readonly contentPort?: number | undefined;
  /** More names by which clients may call this server. */
  readonly allowedHosts?: readonly string[] | undefined;
  readonly proxy?: ProxyOptions | undefined;
  /** Told of each request that failed through no fault of its own, as when a record is damaged. */
  readonly onError?: ((error: unknown) => void) | undefined;
  /** @internal In place of the user's own. */
  readonly authority?: Authority | undefined;
}

export interface ReplayServer {
  /** Such as `http://127.0.0.1:8080`. It is also the proxy's address. */
  readonly url: string;
  /** What the proxy's clients have to trust for HTTPS, in PEM form. */
  certificate(): Promise<string>;
  /** Stops serving. The store stays open. */
  close(): Promise<void>;
}

const LOOPBACK = /^(?:localhost|127\.\d+\.\d+\.\d+|\[?::1\]?)$/;
/** Archived URLs and their cookies can be long. */
const MAX_HEAD = 256 * 1024;

/** Replays a store's collections, and answers for its CDX and Memento APIs. It has no client for the live web. */
export async function serveReplay(store: Store, options: ServeOptions, ui?: Ui): Promise<ReplayServer> {
  const { host = "127.0.0.1", onError } = options;
  let made: Promise<Authority> | undefined;
  // Loading the library for certificates takes longer than starting the server does.
  const authority = async (): Promise<Authority> =>
    options.authority ?? (made ??= import("../net/authority.js").then((module) => module.Authority.ofUser()));
  const proxy = new ProxyFront(store, options.proxy ?? {}, authority);
  const isPublic = !LOOPBACK.test(host);
  const names = new Set(
    [
      host,
      ...(isPublic ? [machineName(), `${machineName()}.local`] : []),
      ...(options.allowedHosts ?? []),
    ].map((name) => name.toLowerCase()),
  );
  const ports = { main: 0, content: 0 };

  /** A name that is not ours could be a hostile site's, pointed here to read the archive. An address cannot. */
  const placeOf = (given: string, isContent: boolean): Place => {
    const [, hostname = "", port = ""] = /^([\w.-]+|\[[\da-f:.]+\])(:\d{1,5})?$/.exec(given) ?? [];
    if (
      !LOOPBACK.test(hostname) &&
      !names.has(hostname) &&
      !(isPublic && isIP(hostname.replace(/[[\]]/g, "")))
    )
      throw new HttpError(421, "this server is not known by that host name; serve --allow-host adds one");
    const origin = `http://${hostname}${isContent ? `:${ports.main}` : port}`;
    return {
      hostname,
      port,
      origin,
      contentOrigin: `http://${hostname}${isContent ? port : `:${ports.content}`}`,
    };
  };

  const answerMain = (exchange: Exchange, given: string): Promise<void> => {
    if (proxy.takes(exchange)) return proxy.answer(exchange);
    return isVisitHost(given)
      ? answerSite(exchange, store, given)
      : routeManagement(exchange, store, placeOf(given, false), ui);
  };
  const main = listener(answerMain, onError);
  const content = listener((exchange, given) => routeContent(exchange, store, placeOf(given, true)), onError);
  main.server.on("connect", (request: IncomingMessage, socket: Socket, head: Buffer) => {
    socket.on("error", () => socket.destroy()).unshift(head);
    proxy
      .connect(main.server, socket, request.url!, request.headers["proxy-authorization"])
      .catch((error: unknown) => {
        const { status, headers } = error instanceof HttpError ? error : { status: 400, headers: [] };
        const fields = headers.map((part, i) => part + (i % 2 ? "\r\n" : ": ")).join("");
        socket.end(
          `HTTP/1.1 ${status} ${STATUS_CODES[status]}\r\n${fields}Connection: close\r\n\r\n${messageOf(error)}\n`,
        );
      });
  });

  const close = async (): Promise<void> => {
    await Promise.all([main.close(), content.close()]);
  };
  try {
    ports.main = await listen(main.server, options.port ?? 8080, host);
    ports.content = await listen(content.server, options.contentPort ?? 0, host);
  } catch (error) {
    await close();
    throw error;
  }
  const shown = /^(?:0\.0\.0\.0|::)$/.test(host) ? "127.0.0.1" : host.includes(":") ? `[${host}]` : host;
  return {
    url: `http://${shown}:${ports.main}`,
    certificate: async () => (await authority()).certificate,
    close,
  };
}

/** A server on which a request that fails does so alone. */
function listener(
  answer: (exchange: Exchange, host: string) => Promise<void>,
  onError: ServeOptions["onError"],
): { server: Server; close(): Promise<void> } {
  const handle = async (request: IncomingMessage, response: ServerResponse): Promise<void> => {
    const exchange = { request, response, policy: INERT_POLICY };
    try {
      await answer(exchange, request.headers.host?.toLowerCase() ?? "");
    } catch (error) {
      const clientLeft = /^(?:ECONNRESET|ERR_STREAM_(?:PREMATURE_CLOSE|UNABLE_TO_PIPE))$/.test(
        String((error as { code?: string }).code),
      );
      if (!(error instanceof HttpError) && !clientLeft) onError?.(error);
      if (response.headersSent || clientLeft) response.destroy();
      else sendFailure(exchange, error);
    }
  };
  const server = createServer(
    { maxHeaderSize: MAX_HEAD, keepAliveTimeout: 60_000 },
    (request, response) => void handle(request, response),
  );
  const sockets = new Set<Socket>();
  server.on("connection", (socket: Socket) =>
    sockets.add(socket.once("close", () => sockets.delete(socket))),
  );
  const close = (): Promise<void> =>
    new Promise((resolve) => {
      server.close(() => resolve());
      for (const socket of sockets) socket.destroy();
    });
  return { server, close };
}

/** Where the store lies on this machine is for its owner's log, and not for whoever asks. */
function sendFailure(exchange: Exchange, error: unknown): void {
  const refusal =
    error instanceof HttpError
      ? error
      : error instanceof WarcError
        ? new HttpError(
            502,
            `the capture cannot be read from ${error.file.replace(/^[^#]*[/\\]/, "")}: ${error.detail} [${error.code}]`,
          )
        : new HttpError(500, "the server failed; its log has the cause");
  const { status, message, headers } = refusal;
  if (/^\/(?:_\/api\/|[^/]+\/cdx(?:\?|$))/.test(exchange.request.url!))
    replyJson(exchange, { message }, status);
  else reply(exchange, status, "text/plain; charset=utf-8", `warcsmith: ${message}\n`, headers);
}
