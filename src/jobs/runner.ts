import type { WarcSource } from "../storage/node/open.js";
import { absolute } from "../storage/node/files.js";
import { ThreadPool } from "../threads/pool.js";
import { defaultThreads } from "../threads/thread.js";
import { jobTasks } from "./tasks.js";
import { mapConcurrently } from "../runtime/concurrency.js";
import { MIB } from "../message/bytes.js";
import { OptionError } from "../message/error.js";
import type { Item, JobOptions } from "./cluster.js";
import { type Extent, extentOf } from "./extent.js";
import type { JobSetup, RangeResult, RangeTask } from "./guessed-range.js";
import { CELL, type Job, type Range, type Row, runRange } from "./job.js";

const WORTH_THREADS = 16 * MIB;
/** How many of a cluster's results are fetched ahead. */
const FETCHED_AHEAD = 8;

interface Shipped<R> extends Extent {
  readonly fetch?: (start: number) => Promise<RangeResult<R>>;
}

interface Run<R> extends Shipped<R> {
  readonly source: WarcSource;
  readonly name: string | undefined;
  /** The offset up to which ranges have been handed out. */
  planned: number;
  readonly tasks: { readonly end: number; readonly result: () => Promise<RangeResult<R> | undefined> }[];
}

/** Those of some sources that other machines can read, each with its position. */
export async function itemsOf(
  sources: readonly WarcSource[],
  names: readonly (string | undefined)[],
  { headers }: JobOptions,
): Promise<[number, Item][]> {
  const extents = await mapConcurrently(sources, extentOf);
  return extents.flatMap((extent, i): [number, Item][] => {
    const source = sources[i] as string;
    // A URL's headers and its query may be credentials, which stay on this machine.
    if (!extent?.size || (/^https?:/i.test(source) && (headers || /[?@]/.test(source)))) return [];
    return [[i, { ...extent, path: absolute(source), name: names[i] ?? source }]];
  });
}

/**
 * Runs a job over archives on all cores or on a cluster: on the ranges of a large file, and on many small files at once.
 * Each task guesses where its range's first record is. A range counts only if it starts exactly where the one before it
 * ended, and is otherwise redone here.
 */
export class JobRunner<Settings, R extends Row> {
  readonly #job: Job<Settings, R>;
  readonly #setup: JobSetup<Settings>;
  readonly #reading: JobOptions;
  readonly #threads: number;
  #pool: ThreadPool | undefined;
  readonly #runs = new Set<Run<R>>();
  readonly #shipped = new Map<WarcSource, Shipped<R>>();
  #bytes = 0;
  #tasks = 0;

  /** `filter` and `types` are for the job to apply. If its own filter is a function, that cannot leave this thread. */
  constructor(job: Job<Settings, R>, settings: Settings, options: JobOptions) {
    const { limits, strict, filter, offset, length, entry, spark } = options;
    const isLocal = typeof filter === "function" || (offset ?? length ?? entry) !== undefined;
    if (isLocal && spark)
      throw new OptionError("Spark takes whole files, and a filter only as an expression");
    this.#job = job;
    this.#setup = { job: job.name, settings, reading: { limits, strict } };
    this.#reading = { ...options, filter: undefined, types: undefined };
    this.#threads = isLocal ? 1 : (options.threads ?? defaultThreads());
  }

  /** Whether the threads have enough to do. */
  get isBusy(): boolean {
    return this.#threads === 1 ? this.#runs.size > 0 : this.#runs.size >= 3 * this.#threads;
  }

  /** If there is a cluster, it does the work on these sources now, and `add` only fetches the rows. */
  async ship(sources: readonly WarcSource[], names: readonly (string | undefined)[] = []): Promise<void> {
    const { spark } = this.#reading;
    const items = spark ? await itemsOf(sources, names, this.#reading) : [];
    if (items.length === 0) return;
    const fetch = await spark!.run<RangeResult<R>>(
      "range",
      this.#setup,
      items.map(([, item]) => item),
    );
    for (const [i, [at, item]] of items.entries())
      this.#shipped.set(sources[at]!, { ...item, fetch: (start) => fetch(i, start) });
  }

  /** Queues a source, on which threads may start at once. Its rows come in the file's order, many at a time. */
  async add(
    source: WarcSource,
    name: string | undefined = this.#reading.name,
  ): Promise<AsyncGenerator<R[], void>> {
    const found: Shipped<R> | undefined =
      this.#shipped.get(source) ?? (this.#threads > 1 ? await extentOf(source) : undefined);
    this.#shipped.delete(source);
    const extent = found && (found.fetch || !found.isWhole) ? found : { size: 0, isWhole: true };
    // The calling thread does the very first range while the others start.
    const run: Run<R> = {
      ...extent,
      source,
      name,
      planned: this.#bytes === 0 && !found?.fetch ? CELL : 0,
      tasks: [],
    };
    this.#runs.add(run);
    if (!run.fetch && (this.#bytes += run.size) >= WORTH_THREADS)
      this.#pool ??= new ThreadPool({ size: this.#threads });
    this.#plan();
    return this.#rows(run);
  }

  /** Each source in turn with its rows, while the work on those that follow goes on. One with a name is a temporary file. */
  async *each(
    sources: readonly WarcSource[],
    names: readonly (string | undefined)[] = [],
  ): AsyncIterable<[WarcSource, AsyncGenerator<R[], void>]> {
    await this.ship(sources.filter((_, i) => names[i] === undefined));
    const ahead: AsyncGenerator<R[], void>[] = [];
    for (const [i, source] of sources.entries()) {
      while (i + ahead.length < sources.length && (ahead.length === 0 || !this.isBusy))
        ahead.push(await this.add(sources[i + ahead.length]!, names[i + ahead.length]));
      yield [source, ahead.shift()!];
    }
  }

  async close(): Promise<void> {
    await this.#pool?.close();
  }

  #plan(): void {
    for (const run of this.#runs) {
      for (
        ;
        run.planned < run.size &&
        this.#tasks < (run.fetch ? FETCHED_AHEAD : this.#pool ? 3 * this.#threads : 0);
        this.#tasks++
      ) {
        const start = run.planned;
        const end = (run.planned = run.isWhole ? Infinity : start + CELL);
        run.tasks.push({ end, result: this.#begin(run, { start, end }) });
      }
    }
  }

  #begin({ source, name, headers, fetch }: Run<R>, range: Range): () => Promise<RangeResult<R> | undefined> {
    if (fetch) {
      const fetched = fetch(range.start);
      fetched.catch(() => undefined);
      return () => fetched;
    }
    const { range: task } = jobTasks(async () => this.#job as Job<unknown, Row>);
    const started = this.#pool!.start(task, this.#setup, { ...range, path: source as string, name, headers });
    return () =>
      started.result().then(
        (result) => result as RangeResult<R>,
        () => undefined,
      );
  }

  async *#rows(run: Run<R>): AsyncGenerator<R[], void> {
    const { signal, onProgress } = this.#reading;
    const { source, name, size, isWhole, headers = this.#reading.headers } = run;
    const here = (range: Range | undefined): AsyncGenerator<R[], number> =>
      runRange(this.#job, this.#setup.settings, source, range, {
        ...this.#reading,
        name,
        headers,
        ...(range && { threads: 1 }),
      });
    try {
      if (run.tasks.length === 0 && !run.fetch) {
        run.planned = size;
        yield* here(undefined);
        return;
      }
      let next = !run.fetch && run.tasks[0]!.end > CELL ? yield* here({ start: 0, end: CELL }) : 0;
      while (next < Infinity) {
        signal?.throwIfAborted();
        onProgress?.({ file: name ?? (source as string), offset: next, size });
        run.planned = Math.max(run.planned, next - (next % CELL));
        this.#plan();
        const task = run.tasks.shift();
        if (task) this.#tasks--;
        if (task && next >= task.end) continue;
        const result = await task?.result();
        if (result?.first === next) {
          yield result.rows;
          next = result.next;
        } else next = yield* here(isWhole ? undefined : { start: next, end: task?.end ?? Infinity });
      }
    } finally {
      this.#tasks -= run.tasks.length;
      this.#runs.delete(run);
      this.#plan();
    }
  }
}
