// A proxy that sends its clients' requests through a recording client, and streams the responses back to them.
import { concat, KIB, utf8 } from "../message/bytes.js";
import { messageOf, WarcsmithError } from "../message/error.js";
import type { Authority } from "../net/authority.js";
import { HeldResponse } from "../net/held-response.js";
import { type ProxyRequest, ProxyServer, sendProxyError } from "../net/proxy-server.js";
import { bodyEndOf, type Wire, WireBody } from "../net/wire.js";
import type { FieldPair } from "../write/fields.js";
import type { RecordedExchange, RecordingClient } from "./client.js";
import type { RequestSettings } from "./request-policy.js";
import { OutgoingHead, takeCredentials } from "./request.js";
import { TransferStopped } from "./transfer.js";

/** How to make a request, or else the message with which it is refused. */
export type ProxyDecision = RequestSettings | { readonly refusal: string };

/** Decides which requests a recording proxy makes, and hears what became of them. */
export interface ProxyPolicy {
  decide(url: URL): ProxyDecision | Promise<ProxyDecision>;
  /** Called for each response. The exchange can be read until the returned promise settles. */
  onExchange(url: URL, exchange: RecordedExchange, method: string): void | Promise<void>;
  /** Called for a request that got no response, or whose records could not be written. */
  onError(url: URL, error: unknown): void;
}

interface RequestInProgress {
  readonly response: HeldResponse;
  /** Resolves when the request is over. */
  readonly settled: Promise<unknown>;
}

/** How long a response may go on after its client has left. A download that a browser drops is still worth having. */
const ABANDONED_RESPONSE_MS = 5000;
/** How long responses may go on after the proxy is closed. */
const CLOSE_GRACE_MS = 1000;
/** How long the end of a response waits for its records. Behind a huge record, a client might otherwise time out. */
const MAX_HOLD_MS = 5000;
/** A request body up to this size is buffered, and a larger one is streamed. */
const MAX_BUFFERED_BODY = 64 * KIB;

/** A client gets the end of a response only when its records are written, so a complete response is a stored one. */
export class RecordingProxy {
  readonly #client: RecordingClient;
  readonly #policy: ProxyPolicy;
  readonly #server: ProxyServer;
  /** The requests in progress, by what stops each. */
  readonly #inProgress = new Map<AbortController, RequestInProgress>();

  constructor(client: RecordingClient, authority: Authority, policy: ProxyPolicy) {
    this.#client = client;
    this.#policy = policy;
    this.#server = new ProxyServer(authority, (request) => {
      const controller = new AbortController();
      const response = new HeldResponse(request.wire, request.method);
      const answered = this.#answer(request, response, controller).finally(() =>
        this.#inProgress.delete(controller),
      );
      const settled = answered.catch(() => undefined);
      this.#inProgress.set(controller, { response, settled });
      return answered;
    });
  }

  /** Starts listening on loopback, and returns the proxy's URL. Port 0 means any free port. */
  async listen(port: number): Promise<string> {
    const ownPort = await this.#server.listen(port);
    this.#client.dialer.ownPort = ownPort;
    return `http://127.0.0.1:${ownPort}`;
  }

  /** Stops the proxy. Responses that are still arriving a second later are recorded as truncated. */
  async close(): Promise<void> {
    for (const { response } of this.#inProgress.values()) response.breakOff();
    this.#server.close();
    const graceTimer = setTimeout(() => {
      for (const controller of this.#inProgress.keys())
        controller.abort(new TransferStopped("unspecified", "the recording ended"));
    }, CLOSE_GRACE_MS);
    await Promise.all(Array.from(this.#inProgress.values(), ({ settled }) => settled));
    clearTimeout(graceTimer);
  }

  /** Answers one request. Returns whether the client's connection can carry another. */
  async #answer(
    request: ProxyRequest,
    response: HeldResponse,
    controller: AbortController,
  ): Promise<boolean> {
    const { url, method, wire, headers, version } = request;
    const urlCredentials = takeCredentials(url);
    const decision = await this.#policy.decide(url);
    if ("refusal" in decision) return sendProxyError(wire, "403 Forbidden", decision.refusal);
    if (headers.contains("Expect", "100-continue")) await wire.write(utf8("HTTP/1.1 100 Continue\r\n\r\n"));

    const fields: readonly FieldPair[] = headers.has("Authorization")
      ? decision.fields
      : [...urlCredentials, ...decision.fields];
    const exchange = await this.#forward(request, { ...decision, fields }, response, controller);
    if (!exchange) return false;

    const { connectionClosed, upgradedConnection } = exchange;
    const lastBytesSent = response.complete();
    // The client may be waiting for the end of the connection to know that the response is over.
    if (connectionClosed) wire.socket.end();
    await this.#policy.onExchange(url, exchange, method);
    exchange.release();
    await lastBytesSent;
    if (upgradedConnection)
      await Promise.all([relay(wire, upgradedConnection), relay(upgradedConnection, wire)]);
    if (connectionClosed || upgradedConnection) return false;
    return version === "HTTP/1.1" && !headers.contains("Connection", "close");
  }

  /** Sends the request on, streams the response to the client, and stores both. A failure is reported, and gives nothing. */
  async #forward(
    request: ProxyRequest,
    { fields, mayBePrivate, masking }: RequestSettings,
    response: HeldResponse,
    controller: AbortController,
  ): Promise<RecordedExchange | undefined> {
    const { url, method, wire } = request;
    const { signal } = controller;
    const onData = (bytes: Uint8Array): Promise<void> | undefined => response.write(bytes);
    let abandonTimer: NodeJS.Timeout | undefined;
    const onClientClose = (): void => {
      const abandon = (): void => controller.abort(new TransferStopped("disconnect", "the client left"));
      abandonTimer = setTimeout(abandon, ABANDONED_RESPONSE_MS);
    };
    wire.socket.once("close", onClientClose);
    try {
      const head = OutgoingHead.forward(method, request.bytes, fields);
      const body = await requestBodyOf(request);
      const exchange = await this.#client.send({ url, head, body, mayBePrivate, masking, onData, signal });
      await this.#waitUntilWritten(url, exchange);
      return exchange;
    } catch (error) {
      this.#policy.onError(url, error);
      if (response.hasBegun) response.breakOff();
      else await sendProxyError(wire, "502 Bad Gateway", messageOf(error));
      return undefined;
    } finally {
      wire.socket.off("close", onClientClose);
      clearTimeout(abandonTimer);
    }
  }

  /** Frees the exchange and throws if its records cannot be written. A failure after the time limit is only reported. */
  async #waitUntilWritten(url: URL, exchange: RecordedExchange): Promise<void> {
    let timer: NodeJS.Timeout | undefined;
    const timeLimit = new Promise((resolve) => {
      timer = setTimeout(resolve, MAX_HOLD_MS);
    });
    try {
      await Promise.race([exchange.written, timeLimit]);
    } catch (error) {
      exchange.upgradedConnection?.socket.destroy();
      exchange.release();
      throw error;
    } finally {
      clearTimeout(timer);
    }
    exchange.written.catch((error: unknown) => this.#policy.onError(url, error));
  }
}

async function requestBodyOf({
  wire,
  headers,
}: ProxyRequest): Promise<Uint8Array | AsyncIterable<Uint8Array>> {
  const lengthOrFraming = bodyEndOf(headers, 0);
  const chunks = readRequestBody(new WireBody(wire, lengthOrFraming));
  if (typeof lengthOrFraming !== "number" || lengthOrFraming > MAX_BUFFERED_BODY) return chunks;
  const buffered: Uint8Array[] = [];
  for await (const chunk of chunks) buffered.push(chunk);
  return concat(buffered);
}

async function* readRequestBody(body: WireBody): AsyncIterable<Uint8Array> {
  for (let chunk = await body.read(); chunk; chunk = await body.read()) {
    // `WireBody` falls back to reading until the connection closes only when the chunking is broken.
    if (body.end === "close")
      throw new WarcsmithError("request-refused", "the request's chunking is corrupt");
    yield chunk;
  }
  if (!body.complete)
    throw new WarcsmithError("network-failed", "the client left before its request was complete");
}

/** Copies one direction of an upgraded connection, such as a WebSocket, until it ends. Nothing is recorded. */
async function relay(from: Wire, to: Wire): Promise<void> {
  for (let chunk = await from.read(); chunk; chunk = await from.read()) await to.write(chunk);
  to.socket.destroySoon();
}
