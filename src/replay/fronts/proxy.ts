import type { Server } from "node:http";
import type { Socket } from "node:net";
import type { Collection } from "../../store/collection.js";
import type { Store } from "../../store/store.js";
import type { Authority } from "../../net/authority.js";
import { openTunnel } from "../../net/tunnel.js";
import { Wire } from "../../net/wire.js";
import { contentOf, type Entity, payloadOf } from "../entity.js";
import { type Exchange, headerOf, headerSafe, redirect, HttpError, reply, sendEntity } from "../http.js";
import type { Match } from "../lookup/lookup.js";
import { proxiedHeaders } from "../rewrite/headers.js";
import { DATE_FORMS, timeOf, typedDate } from "../../warc/date.js";
import {
  bodyFor,
  corsHeaders,
  destinationOf,
  matchFor,
  mementoHeaders,
  preflightHeaders,
  properPlace,
} from "../serving.js";
import { acceptedTime, END_OF_TIME, lastMoment } from "../time.js";

export interface ProxyOptions {
  /** The collection for clients that name none. A store's only collection needs no naming. */
  readonly collection?: string | undefined;
  /** The time for requests without `Accept-Datetime`, as 1 to 14 digits. By default it is the latest. */
  readonly timestamp?: string | undefined;
}

/** Serves captures under their own URLs, unrewritten. It dials nothing. */
export class ProxyFront {
  readonly #store: Store;
  readonly #options: ProxyOptions;
  readonly #authority: () => Promise<Authority>;
  readonly #tunnels = new WeakMap<Socket, { origin: string; credentials: string | undefined }>();

  constructor(store: Store, options: ProxyOptions, authority: () => Promise<Authority>) {
    this.#store = store;
    this.#options = options;
    this.#authority = authority;
  }

  /** Ends a tunnel's TLS, and hands what is inside back to the server. */
  async connect(
    server: Server,
    socket: Socket,
    target: string,
    credentials: string | undefined,
  ): Promise<void> {
    await this.#choose(credentials);
    const tunnel = await openTunnel(new Wire(socket), target, await this.#authority());
    if (!tunnel) return void socket.destroy();
    this.#tunnels.set(tunnel.socket, { origin: tunnel.origin, credentials });
    server.emit("connection", tunnel.socket);
    return void tunnel.socket.resume();
  }

  takes({ request }: Exchange): boolean {
    return this.#tunnels.has(request.socket) || /^https?:/i.test(request.url!);
  }

  async answer(exchange: Exchange): Promise<void> {
    const { request } = exchange;
    exchange.policy = ["Cache-Control", "no-cache", "Vary", "Accept-Datetime"];
    const tunnel = this.#tunnels.get(request.socket);
    const address = tunnel && request.url![0] === "/" ? tunnel.origin + request.url! : request.url!;
    if (!URL.canParse(address)) throw new HttpError(400, "the URL is malformed");
    const [collection, chosenTime] = await this.#choose(
      tunnel?.credentials ?? request.headers["proxy-authorization"],
    );
    const preflight = preflightHeaders(exchange);
    if (preflight)
      return reply(exchange, 200, "text/plain", "", [
        ...preflight,
        ...corsHeaders(headerOf(exchange, "origin") ?? "*"),
      ]);

    const timestamp = acceptedTime(exchange) ?? chosenTime;
    const visit = { collection, timestamp, url: new URL(address).href, destination: destinationOf(exchange) };
    const match = await matchFor(exchange, visit);
    const proper = properPlace(match, visit);
    if (proper) return redirect(exchange, proper);
    const headers = [
      ...proxiedHeaders(match.headers, new Date(timeOf(match.capture.timestamp))),
      ...mementoHeaders(match),
      "Link",
      `<${headerSafe(match.capture.url)}>; rel="original timegate"`,
    ];
    const accepted = headerOf(exchange, "accept-encoding")?.split(/\s*,\s*/) ?? [];
    const read = async (found: Match): Promise<Entity> => {
      const payload =
        accepted.length > 0 && !found.message?.headers.contains("Transfer-Encoding", "gzip")
          ? await payloadOf(found)
          : undefined;
      return payload && (!payload.coding || accepted.includes(payload.coding)) ? payload : contentOf(found);
    };
    const [status, entity] = await bodyFor(match, visit, read);
    return sendEntity(exchange, status === 407 ? 502 : status, headers, entity);
  }

  /** One collection at a time, or a page could read the others. The proxy's user name and password choose it and the time. */
  async #choose(credentials: string | undefined): Promise<[Collection, string]> {
    const [user, password = ""] = Buffer.from(credentials?.replace(/^basic /i, "") ?? "", "base64")
      .toString()
      .split(/:(.*)/s);
    const names =
      user || this.#options.collection ? [user || this.#options.collection!] : await this.#store.names();
    const collection = names.length === 1 ? await this.#store.find(names[0]!) : undefined;
    const digits = /^\s*\d/.test(password) ? typedDate(password) : (this.#options.timestamp ?? END_OF_TIME);
    if (digits === undefined)
      throw new HttpError(400, `the proxy's password chooses the time, and must be ${DATE_FORMS}`);
    if (collection) return [collection, lastMoment(digits)];
    const challenge = ["Proxy-Authenticate", 'Basic realm="The user name is a collection"'];
    throw new HttpError(407, "name a collection, as the proxy's user name or with serve --name", challenge);
  }
}
