import { setMaxListeners } from "node:events";

import { messageOf, OptionError } from "../message/error.js";
import type { Written } from "../write/files.js";
import { findBrowser } from "../browser/chromium.js";
import { RecordingBrowser } from "../capture/browser.js";
import { RecordingClient } from "../capture/client.js";
import type { Admission } from "../capture/recorder.js";
import { USER_AGENT } from "../capture/request-head.js";
import { Stop } from "../capture/transfer.js";
import { Discovery } from "./discovery.js";
import { Fetcher, Identity } from "./fetcher.js";
import type { State } from "./frontier.js";
import { checkCrawlOptions, type CrawlOptions, type CrawlProgress, type CrawlSummary } from "./options.js";
import { CrawlOutput } from "./output.js";
import { StoredPayloads } from "./payloads.js";
import { Robots } from "./robots.js";
import { Host, Scheduler } from "./scheduler.js";
import { Scope } from "./scope.js";
import { namedUrls, readSitemaps } from "./seeds.js";
import { Visitor } from "./visitor.js";

const COMMIT_MS = 250;
/** Without it, one endless stream would hold a crawl for ever. */
const DEFAULT_MAX_TIME_MS = 3_600_000;

/**
 * Captures seeds with their assets, and on request the pages that they link to. The state is on disk, so after any
 * interruption the same options with `resume` finish the work. `undefined` if there was nothing left to resume.
 */
export async function crawl(options: CrawlOptions): Promise<CrawlSummary | undefined> {
  checkCrawlOptions(options);
  const scope = new Scope(options);
  const identity = new Identity(options);
  if (options.browser) findBrowser();
  const output = CrawlOutput.open(options);
  if (!output) return undefined;
  const { frontier } = output;
  let finished = false;
  let begun = frontier.fact("seeded") !== undefined;
  try {
    const discovery = new Discovery(frontier, scope);
    const sitemaps: URL[] = [];
    for (const { url, isSitemap } of namedUrls(options)) {
      identity.trust(url);
      scope.name(url);
      if (isSitemap) sitemaps.push(url);
      else discovery.seed(url);
    }
    if (frontier.count("kind = 'seed'") + sitemaps.length === 0)
      throw new OptionError("name a URL to start from");
    const payloads = new StoredPayloads(frontier);
    if (options.dedupeAgainst && !begun) await payloads.learn(options.dedupeAgainst);

    if (!output.isWritten) {
      const run = new Run(options, output, discovery, payloads, (url) => identity.admission(url, scope));
      await run.toEnd(sitemaps, () => (begun = true));
    }
    const interrupted = options.signal?.aborted === true && !output.isWritten;
    const files = interrupted ? [] : await output.finish();
    const summary: CrawlSummary = {
      files,
      interrupted,
      captured: frontier.count("state = 'captured'"),
      queued: frontier.count("state = 'queued'"),
      failed: frontier.count("state = 'failed'"),
      bytes: frontier.get<{ n: number }>("SELECT total(bytes) AS n FROM urls")!.n,
      failedSeeds: frontier.count(
        "kind = 'seed' AND (state = 'failed' OR (state = 'skipped' AND reason NOT LIKE '% limit was reached'))",
      ),
      failures: frontier.outcomes("failed"),
      skipped: frontier.outcomes("skipped"),
    };
    finished = !interrupted;
    return summary;
  } finally {
    if (!finished) await (begun ? output.suspend() : output.discard());
    frontier.finish(finished || !begun);
  }
}

/** One process's part of a crawl. */
class Run {
  readonly #options: CrawlOptions;
  readonly #output: CrawlOutput;
  readonly #discovery: Discovery;
  readonly #client: RecordingClient;
  readonly #fetcher: Fetcher;
  readonly #visitor: Visitor;
  readonly #stopper = new AbortController();

  constructor(
    options: CrawlOptions,
    output: CrawlOutput,
    discovery: Discovery,
    payloads: StoredPayloads,
    admit: (url: URL) => Admission,
  ) {
    const { frontier } = output;
    const { signal } = this.#stopper;
    const writer = output.writer();
    setMaxListeners(0, signal);
    this.#options = options;
    this.#output = output;
    this.#discovery = discovery;
    this.#client = new RecordingClient(
      writer,
      {
        ...options,
        maxTime: options.maxTime ?? DEFAULT_MAX_TIME_MS,
        maxLength: options.maxLength ?? options.maxBytes,
      },
      payloads,
    );
    const fetcher = (this.#fetcher = new Fetcher(this.#client, admit, options.retries ?? 3, signal));
    const robots = options.ignoreRobots ? undefined : new Robots(options.userAgent ?? USER_AGENT);
    this.#visitor = new Visitor({ options, frontier, discovery, fetcher, robots, writer, signal, admit });
  }

  async toEnd(sitemaps: readonly URL[], onBegin: () => void): Promise<void> {
    const {
      concurrency = 2,
      delay = 200,
      maxBytes = Infinity,
      maxDuration,
      signal,
      onProgress,
    } = this.#options;
    const { frontier } = this.#output;
    const visitor = this.#visitor;
    const { totals } = visitor;
    const newHost = (name: string): Host => new Host(name, concurrency, delay);
    let limit: string | undefined;
    let broken: unknown;
    const stop = (reason: Stop): void => this.#stopper.abort(reason);
    const interrupt = (): void => stop(new Stop("unspecified", "the crawl was interrupted"));
    const outOfTime = (): void => stop(new Stop("time", (limit ??= "the time limit was reached")));

    const backlog = frontier.count("state = 'queued'") - this.#discovery.queued;
    const progress = (): CrawlProgress => ({
      captured: totals.captured,
      failed: totals.failed,
      bytes: totals.bytes,
      queued: backlog + this.#discovery.queued - totals.settled,
    });
    const ticker = setInterval(() => {
      try {
        frontier.commit();
        onProgress?.(progress());
      } catch (error) {
        broken ??= error;
        interrupt();
      }
    }, COMMIT_MS);
    const clock =
      maxDuration === undefined ? undefined : setTimeout(outOfTime, Math.min(maxDuration, 2 ** 31 - 1));
    signal?.addEventListener("abort", interrupt);
    if (signal?.aborted) interrupt();
    try {
      if (this.#options.browser)
        visitor.browser = await RecordingBrowser.launch(this.#client, visitor.policy, this.#options);
      onBegin();
      if (frontier.fact("seeded") === undefined) await this.#seedFrom(sitemaps, newHost(""));
      const stopped = (): boolean => {
        if (totals.bytes >= maxBytes) limit ??= "the byte limit was reached";
        return limit !== undefined || this.#stopper.signal.aborted;
      };
      await new Scheduler(frontier, newHost).run(
        (task, host, downloaded) => visitor.visit(task, host, downloaded),
        stopped,
      );
      if (broken) throw broken as Error;
    } finally {
      clearInterval(ticker);
      clearTimeout(clock);
      signal?.removeEventListener("abort", interrupt);
      await visitor.close();
      this.#client.close();
    }
    if (limit && !signal?.aborted)
      frontier.run("UPDATE urls SET state = 'skipped', reason = ? WHERE state = 'queued'", limit);
  }

  /** A sitemap that cannot be read counts as a seed that failed. */
  async #seedFrom(sitemaps: readonly URL[], host: Host): Promise<void> {
    const { frontier } = this.#output;
    const settle = (url: URL, state: State, reason?: string, written?: Written, bytes?: number): void => {
      frontier.add(url, { kind: "seed", depth: 0, nesting: 0, via: "sitemap" }, true);
      frontier.settle(url.href, state, reason, written, bytes);
    };
    await readSitemaps(
      sitemaps,
      async (url) => {
        const capture = await this.#fetcher.get(url, host);
        const written = await capture.written;
        settle(url, "captured", undefined, written, capture.response.contentLength);
        return capture;
      },
      (url) => this.#discovery.seed(url),
      (url, error) =>
        this.#stopper.signal.aborted
          ? undefined
          : settle(url, "failed", `the sitemap is unreadable: ${messageOf(error)}`),
    );
    if (!this.#stopper.signal.aborted) frontier.setFact("seeded", "yes");
  }
}
