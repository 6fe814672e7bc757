import { readWarc } from "../io/node/read.js";
import type { ReadOptions } from "../io/reader.js";
import { MIB } from "../message/bytes.js";
import { WarcError } from "../message/problem.js";
import { type Job, type Range, type Row, runRange } from "./job.js";

export interface JobSetup<Settings = unknown> {
  readonly job: string;
  readonly settings: Settings;
  readonly path: string;
  readonly reading: Pick<ReadOptions, "name" | "limits">;
}

/** The rows of the records from `first` up to `next`. Without `first`, the range has to be done some other way. */
export interface RangeResult<R> {
  readonly first?: number;
  readonly next: number;
  readonly rows: R[];
}

/** More rows than this are not gathered in memory. The calling thread streams them instead. */
const MAX_ROWS = 200_000;

/** Runs a job from the first thing in a range that looks like a record. It may be a payload's, so check `first`. */
export async function runGuessedRange<Settings, R extends Row>(
  job: Job<Settings, R>,
  { settings, path, reading }: JobSetup<Settings>,
  { start, end }: Range,
): Promise<RangeResult<R>> {
  const options = { ...reading, threads: 1 };
  const probe = readWarc(path, {
    ...options,
    offset: start,
    length: end - start + MIB,
    onDamage: () => undefined,
  });
  try {
    const first = ((await probe.next()).value as { offset?: number } | undefined)?.offset;
    await probe.close();
    if (first === undefined || first >= end) return { next: start, rows: [] };
    const rows: R[] = [];
    const run = runRange(job, settings, path, { start: first, end }, options);
    for (let step = await run.next(); ; step = await run.next()) {
      if (step.done) return { first, next: step.value, rows };
      if (rows.push(step.value) <= MAX_ROWS) continue;
      await run.return(0);
      return { next: start, rows: [] };
    }
  } catch (error) {
    // The calling thread meets the same error when it does the range itself.
    if (error instanceof WarcError) return { next: start, rows: [] };
    throw error;
  }
}
