// The side of a proxy that faces its clients: it accepts connections and tunnels, and parses requests.
import { createServer, type Server, type Socket } from "node:net";
import type { RequestLine } from "../http/head.js";
import { utf8 } from "../message/bytes.js";
import { messageOf } from "../message/error.js";
import type { Authority } from "./authority.js";
import { listen } from "./listen.js";
import { openTunnel } from "./tunnel.js";
import { readWireHead, Wire, type WireHead } from "./wire.js";

/** A request that reached the proxy, directly or inside a tunnel. Its body has not been read yet. */
export interface ProxyRequest extends WireHead, RequestLine {
  readonly url: URL;
  /** The client's connection, from which the handler reads the body and to which it writes the response. */
  readonly wire: Wire;
}

/** Responds to a request, and returns whether the connection can carry another one. */
export type ProxyHandler = (request: ProxyRequest) => Promise<boolean>;

/**
 * Sends an error response from the proxy itself, as plain text that a browser never treats as HTML. It returns
 * `false`, which a handler can return to close the connection.
 */
export async function sendProxyError(wire: Wire, status: string, reason: string): Promise<false> {
  const body = `warcsmith: ${reason}\n`;
  const head = [
    `HTTP/1.1 ${status}`,
    "Content-Type: text/plain; charset=utf-8",
    "X-Content-Type-Options: nosniff",
    `Content-Length: ${utf8(body).length}`,
    "Connection: close",
  ];
  await wire.write(utf8(`${head.join("\r\n")}\r\n\r\n${body}`));
  return false;
}

/** An HTTP and HTTPS proxy on loopback. It terminates TLS, and leaves any outgoing connections to its handler. */
export class ProxyServer {
  readonly #server: Server;
  readonly #authority: Authority;
  readonly #handler: ProxyHandler;
  readonly #sockets = new Set<Socket>();

  constructor(authority: Authority, handler: ProxyHandler) {
    this.#authority = authority;
    this.#handler = handler;
    this.#server = createServer({ noDelay: true }, (socket) => {
      this.#sockets.add(socket);
      socket.on("close", () => this.#sockets.delete(socket));
      void this.#serve(new Wire(socket), undefined);
    });
  }

  /** Starts listening and returns the port, which the system chooses if `port` is 0. */
  listen(port: number): Promise<number> {
    return listen(this.#server, port, "127.0.0.1");
  }

  /** Stops listening, and closes all of the clients' connections. */
  close(): void {
    this.#server.close();
    for (const socket of this.#sockets) socket.destroy();
  }

  /** Serves the requests on one connection. Inside a tunnel, `tunnelOrigin` is the origin that it leads to. */
  async #serve(wire: Wire, tunnelOrigin: string | undefined): Promise<void> {
    try {
      let keepAlive = true;
      while (keepAlive) {
        const request = await readWireHead(wire, "request");
        if (!request?.head || request.isTruncated) break;
        const requestLine = request.head.start as RequestLine;
        if (requestLine.method === "CONNECT" && !tunnelOrigin) {
          await this.#serveTunnel(wire, requestLine.target);
          return;
        }
        const url = requestedUrl(requestLine.target, tunnelOrigin);
        if (url) keepAlive = await this.#handler({ ...request, ...requestLine, url, wire });
        else
          keepAlive = await sendProxyError(
            wire,
            "400 Bad Request",
            "this is a proxy; set it as one in your client",
          );
      }
    } catch (error) {
      await sendProxyError(wire, "400 Bad Request", messageOf(error));
    }
    wire.socket.end();
  }

  async #serveTunnel(wire: Wire, target: string): Promise<void> {
    const tunnel = await openTunnel(wire, target, this.#authority);
    if (tunnel) await this.#serve(new Wire(tunnel.socket), tunnel.origin);
  }
}

/** A request's target is a path inside a tunnel, and an absolute URL outside one. */
function requestedUrl(target: string, tunnelOrigin: string | undefined): URL | undefined {
  const path = target.startsWith("/") ? target : "/";
  const url = tunnelOrigin ? tunnelOrigin + path : target;
  return /^https?:\/\//i.test(url) && URL.canParse(url) ? new URL(url) : undefined;
}
