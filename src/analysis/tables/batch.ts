// Groups rows into batches, and sends them from a job's task to the thread that writes the table.
import type { WorkFolder } from "../../jobs/work-folder.js";
import { MIB } from "../../message/bytes.js";
import type { Column, TableRow } from "./columns.js";
import { encodeRows, type TableFormat } from "./encode.js";
import type { RowGroup } from "./parquet.js";

/** Rows that a task sends to the writer: a few as plain values, or many already encoded in a file of the work folder. */
export type RowBatch =
  | { readonly rows: TableRow[] }
  | { readonly file: string; readonly count: number; readonly group: RowGroup | undefined };

/** A batch is full at this many rows, or at this many characters of text. */
const MAX_ROWS = 100_000;
const MAX_CHARACTERS = 16 * MIB;
/** A smaller share of a full batch would make a poor row group, so the writer merges such rows with others. */
const MIN_ENCODED_FULLNESS = 0.1;

/** Collects rows until there are enough for a Parquet row group. */
export class RowBuffer {
  #rows: TableRow[] = [];
  #characters = 0;

  /** 0 when the buffer is empty, and 1 or more when it is full. */
  get fullness(): number {
    return Math.max(this.#rows.length / MAX_ROWS, this.#characters / MAX_CHARACTERS);
  }

  add(row: TableRow): void {
    this.#rows.push(row);
    for (const value of row) if (typeof value === "string") this.#characters += value.length;
  }

  /** Empties the buffer, and returns its rows. */
  take(): TableRow[] {
    const rows = this.#rows;
    this.#rows = [];
    this.#characters = 0;
    return rows;
  }
}

/** Sends one table's rows from a task. It encodes large batches itself, so that encoding runs on all threads. */
export class RowSender {
  readonly #format: TableFormat;
  readonly #columns: readonly Column[];
  readonly #work: WorkFolder;
  readonly #emit: (batch: RowBatch) => void;
  readonly #buffer = new RowBuffer();
  readonly #fullBatches: TableRow[][] = [];

  constructor(
    format: TableFormat,
    columns: readonly Column[],
    work: WorkFolder,
    emit: (batch: RowBatch) => void,
  ) {
    this.#format = format;
    this.#columns = columns;
    this.#work = work;
    this.#emit = emit;
  }

  add(row: TableRow): void {
    this.#buffer.add(row);
    if (this.#buffer.fullness >= 1) this.#fullBatches.push(this.#buffer.take());
  }

  async sendFullBatches(): Promise<void> {
    while (this.#fullBatches.length > 0) {
      const rows = this.#fullBatches.shift()!;
      const { bytes, group } = encodeRows(this.#format, this.#columns, rows);
      this.#emit({ file: await this.#work.put(bytes), count: rows.length, group });
    }
  }

  /** Sends every row that has been added. */
  async flush(): Promise<void> {
    if (this.#buffer.fullness >= MIN_ENCODED_FULLNESS) this.#fullBatches.push(this.#buffer.take());
    await this.sendFullBatches();
    if (this.#buffer.fullness > 0) this.#emit({ rows: this.#buffer.take() });
  }
}
