// Starts a crawl, and takes it from its options to its finished archives.
import { EventEmitter } from "node:events";
import { findBrowser } from "../browser/chromium.js";
import { RequestPolicy } from "../capture/request-policy.js";
import { OptionError } from "../message/error.js";
import type { Frontier } from "./frontier/frontier.js";
import { directProvenance } from "./frontier/task.js";
import { checkCrawlOptions, type CrawlOptions } from "./options.js";
import { CrawlOutput } from "./output.js";
import type { CrawlProgress, CrawlSummary, CrawlUrlEvent } from "./report.js";
import { CrawlRun } from "./run.js";
import { CrawlScope } from "./scope.js";
import { readSeeds } from "./seeds.js";

/** The stage that a crawl is in. It ends as `finished`, `interrupted` or `failed`. */
export type CrawlPhase = "starting" | "running" | "stopping" | "finished" | "interrupted" | "failed";

/** A crawl's phase and counts at one moment. */
export interface CrawlStatus extends CrawlProgress {
  /** The stage that the crawl is in. */
  readonly phase: CrawlPhase;
}

/** The events of a `CrawlHandle`, each with the arguments of its listeners. */
export interface CrawlEvents {
  /** The crawl's counts, about four times a second. */
  progress: [progress: CrawlProgress];
  /** A URL was captured, failed or was skipped. If a URL is reported again, the later event holds. */
  url: [event: CrawlUrlEvent];
}

/**
 * Starts a crawl, and returns a handle with which to watch it and stop it. Every failure, even that of a wrong option,
 * rejects the handle's `result`.
 */
export function startCrawl(options: CrawlOptions): CrawlHandle {
  return new CrawlHandle(options);
}

/**
 * Captures seeds with their assets, and optionally the pages that they link to.
 *
 * The crawl's state is on disk, so after any interruption the same options with `resume` finish the work. The result
 * is `undefined` if `resume` was set and the crawl had already finished.
 */
export function crawl(options: CrawlOptions): Promise<CrawlSummary | undefined> {
  return startCrawl(options).result;
}

/** A crawl that `startCrawl` has started. If one of its listeners throws, the crawl stops and `result` rejects. */
export class CrawlHandle extends EventEmitter<CrawlEvents> {
  /** Resolves with the summary when the crawl ends, or with `undefined` if there was nothing left to resume. */
  readonly result: Promise<CrawlSummary | undefined>;
  readonly #options: CrawlOptions;
  readonly #stopController = new AbortController();
  #phase: Exclude<CrawlPhase, "stopping"> = "starting";
  #output: CrawlOutput | undefined;
  #run: CrawlRun | undefined;
  #summary: CrawlSummary | undefined;

  /** @internal */
  constructor(options: CrawlOptions) {
    super();
    this.#options = options;
    // The work begins in a later microtask, so that the caller can add listeners first.
    this.result = Promise.resolve().then(() => this.#runToEnd());
  }

  /** The crawl's phase and counts at this moment. */
  get status(): CrawlStatus {
    const { captured = 0, queued = 0, failed = 0, bytes = 0 } = this.#summary ?? this.#run?.progress ?? {};
    const isActive = this.#phase === "starting" || this.#phase === "running";
    const phase = isActive && this.#stopController.signal.aborted ? "stopping" : this.#phase;
    return { phase, captured, queued, failed, bytes };
  }

  /** The archives that hold what the crawl got, once it has failed or was interrupted. Resuming finishes them. */
  get unfinishedFiles(): readonly string[] {
    return this.#output?.unfinishedFiles ?? [];
  }

  /** Interrupts the crawl so that it can be resumed, and returns `result`. It does nothing to a crawl that has ended. */
  stop(): Promise<CrawlSummary | undefined> {
    this.#stopController.abort();
    return this.result;
  }

  async #runToEnd(): Promise<CrawlSummary | undefined> {
    const { signal, onProgress } = this.#options;
    const onAbort = (): void => this.#stopController.abort();
    if (onProgress) this.on("progress", onProgress);
    signal?.addEventListener("abort", onAbort);
    if (signal?.aborted) onAbort();
    try {
      this.#summary = await this.#crawl();
      this.#phase = this.#summary?.interrupted ? "interrupted" : "finished";
      return this.#summary;
    } catch (error) {
      this.#phase = "failed";
      throw error;
    } finally {
      signal?.removeEventListener("abort", onAbort);
    }
  }

  async #crawl(): Promise<CrawlSummary | undefined> {
    const options = this.#options;
    // Whatever can be checked is checked before any file is touched.
    checkCrawlOptions(options);
    const scope = new CrawlScope(options);
    const allowHosts = [...scope.listedDomains, ...(options.allowHosts ?? [])];
    const requestPolicy = new RequestPolicy({ ...options, allowHosts });
    if (options.browser) findBrowser();

    const output = CrawlOutput.open(options);
    if (!output) return undefined;
    this.#output = output;
    let result: CrawlSummary;
    try {
      const sitemaps = await addSeeds(options, output.frontier, scope, requestPolicy);
      if (options.dedupeAgainst && !output.hasBegun) {
        // A WACZ has to hold every original, and one that is known only from a revisit cannot be copied into it.
        await output.frontier.payloads.addFromEarlierCrawls(options.dedupeAgainst, {
          followsRevisits: !output.isWacz,
        });
      }
      if (!output.hasAllRecords) await this.#fetchAll(output, scope, requestPolicy, sitemaps);
      const interrupted = this.#stopController.signal.aborted && !output.hasAllRecords;
      const summary = output.frontier.summarize();
      const hasSucceeded = summary.failedSeeds === 0 && summary.captured > 0;
      const files = interrupted ? [] : await output.finishArchives(hasSucceeded);
      result = { files, interrupted, ...summary };
    } catch (error) {
      throw await output.closeAfter(error);
    }
    await output.close();
    return result;
  }

  async #fetchAll(
    output: CrawlOutput,
    scope: CrawlScope,
    requestPolicy: RequestPolicy,
    sitemaps: readonly URL[],
  ): Promise<void> {
    this.#run = new CrawlRun({
      options: this.#options,
      frontier: output.frontier,
      writer: output.openWriter(),
      scope,
      requestPolicy,
      sitemaps,
      signal: this.#stopController.signal,
      onBegin: () => {
        output.hasBegun = true;
        this.#phase = "running";
      },
      onProgress: (progress) => this.emit("progress", progress),
      onUrlResult: (event) => {
        if (event.state === "captured") output.removeEarlierCrawl();
        this.emit("url", event);
      },
    });
    await this.#run.run();
  }
}

/** Queues the pages that the user named, and returns the sitemaps that still have to be fetched. */
async function addSeeds(
  options: CrawlOptions,
  frontier: Frontier,
  scope: CrawlScope,
  requestPolicy: RequestPolicy,
): Promise<URL[]> {
  const sitemaps: URL[] = [];
  for await (const { url, isSitemap } of readSeeds(options)) {
    requestPolicy.addSeed(url);
    scope.addSeed(url);
    if (isSitemap) sitemaps.push(url);
    else frontier.enqueue(url, directProvenance("seed"));
  }
  if (sitemaps.length === 0 && !frontier.hasSeeds()) throw new OptionError("name a URL to start from");
  return sitemaps;
}
