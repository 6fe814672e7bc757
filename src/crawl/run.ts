// One run of a crawl: it connects the parts, and works through the frontier until that is empty or the run is stopped.
import { setMaxListeners } from "node:events";
import { RecordingClient } from "../capture/client.js";
import type { RequestPolicy } from "../capture/request-policy.js";
import { USER_AGENT } from "../capture/request.js";
import { TransferStopped } from "../capture/transfer.js";
import type { WarcWriter } from "../write/writer.js";
import { Discovery } from "./discovery.js";
import { Fetcher } from "./fetcher.js";
import type { Frontier } from "./frontier/frontier.js";
import { BrowserLoader } from "./loaders/browser.js";
import { HttpLoader } from "./loaders/http.js";
import { ResponseInspector } from "./loaders/inspector.js";
import type { PageLoader } from "./loaders/loader.js";
import type { CrawlOptions } from "./options.js";
import { describeReason } from "./reasons.js";
import type { CrawlProgress, CrawlUrlEvent } from "./report.js";
import { ResultRecorder } from "./results.js";
import { RobotsCache } from "./robots.js";
import { Scheduler } from "./scheduler.js";
import type { CrawlScope } from "./scope.js";
import { SitemapSeeder } from "./sitemap-seeder.js";
import { TaskRunner } from "./task-runner.js";
import { HostThrottle } from "./throttle.js";
import { startTimer } from "../runtime/timers.js";

const DEFAULT_CONCURRENCY = 2;
const DEFAULT_DELAY_MS = 200;
const DEFAULT_RETRIES = 3;
/** Without a limit on each response, one endless stream would hold up a crawl for ever. */
const DEFAULT_MAX_TIME_MS = 3_600_000;
/** How often the frontier is committed, and progress is reported. */
const COMMIT_INTERVAL_MS = 250;

export interface CrawlRunSetup {
  readonly options: CrawlOptions;
  readonly frontier: Frontier;
  readonly writer: WarcWriter;
  readonly scope: CrawlScope;
  readonly requestPolicy: RequestPolicy;
  /** The sitemaps that have to be fetched for seeds. */
  readonly sitemaps: readonly URL[];
  /** Interrupts the run. */
  readonly signal: AbortSignal;
  /** Called just before the first request. From then on, the crawl's files have to be kept. */
  readonly onBegin: () => void;
  readonly onProgress: (progress: CrawlProgress) => void;
  readonly onUrlResult: (event: CrawlUrlEvent) => void;
}

export class CrawlRun {
  readonly #setup: CrawlRunSetup;
  /** Stops the requests in progress, at an interruption, an error or the time limit. */
  readonly #stopController = new AbortController();
  readonly #inspector = new ResponseInspector();
  readonly #client: RecordingClient;
  readonly #fetcher: Fetcher;
  readonly #robots: RobotsCache | undefined;
  readonly #results: ResultRecorder;
  readonly #bytesOfEarlierRuns: number;
  /** What the writer, the listeners or the periodic commit threw. */
  readonly #errors: unknown[] = [];
  #reachedLimit: "byte-limit" | "time-limit" | undefined;

  constructor(setup: CrawlRunSetup) {
    const { options, frontier, writer, scope, requestPolicy } = setup;
    const {
      maxTime = DEFAULT_MAX_TIME_MS,
      maxLength = options.maxBytes,
      retries = DEFAULT_RETRIES,
    } = options;
    const { signal } = this.#stopController;
    setMaxListeners(0, signal); // Every request in progress listens to it.
    this.#setup = setup;
    this.#client = new RecordingClient(writer, { ...options, maxTime, maxLength }, frontier.payloads);
    this.#fetcher = new Fetcher(this.#client, requestPolicy, retries, signal);
    this.#robots = options.ignoreRobots
      ? undefined
      : new RobotsCache(this.#fetcher, options.userAgent ?? USER_AGENT);
    this.#results = new ResultRecorder(frontier, new Discovery(frontier, scope), options, signal);
    this.#bytesOfEarlierRuns = frontier.totalBytes();
    frontier.onUrlResult = (event) => this.#stopIfThrows(() => setup.onUrlResult(event));
    void writer.failed.then((error) => this.#fail(error));
  }

  get progress(): CrawlProgress {
    const { captured, queued, failed } = this.#setup.frontier.counts;
    return { captured, queued, failed, bytes: this.#bytesReceived };
  }

  /** Resolves when nothing is left to fetch, a limit was reached, or the run was interrupted. */
  async run(): Promise<void> {
    const { frontier, signal, onBegin } = this.#setup;
    const stopTimers = this.#startTimers();
    const interrupt = (): void => this.#interrupt();
    signal.addEventListener("abort", interrupt);
    if (signal.aborted) interrupt();
    let loader: PageLoader | undefined;
    try {
      loader = await this.#openLoader();
      onBegin();
      if (frontier.fact("seeded") === undefined) await this.#seedFromSitemaps();
      await this.#workThroughQueue(loader);
    } finally {
      stopTimers();
      signal.removeEventListener("abort", interrupt);
      await loader?.close();
      await this.#inspector.close();
      this.#client.close();
    }
    // A limit ends the crawl for good, whereas an interruption or an error leaves the queue for the next run.
    const isResumable = signal.aborted || this.#errors.length > 0;
    if (this.#reachedLimit && !isResumable) frontier.skipQueued({ code: this.#reachedLimit });
    if (this.#errors.length > 0) throw this.#errors[0];
  }

  get #bytesReceived(): number {
    return this.#bytesOfEarlierRuns + this.#inspector.bytesReceived;
  }

  /** Starts the periodic commit and the time limit. Returns a function that stops both. */
  #startTimers(): () => void {
    const { options, onProgress } = this.#setup;
    const commitAndReport = (): void => {
      this.#commit();
      onProgress(this.progress);
    };
    const onTimeLimit = (): void => {
      this.#reachedLimit ??= "time-limit";
      this.#stopController.abort(new TransferStopped("time", describeReason({ code: this.#reachedLimit })));
    };
    const commitTimer = setInterval(() => this.#stopIfThrows(commitAndReport), COMMIT_INTERVAL_MS);
    const { maxDuration } = options;
    const limitTimer = maxDuration === undefined ? undefined : startTimer(onTimeLimit, maxDuration);
    return () => {
      clearInterval(commitTimer);
      limitTimer?.cancel();
    };
  }

  #commit(): void {
    try {
      this.#setup.frontier.commit();
    } catch (error) {
      // A full disk ends the transaction. Outside one, a page could be completed without its links being queued.
      this.#results.isStopped = true;
      throw error;
    }
  }

  async #openLoader(): Promise<PageLoader> {
    const { options, writer, requestPolicy } = this.#setup;
    const httpLoader = new HttpLoader(this.#fetcher, this.#inspector);
    if (!options.browser) return httpLoader;
    return BrowserLoader.launch({
      options,
      writer,
      requestPolicy,
      client: this.#client,
      robots: this.#robots,
      inspector: this.#inspector,
      fetcher: this.#fetcher,
      fallback: httpLoader,
      signal: this.#stopController.signal,
      onStrayRequests: (requests) => this.#results.recordSubrequests(requests),
    });
  }

  async #seedFromSitemaps(): Promise<void> {
    const { frontier, sitemaps } = this.#setup;
    const { signal } = this.#stopController;
    const seeder = new SitemapSeeder(frontier, this.#fetcher, this.#newThrottle(), signal);
    for (const sitemap of sitemaps) await seeder.seedFrom(sitemap);
    if (!signal.aborted) frontier.setFact("seeded", "yes");
  }

  async #workThroughQueue(loader: PageLoader): Promise<void> {
    const { frontier, options } = this.#setup;
    const { maxPages = Infinity, maxBytes = Infinity } = options;
    const { signal } = this.#stopController;
    const runner = new TaskRunner({
      frontier,
      loader,
      results: this.#results,
      robots: this.#robots,
      maxPages,
      signal,
    });
    const scheduler = new Scheduler(
      frontier,
      () => this.#newThrottle(),
      (task, onDownloaded) => runner.run(task, onDownloaded),
    );
    await scheduler.run(() => {
      if (this.#bytesReceived >= maxBytes) this.#reachedLimit ??= "byte-limit";
      return this.#reachedLimit !== undefined || signal.aborted;
    });
  }

  #newThrottle(): HostThrottle {
    const { concurrency = DEFAULT_CONCURRENCY, delay = DEFAULT_DELAY_MS } = this.#setup.options;
    return new HostThrottle(concurrency, delay);
  }

  /** Runs an action that nobody awaits. If it throws, the run stops in good order, and then throws that error. */
  #stopIfThrows(action: () => void): void {
    try {
      action();
    } catch (error) {
      this.#fail(error);
    }
  }

  #fail(error: unknown): void {
    this.#errors.push(error);
    this.#interrupt();
  }

  #interrupt(): void {
    this.#stopController.abort(new TransferStopped("unspecified", "the crawl was interrupted"));
  }
}
