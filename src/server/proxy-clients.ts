// What the server knows of the replay proxy's clients: their HTTPS tunnels, and the collection and time that they chose.
import type { IncomingMessage } from "node:http";
import type { Socket } from "node:net";
import type { Authority } from "../net/authority.js";
import { openTunnel } from "../net/tunnel.js";
import { Wire } from "../net/wire.js";
import { HttpError } from "../replay/http.js";
import { END_OF_TIME, lastMoment } from "../replay/time.js";
import { isHttpUrl } from "../replay/urls.js";
import type { CollectionView } from "../store/view.js";
import { DATE_FORMS, parseTypedDate } from "../warc/date.js";
import type { StoreView } from "./identity.js";
import { type ServeOptions, withHint } from "./options.js";

interface OpenTunnel {
  /** The origin that the client asked to connect to. */
  readonly origin: string;
  readonly connectRequest: IncomingMessage;
}

const CHALLENGE = ["Proxy-Authenticate", 'Basic realm="The user name is a collection"'];

export class ProxyClients {
  readonly #options: ServeOptions;
  readonly #tunnels = new WeakMap<Socket, OpenTunnel>();
  #userAuthority: Promise<Authority> | undefined;

  constructor(options: ServeOptions) {
    this.#options = options;
  }

  /** The certificate authority that signs for the archived sites. */
  async authority(): Promise<Authority> {
    if (this.#options.authority) return this.#options.authority;
    // The certificate library takes longer to load than the server takes to start, so it is loaded on first use.
    this.#userAuthority ??= import("../net/authority.js").then((module) => module.Authority.ofUser());
    return this.#userAuthority;
  }

  /** Accepts a CONNECT request and terminates its TLS. Returns the decrypted socket, unless the client has left. */
  async acceptTunnel(connectRequest: IncomingMessage, socket: Socket): Promise<Socket | undefined> {
    const tunnel = await openTunnel(new Wire(socket), connectRequest.url!, await this.authority());
    if (tunnel) this.#tunnels.set(tunnel.socket, { origin: tunnel.origin, connectRequest });
    return tunnel?.socket;
  }

  isProxyRequest(request: IncomingMessage): boolean {
    return this.#tunnels.has(request.socket) || isHttpUrl(request.url);
  }

  /** The request that carries a client's credentials. Inside a tunnel, that is the CONNECT request that opened it. */
  outerRequestOf(request: IncomingMessage): IncomingMessage {
    return this.#tunnels.get(request.socket)?.connectRequest ?? request;
  }

  /** The absolute URL that a proxy request asks for. */
  urlOf(request: IncomingMessage): string {
    const target = request.url!;
    const tunnel = this.#tunnels.get(request.socket);
    const url = tunnel && target.startsWith("/") ? tunnel.origin + target : target;
    if (!URL.canParse(url)) throw new HttpError(400, "the URL is malformed");
    return new URL(url).href;
  }

  /** The collection that the proxy user name chooses. A client gets only one, or a page could read the others. */
  async collectionOf(request: IncomingMessage, store: StoreView): Promise<CollectionView> {
    const chosenName = this.#credentialsOf(request).user || this.#options.proxy?.collection;
    const names = chosenName ? [chosenName] : await store.names();
    const view = names.length === 1 ? await store.find(names[0]!) : undefined;
    if (view) return view;
    const message = withHint(
      "name a collection as the proxy's user name",
      this.#options.hints?.noProxyCollection,
    );
    throw new HttpError(407, message, CHALLENGE);
  }

  /** The time that the proxy password chooses. A password that does not start with a digit is ignored. */
  timestampOf(request: IncomingMessage): string {
    const { password } = this.#credentialsOf(request);
    if (!/^\s*\d/.test(password)) return lastMoment(this.#options.proxy?.timestamp ?? END_OF_TIME);
    const digits = parseTypedDate(password);
    if (digits === undefined)
      throw new HttpError(400, `the proxy's password chooses the time, and must be ${DATE_FORMS}`);
    return lastMoment(digits);
  }

  #credentialsOf(request: IncomingMessage): { user: string; password: string } {
    const header =
      this.outerRequestOf(request).headers["proxy-authorization"] ??
      request.headers["proxy-authorization"] ??
      "";
    const decoded = Buffer.from(header.replace(/^basic /i, ""), "base64").toString();
    const [user = "", ...passwordParts] = decoded.split(":");
    return { user, password: passwordParts.join(":") };
  }
}
