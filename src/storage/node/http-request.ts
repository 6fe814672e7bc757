// Sends one HTTP request through `node:http`, directly or through a proxy, and fails if the server goes quiet.
import { once } from "node:events";
import http from "node:http";
import https from "node:https";
import { isIP } from "node:net";
import type { Duplex } from "node:stream";
import { connect as connectTls, type ConnectionOptions, createSecureContext } from "node:tls";
import { urlToHttpOptions } from "node:url";
import { KIB, plainBytes } from "../../message/bytes.js";
import { messageOf, WarcsmithError } from "../../message/error.js";
import { FinalFailure, type HttpReply } from "../http-source.js";
import { proxyAuthorization, proxyFromEnvironment } from "./proxy-setting.js";

const DEFAULT_TIMEOUT_SECONDS = 30;
/** A body is sent in slices, so that a slow upload can be told from one that has stopped. */
const UPLOAD_SLICE_SIZE = 256 * KIB;
/** An unused connection is closed after this long, as by Node's default agent. */
const KEEP_ALIVE_MS = 5000;

export interface HttpRequestOptions {
  /** The default is GET. */
  readonly method?: string | undefined;
  readonly headers?: Readonly<Record<string, string>> | undefined;
  readonly body?: Uint8Array | undefined;
  readonly signal?: AbortSignal | undefined;
  /** Certificates in PEM form, to trust in place of Node's own. */
  readonly ca?: string | undefined;
  /** How long the server may be silent, whether while connecting, before its response or in the middle of it. */
  readonly timeoutSeconds?: number | undefined;
  /** Whether to connect directly, whatever the proxy variables say. */
  readonly ignoresProxy?: boolean | undefined;
}

/** A response from `node:http`. */
export interface NodeReply extends HttpReply {
  readonly headers: http.IncomingHttpHeaders;
}

/** The agents for HTTPS by the certificates that they trust, and then by their proxy. */
const agents = new Map<string | undefined, Map<string | undefined, https.Agent>>();

/** Sends one request, and resolves when the response's head arrives. */
export async function sendRequest(url: URL, options: HttpRequestOptions): Promise<NodeReply> {
  const { signal, body, timeoutSeconds = DEFAULT_TIMEOUT_SECONDS } = options;
  const request = createRequest(url, options);
  // An error after the response's head reaches the caller through the body.
  request.on("error", () => undefined);
  const responded = once(request, "response", { signal }) as Promise<[http.IncomingMessage]>;
  let response: http.IncomingMessage | undefined;
  try {
    for (let start = 0; body && start < body.length && !response; start += UPLOAD_SLICE_SIZE) {
      const slice = body.subarray(start, start + UPLOAD_SLICE_SIZE);
      const written = new Promise<[]>((resolve) => request.write(slice, () => resolve([])));
      // A server may refuse a request before it has read the body.
      [response] = await withinSeconds(timeoutSeconds, Promise.race([responded, written]));
    }
    const isRefusedEarly = response !== undefined;
    request.end();
    [response] = await withinSeconds(timeoutSeconds, responded);
    // The server may still be waiting for the rest of the body, so the connection cannot be used again.
    if (isRefusedEarly) response.once("end", () => request.destroy());
    return replyOf(response, timeoutSeconds);
  } catch (error) {
    request.destroy();
    signal?.throwIfAborted();
    throw error;
  }
}

/** Reads all of a response's body into memory. */
export async function readWholeBody(reply: HttpReply): Promise<Buffer> {
  const chunks: Uint8Array[] = [];
  for await (const chunk of reply.body) chunks.push(chunk);
  return Buffer.concat(chunks);
}

function createRequest(url: URL, options: HttpRequestOptions): http.ClientRequest {
  const { method, body, signal, ca } = options;
  const headers = { ...options.headers, ...(body && { "content-length": String(body.length) }) };
  const proxy = options.ignoresProxy ? undefined : findProxy(url);
  if (url.protocol === "https:")
    return https.request(url, { method, headers, signal, agent: agentFor(proxy, ca) });
  if (!proxy) return http.request(url, { method, headers, signal });
  const path = url.origin + url.pathname + url.search;
  return requestToProxy(proxy, url.host, { method, path, headers, signal, auth: urlToHttpOptions(url).auth });
}

function findProxy(url: URL): URL | undefined {
  try {
    return proxyFromEnvironment(url);
  } catch (cause) {
    throw new FinalFailure("invalid-option", messageOf(cause), { cause });
  }
}

/** Starts a request to a proxy about the server `host`. */
function requestToProxy(
  proxy: URL,
  host: string,
  options: Omit<http.RequestOptions, "headers"> & { readonly headers?: Record<string, string> },
): http.ClientRequest {
  const authorization = proxyAuthorization(proxy);
  const headers = {
    ...options.headers,
    host,
    ...(authorization && { "proxy-authorization": authorization }),
  };
  if (proxy.protocol === "http:") return http.request(proxy.origin, { ...options, headers });
  // Node would otherwise check the proxy's certificate against the Host header.
  const hostname = urlToHttpOptions(proxy).hostname!;
  return https.request(proxy.origin, { ...options, headers, servername: isIP(hostname) ? "" : hostname });
}

/** Returns `undefined` if Node's default agent will do. */
function agentFor(proxy: URL | undefined, ca: string | undefined): https.Agent | undefined {
  if (!proxy && ca === undefined) return undefined;
  const agentsByProxy = agents.get(ca) ?? new Map<string | undefined, https.Agent>();
  agents.set(ca, agentsByProxy);
  const agent = agentsByProxy.get(proxy?.href) ?? createAgent(proxy, ca);
  agentsByProxy.set(proxy?.href, agent);
  return agent;
}

function createAgent(proxy: URL | undefined, ca: string | undefined): https.Agent {
  const secureContext = createSecureContext({ ca });
  const agent = new https.Agent({ keepAlive: true, timeout: KEEP_ALIVE_MS, secureContext });
  if (!proxy) return agent;
  return Object.assign(agent, {
    createConnection(options: ConnectionOptions, done: (error: unknown, socket?: Duplex) => void): void {
      openTunnel(proxy, options).then((socket) => done(null, socket), done);
    },
  });
}

/** Asks a proxy for a tunnel to a server, and starts TLS inside it. */
async function openTunnel(proxy: URL, server: ConnectionOptions): Promise<Duplex> {
  const target = `${isIP(server.host!) === 6 ? `[${server.host}]` : server.host}:${server.port}`;
  const request = requestToProxy(proxy, target, { method: "CONNECT", path: target, agent: false });
  request.on("error", () => undefined);
  try {
    const connected = once(request.end(), "connect") as Promise<[http.IncomingMessage, Duplex]>;
    const [{ statusCode }, socket] = await withinSeconds(DEFAULT_TIMEOUT_SECONDS, connected);
    if (statusCode === 200) return await startTls(socket, server);
    socket.destroy();
    throw new WarcsmithError("network-failed", `the proxy answered ${statusCode}`);
  } catch (error) {
    request.destroy();
    throw error;
  }
}

/** Waits for the handshake, because Node may report a certificate that is refused later only as a lost connection. */
async function startTls(socket: Duplex, server: ConnectionOptions): Promise<Duplex> {
  const secureSocket = connectTls({ ...server, socket });
  try {
    await withinSeconds(DEFAULT_TIMEOUT_SECONDS, once(secureSocket, "secureConnect"));
    return secureSocket;
  } catch (error) {
    secureSocket.on("error", () => undefined).destroy();
    throw error;
  }
}

function replyOf(response: http.IncomingMessage, timeoutSeconds: number): NodeReply {
  return {
    status: response.statusCode!,
    headers: response.headers,
    header: (name) => response.headers[name]?.toString(),
    body: chunksOf(response, timeoutSeconds),
    cancel() {
      // If the whole response has arrived, draining it lets the connection be reused.
      if (response.complete) response.resume();
      else response.destroy();
    },
  };
}

/** Only the time spent waiting for the server counts, so a caller may take as long as it likes over a chunk. */
async function* chunksOf(response: http.IncomingMessage, timeoutSeconds: number): AsyncIterable<Uint8Array> {
  const startTimer = (): NodeJS.Timeout =>
    setTimeout(() => response.destroy(timeoutError(timeoutSeconds)), timeoutSeconds * 1000);
  let timer = startTimer();
  try {
    for await (const chunk of response.iterator({ destroyOnReturn: false })) {
      clearTimeout(timer);
      yield plainBytes(chunk as Buffer);
      timer = startTimer();
    }
  } finally {
    clearTimeout(timer);
  }
}

function withinSeconds<T>(seconds: number, promise: Promise<T>): Promise<T> {
  return new Promise((resolve, reject) => {
    const timer = setTimeout(() => reject(timeoutError(seconds)), seconds * 1000);
    promise.finally(() => clearTimeout(timer)).then(resolve, reject);
  });
}

function timeoutError(seconds: number): WarcsmithError {
  return new WarcsmithError("network-failed", `timed out, with no data for ${seconds} seconds`);
}
