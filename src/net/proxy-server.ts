import { createServer, type Server, type Socket } from "node:net";

import type { RequestLine } from "../http/head.js";
import { utf8 } from "../message/bytes.js";
import { messageOf } from "../message/error.js";
import type { Authority } from "./authority.js";
import { listen } from "./listen.js";
import { openTunnel } from "./tunnel.js";
import { readWireHead, Wire, type WireHead } from "./wire.js";

/** A request that came through the proxy, plainly or inside a tunnel. Its body is still on the wire. */
export interface ProxyRequest extends WireHead, RequestLine {
  readonly url: URL;
  readonly wire: Wire;
}

/** Answers a request, and says whether its connection can carry another. */
export type ProxyHandler = (request: ProxyRequest) => Promise<boolean>;

/** Answers in the proxy's own name. The text is never taken for a page. */
export async function refuse(wire: Wire, status: string, reason: string): Promise<false> {
  const body = `warcsmith: ${reason}\n`;
  const head = `Content-Type: text/plain; charset=utf-8\r\nX-Content-Type-Options: nosniff\r\nContent-Length: ${utf8(body).length}`;
  await wire.write(utf8(`HTTP/1.1 ${status}\r\n${head}\r\nConnection: close\r\n\r\n${body}`));
  return false;
}

/** An HTTP and HTTPS proxy on loopback. It ends TLS itself and never dials: that is up to the handler. */
export class ProxyServer {
  readonly #server: Server;
  readonly #authority: Authority;
  readonly #handler: ProxyHandler;
  readonly #sockets = new Set<Socket>();

  constructor(authority: Authority, handler: ProxyHandler) {
    this.#authority = authority;
    this.#handler = handler;
    this.#server = createServer({ noDelay: true }, (socket) => {
      this.#sockets.add(socket.on("close", () => this.#sockets.delete(socket)));
      void this.#serve(new Wire(socket), undefined);
    });
  }

  /** Returns the port. */
  listen(port: number): Promise<number> {
    return listen(this.#server, port, "127.0.0.1");
  }

  close(): void {
    this.#server.close();
    for (const socket of this.#sockets) socket.destroy();
  }

  /** `origin` is set inside a tunnel. */
  async #serve(wire: Wire, origin: string | undefined): Promise<void> {
    try {
      for (let more = true; more;) {
        const message = await readWireHead(wire, "request");
        if (!message?.head || message.cut) break;
        const line = message.head.start as RequestLine;
        if (line.method === "CONNECT" && !origin) return await this.#tunnel(wire, line.target);
        const address = origin ? origin + (line.target.startsWith("/") ? line.target : "/") : line.target;
        const isProxied = /^https?:\/\//i.test(address) && URL.canParse(address);
        more = await (isProxied
          ? this.#handler({ ...message, ...line, url: new URL(address), wire })
          : refuse(wire, "400 Bad Request", "this is a proxy; set it as one in your client"));
      }
    } catch (error) {
      await refuse(wire, "400 Bad Request", messageOf(error));
    }
    wire.socket.end();
  }

  async #tunnel(wire: Wire, target: string): Promise<void> {
    const tunnel = await openTunnel(wire, target, this.#authority);
    if (tunnel) await this.#serve(new Wire(tunnel.socket), tunnel.origin);
  }
}
