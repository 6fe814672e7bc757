// Opens outgoing connections, directly or through a proxy, and refuses those to private addresses.
import { lookup } from "node:dns/promises";
import { once } from "node:events";
import { connect, isIP, type Socket } from "node:net";
import { connect as connectTls, createSecureContext, rootCertificates, type SecureContext } from "node:tls";
import { utf8 } from "../message/bytes.js";
import { OptionError, WarcsmithError } from "../message/error.js";
import { parseProxy, proxyAuthorization, proxyFromEnvironment } from "../storage/node/proxy-setting.js";
import { AddressRefused, hostOf, isPrivateAddress } from "./guard.js";
import { readWireHead, Wire } from "./wire.js";

/** Resolves host names and opens sockets. A program can supply its own in place of the system's, as in a test. */
export interface Network {
  /** Returns all of the IP addresses of a host name. */
  resolve(host: string): Promise<string[]>;
  /** Starts connecting to one of these IP addresses. It must not connect to any other. */
  connect(addresses: readonly string[], port: number): Socket;
}

/** The options that control how connections are made. */
export interface DialOptions {
  /** Certificates to trust in addition to Node's own, in PEM form. */
  readonly ca?: string | undefined;
  /** Whether to accept any server certificate, even an invalid one. */
  readonly insecure?: boolean | undefined;
  /** The URL of an HTTP proxy, or `false` for none. By default `http_proxy`, `https_proxy` and `no_proxy` decide. */
  readonly proxy?: string | false | undefined;
  /** A replacement for the system's resolver and sockets. */
  readonly network?: Network | undefined;
}

/** An open connection that is ready for an HTTP request. */
export interface Connection {
  readonly wire: Wire;
  /** The server's IP address. It is not known if the connection goes through a proxy. */
  readonly address: string | undefined;
  /**
   * Set, if only to "", when requests go to a proxy without a tunnel. Each request then needs its absolute URL in
   * its request line, and these extra header lines.
   */
  readonly proxyLines: string | undefined;
}

/** How long to wait for one of a host's addresses before trying the next. */
const ADDRESS_ATTEMPT_TIMEOUT_MS = 2000;

const SYSTEM_NETWORK: Network = {
  async resolve(host) {
    const results = await lookup(host, { all: true });
    return results.map(({ address }) => address);
  },
  connect(addresses, port) {
    const results = addresses.map((address) => ({ address, family: isIP(address) }));
    // Node tries several addresses only when it connects to a name, so it gets a dummy name that resolves to these.
    return connect({
      host: "checked",
      port,
      noDelay: true,
      autoSelectFamily: true,
      autoSelectFamilyAttemptTimeout: ADDRESS_ATTEMPT_TIMEOUT_MS,
      lookup: (_host, _options, callback) => process.nextTick(callback, null, results),
    });
  },
};

/**
 * Opens connections. A host is resolved once, its addresses are checked, and exactly those addresses are dialled, so
 * a second DNS answer cannot get round the check.
 */
export class Dialer {
  /** The port of this program's own recording proxy. A proxy setting that points to it is ignored, to avoid a loop. */
  ownPort: number | undefined;
  readonly #options: DialOptions;
  readonly #network: Network;
  readonly #secureContext: SecureContext | undefined;

  constructor(options: DialOptions) {
    this.#options = options;
    this.#network = options.network ?? SYSTEM_NETWORK;
    this.#secureContext = options.ca === undefined ? undefined : contextTrusting(options.ca);
  }

  /** Connects to a URL's server. Unless `allowPrivate` is set, a private address throws `AddressRefused`. */
  async dial(url: URL, allowPrivate: boolean, signal: AbortSignal): Promise<Connection> {
    const proxy = this.#proxyFor(url);
    if (proxy && !allowPrivate) {
      // Behind a proxy, a name may not resolve locally. Then only the proxy's own rules apply.
      const addresses = await this.#resolve(url, signal).catch(() => []);
      refusePrivateAddresses(url, addresses);
    }
    const firstHop = proxy ?? url;
    const addresses = await this.#resolve(firstHop, signal);
    if (!proxy && !allowPrivate) refusePrivateAddresses(url, addresses);

    const socket = this.#network.connect(addresses, portOf(firstHop));
    const onAbort = (): void => {
      socket.destroy(signal.reason as Error);
    };
    signal.addEventListener("abort", onAbort);
    try {
      await once(socket, "connect");
      return await (proxy ? this.#setUpProxied(socket, url, proxy) : this.#setUpDirect(socket, url));
    } catch (error) {
      socket.destroy();
      signal.throwIfAborted();
      // When several addresses fail, Node's combined error has no message.
      throw error instanceof AggregateError ? error.errors[0] : error;
    } finally {
      signal.removeEventListener("abort", onAbort);
    }
  }

  async #setUpDirect(socket: Socket, url: URL): Promise<Connection> {
    const address = socket.remoteAddress;
    const serverSocket = url.protocol === "https:" ? await this.#startTls(socket, url) : socket;
    return { wire: new Wire(serverSocket), address, proxyLines: undefined };
  }

  async #setUpProxied(socket: Socket, url: URL, proxy: URL): Promise<Connection> {
    const proxySocket = proxy.protocol === "https:" ? await this.#startTls(socket, proxy) : socket;
    const proxyLines = proxyAuthorizationLine(proxy);
    if (url.protocol !== "https:") return { wire: new Wire(proxySocket), address: undefined, proxyLines };
    const tunnel = await requestTunnel(proxySocket, url, proxyLines);
    return { wire: new Wire(await this.#startTls(tunnel, url)), address: undefined, proxyLines: undefined };
  }

  #proxyFor(url: URL): URL | undefined {
    const setting = this.#options.proxy;
    const proxy = setting === undefined ? proxyFromEnvironment(url) : setting && parseProxy(setting);
    if (!proxy) return undefined;
    const isLoopback = proxy.hostname === "localhost" || proxy.hostname === "127.0.0.1";
    return isLoopback && portOf(proxy) === this.ownPort ? undefined : proxy;
  }

  async #resolve(url: URL, signal: AbortSignal): Promise<string[]> {
    const addresses = await this.#addressesOf(hostOf(url));
    signal.throwIfAborted();
    return addresses;
  }

  async #addressesOf(host: string): Promise<string[]> {
    if (isIP(host)) return [host];
    // RFC 6761 makes these names loopback, whatever the resolver says.
    if (host.endsWith(".localhost")) return ["127.0.0.1"];
    return this.#network.resolve(host);
  }

  async #startTls(socket: Socket, url: URL): Promise<Socket> {
    const host = hostOf(url);
    const tlsSocket = connectTls({
      socket,
      host,
      ...(!isIP(host) && { servername: host }),
      ...(this.#secureContext && { secureContext: this.#secureContext }),
      rejectUnauthorized: !this.#options.insecure,
      ALPNProtocols: ["http/1.1"],
    });
    await once(tlsSocket, "secureConnect");
    return tlsSocket;
  }
}

function portOf(url: URL): number {
  if (url.port) return Number(url.port);
  return url.protocol === "https:" ? 443 : 80;
}

function contextTrusting(ca: string): SecureContext {
  if (!ca.includes("BEGIN CERTIFICATE")) throw new OptionError("the CA must be a certificate in PEM form");
  return createSecureContext({ ca: [...rootCertificates, ca] });
}

function refusePrivateAddresses(url: URL, addresses: readonly string[]): void {
  const privateAddress = addresses.find(isPrivateAddress);
  if (privateAddress) throw new AddressRefused(hostOf(url), privateAddress);
}

/** Returns the header line for the user name and password in a proxy's URL, or "" if it has none. */
function proxyAuthorizationLine(proxy: URL): string {
  const authorization = proxyAuthorization(proxy);
  return authorization ? `Proxy-Authorization: ${authorization}\r\n` : "";
}

/** Sends CONNECT to a proxy, and returns the socket once it leads to the URL's server. */
async function requestTunnel(socket: Socket, url: URL, headerLines: string): Promise<Socket> {
  const target = `${url.hostname}:${portOf(url)}`;
  const wire = new Wire(socket);
  await wire.write(utf8(`CONNECT ${target} HTTP/1.1\r\nHost: ${target}\r\n${headerLines}\r\n`));
  const response = await readWireHead(wire, "response");
  const statusLine = response?.head?.start;
  const status = statusLine && "status" in statusLine ? statusLine.status : undefined;
  if (status !== 200) throw new WarcsmithError("network-failed", `the proxy answered ${status ?? "nothing"}`);
  return wire.detach();
}
