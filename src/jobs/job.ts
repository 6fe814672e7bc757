import type { WarcSource } from "../storage/node/open.js";
import { readWarc } from "../read/node/read.js";
import type { ReadOptions } from "../read/reader.js";
import { MIB } from "../message/bytes.js";
import { type Damage, type Problem, WarcError } from "../message/problem.js";
import type { WarcRecord } from "../warc/record-types.js";

/** Files are divided only at multiples of this. What a job gathers for each such cell is the same however it is run. */
export const CELL: number = 8 * MIB;

/** What a job makes. Its offset is that of the record or the damage that it is about. */
export interface Row {
  readonly offset: number;
}

/** Work on records that needs nothing but the record, so that it can be done on any part of a file, anywhere. */
export interface Job<Settings, R extends Row> {
  /** Its name in `job-list.ts`. */
  readonly name: string;
  /** About how many bytes a row takes, if that can be many. */
  weigh?(row: R): number;
  /** `settings` and the rows have to survive `structuredClone`. */
  start(settings: Settings, emit: (row: R) => void): RecordHandler | Promise<RecordHandler>;
}

export interface RecordHandler extends Pick<ReadOptions, "onWarning" | "onDamage"> {
  visit(record: WarcRecord): Promise<void>;
  /** Hands on what it has gathered. It is called after the last record, even if reading failed. */
  flush?(): Promise<void>;
  /** Called after the last record, with the offset from which records are for another range. */
  end?(next: number): void;
}

export type ProblemRow = ({ readonly kind: "damage" } & Damage) | ({ readonly kind: "warning" } & Problem);

/** Turns what a reader reports into rows. */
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

/** The other way round. Without `onDamage`, damage throws. */
export function report(
  row: ProblemRow,
  { onDamage, onWarning }: Pick<ReadOptions, "onDamage" | "onWarning">,
): void {
  const { code, detail, file, offset } = row;
  if (row.kind === "warning") onWarning?.({ code, detail, file, offset });
  else if (onDamage) onDamage({ code, detail, file, offset, end: row.end });
  else throw new WarcError({ code, detail, file, offset });
}

/** The records that start from `start` up to `end`. */
export interface Range {
  readonly start: number;
  readonly end: number;
}

/**
 * Runs a job on a range that starts at a record. It returns the offset of the first record after the range, or
 * `Infinity` if there is none.
 */
export async function* runRange<Settings, R extends Row>(
  job: Job<Settings, R>,
  settings: Settings,
  source: WarcSource,
  range: Range | undefined,
  reading: ReadOptions,
): AsyncGenerator<R[], number> {
  let rows: R[] = [];
  let next = Infinity;
  const visitor = await job.start(settings, (row) => rows.push(row));
  const { onWarning, onDamage } = visitor;
  try {
    for await (const record of readWarc(source, {
      ...reading,
      onWarning,
      onDamage,
      ...(range && { offset: range.start }),
    })) {
      if (range && record.offset! >= range.end) {
        next = record.offset!;
        // What was said about this record on the way to it will be said again in its own range.
        rows = rows.filter((row) => row.offset < next);
        break;
      }
      await visitor.visit(record);
      if (rows.length > 0) yield rows.splice(0);
    }
  } catch (error) {
    await visitor.flush?.();
    yield rows;
    throw error;
  }
  await visitor.flush?.();
  visitor.end?.(next);
  yield rows;
  return next;
}
