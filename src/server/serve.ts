// Starts and stops the server. routes.ts lists what it answers.
import { createServer, type IncomingMessage, type Server } from "node:http";
import type { Socket } from "node:net";
import { KIB } from "../message/bytes.js";
import { listen } from "../net/listen.js";
import { Slots } from "../runtime/slots.js";
import type { Store } from "../store/store.js";
import { ThreadPool } from "../threads/pool.js";
import { defaultThreads } from "../threads/thread.js";
import { HostNames } from "./host-names.js";
import type { ServeOptions } from "./options.js";
import { ProxyClients } from "./proxy-clients.js";
import { Router } from "./router.js";
import { Turns } from "./turns.js";

/** A running server. */
export interface ReplayServer {
  /** The server's URL, such as `http://127.0.0.1:8080`. It is also the address of the proxy. */
  readonly url: string;
  /** Returns the CA certificate that the proxy's clients have to trust for HTTPS, in PEM format. */
  certificate(): Promise<string>;
  /** Stops the server and closes its connections. The store stays open. */
  close(): Promise<void>;
}

/** An HTTP server for one port. */
interface PortListener {
  readonly server: Server;
  close(): Promise<void>;
}

const DEFAULT_PORT = 8080;
/** Archived URLs and their cookies can be much longer than Node's default limit. */
const MAX_HEADER_SIZE = 256 * KIB;
const KEEP_ALIVE_MS = 60_000;
/** A client that takes nothing for this long is disconnected. Node may notice that only after twice the time. */
const STALL_TIMEOUT_MS = 60_000;

/** A quiet connection is stalled only if there is something to send. Otherwise the server is still working. */
function disconnectIfStalled(socket: Socket): void {
  if (socket.writableLength > 0) socket.destroy();
}

function createListener(router: Router, turns: Turns, stallTimeout: number): PortListener {
  const server = createServer(
    { maxHeaderSize: MAX_HEADER_SIZE, keepAliveTimeout: KEEP_ALIVE_MS },
    (request, response) => {
      response.on("timeout", disconnectIfStalled);
      if (response.socket) return void router.answer(request, response);
      // A pipelined request is not told if its connection closes, so it starts when those before it have been answered.
      response.once("socket", () => setImmediate(() => void router.answer(request, response)));
    },
  );
  server.timeout = stallTimeout;
  // Node's own list of connections leaves out tunnels, so the sockets are tracked here.
  const sockets = new Set<Socket>();
  server.on("connection", (socket: Socket) => {
    turns.noteConnection();
    sockets.add(socket);
    socket.once("close", () => sockets.delete(socket));
  });
  const close = (): Promise<void> =>
    new Promise((resolve) => {
      server.close(() => resolve());
      for (const socket of sockets) socket.destroy();
    });
  return { server, close };
}

/** Makes a server accept CONNECT requests, and treat each decrypted tunnel as a new connection. */
function acceptTunnels(server: Server, router: Router): void {
  const accept = async (request: IncomingMessage, socket: Socket, head: Buffer): Promise<void> => {
    socket.on("error", () => socket.destroy());
    // This frees a connection whose handshake never ends, or that stays open after a refusal.
    const disconnect = (): void => void socket.destroy();
    socket.on("timeout", disconnect);
    socket.unshift(head);
    const tunnel = await router.connect(request, socket);
    if (!tunnel) return;
    socket.off("timeout", disconnect);
    server.emit("connection", tunnel);
    tunnel.resume();
  };
  server.on("connect", (request, socket: Socket, head) => void accept(request, socket, head));
}

/** The host for a URL that reaches a server which listens on this address. */
function urlHostOf(listenAddress: string): string {
  if (listenAddress === "0.0.0.0" || listenAddress === "::") return "127.0.0.1";
  return listenAddress.includes(":") ? `[${listenAddress}]` : listenAddress;
}

/** Serves a store's collections: the web UI, replay, and the CDX and Memento APIs. It never contacts the live web. */
export async function serve(store: Store, options: ServeOptions = {}): Promise<ReplayServer> {
  const { host = "127.0.0.1", port = DEFAULT_PORT, contentPort = 0, onError, identify } = options;
  const { stallTimeout = STALL_TIMEOUT_MS } = options;
  // Half of the cores are left to replay.
  const size = Math.max(2, Math.floor(defaultThreads() / 2));
  const threads = new ThreadPool({ size });
  const threadSlots = new Slots(size);
  const turns = new Turns();
  const hostNames = new HostNames(host, options);
  const proxyClients = new ProxyClients(options);
  const router = new Router(
    store,
    { threads, threadSlots, turns, hostNames, proxyClients, onError },
    identify,
  );

  const main = createListener(router, turns, stallTimeout);
  const content = createListener(router, turns, stallTimeout);
  acceptTunnels(main.server, router);
  const close = async (): Promise<void> => {
    await Promise.all([main.close(), content.close()]);
    await threads.close();
  };
  try {
    hostNames.ports.main = await listen(main.server, port, host);
    hostNames.ports.content = await listen(content.server, contentPort, host);
  } catch (error) {
    await close();
    throw error;
  }
  return {
    url: `http://${urlHostOf(host)}:${hostNames.ports.main}`,
    certificate: async () => (await proxyClients.authority()).certificate,
    close,
  };
}
