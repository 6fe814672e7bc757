import type { WorkFolder } from "../../jobs/work-folder.js";
import { NO_BYTES } from "../../message/bytes.js";
import type { Sink } from "../../write/sink.js";
import { type RowBatch, RowBuffer } from "./batch.js";
import type { Column, TableRow } from "./columns.js";
import { type EncodedRows, encodeRows, type TableFormat, tableHeader } from "./encode.js";
import { moveRowGroup, parquetFooter, type RowGroup } from "./parquet.js";

/** Writes one table to a sink. The caller closes the sink. */
export class TableWriter {
  rowCount = 0;
  readonly #sink: Pick<Sink, "write">;
  readonly #format: TableFormat;
  readonly #columns: readonly Column[];
  readonly #buffer = new RowBuffer();
  readonly #groups: RowGroup[] = [];
  /** How many bytes have been written. It is `undefined` until the header is written. */
  #position: number | undefined;

  constructor(sink: Pick<Sink, "write">, format: TableFormat, columns: readonly Column[]) {
    this.#sink = sink;
    this.#format = format;
    this.#columns = columns;
  }

  async add(rows: Iterable<TableRow>): Promise<void> {
    for (const row of rows) {
      this.rowCount++;
      this.#buffer.add(row);
      if (this.#buffer.fullness >= 1) await this.#flush();
    }
  }

  /** Adds the rows that a task has sent. */
  async addBatch(batch: RowBatch, work: WorkFolder): Promise<void> {
    if ("rows" in batch) return this.add(batch.rows);
    await this.#flush();
    this.rowCount += batch.count;
    return this.#append({ bytes: await work.take(batch.file), group: batch.group });
  }

  /** Writes the remaining rows and the footer. */
  async end(): Promise<void> {
    await this.#flush();
    // A table without rows still needs its header.
    await this.#append({ bytes: NO_BYTES });
    if (this.#format === "parquet")
      await this.#sink.write(parquetFooter(this.#columns, this.#groups, this.#position!));
  }

  async #flush(): Promise<void> {
    const rows = this.#buffer.take();
    if (rows.length > 0) await this.#append(encodeRows(this.#format, this.#columns, rows));
  }

  async #append({ bytes, group }: EncodedRows): Promise<void> {
    if (this.#position === undefined) {
      const header = tableHeader(this.#format, this.#columns);
      this.#position = header.length;
      await this.#sink.write(header);
    }
    if (group) {
      moveRowGroup(group, this.#position);
      this.#groups.push(group);
    }
    this.#position += bytes.length;
    await this.#sink.write(bytes);
  }
}
