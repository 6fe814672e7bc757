// What a job is, and how it runs on one range of a file. `runner.ts` shares the ranges among threads or machines.
import { MIB } from "../message/bytes.js";
import { type Damage, type Problem, WarcError } from "../message/problem.js";
import { readWarc } from "../read/node/read.js";
import type { ReadOptions } from "../read/reader.js";
import type { WarcSource } from "../storage/node/open.js";
import type { WarcRecord } from "../warc/record-types.js";

/**
 * Files are split into ranges only at multiples of this size. A job that flushes at each of these boundaries therefore
 * gives the same rows however it is run.
 */
export const RANGE_SIZE: number = 8 * MIB;

/** One result of a job. */
export interface JobRow {
  /** The offset of the record, or of the damage, that the row is about. */
  readonly offset: number;
}

/** Work that needs only one record at a time, so that any thread or machine can do it on any range of a file. */
export interface Job<Settings, R extends JobRow> {
  /** The job's name in `src/entries/job-list.ts`, by which other threads and machines find it. */
  readonly name: string;
  /** Estimates how many bytes of memory a row takes. Only a job whose rows can be large needs this. */
  weigh?(row: R): number;
  /** Starts the work on one range. `settings` and the emitted rows must survive `structuredClone`. */
  start(settings: Settings, emit: (row: R) => void): RecordHandler | Promise<RecordHandler>;
}

/** Receives the records of one range, and the problems that the reader finds in it. */
export interface RecordHandler extends Pick<ReadOptions, "onWarning" | "onDamage"> {
  /** Called with each record, in order. */
  visit(record: WarcRecord): Promise<void>;
  /** Emits whatever is still buffered. It is called after the last record, even if reading failed. */
  flush?(): Promise<void>;
  /** Called last, if reading succeeded. `next` is the offset of the first record after the range, or `Infinity`. */
  end?(next: number): void;
}

/** A reader's warning or damage report, as a row. */
export type ProblemRow = ({ readonly kind: "damage" } & Damage) | ({ readonly kind: "warning" } & Problem);

/** Returns reader callbacks that emit each problem as a row, so that it stays in order with the job's other rows. */
export function problemRows(emit: (row: ProblemRow) => void): {
  onDamage: (damage: Damage) => void;
  onWarning: (problem: Problem) => void;
} {
  return {
    onDamage: ({ code, detail, file, offset, end }) =>
      emit({ kind: "damage", code, detail, file, offset, end }),
    onWarning: ({ code, detail, file, offset }) => emit({ kind: "warning", code, detail, file, offset }),
  };
}

/** Passes a problem row to the caller's callbacks. As in the reader, damage is thrown if there is no `onDamage`. */
export function reportProblemRow(
  row: ProblemRow,
  { onDamage, onWarning }: Pick<ReadOptions, "onDamage" | "onWarning">,
): void {
  const { code, detail, file, offset } = row;
  if (row.kind === "warning") onWarning?.({ code, detail, file, offset });
  else if (onDamage) onDamage({ code, detail, file, offset, end: row.end });
  else throw new WarcError({ code, detail, file, offset });
}

/** The records of a file whose offset is at least `start` and less than `end`. */
export interface RecordRange {
  readonly start: number;
  readonly end: number;
}

/**
 * Runs a job on a range that starts exactly at a record, or without `range` on the whole source. It yields the rows in
 * batches, and returns the offset of the first record after the range, or `Infinity` if there is none.
 */
export async function* runRange<Settings, R extends JobRow>(
  job: Job<Settings, R>,
  settings: Settings,
  source: WarcSource,
  range: RecordRange | undefined,
  reading: ReadOptions,
): AsyncGenerator<R[], number> {
  let rows: R[] = [];
  let next = Infinity;
  const handler = await job.start(settings, (row) => rows.push(row));
  const options = { ...reading, onWarning: handler.onWarning, onDamage: handler.onDamage };
  if (range) options.offset = range.start;
  try {
    for await (const record of readWarc(source, options)) {
      if (range && record.offset! >= range.end) {
        next = record.offset!;
        // The reader has already reported this record's quirks, and the next range will report them again.
        rows = rows.filter((row) => row.offset < next);
        break;
      }
      await handler.visit(record);
      if (rows.length > 0) yield rows.splice(0);
    }
  } catch (error) {
    // The records before the failure were read soundly, so the caller gets their rows first.
    await handler.flush?.();
    yield rows;
    throw error;
  }
  await handler.flush?.();
  handler.end?.(next);
  yield rows;
  return next;
}
