// Does one task: checks that its URL may be fetched, loads it, and has the result recorded.
import { WarcError } from "../message/problem.js";
import type { Frontier } from "./frontier/frontier.js";
import { countsAsPage } from "./frontier/task.js";
import type { PageLoader } from "./loaders/loader.js";
import { type CrawlReason, reasonForError } from "./reasons.js";
import type { ResultRecorder } from "./results.js";
import type { RobotsCache } from "./robots.js";
import type { ScheduledTask } from "./scheduler.js";

export interface TaskRunnerSetup {
  readonly frontier: Frontier;
  readonly loader: PageLoader;
  readonly results: ResultRecorder;
  /** It is `undefined` if robots.txt is ignored. */
  readonly robots: RobotsCache | undefined;
  readonly maxPages: number;
  readonly signal: AbortSignal;
}

export class TaskRunner {
  readonly #setup: TaskRunnerSetup;
  /** How many pages have been started, in this run and in earlier ones. */
  #pageCount: number;

  constructor(setup: TaskRunnerSetup) {
    this.#setup = setup;
    this.#pageCount = setup.frontier.countFetchedPages();
  }

  /** It rejects only if the archive cannot be written. Any other failure is stored as the URL's result. */
  async run(task: ScheduledTask, onDownloaded: () => void): Promise<void> {
    const { frontier, loader, results, signal } = this.#setup;
    try {
      const robotsExclusion = await this.#checkRobots(task);
      // Since the task was read, the browser may have fetched its URL for some page.
      if (!frontier.queuedTask(task.id)) return;
      const exclusion = robotsExclusion ?? this.#checkPageLimit(task);
      if (exclusion) {
        frontier.complete(task.url, { state: "skipped", reason: exclusion });
        return;
      }
      if (countsAsPage(task)) this.#pageCount++;
      const result = await loader.load(task);
      onDownloaded();
      await results.recordPage(task, result);
    } catch (error) {
      if (error instanceof WarcError && error.code === "unwritable") throw error;
      // When the crawl is being stopped, the URL has not failed, and stays queued.
      if (signal.aborted) return;
      const reason = reasonForError(error);
      frontier.complete(task.url, {
        state: reason.code === "address-refused" ? "skipped" : "failed",
        reason,
      });
    }
  }

  /** Returns why robots.txt forbids a task, if it does. It also slows the host down to its `Crawl-delay`. */
  async #checkRobots(task: ScheduledTask): Promise<CrawlReason | undefined> {
    const { robots } = this.#setup;
    if (!robots) return undefined;
    const url = new URL(task.url);
    const rules = await robots.rulesFor(url, task.throttle);
    task.throttle.applyCrawlDelay(rules.crawlDelayMs);
    return rules.exclusionOf(url);
  }

  #checkPageLimit(task: ScheduledTask): CrawlReason | undefined {
    return countsAsPage(task) && this.#pageCount >= this.#setup.maxPages ? { code: "page-limit" } : undefined;
  }
}
