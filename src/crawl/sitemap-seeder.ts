// Fetches sitemaps, and queues the pages that they list as seeds.
import { httpResponseOf, type RecordedExchange } from "../capture/client.js";
import { MAX_REDIRECTS, redirectTargetOf } from "../capture/redirects.js";
import { takeCredentials } from "../capture/request.js";
import { resolveReference } from "../content/references.js";
import { messageOf, WarcsmithError } from "../message/error.js";
import type { Fetcher } from "./fetcher.js";
import type { Frontier, UrlResult } from "./frontier/frontier.js";
import { directProvenance } from "./frontier/task.js";
import { parseSitemap } from "./sitemap.js";
import type { HostThrottle } from "./throttle.js";

/** How deep sitemap indexes may nest. */
const MAX_INDEX_DEPTH = 5;

/** What the response for a sitemap leads to. */
interface SitemapResponse {
  readonly redirectTarget?: URL;
  readonly pages: readonly URL[];
  readonly sitemaps: readonly URL[];
}

/** The URLs in a fetched sitemap are a server's choice, so they get none of the trust of those that the user names. */
export class SitemapSeeder {
  readonly #frontier: Frontier;
  readonly #fetcher: Fetcher;
  readonly #throttle: HostThrottle;
  readonly #signal: AbortSignal;
  readonly #seenUrls = new Set<string>();

  constructor(frontier: Frontier, fetcher: Fetcher, throttle: HostThrottle, signal: AbortSignal) {
    this.#frontier = frontier;
    this.#fetcher = fetcher;
    this.#throttle = throttle;
    this.#signal = signal;
  }

  /** Reads a sitemap, and the sitemaps that it lists. One that cannot be read counts as a seed that failed. */
  async seedFrom(url: URL, depth = 0, redirects = 0): Promise<void> {
    if (this.#seenUrls.has(url.href) && redirects === 0) return;
    this.#seenUrls.add(url.href);
    const response = await this.#fetch(url, depth, redirects);
    if (!response) return;
    for (const page of response.pages) this.#frontier.enqueue(page, directProvenance("seed"));
    if (response.redirectTarget) await this.seedFrom(response.redirectTarget, depth, redirects + 1);
    for (const sitemap of response.sitemaps) await this.seedFrom(sitemap, depth + 1);
  }

  /** Fetches one sitemap, and stores its result in the frontier. Returns `undefined` if it cannot be read. */
  async #fetch(url: URL, depth: number, redirects: number): Promise<SitemapResponse | undefined> {
    let exchange: RecordedExchange | undefined;
    try {
      if (depth > MAX_INDEX_DEPTH || redirects > MAX_REDIRECTS)
        throw new WarcsmithError("bad-sitemap", "sitemaps nest or redirect too deeply");
      exchange = await this.#fetcher.get(url, this.#throttle);
      const written = await exchange.written;
      const response = await readResponse(exchange, url);
      this.#storeResult(url, { state: "captured", written, bytes: exchange.response.contentLength });
      return response;
    } catch (error) {
      if (!this.#signal.aborted)
        this.#storeResult(url, {
          state: "failed",
          reason: { code: "sitemap-unreadable", detail: messageOf(error) },
        });
      return undefined;
    } finally {
      exchange?.release();
    }
  }

  #storeResult(url: URL, result: UrlResult): void {
    this.#frontier.requeue(url, { ...directProvenance("seed"), source: "sitemap" });
    this.#frontier.complete(url.href, result);
  }
}

async function readResponse(exchange: RecordedExchange, url: URL): Promise<SitemapResponse> {
  const http = await httpResponseOf(exchange);
  const redirectTarget = redirectTargetOf(http, url);
  if (redirectTarget) return { redirectTarget, pages: [], sitemaps: [] };
  if (exchange.truncated) throw new WarcsmithError("bad-sitemap", "it is truncated");
  if (http.status !== 200) throw new WarcsmithError("bad-sitemap", `the server answered ${http.status}`);
  const { pages, sitemaps } = parseSitemap(await http.content.bytes(), url.pathname);
  return { pages: resolveAll(pages, url), sitemaps: resolveAll(sitemaps, url) };
}

/** Resolves a sitemap's entries, and drops any credentials from them. */
function resolveAll(entries: readonly string[], base: URL): URL[] {
  const urls = entries.flatMap((entry) => resolveReference(entry, base.href) ?? []);
  for (const url of urls) takeCredentials(url);
  return urls;
}
