import type { Frontier, Task } from "./frontier.js";

/** One host's queue and manners. */
export class Host {
  readonly name: string;
  concurrency: number;
  delay: number;
  /** No request starts before this time. */
  nextAt = 0;
  pausedUntil = 0;
  /** Tasks whose requests are under way. */
  active = 0;
  /** Tasks that are taken but not settled. */
  unsettled = 0;
  readonly waiting: Task[] = [];
  /** The last id that was loaded from the frontier. */
  loaded = 0;

  constructor(name: string, concurrency: number, delay: number) {
    this.name = name;
    this.concurrency = concurrency;
    this.delay = delay;
  }

  /** Holds back every request, also those whose moment is already booked. */
  pause(milliseconds: number): void {
    this.pausedUntil = Math.max(this.pausedUntil, Date.now() + milliseconds);
    this.nextAt = Math.max(this.nextAt, this.pausedUntil);
  }

  /** One request at a time, this far apart, counting from the last one. */
  slowTo(delay: number): void {
    this.nextAt = Math.max(this.nextAt, this.nextAt - this.delay + delay);
    this.delay = delay;
    this.concurrency = 1;
  }

  /** Books the next moment at which a request may start, and returns how long that is from now. */
  book(): number {
    const start = Math.max(Date.now(), this.nextAt);
    this.nextAt = start + this.delay;
    return start - Date.now();
  }
}

/** Only this many hosts are in memory, so memory does not grow with the frontier. */
const MAX_HOSTS = 64;
const BATCH = 200;
const MAX_UNSETTLED = 1000;

/** Works on a task. It calls `downloaded` when it is done with the host, which may be before it has settled. */
export type Work = (task: Task, host: Host, downloaded: () => void) => Promise<void>;

/** Takes tasks from the frontier, first in first out for each host, with several hosts under way at once. */
export class Scheduler {
  readonly #frontier: Frontier;
  readonly #newHost: (name: string) => Host;
  readonly #hosts = new Map<string, Host>();
  /** Every queued URL up to this id is on a host in `#hosts`. */
  #admitted = 0;
  #wake: (() => void) | undefined;

  constructor(frontier: Frontier, newHost: (name: string) => Host) {
    this.#frontier = frontier;
    this.#newHost = newHost;
  }

  /** Runs until nothing is queued, or `stopped` says so and the tasks under way are over. */
  async run(work: Work, stopped: () => boolean): Promise<void> {
    const failures: unknown[] = [];
    let unsettled = 0;
    const start = (task: Task, host: Host): void => {
      let holding = true;
      const downloaded = (): void => {
        if (holding) host.active--;
        holding = false;
        this.#wake?.();
      };
      host.active++;
      host.unsettled++;
      unsettled++;
      void work(task, host, downloaded)
        .catch((error: unknown) => failures.push(error))
        .finally(() => {
          host.unsettled--;
          unsettled--;
          downloaded();
        });
    };

    for (;;) {
      const running = failures.length === 0 && !stopped();
      if (running) this.#admit();
      for (const host of running ? this.#hosts.values() : []) {
        for (
          let task;
          host.active < host.concurrency && unsettled < MAX_UNSETTLED && (task = this.#next(host));
        )
          start(task, host);
        // A host is forgotten only when its pause is over, or new work for it would not wait.
        if (
          host.unsettled === 0 &&
          host.waiting.length === 0 &&
          host.nextAt <= Date.now() &&
          unsettled < MAX_UNSETTLED
        )
          this.#hosts.delete(host.name);
      }
      const queued = "SELECT 1 FROM urls INDEXED BY queue WHERE state = 'queued' LIMIT 1";
      if (unsettled === 0 && !(running && this.#frontier.get(queued))) break;
      await new Promise<void>((resolve) => {
        const timer = unsettled === 0 ? setTimeout(resolve, 10) : undefined;
        this.#wake = (): void => resolve(clearTimeout(timer));
      });
    }
    if (failures.length > 0) throw failures[0];
  }

  #admit(): void {
    while (this.#hosts.size < MAX_HOSTS) {
      const rows = this.#frontier.all<{ id: number; host: string }>(
        `SELECT id, host FROM urls NOT INDEXED WHERE id > ? AND state = 'queued' ORDER BY id LIMIT ${BATCH}`,
        this.#admitted,
      );
      for (const { id, host } of rows) {
        if (!this.#hosts.has(host)) {
          if (this.#hosts.size === MAX_HOSTS) return;
          this.#hosts.set(host, this.#newHost(host));
        }
        this.#admitted = id;
      }
      if (rows.length < BATCH) return;
    }
  }

  #next(host: Host): Task | undefined {
    if (host.waiting.length === 0) {
      const query = `SELECT id, url, kind, depth, nesting, via FROM urls WHERE host = ? AND state = 'queued' AND id > ? ORDER BY id LIMIT ${BATCH}`;
      host.waiting.push(...this.#frontier.all<Task>(query, host.name, host.loaded));
      host.loaded = host.waiting.at(-1)?.id ?? host.loaded;
    }
    return host.waiting.shift();
  }
}
