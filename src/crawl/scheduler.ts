// Takes tasks from the frontier and starts them: first in, first out for each host, and several hosts at once.
import type { Frontier } from "./frontier/frontier.js";
import type { CrawlTask } from "./frontier/task.js";
import type { HostThrottle } from "./throttle.js";

/** A task that the scheduler has started. */
export interface ScheduledTask extends CrawlTask {
  /** The throttle of the task's host. */
  readonly throttle: HostThrottle;
}

/** Does a task. It may call `onDownloaded` early, to let the host's next task start while records are being written. */
export type TaskHandler = (task: ScheduledTask, onDownloaded: () => void) => Promise<void>;

/** Only this many hosts are in memory, so memory does not grow with the frontier. */
const MAX_HOSTS = 64;
/** How many rows are read from the frontier at a time. */
const BATCH_SIZE = 200;
const MAX_UNFINISHED_TASKS = 1000;
/** How soon to look again when URLs are queued, but every host in memory is only waiting out its delay. */
const IDLE_POLL_MS = 10;

/** The part of one host's queue that is in memory. */
interface HostQueue {
  readonly host: string;
  readonly throttle: HostThrottle;
  /** Tasks that have been read from the frontier, but not started. */
  readonly waiting: CrawlTask[];
  /** The id of the last task that was read from the frontier. */
  lastReadId: number;
  /** How many started tasks are still downloading. */
  downloading: number;
  /** How many started tasks have not finished. */
  unfinished: number;
}

export class Scheduler {
  readonly #frontier: Frontier;
  readonly #newThrottle: () => HostThrottle;
  readonly #handleTask: TaskHandler;
  readonly #queues = new Map<string, HostQueue>();
  readonly #errors: unknown[] = [];
  /** The host of every queued URL up to this id is in `#queues`. */
  #lastScannedId = 0;
  #unfinished = 0;
  #wake: (() => void) | undefined;

  constructor(frontier: Frontier, newThrottle: () => HostThrottle, handleTask: TaskHandler) {
    this.#frontier = frontier;
    this.#newThrottle = newThrottle;
    this.#handleTask = handleTask;
  }

  /** Starts tasks until none is queued, a task throws or `shouldStop` says so. It then waits for the started ones. */
  async run(shouldStop: () => boolean): Promise<void> {
    for (;;) {
      const isRunning = this.#errors.length === 0 && !shouldStop();
      if (isRunning) this.#startTasks();
      const hasMoreToStart = isRunning && this.#frontier.counts.queued > 0;
      if (this.#unfinished === 0 && !hasMoreToStart) break;
      await this.#waitForChange();
    }
    if (this.#errors.length > 0) throw this.#errors[0];
  }

  #startTasks(): void {
    this.#addHosts();
    for (const queue of this.#queues.values()) {
      while (queue.downloading < queue.throttle.concurrency && this.#unfinished < MAX_UNFINISHED_TASKS) {
        const task = this.#takeTask(queue);
        if (!task) break;
        void this.#runTask(task, queue);
      }
      // At the limit, the loop above may not have looked for this host's tasks at all.
      const isDrained =
        queue.unfinished === 0 && queue.waiting.length === 0 && this.#unfinished < MAX_UNFINISHED_TASKS;
      // A host is forgotten only when its delay is over. Otherwise a new task for it would start too early.
      if (isDrained && queue.throttle.isReady) this.#queues.delete(queue.host);
    }
  }

  /** Brings the hosts of further queued URLs into memory, while there is room. */
  #addHosts(): void {
    while (this.#queues.size < MAX_HOSTS) {
      const rows = this.#frontier.queuedHostsAfter(this.#lastScannedId, BATCH_SIZE);
      for (const { id, host } of rows) {
        if (!this.#queues.has(host)) {
          if (this.#queues.size === MAX_HOSTS) return;
          const throttle = this.#newThrottle();
          this.#queues.set(host, {
            host,
            throttle,
            waiting: [],
            lastReadId: 0,
            downloading: 0,
            unfinished: 0,
          });
        }
        this.#lastScannedId = id;
      }
      if (rows.length < BATCH_SIZE) return;
    }
  }

  #takeTask(queue: HostQueue): CrawlTask | undefined {
    if (queue.waiting.length === 0) {
      queue.waiting.push(...this.#frontier.queuedTasksAfter(queue.host, queue.lastReadId, BATCH_SIZE));
      queue.lastReadId = queue.waiting.at(-1)?.id ?? queue.lastReadId;
    }
    return queue.waiting.shift();
  }

  async #runTask(task: CrawlTask, queue: HostQueue): Promise<void> {
    let isDownloading = true;
    const onDownloaded = (): void => {
      if (isDownloading) queue.downloading--;
      isDownloading = false;
      this.#wake?.();
    };
    queue.downloading++;
    queue.unfinished++;
    this.#unfinished++;
    try {
      await this.#handleTask({ ...task, throttle: queue.throttle }, onDownloaded);
    } catch (error) {
      this.#errors.push(error);
    }
    queue.unfinished--;
    this.#unfinished--;
    onDownloaded();
  }

  /** Waits until a task has finished or is done downloading. */
  #waitForChange(): Promise<void> {
    return new Promise((resolve) => {
      const pollTimer = this.#unfinished === 0 ? setTimeout(resolve, IDLE_POLL_MS) : undefined;
      this.#wake = (): void => {
        clearTimeout(pollTimer);
        resolve();
      };
    });
  }
}
