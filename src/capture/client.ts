// The HTTP/1.1 client behind everything that captures. It writes each request and response to an archive.
import type { Socket } from "node:net";
import type { Evidence } from "../http/masking/evidence.js";
import type { HttpResponse } from "../http/message.js";
import { type Connection, Dialer } from "../net/dialer.js";
import { ConnectionPool } from "../net/connection-pool.js";
import type { Wire } from "../net/wire.js";
import { checkCount } from "../read/reader.js";
import { OriginalCache } from "../tools/dedupe/originals.js";
import type { WarcWriter } from "../write/writer.js";
import { type ArchivedExchange, Archiver, type PayloadIndex } from "./archiver.js";
import type { MaskingMode } from "./exchange-masking.js";
import type { ClientOptions } from "./options.js";
import type { OutgoingRequest } from "./request.js";
import {
  NoResponse,
  type ResponseDataListener,
  transfer,
  type TransferResult,
  TransferStopped,
  type Truncation,
} from "./transfer.js";
import { MAX_TIMER_MS, startTimer } from "../runtime/timers.js";

/** A request, with how to send it and how to store it. */
export interface RecordingRequest extends OutgoingRequest {
  /** Whether the host may have a private address, as it may when the user has named it. */
  readonly mayBePrivate: boolean;
  readonly masking: MaskingMode;
  readonly onData?: ResponseDataListener | undefined;
  readonly signal?: AbortSignal | undefined;
}

/** A request and response that are complete, and whose records are queued for writing. */
export interface RecordedExchange extends ArchivedExchange {
  readonly truncated: Truncation | undefined;
  /** Whether the connection was closed after the response, which may be all that marks the response's end. */
  readonly connectionClosed: boolean;
  /** The connection after a 101 response. The caller has to close it. */
  readonly upgradedConnection: Wire | undefined;
  /** Frees a large response's temporary file as soon as it is written. Call it when you are done with `response`. */
  readonly release: () => void;
}

const DEFAULT_READ_TIMEOUT_MS = 60_000;
/** How many payloads are remembered for revisit records, unless the caller brings an index of its own. */
const MAX_REMEMBERED_PAYLOADS = 200_000;

/** The parsed HTTP response of an exchange. */
export async function httpResponseOf({ response }: RecordedExchange): Promise<HttpResponse> {
  return (await response.http()) as HttpResponse;
}

/** An HTTP/1.1 client that writes the exact bytes of each request and response to an archive. */
export class RecordingClient {
  readonly dialer: Dialer;
  readonly #options: ClientOptions;
  readonly #readTimeout: number;
  readonly #writer: WarcWriter;
  readonly #archiver: Archiver;
  readonly #idleConnections = new ConnectionPool();
  /** The exchanges whose response has been passed on whole, but has not yet been searched for secrets. */
  readonly #unsearched = new Set<Promise<unknown>>();

  constructor(writer: WarcWriter, options: ClientOptions, payloads?: PayloadIndex) {
    checkCount("readTimeout", options.readTimeout, 0);
    checkCount("maxTime", options.maxTime, 1);
    checkCount("maxLength", options.maxLength, 1);
    this.dialer = new Dialer(options);
    this.#options = options;
    this.#readTimeout = options.readTimeout ?? DEFAULT_READ_TIMEOUT_MS;
    this.#writer = writer;
    this.#archiver =
      options.dedupe === false
        ? new Archiver(writer, undefined)
        : new Archiver(writer, payloads ?? new OriginalCache(MAX_REMEMBERED_PAYLOADS));
  }

  /** What has been learned about the secrets in the traffic. */
  get evidence(): Evidence {
    return this.#archiver.evidence;
  }

  /** Makes one exchange, without following redirects. It throws only if no byte of a response arrived. */
  send(request: RecordingRequest): Promise<RecordedExchange> {
    const control = new TransferControl(() => this.#unsearched.add(settled));
    const exchange = this.#exchange(request, control);
    const forget = (): boolean => this.#unsearched.delete(settled);
    const settled: Promise<unknown> = exchange.then(forget, forget);
    return exchange;
  }

  async #exchange(request: RecordingRequest, control: TransferControl): Promise<RecordedExchange> {
    // A proxy's client can send a form or use a token before the response that brought it has been searched.
    const earlierExchanges = [...this.#unsearched];
    await this.#writer.ready;
    const date = new Date();
    const { connection, result } = await this.#transferWithinLimits(request, control);
    const masking = this.#options.keepCredentials ? "none" : request.masking;
    if (masking !== "none") await Promise.all(earlierExchanges);
    const archived = await this.#archiver.archive(request, result, {
      date,
      address: connection.address,
      masking,
    });
    const requestFreed = freeWhenSettled(archived.written, result.requestBody.free);
    return {
      ...archived,
      truncated: result.truncated,
      connectionClosed: result.connectionUse === "close",
      upgradedConnection: result.connectionUse === "upgrade" ? connection.wire : undefined,
      release: releaseFunction(requestFreed, result.response.free),
    };
  }

  /** Closes the idle connections. */
  close(): void {
    this.#idleConnections.close();
  }

  /** Transfers a request, and stops that when its signal aborts or `maxTime` has passed. */
  async #transferWithinLimits(
    request: RecordingRequest,
    control: TransferControl,
  ): Promise<FinishedTransfer> {
    const { signal } = request;
    const { maxTime } = this.#options;
    const onAbort = (): void => control.stop(stopReasonOf(signal!));
    const onDeadline = (): void =>
      control.stop(new TransferStopped("time", `no answer within ${maxTime} ms`));
    signal?.throwIfAborted();
    signal?.addEventListener("abort", onAbort);
    const deadline = maxTime === undefined ? undefined : startTimer(onDeadline, maxTime);
    try {
      return await this.#transferOnAnyConnection(request, control);
    } finally {
      deadline?.cancel();
      signal?.removeEventListener("abort", onAbort);
    }
  }

  /** Tries the idle connections to the origin, and then a new one. */
  async #transferOnAnyConnection(
    request: RecordingRequest,
    control: TransferControl,
  ): Promise<FinishedTransfer> {
    // A server may close an idle connection just as it is reused, so only a request that can be repeated risks that.
    while (canBeRepeated(request)) {
      const idleConnection = this.#idleConnections.take(poolKeyOf(request));
      if (!idleConnection) break;
      try {
        return await this.#transferOn(idleConnection, request, control);
      } catch (error) {
        if (!(error instanceof NoResponse) || control.isStopped) throw error;
      }
    }
    return this.#transferOn(await this.#dial(request, control), request, control);
  }

  async #dial({ url, mayBePrivate }: RecordingRequest, control: TransferControl): Promise<Connection> {
    const onTimeout = (): void => control.stop(this.#readTimeoutError());
    const timer = this.#readTimeout > 0 ? startTimer(onTimeout, this.#readTimeout) : undefined;
    control.dialling = new AbortController();
    try {
      return await this.dialer.dial(url, mayBePrivate, control.dialling.signal);
    } finally {
      timer?.cancel();
    }
  }

  async #transferOn(
    connection: Connection,
    request: RecordingRequest,
    control: TransferControl,
  ): Promise<FinishedTransfer> {
    const { socket } = connection.wire;
    const { maxLength = Infinity } = this.#options;
    const onTimeout = (): void => control.stop(this.#readTimeoutError());
    control.socket = socket;
    socket.setTimeout(Math.min(this.#readTimeout, MAX_TIMER_MS)).on("timeout", onTimeout);
    try {
      const result = await transfer(connection, request, {
        maxLength,
        onData: request.onData,
        onBodyEnd: control.onBodyEnd,
      });
      socket.setTimeout(0).off("timeout", onTimeout);
      if (result.connectionUse === "reuse") this.#idleConnections.put(poolKeyOf(request), connection);
      else if (result.connectionUse === "close") socket.destroy();
      return { connection, result };
    } catch (error) {
      socket.destroy();
      throw error;
    }
  }

  #readTimeoutError(): TransferStopped {
    return new TransferStopped("time", `nothing came for ${this.#readTimeout} ms`);
  }
}

interface FinishedTransfer {
  readonly connection: Connection;
  readonly result: TransferResult;
}

/** Follows a request, and stops it whether it is still dialling or already has a socket. */
class TransferControl {
  dialling: AbortController | undefined;
  socket: Socket | undefined;
  isStopped = false;
  readonly onBodyEnd: () => void;

  constructor(onBodyEnd: () => void) {
    this.onBodyEnd = onBodyEnd;
  }

  stop(reason: TransferStopped): void {
    this.isStopped = true;
    this.dialling?.abort(reason);
    this.socket?.destroy(reason);
  }
}

function stopReasonOf({ reason }: AbortSignal): TransferStopped {
  if (reason instanceof TransferStopped) return reason;
  return new TransferStopped("unspecified", "the request was cancelled");
}

function canBeRepeated({ head, body }: OutgoingRequest): boolean {
  return /^(?:GET|HEAD|OPTIONS)$/.test(head.method) && (!body || body instanceof Uint8Array);
}

/** A connection that was allowed to reach a private address is never reused for a request that is not. */
function poolKeyOf({ url, mayBePrivate }: RecordingRequest): string {
  return `${mayBePrivate} ${url.origin}`;
}

function freeWhenSettled(written: Promise<unknown>, free: (() => void) | undefined): Promise<void> {
  const onSettled = (): void => free?.();
  return written.then(onSettled, onSettled);
}

/** This is a separate function so that the closure does not keep the response alive. */
function releaseFunction(settled: Promise<void>, free: (() => void) | undefined): () => void {
  return () => {
    void settled.then(free);
  };
}
