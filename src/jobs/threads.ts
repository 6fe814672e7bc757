import { closeSync, fstatSync, openSync, readSync, statSync } from "node:fs";
import type { WarcSource } from "../io/node/host.js";
import { defaultThreads, Helper } from "../io/node/threads.js";
import { isZip } from "../io/parts.js";
import type { ReadOptions } from "../io/reader.js";
import { MIB } from "../message/bytes.js";
import type { JobSetup, RangeResult } from "./guessed-range.js";
import { type Job, type Range, type Row, runRange } from "./job.js";

const RANGE = 8 * MIB;
/** The calling thread does this much while the others start. */
const FIRST_RANGE = 2 * MIB;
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

/**
 * Runs a job over one archive on all cores, and gives its rows in the file's order. Threads guess where their range's
 * first record is. A range counts only if it starts exactly where the one before it ended, and is otherwise redone.
 */
export async function* runJob<Settings, R extends Row>(
  job: Job<Settings, R>,
  settings: Settings,
  source: WarcSource,
  reading: ReadOptions,
): AsyncGenerator<R, void> {
  const size = reading.offset === undefined && reading.length === undefined ? divisibleSize(source) : 0;
  const threads = size < WORTH_THREADS ? 1 : (reading.threads ?? defaultThreads());
  if (threads === 1) {
    yield* runRange(job, settings, source, undefined, reading);
    return;
  }
  const { name, limits, signal, onProgress } = reading;
  const setup: JobSetup<Settings> = {
    job: job.name,
    settings,
    path: source as string,
    reading: { name, limits },
  };
  const helpers = Array.from(
    { length: threads },
    () => new Helper<Range, RangeResult<R>>("job-worker", setup),
  );
  const tasks: {
    end: number;
    helper: (typeof helpers)[number];
    result: Promise<RangeResult<R> | undefined>;
  }[] = [];
  const here = (range: Range): AsyncGenerator<R, number> =>
    runRange(job, settings, source, range, { ...reading, threads: 1 });
  let planned = FIRST_RANGE;
  const plan = (from: number): void => {
    for (planned = Math.max(planned, from); planned < size && tasks.length < 3 * threads; planned += RANGE) {
      const helper = helpers.reduce((best, other) => (other.load < best.load ? other : best));
      tasks.push({
        end: planned + RANGE,
        helper,
        result: helper.ask({ start: planned, end: planned + RANGE }, []),
      });
    }
  };
  try {
    plan(0);
    for (let next = yield* here({ start: 0, end: FIRST_RANGE }); next < Infinity;) {
      signal?.throwIfAborted();
      onProgress?.({ file: name ?? setup.path, offset: next, size });
      plan(next);
      const task = tasks.shift();
      if (task && next >= task.end) continue;
      const result = task && (await task.helper.wait(task.result));
      if (result?.first === next) {
        yield* result.rows;
        next = result.next;
      } else next = yield* here({ start: next, end: task?.end ?? Infinity });
    }
  } finally {
    await Promise.all(helpers.map((helper) => helper.close()));
  }
}
