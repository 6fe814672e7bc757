// Encodes Parquet one row group at a time, so that groups from different threads can be joined into one file.
import { ByteWriter, ParquetWriter } from "hyparquet-writer";
import type { Column, ColumnType, TableRow } from "./columns.js";

/** The metadata of a row group, which goes in the file's footer. */
export type RowGroup = ParquetWriter["row_groups"][number];

export const PARQUET_MAGIC = "PAR1";

const PARQUET_TYPES = {
  text: { type: "BYTE_ARRAY", converted_type: "UTF8" },
  int: { type: "INT32" },
  long: { type: "INT64" },
  double: { type: "DOUBLE" },
  boolean: { type: "BOOLEAN" },
  time: { type: "INT64", converted_type: "TIMESTAMP_MILLIS" },
} as const satisfies Record<ColumnType, object>;

/** Makes a writer for the part of a file that starts at `offset`. */
function writerAt(
  columns: readonly Column[],
  offset: number,
): { parquet: ParquetWriter; output: ByteWriter } {
  const output = new ByteWriter();
  const fields = columns.map(({ name, type }) => ({
    name,
    ...PARQUET_TYPES[type],
    repetition_type: "OPTIONAL" as const,
  }));
  const parquet = new ParquetWriter({
    writer: output,
    schema: [{ name: "root", num_children: columns.length }, ...fields],
  });
  // Drop the magic number that the library has just written.
  output.index = 0;
  output.offset = offset;
  return { parquet, output };
}

function columnValues(rows: readonly TableRow[], index: number, type: ColumnType): unknown[] {
  if (type !== "long" && type !== "time") return rows.map((row) => row[index] ?? null);
  return rows.map((row) => (row[index] === undefined ? null : BigInt(row[index])));
}

/** Encodes rows as one row group, whose offsets count from the start of its own bytes. */
export function encodeRowGroup(
  columns: readonly Column[],
  rows: readonly TableRow[],
): { bytes: Uint8Array; group: RowGroup | undefined } {
  const { parquet, output } = writerAt(columns, 0);
  const columnData = columns.map(({ name, type }, index) => ({
    name,
    data: columnValues(rows, index, type),
    offsetIndex: false,
    // The minimum and maximum of text cost more time than they save, and would put archived text in the footer.
    statistics: type !== "text",
  }));
  // The library returns a promise only when its output is asynchronous, and this one is in memory.
  void parquet.write({ columnData, rowGroupSize: rows.length });
  return { bytes: output.getBytes(), group: parquet.row_groups[0] };
}

/** Adjusts a row group's offsets for its bytes being written at `offset` in the file. */
export function moveRowGroup(group: RowGroup, offset: number): void {
  const distance = BigInt(offset);
  for (const chunk of group.columns) {
    const metadata = chunk.meta_data!;
    metadata.data_page_offset += distance;
    if (metadata.dictionary_page_offset !== undefined) metadata.dictionary_page_offset += distance;
    if (chunk.file_offset) chunk.file_offset += distance;
  }
}

/** The footer of a file whose row groups end at `offset`. */
export function parquetFooter(columns: readonly Column[], groups: RowGroup[], offset: number): Uint8Array {
  const { parquet, output } = writerAt(columns, offset);
  parquet.row_groups = groups;
  parquet.num_rows = groups.reduce((sum, group) => sum + group.num_rows, 0n);
  void parquet.finish();
  return output.getBytes();
}
