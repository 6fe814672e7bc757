import { checkCount } from "../read/reader.js";
import { type Connection, Dialer, type DialOptions } from "../net/dialer.js";
import { Pool } from "../net/pool.js";
import type { Wire } from "../net/wire.js";
import type { WarcWriter } from "../write/writer.js";
import { type Archived, Archiver, type Originals } from "./archiver.js";
import { NoAnswer, type Outgoing, Stop, transfer, type Transferred, type Truncation } from "./transfer.js";

export interface ClientOptions extends DialOptions {
  /** Milliseconds to wait for a connection, and for each byte after that. 60,000 by default; 0 waits for ever. */
  readonly readTimeout?: number | undefined;
  /** Milliseconds after which a response is cut, and marked as truncated. */
  readonly maxTime?: number | undefined;
  /** Bytes after which a response is cut, and marked as truncated. Its header is always kept whole. */
  readonly maxLength?: number | undefined;
  /** Stores credentials as they were sent. */
  readonly keepCredentials?: boolean | undefined;
  /** `false` stores a repeated payload again, rather than as a revisit. */
  readonly dedupe?: boolean | undefined;
}

export interface Sending extends Outgoing {
  /** The user named this host, so it may have a private address. */
  readonly mayBePrivate: boolean;
  /**
   * The request carries what a user supplied, so credentials are masked in both directions. With `"request"`, it is
   * known to hold no login, so the cookies that the server sets are kept.
   */
  readonly personal: boolean | "request";
  readonly signal?: AbortSignal | undefined;
}

export interface Capture extends Archived {
  readonly truncated: Truncation | undefined;
  readonly address: string | undefined;
  /** Whether the response's end was marked by the end of the connection. */
  readonly closed: boolean;
  /** After a 101, the connection, which is now the caller's. */
  readonly upgraded: Wire | undefined;
  /** Frees a large response's temporary file, once it is written. Call it when done with `response`. */
  readonly release: () => void;
}

/** Holds nothing but these two, so that it does not keep a response alive. */
function releaser(settled: Promise<void>, free: (() => void) | undefined): () => void {
  return () => void settled.then(free);
}

/** An HTTP/1.1 client that writes the exact bytes of each request and response to an archive. */
export class RecordingClient {
  readonly dialer: Dialer;
  readonly #options: ClientOptions;
  readonly #writer: WarcWriter;
  readonly #archiver: Archiver;
  readonly #pool = new Pool();

  constructor(writer: WarcWriter, options: ClientOptions, originals?: Originals) {
    checkCount("readTimeout", options.readTimeout, 0);
    checkCount("maxTime", options.maxTime, 1);
    checkCount("maxLength", options.maxLength, 1);
    this.dialer = new Dialer(options);
    this.#options = options;
    this.#writer = writer;
    this.#archiver = new Archiver(writer, options.dedupe !== false && (originals ?? true));
  }

  /** Makes one exchange, without following redirects. It throws only if no byte of a response came. */
  async send(request: Sending): Promise<Capture> {
    await this.#writer.ready;
    const date = new Date();
    const { connection, transferred } = await this.#exchange(request);
    const { truncated, after, response, sentBody } = transferred;
    const mask = !this.#options.keepCredentials && request.personal;
    const archived = await this.#archiver.archive(request, transferred, {
      date,
      address: connection.address,
      mask,
    });
    const settled = archived.written.then(sentBody.free, sentBody.free ?? ((): void => undefined));
    const upgraded = after === "upgrade" ? connection.wire : undefined;
    return {
      ...archived,
      truncated,
      address: connection.address,
      closed: after === "close",
      upgraded,
      release: releaser(settled, response.free),
    };
  }

  close(): void {
    this.#pool.close();
  }

  async #exchange(request: Sending): Promise<{ connection: Connection; transferred: Transferred }> {
    const { url, method, body, mayBePrivate, signal } = request;
    const { readTimeout = 60_000, maxTime, maxLength = Infinity } = this.#options;
    // A connection that was allowed to be private is not lent to a request that is not.
    const key = `${mayBePrivate} ${url.origin}`;
    const repeatable = /^(?:GET|HEAD|OPTIONS)$/.test(method) && (!body || body instanceof Uint8Array);
    let connection: Connection | undefined;
    let dialling: AbortController | undefined;
    let stopped: Stop | undefined;
    const stop = (reason: Stop): void => {
      stopped ??= reason;
      dialling?.abort(reason);
      connection?.wire.socket.destroy(reason);
    };
    const onAbort = (): void =>
      stop(
        signal!.reason instanceof Stop
          ? signal!.reason
          : new Stop("unspecified", "the request was cancelled"),
      );
    const onTimeout = (): void => stop(new Stop("time", `nothing came for ${readTimeout} ms`));
    signal?.throwIfAborted();
    signal?.addEventListener("abort", onAbort);
    const deadline =
      maxTime === undefined
        ? undefined
        : setTimeout(() => stop(new Stop("time", `no answer within ${maxTime} ms`)), maxTime);

    try {
      for (;;) {
        // A server may close an idle connection just as it is reused, so only what may be sent twice risks that.
        const reused = (connection = repeatable ? this.#pool.take(key) : undefined) !== undefined;
        if (!connection) {
          dialling = new AbortController();
          const timer = readTimeout > 0 ? setTimeout(onTimeout, readTimeout) : undefined;
          connection = await this.dialer
            .dial(url, mayBePrivate, dialling.signal)
            .finally(() => clearTimeout(timer));
        }
        const { socket } = connection.wire;
        socket.setTimeout(readTimeout).on("timeout", onTimeout);
        try {
          const transferred = await transfer(connection, request, maxLength);
          socket.setTimeout(0).off("timeout", onTimeout);
          if (transferred.after === "reuse") this.#pool.put(key, connection);
          else if (transferred.after === "close") socket.destroy();
          return { connection, transferred };
        } catch (error) {
          socket.destroy();
          if (!(error instanceof NoAnswer && reused && !stopped)) throw error;
        }
      }
    } finally {
      clearTimeout(deadline);
      signal?.removeEventListener("abort", onAbort);
    }
  }
}
