import parser from "robots-parser";
import { firstBytes, KIB, percentUnescape } from "../message/bytes.js";
import { messageOf } from "../message/error.js";
import type { Capture } from "../capture/client.js";
import { httpOf, redirectOf } from "../capture/redirects.js";

/** What an origin's robots.txt says to this crawler. */
export interface Rules {
  /** Why a URL may not be fetched. */
  forbids(url: URL): string | undefined;
  readonly delayMs: number;
}

const OPEN: Rules = { forbids: () => undefined, delayMs: 0 };
/** RFC 9309 asks for at least 500 KiB and five redirects, and lets a file be kept for a day. */
const MAX_SIZE = 512 * KIB;
const MAX_REDIRECTS = 5;
const MAX_AGE_MS = 86_400_000;
const MAX_ORIGINS = 2000;

/** The parser does not know that `%62` is `b`. */
function unreserved(text: string): string {
  return text.replace(/%[\da-f]{2}/gi, (escape) => /[\w.~-]/.exec(percentUnescape(escape))?.[0] ?? escape);
}

/** Fetches each origin's robots.txt once, as RFC 9309 has it. */
export class Robots {
  readonly #token: string;
  readonly #cache = new Map<string, { rules: Promise<Rules>; since: number }>();

  constructor(userAgent: string) {
    this.#token = /compatible; *([\w-]+)/i.exec(userAgent)?.[1] ?? /[\w-]*/.exec(userAgent)![0];
  }

  /** Rejects if the server cannot be reached. */
  rulesFor({ origin }: URL, get: (url: URL) => Promise<Capture>): Promise<Rules> {
    let entry = this.#cache.get(origin);
    this.#cache.delete(origin);
    if (!entry || Date.now() - entry.since > MAX_AGE_MS)
      entry = { rules: this.#load(origin, get), since: Date.now() };
    this.#cache.set(origin, entry);
    if (this.#cache.size > MAX_ORIGINS) this.#cache.delete(this.#cache.keys().next().value!);
    // A failure is not held against the host for long.
    const failed = entry;
    entry.rules.catch(() => (failed.since = Math.min(failed.since, Date.now() - MAX_AGE_MS + 30_000)));
    return entry.rules;
  }

  async #load(origin: string, get: (url: URL) => Promise<Capture>): Promise<Rules> {
    let url: URL | undefined = new URL("/robots.txt", origin);
    for (let redirects = 0; url && redirects <= MAX_REDIRECTS; redirects++) {
      const capture: Capture | undefined = await get(url).catch((error: unknown) =>
        redirects === 0 ? Promise.reject(error as Error) : undefined,
      );
      if (!capture) break;
      try {
        const http = await httpOf(capture);
        if (http.status >= 500 || http.status === 429)
          return {
            delayMs: 0,
            forbids: () => `robots.txt answered ${http.status}, which forbids everything`,
          };
        if (http.status >= 200 && http.status < 300)
          return this.#parse(origin, await firstBytes(http.content, MAX_SIZE));
        url = redirectOf(http, url);
      } catch (error) {
        return { delayMs: 0, forbids: () => `robots.txt is unreadable (${messageOf(error)})` };
      } finally {
        capture.release();
      }
    }
    return OPEN;
  }

  #parse(origin: string, bytes: Uint8Array): Rules {
    const robots = (parser as unknown as typeof parser.default)(
      `${origin}/robots.txt`,
      unreserved(new TextDecoder().decode(bytes.subarray(0, MAX_SIZE))),
    );
    return {
      delayMs: 1000 * Math.min(Math.max(0, robots.getCrawlDelay(this.#token) ?? 0), 86_400),
      forbids: (url) =>
        robots.isDisallowed(unreserved(url.href), this.#token) && url.pathname !== "/robots.txt"
          ? "robots.txt forbids it"
          : undefined,
    };
  }
}
