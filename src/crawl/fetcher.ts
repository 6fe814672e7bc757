import { setTimeout as sleep } from "node:timers/promises";
import { CookieJar } from "tough-cookie";
import type { HttpResponse } from "../http/message.js";
import { type Field, toFields } from "../write/fields.js";
import type { Capture, RecordingClient } from "../capture/client.js";
import { isSecretHeader, Masker } from "../http/masking.js";
import type { Admission } from "../capture/recorder.js";
import { httpOf } from "../capture/redirects.js";
import { headerLines, isNamed, requestHead, takeCredentials } from "../capture/request-head.js";
import { NoAnswer, Stop } from "../capture/transfer.js";
import type { CrawlOptions } from "./options.js";
import type { Host } from "./scheduler.js";
import type { Scope } from "./scope.js";

const MAX_BACKOFF_MS = 600_000;
const PASSING = new Set(["ECONNRESET", "ECONNREFUSED", "ETIMEDOUT", "EPIPE", "EAI_AGAIN", "EHOSTUNREACH"]);

export function isRetryable(status: number): boolean {
  return [429, 500, 502, 503, 504].includes(status);
}

/** The headers that a user gave. Credentials among them, and those of seeds' URLs, go to the seeds' origins alone. */
export class Identity {
  readonly #open: Field[];
  readonly #secret: Field[];
  readonly #origins = new Map<string, Field[]>();
  #secretInQuery = false;

  constructor({ headers, userAgent }: Pick<CrawlOptions, "headers" | "userAgent">) {
    const fields = [
      ...toFields(userAgent === undefined ? undefined : { "User-Agent": userAgent }),
      ...toFields(headers),
    ];
    headerLines(fields);
    this.#open = fields.filter(([name]) => !isSecretHeader(name));
    this.#secret = fields.filter(([name]) => isSecretHeader(name));
  }

  /** Takes the credentials out of a URL that the user gave. */
  trust(url: URL): void {
    const own = takeCredentials(url);
    this.#secretInQuery ||= new Masker().url(url.search) !== url.search;
    if (own.length > 0 || (this.#secret.length > 0 && !this.#origins.has(url.origin))) {
      this.#origins.set(url.origin, [
        ...own,
        ...this.#secret.filter((field) => own.length === 0 || !isNamed(field, "authorization")),
      ]);
    }
  }

  /** Cookies may carry a login to other origins, so once there are credentials, every exchange is masked. */
  admission(url: URL, scope: Scope): Admission {
    return {
      fields: [...this.#open, ...(this.#origins.get(url.origin) ?? [])],
      personal: this.#origins.size > 0 || this.#secretInQuery,
      mayBePrivate: scope.mayBePrivate(url),
    };
  }
}

/** Makes a crawl's requests: in turn with the host's others, with cookies, and again after a passing failure. */
export class Fetcher {
  readonly #client: RecordingClient;
  readonly #admit: (url: URL) => Admission;
  readonly #retries: number;
  readonly #signal: AbortSignal;
  readonly #jar = new CookieJar(undefined, { looseMode: true });
  #hasCookies = false;

  constructor(client: RecordingClient, admit: (url: URL) => Admission, retries: number, signal: AbortSignal) {
    this.#client = client;
    this.#admit = admit;
    this.#retries = retries;
    this.#signal = signal;
  }

  /** Waits for a host's next free moment. A pause that begins meanwhile is waited out too. */
  async turn(host: Host): Promise<void> {
    for (let wait = host.book(); wait > 0; wait = host.pausedUntil > Date.now() ? host.book() : 0)
      await sleep(wait, undefined, { signal: this.#signal });
  }

  /** Returns the last try's capture. Every try that gets an answer is recorded. */
  async get(url: URL, host: Host): Promise<Capture> {
    for (let tries = 0; ; tries++) {
      await this.turn(host);
      const last = tries === this.#retries;
      let pause = 500 * 2 ** tries;
      try {
        const capture = await this.#once(url);
        const http = await httpOf(capture);
        if (http.status === 429 || http.status === 503)
          host.pause((pause = Math.min(Math.max(2 * pause, retryAfter(http)), MAX_BACKOFF_MS)));
        if (last || !(isRetryable(http.status) || capture.truncated === "disconnect")) return capture;
        capture.release();
      } catch (error) {
        const passing =
          error instanceof NoAnswer ||
          error instanceof Stop ||
          PASSING.has(String((error as NodeJS.ErrnoException).code));
        if (last || !passing || this.#signal.aborted) throw error;
      }
      await sleep(Math.min(pause, MAX_BACKOFF_MS), undefined, { signal: this.#signal });
    }
  }

  async #once(url: URL): Promise<Capture> {
    const admission = this.#admit(url);
    const given = admission.fields.filter((field) => isNamed(field, "cookie")).map(([, value]) => value);
    const cookies = [...given, this.#hasCookies ? this.#jar.getCookieStringSync(url.href) : ""]
      .filter(Boolean)
      .join("; ");
    const fields = [
      ...admission.fields.filter((field) => !isNamed(field, "cookie")),
      ...toFields(cookies ? { Cookie: cookies } : undefined),
    ];
    const capture = await this.#client.send({
      ...admission,
      url,
      method: "GET",
      head: requestHead("GET", url, fields),
      signal: this.#signal,
    });
    capture.upgraded?.socket.destroy();
    this.keepCookies(await httpOf(capture), url);
    return capture;
  }

  keepCookies({ headers }: HttpResponse, url: URL): void {
    for (const cookie of headers.all("Set-Cookie")) {
      if (cookie.length > 4096 || /[\0-\x1f\x7f]/.test(cookie)) continue;
      this.#jar.setCookieSync(cookie, url.href, { ignoreError: true });
      this.#hasCookies = true;
    }
  }
}

function retryAfter({ headers }: HttpResponse): number {
  const value = headers.first("Retry-After") ?? "";
  return (/^\d+$/.test(value) ? 1000 * Number(value) : Date.parse(value) - Date.now()) || 0;
}
