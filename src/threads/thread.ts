// One worker thread, seen from the thread that started it. `serve.ts` is the other side.
import type * as Os from "node:os";
import type * as Threads from "node:worker_threads";
import { messageOf, WarcsmithError } from "../message/error.js";
import {
  announceServerBusy,
  BUSY_SERVERS_KEY,
  busyServersMemory,
  type ServerBusy,
} from "../runtime/busy-servers.js";
import { builtFile, require } from "../runtime/require.js";

/** One thread parses what all the others decompress, and it cannot keep up with more than about this many. */
const MAX_DEFAULT_THREADS = 8;

/** The programs in `src/entries` that a thread can run, each with the size of its young heap in MB. */
const YOUNG_HEAP_MB = { "codec-worker": 3, "task-worker": 24 };

/** How many threads to use when the caller does not say. */
export function defaultThreads(): number {
  return Math.min((require("node:os") as typeof Os).availableParallelism(), MAX_DEFAULT_THREADS);
}

/**
 * A worker thread that answers requests in order. It keeps the process alive only while a caller is in `wait`.
 *
 * A thread that dies is reported as a process warning with the code `thread-died`, and its requests are answered with
 * `undefined`, so that the caller can do the work itself. A program that was bundled has no worker file. That is not
 * a failure: the thread never becomes `ready`, and nothing is reported.
 */
export class WorkerThread<Request, Reply> {
  /** Whether the thread has loaded its program and is still running. */
  ready = false;
  /** Why the thread ended before it was closed, if it did. */
  death: WarcsmithError | undefined;
  readonly #worker: Threads.Worker | undefined;
  readonly #unanswered: ((reply: Reply | undefined) => void)[] = [];
  readonly #exited: Promise<void> | undefined;
  #alive = false;
  #closing = false;
  #waiters = 0;

  /** The program passes `setup` to the function that it gives to `serveRequests`. */
  constructor(program: keyof typeof YOUNG_HEAP_MB, setup: object) {
    const path = programPath(program);
    if (path === undefined) return;
    const { setEnvironmentData, Worker } = require("node:worker_threads") as typeof Threads;
    let worker: Threads.Worker;
    try {
      const resourceLimits = { maxYoungGenerationSizeMb: YOUNG_HEAP_MB[program] };
      setEnvironmentData(BUSY_SERVERS_KEY, busyServersMemory());
      worker = new Worker(path, { workerData: setup, execArgv: [], resourceLimits });
    } catch (error) {
      this.#reportDeath(`could not start: ${messageOf(error)}`, error);
      return;
    }
    this.#worker = worker;
    this.#alive = true;
    worker.on("message", (reply: Reply) => {
      const { serverBusy } = reply as { serverBusy?: ServerBusy };
      if (serverBusy) {
        announceServerBusy(serverBusy);
        return;
      }
      // The first message only says that the program has loaded.
      if (this.ready) this.#unanswered.shift()!(reply);
      this.ready = true;
    });
    worker.on("error", (error) => this.#reportDeath(`died: ${messageOf(error)}`, error));
    this.#exited = new Promise((resolve) => {
      worker.once("exit", (status) => {
        if (!this.#closing || this.#unanswered.length > 0) this.#reportDeath(`exited with status ${status}`);
        this.ready = false;
        this.#alive = false;
        for (const answer of this.#unanswered.splice(0)) answer(undefined);
        resolve();
      });
    });
    worker.unref();
  }

  /** Whether the thread is running or starting. */
  get alive(): boolean {
    return this.#alive;
  }

  /** How many requests are unanswered. */
  get load(): number {
    return this.#unanswered.length;
  }

  /** Sends a request. The reply is `undefined` if the thread is not running, or dies before it answers. */
  ask(request: Request, transfer: ArrayBuffer[]): Promise<Reply | undefined> {
    if (!this.#alive) return Promise.resolve(undefined);
    this.#worker!.postMessage(request, transfer);
    return new Promise((resolve) => this.#unanswered.push(resolve));
  }

  /** Awaits something that depends on this thread, and keeps the process alive meanwhile. */
  async wait<T>(outcome: Promise<T>): Promise<T> {
    this.#waiters++;
    this.#worker?.ref();
    try {
      return await outcome;
    } finally {
      this.#waiters--;
      if (this.#waiters === 0) this.#worker?.unref();
    }
  }

  /** Lets the thread finish its requests and end, so that it frees its native memory and no longer uses the file. */
  async close(): Promise<void> {
    this.#closing = true;
    this.#worker?.postMessage(null);
    if (this.#exited) await this.wait(this.#exited);
  }

  #reportDeath(how: string, cause?: unknown): void {
    if (this.death) return;
    this.death = new WarcsmithError("thread-died", `a worker thread ${how}`, { cause });
    process.emitWarning(this.death);
  }
}

/** The built file of a thread's program, or `undefined` if a bundler left it behind. */
function programPath(program: string): string | undefined {
  try {
    return require.resolve(builtFile(`${program}.cjs`));
  } catch {
    return undefined;
  }
}
