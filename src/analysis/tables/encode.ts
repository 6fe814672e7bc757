// Rows as CSV, JSON Lines or Parquet. Pieces that were encoded apart can be joined into one file.
import { ByteWriter, ParquetWriter } from "hyparquet-writer";
import { toJson } from "../../message/escape.js";
import { OptionError } from "../../message/error.js";
import { type Column, type ColumnType, isoTime, type Value } from "./columns.js";

export type TableFormat = "parquet" | "csv" | "jsonl";
export type RowGroup = ParquetWriter["row_groups"][number];

/** Some rows, encoded. In Parquet they are a row group whose offsets count from the piece's start. */
export interface Piece {
  readonly bytes: Uint8Array;
  readonly group?: RowGroup | undefined;
}

export function tableFormatOf(path: string): TableFormat {
  const extension = /\.(parquet|csv|jsonl|ndjson)$/i.exec(path)?.[1]!.toLowerCase();
  if (!extension)
    throw new OptionError(`${path} must end in .parquet, .csv or .jsonl, which chooses the format`);
  return extension === "ndjson" ? "jsonl" : (extension as TableFormat);
}

/** Text that a spreadsheet would run as a formula gets an apostrophe before it. */
export function csvCell(value: Value): string {
  if (typeof value !== "string") return value === undefined ? "" : String(value);
  const text = /^(?:\s*[=+\-@＝＋－＠]|[\t\r])/.test(value) ? `'${value}` : value;
  return /[",;\t\r\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}

const PARQUET_TYPES = {
  text: { type: "BYTE_ARRAY", converted_type: "UTF8" },
  int: { type: "INT32" },
  long: { type: "INT64" },
  double: { type: "DOUBLE" },
  boolean: { type: "BOOLEAN" },
  time: { type: "INT64", converted_type: "TIMESTAMP_MILLIS" },
} as const satisfies Record<ColumnType, object>;

/** A writer whose bytes count from `offset` in the file. */
function parquetAt(columns: readonly Column[], offset: number): [ParquetWriter, ByteWriter] {
  const writer = new ByteWriter();
  const fields = columns.map(([name, type]) => ({
    name,
    ...PARQUET_TYPES[type],
    repetition_type: "OPTIONAL" as const,
  }));
  const parquet = new ParquetWriter({
    writer,
    schema: [{ name: "root", num_children: columns.length }, ...fields],
  });
  writer.index = 0;
  writer.offset = offset;
  return [parquet, writer];
}

export function encodeRows(format: TableFormat, columns: readonly Column[], rows: readonly Value[][]): Piece {
  if (format === "parquet") {
    const [parquet, writer] = parquetAt(columns, 0);
    const columnData = columns.map(([name, type], i) => ({
      name,
      data: rows.map(
        type === "long" || type === "time"
          ? (row) => (row[i] === undefined ? null : BigInt(row[i]!))
          : (row): unknown => row[i] ?? null,
      ),
      offsetIndex: false,
      // Bounds on text cost more time than they save, and would put archived text in the footer.
      statistics: type !== "text",
    }));
    void parquet.write({ columnData, rowGroupSize: rows.length });
    return { bytes: writer.getBytes(), group: parquet.row_groups[0] };
  }
  const cells = columns.map(([name, type], i) => {
    const lead = format === "csv" ? (i > 0 ? "," : "") : `${i > 0 ? "," : "{"}${toJson(name)}:`;
    let [last, text]: [Value | null, string] = [null, ""];
    return (value: Value): string => {
      if (value === last) return text;
      const shown = type === "time" && value !== undefined ? isoTime(value as number) : value;
      last = value;
      return (text = lead + (format === "csv" ? csvCell(shown) : toJson(shown ?? null)));
    };
  });
  let text = "";
  for (const row of rows) {
    for (let i = 0; i < cells.length; i++) text += cells[i]!(row[i]);
    text += format === "csv" ? "\n" : "}\n";
  }
  return { bytes: Buffer.from(text) };
}

export function tableStart(format: TableFormat, columns: readonly Column[]): Uint8Array {
  const header = `${columns.map(([name]) => csvCell(name)).join()}\n`;
  return Buffer.from(format === "parquet" ? "PAR1" : format === "csv" ? header : "");
}

/** A row group as it is once its piece stands at `offset`. */
export function placed(group: RowGroup, offset: number): RowGroup {
  const by = BigInt(offset);
  for (const chunk of group.columns) {
    const meta = chunk.meta_data!;
    meta.data_page_offset += by;
    if (meta.dictionary_page_offset !== undefined) meta.dictionary_page_offset += by;
    if (chunk.file_offset) chunk.file_offset += by;
  }
  return group;
}

export function parquetFooter(columns: readonly Column[], groups: RowGroup[], offset: number): Uint8Array {
  const [parquet, writer] = parquetAt(columns, offset);
  parquet.row_groups = groups;
  parquet.num_rows = groups.reduce((sum, group) => sum + group.num_rows, 0n);
  void parquet.finish();
  return writer.getBytes();
}
