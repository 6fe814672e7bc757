import { lookup } from "node:dns/promises";
import { once } from "node:events";
import { connect, isIP, type Socket } from "node:net";
import { connect as connectTls, createSecureContext, rootCertificates, type SecureContext } from "node:tls";
import { getProxyForUrl } from "proxy-from-env";
import { utf8 } from "../message/bytes.js";
import { OptionError } from "../message/error.js";
import { AddressRefused, hostOf, isPrivateAddress } from "./guard.js";
import { readWireHead, Wire } from "./wire.js";

/** The system's resolver and sockets, or a stand-in for them. */
export interface Network {
  resolve(host: string): Promise<string[]>;
  /** Starts connecting to one of these addresses, and to no other. */
  connect(addresses: readonly string[], port: number): Socket;
}

export interface DialOptions {
  /** Certificates, in PEM form, to trust besides Node's own. */
  readonly ca?: string | undefined;
  /** Accepts any certificate. */
  readonly insecure?: boolean | undefined;
  /** An HTTP proxy's URL, or `false` for none. By default `http_proxy`, `https_proxy` and `no_proxy` decide. */
  readonly proxy?: string | false | undefined;
  readonly network?: Network | undefined;
}

export interface Connection {
  readonly wire: Wire;
  /** The server's address. Through a proxy it is not known. */
  readonly address: string | undefined;
  /** Set if requests go to a proxy as they are, and so need their whole URL and these header lines. */
  readonly proxyLines: string | undefined;
}

const SYSTEM: Network = {
  resolve: async (host) => (await lookup(host, { all: true })).map(({ address }) => address),
  connect(addresses, port) {
    const all = addresses.map((address) => ({ address, family: isIP(address) }));
    // Node tries the addresses side by side only for a name, so it gets a name that resolves to just these.
    return connect({
      host: "checked",
      port,
      noDelay: true,
      autoSelectFamily: true,
      autoSelectFamilyAttemptTimeout: 2000,
      lookup: (_, __, done) => process.nextTick(done, null, all),
    });
  },
};

const portOf = (url: URL): number => Number(url.port || (url.protocol === "https:" ? 443 : 80));

/** Opens connections. Addresses are checked after they are resolved, and the very ones that were checked are dialled. */
export class Dialer {
  /** A proxy setting that points here is ignored, or a recording proxy would forward to itself. */
  ownPort: number | undefined;
  readonly #options: DialOptions;
  readonly #network: Network;
  readonly #trust: SecureContext | undefined;

  constructor(options: DialOptions) {
    this.#options = options;
    this.#network = options.network ?? SYSTEM;
    if (options.ca !== undefined && !options.ca.includes("BEGIN CERTIFICATE"))
      throw new OptionError("the CA must be a certificate in PEM form");
    this.#trust =
      options.ca === undefined ? undefined : createSecureContext({ ca: [...rootCertificates, options.ca] });
  }

  async dial(url: URL, mayBePrivate: boolean, signal: AbortSignal): Promise<Connection> {
    const proxy = this.#proxyFor(url);
    const host = hostOf(url);
    let addresses: string[] = [];
    // Behind a proxy, names may be unknown here. Then the proxy's own rules are all that there is.
    if (!proxy || !mayBePrivate)
      addresses = await this.#resolve(host, signal).catch((error: unknown) =>
        proxy ? [] : Promise.reject(error as Error),
      );
    const refused = mayBePrivate ? undefined : addresses.find(isPrivateAddress);
    if (refused) throw new AddressRefused(host, refused);

    let socket = proxy
      ? this.#network.connect(await this.#resolve(hostOf(proxy), signal), portOf(proxy))
      : this.#network.connect(addresses, portOf(url));
    const first = socket;
    const abandon = (): void => void first.destroy(signal.reason as Error);
    signal.addEventListener("abort", abandon);
    try {
      await once(socket, "connect");
      const address = proxy ? undefined : socket.remoteAddress;
      if (proxy?.protocol === "https:") socket = await this.#secure(socket, hostOf(proxy));
      const credentials = proxy?.username
        ? Buffer.from(decodeURIComponent(`${proxy.username}:${proxy.password}`)).toString("base64")
        : "";
      const proxyLines = proxy && credentials && `Proxy-Authorization: Basic ${credentials}\r\n`;
      if (url.protocol !== "https:") return { wire: new Wire(socket), address, proxyLines };
      if (proxy) socket = await tunnel(socket, `${url.hostname}:${portOf(url)}`, proxyLines!);
      return { wire: new Wire(await this.#secure(socket, host)), address, proxyLines: undefined };
    } catch (error) {
      first.destroy();
      signal.throwIfAborted();
      throw error instanceof AggregateError ? error.errors[0] : error;
    } finally {
      signal.removeEventListener("abort", abandon);
    }
  }

  #proxyFor(url: URL): URL | undefined {
    const setting = this.#options.proxy ?? getProxyForUrl(url.href);
    if (!setting) return undefined;
    // The message leaves the setting out, since it may hold a password.
    if (!/^https?:\/\//i.test(setting) || !URL.canParse(setting))
      throw new OptionError("the proxy setting must be an http(s) URL");
    const proxy = new URL(setting);
    return portOf(proxy) === this.ownPort && /^(?:localhost|127\.0\.0\.1)$/.test(proxy.hostname)
      ? undefined
      : proxy;
  }

  async #resolve(host: string, signal: AbortSignal): Promise<string[]> {
    // RFC 6761 makes these names loopback, whatever the resolver says.
    const addresses = isIP(host)
      ? [host]
      : host.endsWith(".localhost")
        ? ["127.0.0.1"]
        : await this.#network.resolve(host);
    signal.throwIfAborted();
    return addresses;
  }

  async #secure(socket: Socket, host: string): Promise<Socket> {
    const secure = connectTls({
      socket,
      host,
      ...(!isIP(host) && { servername: host }),
      ...(this.#trust && { secureContext: this.#trust }),
      rejectUnauthorized: !this.#options.insecure,
      ALPNProtocols: ["http/1.1"],
    });
    await once(secure, "secureConnect");
    return secure;
  }
}

async function tunnel(socket: Socket, authority: string, lines: string): Promise<Socket> {
  const wire = new Wire(socket);
  await wire.write(utf8(`CONNECT ${authority} HTTP/1.1\r\nHost: ${authority}\r\n${lines}\r\n`));
  const start = (await readWireHead(wire, "response"))?.head?.start;
  const status = start && "status" in start ? start.status : "nothing";
  if (status !== 200) throw new Error(`the proxy answered ${status}`);
  return wire.detach();
}
