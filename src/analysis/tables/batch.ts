import type { WorkFolder } from "../../jobs/work-folder.js";
import { MIB } from "../../message/bytes.js";
import type { Column, Value } from "./columns.js";
import { encodeRows, type RowGroup, type TableFormat } from "./encode.js";

/** Rows on their way from a task to the output: a few as they are, or many in a file of the work folder. */
export type Parcel =
  | { readonly rows: Value[][] }
  | { readonly part: string; readonly count: number; readonly group: RowGroup | undefined };

const MAX_ROWS = 100_000;
const MAX_TEXT = 16 * MIB;

/** Gathers rows until they are enough for a row group. */
export class Batch {
  #rows: Value[][] = [];
  #text = 0;

  /** From 0 to 1. */
  get fullness(): number {
    return Math.max(this.#rows.length / MAX_ROWS, this.#text / MAX_TEXT);
  }

  add(row: Value[]): void {
    this.#rows.push(row);
    for (const value of row) if (typeof value === "string") this.#text += value.length;
  }

  take(): Value[][] {
    const rows = this.#rows;
    this.#rows = [];
    this.#text = 0;
    return rows;
  }
}

/** A task's side of a table. It encodes where it can, so that the work is shared. */
export class Packer {
  readonly #batch = new Batch();
  readonly #encode: (rows: Value[][]) => ReturnType<typeof encodeRows>;
  readonly #work: WorkFolder;
  readonly #emit: (parcel: Parcel) => void;
  #full: Value[][][] = [];

  constructor(
    format: TableFormat,
    columns: readonly Column[],
    work: WorkFolder,
    emit: (parcel: Parcel) => void,
  ) {
    this.#encode = (rows) => encodeRows(format, columns, rows);
    this.#work = work;
    this.#emit = emit;
  }

  add(row: Value[]): void {
    this.#batch.add(row);
    if (this.#batch.fullness >= 1) this.#full.push(this.#batch.take());
  }

  /** Sends off the batches that are full, and with `all` the rest too. Too few rows would make a poor row group. */
  async send(all: boolean): Promise<void> {
    if (all && this.#batch.fullness >= 0.1) this.#full.push(this.#batch.take());
    for (let rows; (rows = this.#full.shift());) {
      const { bytes, group } = this.#encode(rows);
      this.#emit({ part: await this.#work.put(bytes), count: rows.length, group });
    }
    if (all && this.#batch.fullness > 0) this.#emit({ rows: this.#batch.take() });
  }
}
