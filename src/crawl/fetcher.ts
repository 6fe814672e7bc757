// Makes a crawl's GET requests: in turn with the host's other requests, with cookies, and with retries.
import { setTimeout as sleep } from "node:timers/promises";
import { CookieJar } from "tough-cookie";
import { httpResponseOf, type RecordedExchange, type RecordingClient } from "../capture/client.js";
import type { RequestPolicy } from "../capture/request-policy.js";
import { hasName, OutgoingHead } from "../capture/request.js";
import { NoResponse, TransferStopped } from "../capture/transfer.js";
import type { HttpResponse } from "../http/message.js";
import { retryAfterMs } from "../http/retry-after.js";
import type { FieldPair } from "../write/fields.js";
import type { HostThrottle } from "./throttle.js";

/** The wait before the first retry. It doubles for each further one. */
const FIRST_BACKOFF_MS = 500;
const MAX_BACKOFF_MS = 600_000;
/** Browsers ignore a longer cookie too. */
const MAX_COOKIE_LENGTH = 4096;
const RETRYABLE_STATUSES = new Set([429, 500, 502, 503, 504]);
/** With these statuses a server asks for fewer requests, so its whole host is paused. */
const OVERLOAD_STATUSES = new Set([429, 503]);
const TRANSIENT_SYSTEM_CODES = new Set([
  "ECONNRESET",
  "ECONNREFUSED",
  "ETIMEDOUT",
  "EPIPE",
  "EAI_AGAIN",
  "EHOSTUNREACH",
]);

/** Whether a status means that the same request may succeed later. */
export function isRetryableStatus(status: number): boolean {
  return RETRYABLE_STATUSES.has(status);
}

export class Fetcher {
  readonly #client: RecordingClient;
  readonly #requestPolicy: RequestPolicy;
  readonly #maxRetries: number;
  readonly #signal: AbortSignal;
  readonly #cookieJar = new CookieJar(undefined, { looseMode: true });
  /** Looking in the jar is slow, so that is left out until a server has set a cookie. */
  #hasCookies = false;

  constructor(
    client: RecordingClient,
    requestPolicy: RequestPolicy,
    maxRetries: number,
    signal: AbortSignal,
  ) {
    this.#client = client;
    this.#requestPolicy = requestPolicy;
    this.#maxRetries = maxRetries;
    this.#signal = signal;
  }

  /** Returns the last attempt's exchange, which the caller has to release. Every response is recorded. */
  async get(url: URL, throttle: HostThrottle): Promise<RecordedExchange> {
    for (let retries = 0; ; retries++) {
      await throttle.waitForTurn(this.#signal);
      const isLastAttempt = retries === this.#maxRetries;
      let backoffMs = Math.min(FIRST_BACKOFF_MS * 2 ** retries, MAX_BACKOFF_MS);
      try {
        const exchange = await this.#getOnce(url);
        const http = await httpResponseOf(exchange);
        if (OVERLOAD_STATUSES.has(http.status)) {
          backoffMs = Math.min(
            Math.max(2 * backoffMs, retryAfterMs(http.headers.first("Retry-After"))),
            MAX_BACKOFF_MS,
          );
          throttle.pause(backoffMs);
        }
        const isWorthRetrying = isRetryableStatus(http.status) || exchange.truncated === "disconnect";
        if (isLastAttempt || !isWorthRetrying) return exchange;
        exchange.release();
      } catch (error) {
        if (isLastAttempt || !isTransient(error) || this.#signal.aborted) throw error;
      }
      await sleep(backoffMs, undefined, { signal: this.#signal });
    }
  }

  /** Keeps the cookies that a response sets, for later requests. */
  storeCookies({ headers }: HttpResponse, url: URL): void {
    for (const cookie of headers.all("Set-Cookie")) {
      if (cookie.length > MAX_COOKIE_LENGTH || /[\0-\x1f\x7f]/.test(cookie)) continue;
      this.#cookieJar.setCookieSync(cookie, url.href, { ignoreError: true });
      this.#hasCookies = true;
    }
  }

  async #getOnce(url: URL): Promise<RecordedExchange> {
    const { fields, mayBePrivate, masking } = this.#requestPolicy.settingsFor(url);
    const head = OutgoingHead.create("GET", url, this.#withCookies(fields, url));
    const exchange = await this.#client.send({ url, head, mayBePrivate, masking, signal: this.#signal });
    exchange.upgradedConnection?.socket.destroy();
    this.storeCookies(await httpResponseOf(exchange), url);
    return exchange;
  }

  /** Joins the user's cookies and the jar's into one `Cookie` header. */
  #withCookies(fields: readonly FieldPair[], url: URL): FieldPair[] {
    const cookies = fields.filter((field) => hasName(field, "cookie")).map(([, value]) => value);
    if (this.#hasCookies) cookies.push(this.#cookieJar.getCookieStringSync(url.href));
    const cookieHeader = cookies.filter((cookie) => cookie !== "").join("; ");
    const otherFields = fields.filter((field) => !hasName(field, "cookie"));
    return cookieHeader === "" ? otherFields : [...otherFields, ["Cookie", cookieHeader]];
  }
}

/** Whether an error, or the error that caused it, is a network failure that may not happen again. */
function isTransient(error: unknown): boolean {
  if (error instanceof NoResponse || error instanceof TransferStopped) return true;
  if (!(error instanceof Error)) return false;
  const { code = "" } = error as NodeJS.ErrnoException;
  return TRANSIENT_SYSTEM_CODES.has(code) || isTransient(error.cause);
}
