// Shares a job's work among local threads or a cluster, and puts the rows back in the order of the records.
import { MIB } from "../message/bytes.js";
import { OptionError, WarcsmithError } from "../message/error.js";
import { mapConcurrently } from "../runtime/concurrency.js";
import { absoluteLocation } from "../storage/node/files.js";
import { isHttpUrl, type WarcSource } from "../storage/node/open.js";
import { isThreadDeath, ThreadPool } from "../threads/pool.js";
import { defaultThreads } from "../threads/thread.js";
import type { ClusterFile, JobOptions } from "./cluster.js";
import type { RemoteFailure } from "./failure.js";
import { type FileLayout, layoutOf } from "./file-layout.js";
import type { FileRange, JobSetup, RangeResult } from "./guessed-range.js";
import { RANGE_SIZE, type Job, type RecordRange, type JobRow, runRange } from "./job.js";
import { jobTasks } from "./tasks.js";

/** Threads are started only once the inputs add up to this size. Less is read sooner than they would start. */
const MIN_BYTES_FOR_THREADS = 16 * MIB;
/** How many ranges are started ahead for each thread. */
const RANGES_PER_THREAD = 3;
/** How many of a cluster's results are fetched ahead. */
const CLUSTER_RESULTS_AHEAD = 8;

/** The layout of a source that the calling thread reads alone. It has no ranges to share. */
const UNSHARED: FileLayout = { size: 0, isSplittable: false };

interface SourceLayout<R> extends FileLayout {
  /** Set if a cluster has done the work already. It fetches the result of the range that starts at `start`. */
  readonly fetchResult?: (start: number) => Promise<RangeResult<R>>;
}

/** A range that a thread is working on, or whose result is being fetched from the cluster. */
interface StartedRange<R> {
  readonly end: number;
  readonly result: () => Promise<RangeResult<R>>;
}

/** A source whose rows have not all been delivered yet. */
interface QueuedSource<R> extends SourceLayout<R> {
  readonly source: WarcSource;
  readonly name: string | undefined;
  /** The offset of the next range to start. */
  nextRangeStart: number;
  readonly startedRanges: StartedRange<R>[];
}

/** Returns the sources that a cluster's machines can read, each with its index in `sources`. */
export async function clusterFilesOf(
  sources: readonly WarcSource[],
  names: readonly (string | undefined)[],
  { headers }: JobOptions,
): Promise<[index: number, file: ClusterFile][]> {
  const layouts = await mapConcurrently(sources, layoutOf);
  const files: [number, ClusterFile][] = [];
  for (const [index, layout] of layouts.entries()) {
    if (!layout || layout.size === 0) continue;
    // Only a path or a URL has a layout.
    const path = sources[index] as string;
    // Request headers, a query and a user name may all be credentials, which must stay on this machine.
    if (isHttpUrl(path) && (headers || /[?@]/.test(path))) continue;
    files.push([index, { ...layout, path: absoluteLocation(path), name: names[index] ?? path }]);
  }
  return files;
}

/**
 * Runs a job over archives, on all cores or on a cluster. It works on the ranges of a large file, or on many small
 * files, at the same time.
 *
 * A thread or an executor has to guess where its range's first record is. Its rows count only if the previous range
 * ended exactly there. Otherwise the calling thread does the range again, as it also does when a thread dies.
 */
export class JobRunner<Settings, R extends JobRow> {
  readonly #job: Job<Settings, R>;
  readonly #setup: JobSetup<Settings>;
  readonly #options: JobOptions;
  readonly #threads: number;
  #pool: ThreadPool | undefined;
  readonly #queue = new Set<QueuedSource<R>>();
  readonly #doneOnCluster = new Map<WarcSource, SourceLayout<R>>();
  /** The total size of the sources that were queued for local threads. */
  #localBytes = 0;
  /** How many ranges, of all sources, are started and not yet taken. */
  #startedRangeCount = 0;
  #hasWarnedOfFailure = false;

  /** The runner does not apply `options.filter` and `options.types`. A job that supports them has them in `settings`. */
  constructor(job: Job<Settings, R>, settings: Settings, options: JobOptions) {
    const { limits, strict, filter, offset, length, entry, spark } = options;
    const readsPartOfFile = offset !== undefined || length !== undefined || entry !== undefined;
    // A function cannot be sent to another thread.
    const needsCallingThread = typeof filter === "function" || readsPartOfFile;
    if (needsCallingThread && spark)
      throw new OptionError("Spark takes whole files, and a filter only as an expression");
    this.#job = job;
    this.#setup = { job: job.name, settings, reading: { limits, strict } };
    this.#options = { ...options, filter: undefined, types: undefined };
    this.#threads = needsCallingThread ? 1 : (options.threads ?? defaultThreads());
  }

  /** Whether enough sources are queued to keep every thread busy. */
  get isBusy(): boolean {
    const enough = this.#threads === 1 ? 1 : RANGES_PER_THREAD * this.#threads;
    return this.#queue.size >= enough;
  }

  /** Has the cluster, if there is one, do all the work on these sources now. `add` then only fetches their rows. */
  async runOnCluster(
    sources: readonly WarcSource[],
    names: readonly (string | undefined)[] = [],
  ): Promise<void> {
    const { spark } = this.#options;
    if (!spark) return;
    const indexedFiles = await clusterFilesOf(sources, names, this.#options);
    if (indexedFiles.length === 0) return;
    const files = indexedFiles.map(([, file]) => file);
    const fetchResult = await spark.run<RangeResult<R>>("range", this.#setup, files);
    for (const [fileIndex, [sourceIndex, file]] of indexedFiles.entries()) {
      const layout: SourceLayout<R> = { ...file, fetchResult: (start) => fetchResult(fileIndex, start) };
      this.#doneOnCluster.set(sources[sourceIndex]!, layout);
    }
  }

  /** Queues a source, on which threads may start at once. It returns the source's rows, in batches and in order. */
  async add(
    source: WarcSource,
    name: string | undefined = this.#options.name,
  ): Promise<AsyncGenerator<R[], void>> {
    const layout: SourceLayout<R> = this.#doneOnCluster.get(source) ?? (await this.#localLayout(source));
    this.#doneOnCluster.delete(source);
    const queued: QueuedSource<R> = { ...layout, source, name, nextRangeStart: 0, startedRanges: [] };
    if (!layout.fetchResult) {
      // The calling thread does the very first range itself, while the threads start.
      if (this.#localBytes === 0) queued.nextRangeStart = RANGE_SIZE;
      this.#localBytes += layout.size;
      if (this.#localBytes >= MIN_BYTES_FOR_THREADS) this.#pool ??= new ThreadPool({ size: this.#threads });
    }
    this.#queue.add(queued);
    this.#startRanges();
    return this.#rowsOf(queued);
  }

  /**
   * Yields each source with its rows, while the work on the following sources goes on. A source that has an entry in
   * `names` is a temporary file of this machine, so it is not sent to a cluster.
   */
  async *each(
    sources: readonly WarcSource[],
    names: readonly (string | undefined)[] = [],
  ): AsyncIterable<[source: WarcSource, batches: AsyncGenerator<R[], void>]> {
    await this.runOnCluster(sources.filter((_, index) => names[index] === undefined));
    const waiting: AsyncGenerator<R[], void>[] = [];
    let added = 0;
    for (const source of sources) {
      while (added < sources.length && (waiting.length === 0 || !this.isBusy)) {
        waiting.push(await this.add(sources[added]!, names[added]));
        added++;
      }
      yield [source, waiting.shift()!];
    }
  }

  /** Ends the threads. */
  async close(): Promise<void> {
    await this.#pool?.close();
  }

  async #localLayout(source: WarcSource): Promise<FileLayout> {
    const layout = this.#threads > 1 ? await layoutOf(source) : undefined;
    return layout?.isSplittable ? layout : UNSHARED;
  }

  /** Starts the next ranges of the queued sources, until enough are in progress. */
  #startRanges(): void {
    const threadLimit = this.#pool ? RANGES_PER_THREAD * this.#threads : 0;
    for (const queued of this.#queue) {
      const { source, name, headers, fetchResult } = queued;
      const limit = fetchResult ? CLUSTER_RESULTS_AHEAD : threadLimit;
      while (queued.nextRangeStart < queued.size && this.#startedRangeCount < limit) {
        const start = queued.nextRangeStart;
        const end = queued.isSplittable ? start + RANGE_SIZE : Infinity;
        const result = fetchResult
          ? awaitLater(fetchResult(start))
          : this.#startOnThread({ path: source as string, name, headers, start, end });
        queued.startedRanges.push({ end, result });
        queued.nextRangeStart = end;
        this.#startedRangeCount++;
      }
    }
  }

  #startOnThread(range: FileRange): StartedRange<R>["result"] {
    // A thread finds the job by its name. This lookup is for a pool that has no threads and runs the task here.
    const tasks = jobTasks(async () => this.#job as Job<unknown, JobRow>);
    const task = this.#pool!.start(tasks.range, this.#setup, range);
    return async () => {
      try {
        return (await task.result()) as RangeResult<R>;
      } catch (error) {
        // The pool has reported the death as a process warning.
        if (isThreadDeath(error)) return { kind: "declined" };
        throw error;
      }
    };
  }

  async *#rowsOf(queued: QueuedSource<R>): AsyncGenerator<R[], void> {
    try {
      if (queued.fetchResult || queued.startedRanges.length > 0) {
        yield* this.#rowsOfRanges(queued);
      } else {
        // No thread has started on this source, so none should from now on.
        queued.nextRangeStart = queued.size;
        yield* this.#runHere(queued, undefined);
      }
    } finally {
      this.#startedRangeCount -= queued.startedRanges.length;
      this.#queue.delete(queued);
      this.#startRanges();
    }
  }

  async *#rowsOfRanges(queued: QueuedSource<R>): AsyncGenerator<R[], void> {
    const { signal, onProgress } = this.#options;
    const file = queued.name ?? (queued.source as string);
    /** The offset of the first record whose rows have not been delivered. */
    let next = 0;
    const isFirstRangeLeftHere = !queued.fetchResult && queued.startedRanges[0]!.end > RANGE_SIZE;
    if (isFirstRangeLeftHere) next = yield* this.#runHere(queued, { start: 0, end: RANGE_SIZE });

    while (next < Infinity) {
      signal?.throwIfAborted();
      onProgress?.({ file, offset: next, size: queued.size });
      const range = this.#takeRange(queued, next);
      // A large record may have covered the whole of this range.
      if (range && next >= range.end) continue;
      const result = await range?.result();
      if (result?.kind === "done" && result.first === next) {
        yield result.rows;
        next = result.next;
        continue;
      }
      const start = next;
      const records = queued.isSplittable ? { start, end: range?.end ?? Infinity } : undefined;
      next = yield* this.#runHere(queued, records);
      // A failure after a wrong guess was on bytes that are no record, so it means nothing.
      if (result?.kind === "failed" && (result.first ?? start) === start) this.#warnOfFailure(result.failure);
    }
  }

  /** Takes a source's next started range, if it has one. `next` is the offset of the next record. */
  #takeRange(queued: QueuedSource<R>, next: number): StartedRange<R> | undefined {
    // Ranges that end before the next record need not be started at all.
    queued.nextRangeStart = Math.max(queued.nextRangeStart, next - (next % RANGE_SIZE));
    this.#startRanges();
    const range = queued.startedRanges.shift();
    if (range) this.#startedRangeCount--;
    return range;
  }

  /** Runs the job on the calling thread. Without `range`, it reads the whole source. */
  #runHere(queued: QueuedSource<R>, range: RecordRange | undefined): AsyncGenerator<R[], number> {
    const reading = { ...this.#options, name: queued.name, headers: queued.headers ?? this.#options.headers };
    // The cores are busy with other ranges, so the reader starts no threads of its own.
    if (range) reading.threads = 1;
    return runRange(this.#job, this.#setup.settings, queued.source, range, reading);
  }

  /** Reports, once, an error that a thread had and the calling thread did not. It costs time, but no rows. */
  #warnOfFailure({ code, message }: RemoteFailure): void {
    if (this.#hasWarnedOfFailure) return;
    this.#hasWarnedOfFailure = true;
    process.emitWarning(
      new WarcsmithError(code, `a worker thread failed, so its work was redone: ${message}`),
    );
  }
}

/** Lets a promise be awaited later, or never. If it is rejected, the error is thrown where it is awaited. */
function awaitLater<T>(promise: Promise<T>): () => Promise<T> {
  promise.catch(() => undefined);
  return () => promise;
}
