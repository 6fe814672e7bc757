import type * as Os from "node:os";
import type * as Threads from "node:worker_threads";
import { require } from "./require.js";

/** One thread parses what all the others decompress, and cannot keep up with more than about this many. */
const MAX_DEFAULT_THREADS = 8;

export function defaultThreads(): number {
  return Math.min((require("node:os") as typeof Os).availableParallelism(), MAX_DEFAULT_THREADS);
}

/**
 * A worker thread that answers requests in order. It keeps the process alive only while an answer is awaited.
 * If it cannot start, as when a bundler left its file behind, it never becomes `ready`, and the caller's thread
 * does the work.
 */
export class Helper<Request, Reply> {
  ready = false;
  readonly #worker: Threads.Worker | undefined;
  readonly #waiting: ((reply: Reply | undefined) => void)[] = [];
  readonly #exited: Promise<void> | undefined;

  /** `setup` says which of the jobs in `worker.ts` to do. */
  constructor(setup: object) {
    const { Worker } = require("node:worker_threads") as typeof Threads;
    try {
      const options = { workerData: setup, execArgv: [], resourceLimits: { maxYoungGenerationSizeMb: 4 } };
      this.#worker = new Worker(require.resolve("#worker"), options);
    } catch {
      return;
    }
    this.#worker.on("message", (reply: Reply) => {
      if (this.ready) this.#waiting.shift()!(reply);
      this.ready = true;
    });
    this.#worker.on("error", () => undefined);
    this.#exited = new Promise((resolve) => {
      this.#worker!.once("exit", () => {
        this.ready = false;
        for (const answer of this.#waiting.splice(0)) answer(undefined);
        resolve();
      });
    });
    this.#worker.unref();
  }

  /** How many requests are unanswered. */
  get load(): number {
    return this.#waiting.length;
  }

  /** The reply is `undefined` if the thread died. */
  ask(request: Request, transfer: ArrayBuffer[]): Promise<Reply | undefined> {
    this.#worker!.postMessage(request, transfer);
    return new Promise((resolve) => this.#waiting.push(resolve));
  }

  /** Awaits something that depends on this thread. */
  async wait<T>(outcome: Promise<T>): Promise<T> {
    this.#worker?.ref();
    try {
      return await outcome;
    } finally {
      this.#worker?.unref();
    }
  }

  /** Lets the thread finish and end, so that it frees its native memory and no longer uses the file. */
  async close(): Promise<void> {
    this.#worker?.postMessage(null);
    if (this.#exited) await this.wait(this.#exited);
  }
}
