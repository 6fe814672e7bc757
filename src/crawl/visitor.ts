import { findInText, type References } from "../content/document.js";
import { WarcError } from "../message/problem.js";
import { messageOf } from "../message/error.js";
import { AddressRefused } from "../net/guard.js";
import type { Written } from "../write/files.js";
import type { WarcWriter } from "../write/writer.js";
import type { RecordingBrowser } from "../capture/browser.js";
import type { Capture } from "../capture/client.js";
import type { Admission, ProxyPolicy } from "../capture/recorder.js";
import { httpOf, redirectOf } from "../capture/redirects.js";
import type { Discovery } from "./discovery.js";
import { type Fetcher, isRetryable } from "./fetcher.js";
import type { Frontier, State, Task } from "./frontier.js";
import type { CrawlOptions } from "./options.js";
import type { Robots } from "./robots.js";
import { Host } from "./scheduler.js";
import { Searcher } from "./searcher.js";

export interface VisitorParts {
  readonly options: CrawlOptions;
  readonly frontier: Frontier;
  readonly discovery: Discovery;
  readonly fetcher: Fetcher;
  readonly robots: Robots | undefined;
  readonly writer: WarcWriter;
  readonly signal: AbortSignal;
  admit(url: URL): Admission;
}

/** What a capture holds for the crawl, taken before its body is freed. */
interface Digested {
  readonly status: number;
  readonly found: References | undefined;
  readonly redirect: URL | undefined;
  readonly setsCookie: boolean;
  readonly capture: Capture;
}

/** A browser would only download these. */
const NOT_A_PAGE =
  /\.(?:pdf|zip|[gx]z|tgz|tar|7z|rar|docx?|xlsx?|pptx?|od[tsp]|mp[34]|m4[av]|mov|webm|ogg|wav|jpe?g|png|gif|webp|exe|dmg|iso|deb|csv)$/i;
const MAX_TABS = 4;

/** Does one task: fetches or renders its URL, queues what that leads to, and notes the outcome once it is written. */
export class Visitor {
  readonly totals: { captured: number; failed: number; settled: number; bytes: number; pages: number };
  browser: RecordingBrowser | undefined;
  readonly #parts: VisitorParts;
  readonly #searcher = new Searcher();
  /** The pages that are in the browser now, with what their own request brought. */
  readonly #rendering = new Map<string, Digested | undefined>();
  readonly #tabs = new Set<Promise<unknown>>();
  /** The browser's captures that are not yet noted in the frontier. */
  readonly #noting = new Set<Promise<void>>();

  constructor(parts: VisitorParts) {
    this.#parts = parts;
    const { frontier } = parts;
    this.totals = {
      captured: frontier.count("state = 'captured'"),
      failed: frontier.count("state = 'failed'"),
      settled: 0,
      bytes: frontier.get<{ n: number }>("SELECT total(bytes) AS n FROM urls")!.n,
      pages: frontier.count("kind != 'asset' AND via = '' AND state IN ('captured', 'failed')"),
    };
  }

  async visit(queued: Task, host: Host, downloaded: () => void): Promise<void> {
    const { options, frontier, fetcher, signal } = this.#parts;
    const current = (): Task | undefined =>
      frontier.get<Task>(
        "SELECT id, url, kind, depth, nesting, via FROM urls WHERE id = ? AND state = 'queued'",
        queued.id,
      );
    const url = new URL(queued.url);
    try {
      const forbidden = await this.#forbids(url, host);
      if (!current()) return; // The browser has fetched it meanwhile.
      if (forbidden) return this.#settle(url, "skipped", forbidden);
      if (queued.kind !== "asset" && queued.via === "") {
        if (this.totals.pages >= (options.maxPages ?? Infinity))
          return this.#settle(url, "skipped", "the page limit was reached");
        this.totals.pages++;
      }
      const rendered =
        this.browser && queued.kind !== "asset" && !NOT_A_PAGE.test(url.pathname)
          ? await this.#render(queued, url, host)
          : undefined;
      const digested = rendered ?? (await this.#digest(await fetcher.get(url, host), url));
      downloaded();
      const written = await digested.capture.written;
      // A shorter way to it may have turned up while it was being fetched.
      const task = current();
      if (task && !(signal.aborted && digested.capture.truncated)) this.#note(task, url, digested, written);
    } catch (error) {
      if (error instanceof WarcError && error.code === "unwritable") throw error;
      if (!signal.aborted)
        this.#settle(url, error instanceof AddressRefused ? "skipped" : "failed", messageOf(error));
    }
  }

  async close(): Promise<void> {
    await this.browser?.close();
    await this.#searcher.close();
  }

  /** What the browser's proxy may fetch, and what is done with the results. */
  get policy(): ProxyPolicy {
    const { frontier, discovery } = this.#parts;
    const hosts = new Host("", Infinity, 0);
    return {
      admit: async (url) => {
        const forbidden = await this.#forbids(url, hosts).catch(messageOf);
        if (forbidden) frontier.exclude(url.href, forbidden);
        return forbidden ?? this.#parts.admit(url);
      },
      onError: (url, error) => frontier.exclude(url.href, messageOf(error)),
      onCapture: async (url, capture, method) => {
        this.#parts.fetcher.keepCookies(await httpOf(capture), url);
        const digested = await this.#digest(capture, url, false);
        if (method === "GET" && this.#rendering.has(url.href))
          return void this.#rendering.set(url.href, digested);
        const noting = capture.written.then((written) => {
          const task = { id: 0, url: url.href, kind: "asset", depth: 0, nesting: 0, via: "" } as const;
          const known = frontier.known(url);
          // Pages get a turn of their own, and part of a resource is not the resource.
          const whole =
            method === "GET" &&
            digested.status !== 206 &&
            !capture.truncated &&
            !digested.redirect &&
            !isRetryable(digested.status);
          if (!whole || (known && known.kind !== "asset") || digested.found?.link.size) return;
          if (frontier.add(url, task)) discovery.queued++;
          this.#note(task, url, digested, written);
        });
        const settled = noting.catch(() => undefined).finally(() => this.#noting.delete(settled));
        this.#noting.add(settled);
        return undefined;
      },
    };
  }

  async #forbids(url: URL, host: Host): Promise<string | undefined> {
    const rules = await this.#parts.robots?.rulesFor(url, (target) => this.#parts.fetcher.get(target, host));
    if (rules && host.name !== "" && rules.delayMs > host.delay) host.slowTo(rules.delayMs);
    return rules?.forbids(url);
  }

  async #digest(capture: Capture, url: URL, release = true): Promise<Digested> {
    try {
      const http = await httpOf(capture);
      const redirect = redirectOf(http, url);
      this.totals.bytes += capture.response.contentLength;
      const found = redirect || isRetryable(http.status) ? undefined : await this.#searcher.search(http, url);
      // An error page needs its assets like any other, but relative links on it can lead on for ever.
      if (http.status >= 400) found?.link.clear();
      return { capture, found, redirect, status: http.status, setsCookie: http.headers.has("Set-Cookie") };
    } finally {
      if (release) capture.release();
    }
  }

  /** `undefined` if the browser did not get the URL whole, in which case it is fetched plainly. */
  async #render(task: Task, url: URL, host: Host): Promise<Digested | undefined> {
    const { options, fetcher, discovery, writer } = this.#parts;
    while (this.#tabs.size >= MAX_TABS) await Promise.race(this.#tabs);
    this.#rendering.set(url.href, undefined);
    const rendering = fetcher
      .turn(host)
      .then(() => this.browser!.render(url.href, options.screenshot ?? false));
    const tab = rendering.catch(() => undefined).finally(() => this.#tabs.delete(tab));
    this.#tabs.add(tab);
    const rendered = await tab;
    const own = this.#rendering.get(url.href);
    this.#rendering.delete(url.href);
    await Promise.all(this.#noting);
    this.#parts.signal.throwIfAborted();
    if (!own || own.capture.truncated || isRetryable(own.status)) return undefined;
    // After a redirect, its target has a turn of its own.
    if (!rendered || own.redirect || !/^https?:/.test(rendered.url)) return own;

    if (own.status < 400)
      discovery.document(findInText(rendered.html, "html", rendered.url), task, new URL(rendered.url));
    if (!rendered.screenshot) return own;
    const picture = {
      type: "resource",
      url: `urn:screenshot:${own.capture.response.url}`,
      contentType: "image/png",
      body: rendered.screenshot,
    };
    return { ...own, capture: { ...own.capture, written: writer.write(picture) } };
  }

  #note(
    task: Task,
    url: URL,
    { capture, found, redirect, setsCookie, status }: Digested,
    written: Written,
  ): void {
    const { discovery, frontier, options } = this.#parts;
    const { truncated, response } = capture;
    const asked = truncated === "length" || (truncated === "time" && options.maxTime !== undefined);
    const failed = isRetryable(status) || (truncated !== undefined && !asked);
    const remark = truncated
      ? `the response is truncated (${truncated})`
      : status >= 400
        ? `the server answered ${status}`
        : undefined;
    this.#settle(url, failed ? "failed" : "captured", remark, written, response.contentLength);
    if (found) discovery.document(found, task, url);
    const endless = redirect && discovery.redirect(task, redirect, setsCookie);
    if (!endless) return;
    frontier.run("UPDATE urls SET state = 'failed', reason = ? WHERE url = ?", endless, url.href);
    this.totals.captured--;
    this.totals.failed++;
  }

  #settle(url: URL, state: State, reason: string | undefined, written?: Written, bytes?: number): void {
    if (!this.#parts.frontier.settle(url.href, state, reason, written, bytes)) return;
    this.totals.settled++;
    if (state === "captured" || state === "failed") this.totals[state]++;
  }
}
