import type { WorkFolder } from "../../jobs/work-folder.js";
import type { Sink } from "../../write/sink.js";
import { Batch, type Parcel } from "./batch.js";
import type { Column, Value } from "./columns.js";
import {
  encodeRows,
  parquetFooter,
  type Piece,
  placed,
  type RowGroup,
  type TableFormat,
  tableStart,
} from "./encode.js";

/** Writes one table to a sink, which the caller closes. */
export class TableWriter {
  rows = 0;
  readonly #sink: Pick<Sink, "write">;
  readonly #format: TableFormat;
  readonly #columns: readonly Column[];
  readonly #batch = new Batch();
  readonly #groups: RowGroup[] = [];
  #position: number | undefined;

  constructor(sink: Pick<Sink, "write">, format: TableFormat, columns: readonly Column[]) {
    this.#sink = sink;
    this.#format = format;
    this.#columns = columns;
  }

  async add(rows: readonly Value[][]): Promise<void> {
    this.rows += rows.length;
    for (const row of rows) {
      this.#batch.add(row);
      if (this.#batch.fullness >= 1) await this.#flush();
    }
  }

  async addParcel(parcel: Parcel, work: WorkFolder): Promise<void> {
    if ("rows" in parcel) return this.add(parcel.rows);
    await this.#flush();
    this.rows += parcel.count;
    return this.#append({ bytes: await work.take(parcel.part), group: parcel.group });
  }

  async end(): Promise<void> {
    await this.#flush();
    await this.#append({ bytes: new Uint8Array() });
    if (this.#format === "parquet")
      await this.#sink.write(parquetFooter(this.#columns, this.#groups, this.#position!));
  }

  async #flush(): Promise<void> {
    const rows = this.#batch.take();
    if (rows.length > 0) await this.#append(encodeRows(this.#format, this.#columns, rows));
  }

  async #append({ bytes, group }: Piece): Promise<void> {
    if (this.#position === undefined) {
      const start = tableStart(this.#format, this.#columns);
      this.#position = start.length;
      await this.#sink.write(start);
    }
    if (group) this.#groups.push(placed(group, this.#position));
    this.#position += bytes.length;
    await this.#sink.write(bytes);
  }
}
