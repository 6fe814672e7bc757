// Takes each request through the same steps: find its route, identify its reader, check the permission, run the handler.
import type { IncomingMessage, ServerResponse } from "node:http";
import type { Socket } from "node:net";
import { sendStreamed, throwIfClientLeft } from "../replay/client.js";
import { type Exchange, HttpError } from "../replay/http.js";
import { INERT_POLICY } from "../replay/policy.js";
import type { Store } from "../store/store.js";
import type { ServerState } from "./context.js";
import { refuseTunnel, sendFailure } from "./failures.js";
import { OWNER_IDENTITY, type RequestIdentity, requirePermission, StoreView } from "./identity.js";
import type { ServeOptions } from "./options.js";
import { ORIGIN_RULES, type OriginKind, originKindOf } from "./origins.js";
import { QueryParameters } from "./query.js";
import { acceptsMethod, methodsOf, type PathMatch, pathMatcher, type Route } from "./route.js";
import { ROUTES } from "./routes.js";

const MATCHERS = new Map(Object.entries(ROUTES).map(([origin, routes]) => [origin, pathMatcher(routes)]));

/** The rows of the route table whose path matches a request's target. */
export function matchPath(origin: OriginKind, target: string): PathMatch | undefined {
  return MATCHERS.get(origin)!(target);
}

function routeForMethod({ routes }: PathMatch, method: string): Route {
  const route = routes.find((candidate) => acceptsMethod(candidate, method));
  if (route) return route;
  const allowed = routes.flatMap(methodsOf).join(", ");
  throw new HttpError(405, `this path only takes the methods ${allowed}`, ["Allow", allowed]);
}

function noSuchPath(target: string): HttpError {
  if (!target.startsWith("/")) return new HttpError(400, "the request names no path");
  return new HttpError(404, "there is nothing at this path");
}

export class Router {
  readonly #store: Store;
  readonly #server: ServerState;
  readonly #identify: ServeOptions["identify"];

  constructor(store: Store, server: ServerState, identify: ServeOptions["identify"]) {
    this.#store = store;
    this.#server = server;
    this.#identify = identify;
  }

  /** Answers a request. It never rejects, so one failed request does not affect the others. */
  async answer(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const exchange: Exchange = { request, response, policy: INERT_POLICY };
    const origin = originKindOf(request, this.#server);
    const match = matchPath(origin, request.url!);
    try {
      ORIGIN_RULES[origin].prepare?.(exchange, this.#server);
      if (!match) throw noSuchPath(request.url!);
      await this.#runHandler(exchange, origin, match);
      if (exchange.streamed) await sendStreamed(exchange, exchange.streamed);
    } catch (error) {
      sendFailure(exchange, error, {
        asJson: match?.routes[0]?.hasJsonErrors,
        onError: this.#server.onError,
      });
    }
  }

  /**
   * Answers a proxy client's CONNECT request, and returns the decrypted socket if it was accepted. This serves no
   * capture, so it is not in the route table. The requests inside the tunnel are, and they have its identity.
   */
  async connect(request: IncomingMessage, socket: Socket): Promise<Socket | undefined> {
    const { proxyClients } = this.#server;
    try {
      const identity = this.#identityOf(request);
      requirePermission(identity, "read");
      // Clients only send or ask for proxy credentials at this point, so bad ones have to be refused now.
      proxyClients.timestampOf(request);
      await proxyClients.collectionOf(request, new StoreView(this.#store, identity));
      const tunnel = await proxyClients.acceptTunnel(request, socket);
      if (!tunnel) socket.destroy();
      return tunnel;
    } catch (error) {
      refuseTunnel(socket, error);
      return undefined;
    }
  }

  #identityOf(request: IncomingMessage): RequestIdentity {
    return this.#identify?.(this.#server.proxyClients.outerRequestOf(request)) ?? OWNER_IDENTITY;
  }

  async #runHandler(exchange: Exchange, origin: OriginKind, match: PathMatch): Promise<void> {
    const { request } = exchange;
    const route = routeForMethod(match, request.method!);
    const identity = this.#identityOf(request);
    if (route.permission !== "none") requirePermission(identity, route.permission);
    const requester = {
      throwIfCancelled: (): void => throwIfClientLeft(exchange),
      inTurn: route.takesTurns ? this.#server.turns.forRequest() : undefined,
    };
    const context = {
      exchange,
      path: match.parameters,
      query: new QueryParameters(request.url!),
      store: new StoreView(this.#store, identity, requester),
      server: this.#server,
    };
    if (route.permission !== "read") return route.handler(context);
    const view = await ORIGIN_RULES[origin].collectionOf(context);
    return route.handler({ ...context, view });
  }
}
