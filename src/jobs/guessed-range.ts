import { readWarc } from "../read/node/read.js";
import type { ReadOptions } from "../read/reader.js";
import { MIB } from "../message/bytes.js";
import { WarcError } from "../message/problem.js";
import { type Job, type Range, type Row, runRange } from "./job.js";

export interface JobSetup<Settings = unknown> {
  readonly job: string;
  readonly settings: Settings;
  readonly reading: Pick<ReadOptions, "limits" | "strict">;
}

export interface RangeTask extends Range {
  readonly path: string;
  readonly name: string | undefined;
  readonly headers?: ReadOptions["headers"];
}

/** The rows of the records from `first` up to `next`. Without `first`, the range has to be done some other way. */
export interface RangeResult<R> {
  readonly first?: number;
  readonly next: number;
  readonly rows: R[];
  /** Why the file could not be read from here. */
  readonly unreadable?: string | undefined;
}

/** Rows that take more than this are not gathered in memory. The calling thread streams them instead. */
const MAX_WEIGHT = 200 * MIB;
const ROW_WEIGHT = 1000;

/** The offset of the first thing in a range that looks like a record. It may be a payload's. */
async function guessStart(
  { path, start, end }: RangeTask,
  reading: ReadOptions,
): Promise<number | undefined> {
  const onDamage = (): void => undefined;
  const length = end - start + MIB;
  for await (const { offset } of readWarc(path, {
    ...reading,
    strict: false,
    offset: start,
    length,
    onDamage,
  }))
    return offset;
  return undefined;
}

/** Runs a job on a range whose first record has to be guessed, so check `first`. */
export async function runGuessedRange<Settings, R extends Row>(
  job: Job<Settings, R>,
  { settings, reading }: JobSetup<Settings>,
  task: RangeTask,
): Promise<RangeResult<R>> {
  const { path, name, headers, start, end } = task;
  const options = { ...reading, name, headers, threads: 1 };
  try {
    const first = start === 0 ? 0 : await guessStart(task, options);
    if (first === undefined || first >= end) return { next: start, rows: [] };
    const rows: R[] = [];
    let weight = 0;
    const run = runRange(job, settings, path, end === Infinity ? undefined : { start: first, end }, options);
    for (let step = await run.next(); ; step = await run.next()) {
      if (step.done) return { first, next: step.value, rows };
      for (const row of step.value) {
        rows.push(row);
        weight += ROW_WEIGHT + (job.weigh?.(row) ?? 0);
      }
      if (weight <= MAX_WEIGHT) continue;
      await run.return(0);
      return { next: start, rows: [] };
    }
  } catch (error) {
    // The calling thread meets the same error when it does the range itself.
    if (error instanceof WarcError)
      return { next: start, rows: [], unreadable: error.code === "unreadable" ? error.message : undefined };
    throw error;
  }
}
