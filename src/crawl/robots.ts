// Fetches, parses and caches each origin's robots.txt, as RFC 9309 describes.
import { LRUCache } from "lru-cache";
import robotsParser from "robots-parser";
import { httpResponseOf } from "../capture/client.js";
import { redirectTargetOf } from "../capture/redirects.js";
import type { HttpResponse } from "../http/message.js";
import { firstBytes, KIB, percentUnescape } from "../message/bytes.js";
import { messageOf } from "../message/error.js";
import type { Fetcher } from "./fetcher.js";
import type { CrawlReason } from "./reasons.js";
import type { HostThrottle } from "./throttle.js";

/** What an origin's robots.txt says to this crawler. */
export interface RobotsRules {
  /** Why a URL may not be fetched, or `undefined` if it may. */
  exclusionOf(url: URL): CrawlReason | undefined;
  readonly crawlDelayMs: number;
}

// RFC 9309 asks a crawler to read at least 500 KiB and to follow five redirects, and lets it cache a file for a day.
const MAX_ROBOTS_BYTES = 512 * KIB;
const MAX_ROBOTS_REDIRECTS = 5;
const DAY_MS = 86_400_000;
/** A server that could not be reached is tried again after this long. */
const FAILURE_CACHE_MS = 30_000;
const MAX_CACHED_ORIGINS = 2000;

const ALLOW_ALL: RobotsRules = { exclusionOf: () => undefined, crawlDelayMs: 0 };

function disallowAll(reason: CrawlReason): RobotsRules {
  return { exclusionOf: () => reason, crawlDelayMs: 0 };
}

export class RobotsCache {
  readonly #fetcher: Fetcher;
  readonly #productToken: string;
  readonly #rulesByOrigin = new LRUCache<string, Promise<RobotsRules>>({
    max: MAX_CACHED_ORIGINS,
    ttl: DAY_MS,
  });

  constructor(fetcher: Fetcher, userAgent: string) {
    this.#fetcher = fetcher;
    this.#productToken = productTokenOf(userAgent);
  }

  /** The rules of a URL's origin. It rejects if the server cannot be reached. */
  rulesFor({ origin }: URL, throttle: HostThrottle): Promise<RobotsRules> {
    const cached = this.#rulesByOrigin.get(origin);
    if (cached) return cached;
    const rules = this.#fetchRules(origin, throttle);
    this.#rulesByOrigin.set(origin, rules);
    rules.catch(() => this.#rulesByOrigin.set(origin, rules, { ttl: FAILURE_CACHE_MS }));
    return rules;
  }

  async #fetchRules(origin: string, throttle: HostThrottle): Promise<RobotsRules> {
    let url: URL | undefined = new URL("/robots.txt", origin);
    for (let redirects = 0; url && redirects <= MAX_ROBOTS_REDIRECTS; redirects++) {
      let exchange;
      try {
        exchange = await this.#fetcher.get(url, throttle);
      } catch (error) {
        if (redirects === 0) throw error;
        // A redirect to a server that cannot be reached counts as a missing file.
        return ALLOW_ALL;
      }
      try {
        const http = await httpResponseOf(exchange);
        if (http.status >= 500 || http.status === 429)
          return disallowAll({ code: "robots-unavailable", detail: String(http.status) });
        if (http.status >= 200 && http.status < 300) return await this.#parse(origin, http);
        url = redirectTargetOf(http, url);
      } catch (error) {
        return disallowAll({ code: "robots-unreadable", detail: messageOf(error) });
      } finally {
        exchange.release();
      }
    }
    return ALLOW_ALL;
  }

  async #parse(origin: string, http: HttpResponse): Promise<RobotsRules> {
    const bytes = await firstBytes(http.content, MAX_ROBOTS_BYTES);
    const text = new TextDecoder().decode(bytes.subarray(0, MAX_ROBOTS_BYTES));
    // The package is the function itself, although its types declare that as a default export.
    const parse = robotsParser as unknown as typeof robotsParser.default;
    const robots = parse(`${origin}/robots.txt`, decodeUnreserved(text));
    const token = this.#productToken;
    const crawlDelaySeconds = Math.max(0, robots.getCrawlDelay(token) ?? 0);
    return {
      crawlDelayMs: Math.min(1000 * crawlDelaySeconds, DAY_MS),
      exclusionOf(url) {
        const isDisallowed =
          url.pathname !== "/robots.txt" && robots.isDisallowed(decodeUnreserved(url.href), token);
        return isDisallowed ? { code: "robots-disallowed" } : undefined;
      },
    };
  }
}

/** The name by which robots.txt addresses a crawler: `Bot` for both `Bot/1.0` and `Mozilla/5.0 (compatible; Bot)`. */
function productTokenOf(userAgent: string): string {
  return /compatible; *([\w-]+)/i.exec(userAgent)?.[1] ?? /[\w-]*/.exec(userAgent)![0];
}

/** Decodes the escapes of unreserved characters, because the parser does not know that `%62` is `b`. */
function decodeUnreserved(text: string): string {
  return text.replace(/%[\da-f]{2}/gi, (escape) => {
    const character = percentUnescape(escape);
    return /[\w.~-]/.test(character) ? character : escape;
  });
}
