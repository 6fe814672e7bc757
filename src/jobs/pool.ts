import { closeSync, fstatSync, openSync, readSync, statSync } from "node:fs";
import type { WarcSource } from "../io/node/host.js";
import { defaultThreads, Helper } from "../io/node/threads.js";
import { isZip } from "../io/parts.js";
import type { ReadOptions } from "../io/reader.js";
import { MIB } from "../message/bytes.js";
import type { JobSetup, RangeResult, RangeTask } from "./guessed-range.js";
import { CELL, type Job, type Range, type Row, runRange } from "./job.js";

const WORTH_THREADS = 16 * MIB;

/** The size of a source that is a single archive in a file, and otherwise 0. */
function divisibleSize(source: WarcSource): number {
  try {
    if (typeof source !== "string" || !statSync(source).isFile()) return 0;
    const descriptor = openSync(source, "r");
    const start = new Uint8Array(4);
    readSync(descriptor, start, 0, 4, 0);
    const { size } = fstatSync(descriptor);
    closeSync(descriptor);
    return isZip(start) ? 0 : size;
  } catch {
    return 0; // Reading it will say what is wrong.
  }
}

interface Run<R> {
  readonly source: WarcSource;
  readonly name: string | undefined;
  readonly size: number;
  /** The offset up to which ranges have been handed out. */
  planned: number;
  readonly tasks: {
    readonly end: number;
    readonly helper: Helper<RangeTask, RangeResult<R>>;
    readonly result: Promise<RangeResult<R> | undefined>;
  }[];
}

/**
 * Runs a job over archives on all cores: on the ranges of a large file, and on many small files at once. Threads guess
 * where their range's first record is. A range counts only if it starts exactly where the one before it ended, and is
 * otherwise redone.
 */
export class JobPool<Settings, R extends Row> {
  readonly #job: Job<Settings, R>;
  readonly #settings: Settings;
  readonly #reading: ReadOptions;
  readonly #threads: number;
  readonly #helpers: Helper<RangeTask, RangeResult<R>>[] = [];
  readonly #runs = new Set<Run<R>>();
  #bytes = 0;
  #tasks = 0;

  constructor(job: Job<Settings, R>, settings: Settings, reading: ReadOptions) {
    this.#job = job;
    this.#settings = settings;
    this.#reading = reading;
    const isWhole = reading.offset === undefined && reading.length === undefined;
    this.#threads = isWhole ? (reading.threads ?? defaultThreads()) : 1;
  }

  /** Whether the threads have enough to do. */
  get isBusy(): boolean {
    return this.#threads === 1 ? this.#runs.size > 0 : this.#runs.size >= 3 * this.#threads;
  }

  /** Queues a source, on which threads may start at once. Its rows come in the file's order, many at a time. */
  add(source: WarcSource, name: string | undefined = this.#reading.name): AsyncGenerator<R[], void> {
    const size = this.#threads > 1 ? divisibleSize(source) : 0;
    // The calling thread does the very first range while the others start.
    const run: Run<R> = { source, name, size, planned: this.#bytes === 0 ? CELL : 0, tasks: [] };
    this.#runs.add(run);
    if ((this.#bytes += size) >= WORTH_THREADS) {
      const { limits, strict } = this.#reading;
      const setup: JobSetup = { job: this.#job.name, settings: this.#settings, reading: { limits, strict } };
      while (this.#helpers.length < this.#threads) this.#helpers.push(new Helper("job-worker", setup));
    }
    this.#plan();
    return this.#rows(run);
  }

  /** Each source in turn with its rows, while threads work on those that follow. */
  *each(
    sources: readonly WarcSource[],
    names: readonly (string | undefined)[] = [],
  ): Iterable<[WarcSource, AsyncGenerator<R[], void>]> {
    const ahead: AsyncGenerator<R[], void>[] = [];
    for (const [i, source] of sources.entries()) {
      while (i + ahead.length < sources.length && (ahead.length === 0 || !this.isBusy))
        ahead.push(this.add(sources[i + ahead.length]!, names[i + ahead.length]));
      yield [source, ahead.shift()!];
    }
  }

  async close(): Promise<void> {
    await Promise.all(this.#helpers.map((helper) => helper.close()));
  }

  #plan(): void {
    for (const run of this.#runs) {
      for (; run.planned < run.size && this.#tasks < 3 * this.#helpers.length; this.#tasks++) {
        const helper = this.#helpers.reduce((best, other) => (other.load < best.load ? other : best));
        const start = run.planned;
        const end = (run.planned += CELL);
        const task = { path: run.source as string, name: run.name, start, end };
        run.tasks.push({ end, helper, result: helper.ask(task, []) });
      }
    }
  }

  async *#rows(run: Run<R>): AsyncGenerator<R[], void> {
    const { signal, onProgress } = this.#reading;
    const { source, name, size } = run;
    const here = (range: Range | undefined): AsyncGenerator<R[], number> =>
      runRange(this.#job, this.#settings, source, range, {
        ...this.#reading,
        name,
        ...(range && { threads: 1 }),
      });
    try {
      if (run.tasks.length === 0) {
        run.planned = size;
        yield* here(undefined);
        return;
      }
      let next = run.tasks[0]!.end > CELL ? yield* here({ start: 0, end: CELL }) : 0;
      while (next < Infinity) {
        signal?.throwIfAborted();
        onProgress?.({ file: name ?? (source as string), offset: next, size });
        run.planned = Math.max(run.planned, next - (next % CELL));
        this.#plan();
        const task = run.tasks.shift();
        if (task) this.#tasks--;
        if (task && next >= task.end) continue;
        const result = task && (await task.helper.wait(task.result));
        if (result?.first === next) {
          yield result.rows;
          next = result.next;
        } else next = yield* here({ start: next, end: task?.end ?? Infinity });
      }
    } finally {
      this.#tasks -= run.tasks.length;
      this.#runs.delete(run);
      this.#plan();
    }
  }
}
