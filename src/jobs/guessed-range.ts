// Runs a job on a range of a file without knowing where the range's first record is. Threads and executors do this.
import { MIB } from "../message/bytes.js";
import { WarcError } from "../message/problem.js";
import { readWarc } from "../read/node/read.js";
import type { ReadOptions } from "../read/reader.js";
import { type RemoteFailure, toRemoteFailure } from "./failure.js";
import { type Job, type RecordRange, type JobRow, runRange } from "./job.js";

/** Everything that another thread or machine needs to start a job. */
export interface JobSetup<Settings = unknown> {
  /** The job's name. */
  readonly job: string;
  readonly settings: Settings;
  readonly reading: Pick<ReadOptions, "limits" | "strict">;
}

/** A range of a file. It starts at an arbitrary byte, which is usually inside a record. */
export interface FileRange extends RecordRange {
  readonly path: string;
  /** The name that messages use for the file. */
  readonly name: string | undefined;
  readonly headers?: ReadOptions["headers"];
}

/**
 * What came of a range. `first` is the offset that was taken for its first record. A payload can look like a record, so
 * the result counts only if the previous range ended exactly there.
 */
export type RangeResult<R> =
  /** The rows of the records from `first` up to `next`. */
  | { readonly kind: "done"; readonly first: number; readonly next: number; readonly rows: R[] }
  /** The calling thread has to do the range: it seems to have no record, has bad input, or gives too many rows. */
  | { readonly kind: "declined" }
  /** The file could not be read from here, or the job threw an error. */
  | { readonly kind: "failed"; readonly first: number | undefined; readonly failure: RemoteFailure };

/** A range whose rows take more memory than this is left to the calling thread, which streams them. */
const MAX_ROW_BYTES = 200 * MIB;
/** The memory that a row is assumed to take, besides what its job estimates. */
const BASE_ROW_BYTES = 1000;
/** The search for a record reads this far past the range, so that it can parse a header that starts near the end. */
const SEARCH_MARGIN = MIB;

/** Guesses where a range's first record is, and runs a job from there to the end of the range. */
export async function runGuessedRange<Settings, R extends JobRow>(
  job: Job<Settings, R>,
  { settings, reading }: JobSetup<Settings>,
  range: FileRange,
): Promise<RangeResult<R>> {
  const { path, name, headers, start, end } = range;
  const options = { ...reading, name, headers, threads: 1 };
  let first: number | undefined;
  try {
    first = start === 0 ? 0 : await guessFirstRecord(range, options);
    if (first === undefined || first >= end) return { kind: "declined" };
    const records = end === Infinity ? undefined : { start: first, end };
    return await collectRows(job, first, runRange(job, settings, path, records, options));
  } catch (error) {
    // Bad input is the same everywhere. The calling thread finds it again, and reports it after the preceding rows.
    if (error instanceof WarcError && error.code !== "unreadable") return { kind: "declined" };
    return { kind: "failed", first, failure: toRemoteFailure(error) };
  }
}

/** Returns the offset of the first bytes in a range that look like a record. */
async function guessFirstRecord(
  { path, start, end }: FileRange,
  reading: ReadOptions,
): Promise<number | undefined> {
  const records = readWarc(path, {
    ...reading,
    strict: false,
    offset: start,
    length: end - start + SEARCH_MARGIN,
    // To the reader, the rest of the record in which the range starts looks like damage.
    onDamage: () => undefined,
  });
  for await (const record of records) return record.offset;
  return undefined;
}

async function collectRows<Settings, R extends JobRow>(
  job: Job<Settings, R>,
  first: number,
  batches: AsyncGenerator<R[], number>,
): Promise<RangeResult<R>> {
  const rows: R[] = [];
  let rowBytes = 0;
  while (rowBytes <= MAX_ROW_BYTES) {
    const batch = await batches.next();
    if (batch.done) return { kind: "done", first, next: batch.value, rows };
    for (const row of batch.value) {
      rows.push(row);
      rowBytes += BASE_ROW_BYTES + (job.weigh?.(row) ?? 0);
    }
  }
  // Ending the generator closes the file.
  await batches.return(Infinity);
  return { kind: "declined" };
}
