import type * as Os from "node:os";

import type * as Threads from "node:worker_threads";
import { builtFile, require } from "./require.js";

/** One thread parses what all the others decompress, and cannot keep up with more than about this many. */
const MAX_DEFAULT_THREADS = 8;

export function defaultThreads(): number {
  return Math.min((require("node:os") as typeof Os).availableParallelism(), MAX_DEFAULT_THREADS);
}

type Program = "worker" | "job-worker" | "scan-worker" | "ui-worker";

/** Gives the event loop a turn. */
export function turn(): Promise<void> {
  return new Promise((resolve) => setImmediate(resolve));
}

/** Maps items with a few calls under way at a time, as suits requests to a server. */
export async function sideBySide<T, R>(items: readonly T[], work: (item: T) => Promise<R>): Promise<R[]> {
  const [results, queue] = [[] as R[], items.entries()];
  const lane = async (): Promise<void> => {
    for (const [i, item] of queue) results[i] = await work(item);
  };
  await Promise.all(Array.from({ length: Math.min(16, items.length) }, lane));
  return results;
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
  #alive = false;
  #waits = 0;

  /** The program calls `serve`, which is given `setup`. */
  constructor(program: Program, setup: object) {
    const { Worker } = require("node:worker_threads") as typeof Threads;
    try {
      const options = {
        workerData: setup,
        execArgv: [],
        resourceLimits: { maxYoungGenerationSizeMb: program === "worker" ? 3 : 24 },
      };
      this.#worker = new Worker(builtFile(`${program}.cjs`), options);
    } catch {
      return;
    }
    this.#worker.on("message", (reply: Reply) => {
      if (this.ready) this.#waiting.shift()!(reply);
      this.ready = true;
    });
    this.#alive = true;
    this.#worker.on("error", () => undefined);
    this.#exited = new Promise((resolve) => {
      this.#worker!.once("exit", () => {
        this.ready = this.#alive = false;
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
    if (!this.#alive) return Promise.resolve(undefined);
    this.#worker!.postMessage(request, transfer);
    return new Promise((resolve) => this.#waiting.push(resolve));
  }

  /** Awaits something that depends on this thread. */
  async wait<T>(outcome: Promise<T>): Promise<T> {
    if (this.#waits++ === 0) this.#worker?.ref();
    try {
      return await outcome;
    } finally {
      if (--this.#waits === 0) this.#worker?.unref();
    }
  }

  /** Lets the thread finish and end, so that it frees its native memory and no longer uses the file. */
  async close(): Promise<void> {
    this.#worker?.postMessage(null);
    if (this.#exited) await this.wait(this.#exited);
  }
}

/** The other side of `Helper`. A reply's `buffer` is moved to the asking thread, not copied. */
export async function serve<Setup>(
  start: (setup: Setup) => Promise<(request: never) => object | Promise<object>>,
): Promise<void> {
  const { parentPort, workerData } = require("node:worker_threads") as typeof Threads;
  const answer = await start(workerData as Setup);
  let previous = Promise.resolve();
  parentPort!.on("message", (request: unknown) => {
    previous = previous.then(async () => {
      if (request === null) return parentPort!.close();
      const reply = (await answer(request as never)) as { buffer?: ArrayBuffer };
      return parentPort!.postMessage(reply, reply.buffer ? [reply.buffer] : []);
    });
  });
  parentPort!.postMessage("ready");
}
