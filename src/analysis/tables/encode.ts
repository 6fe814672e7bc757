// Encodes rows as CSV, JSON Lines or Parquet. Batches that were encoded separately can be joined into one file.
import { OptionError } from "../../message/error.js";
import { toJson } from "../../message/escape.js";
import { type Column, isoTime, type TableRow, type TableValue } from "./columns.js";
import { encodeRowGroup, PARQUET_MAGIC, type RowGroup } from "./parquet.js";
import { refuseOtherCompressions, uncompressedName } from "../../tools/output/names.js";

/** A file format for a table. */
export type TableFormat = "parquet" | "csv" | "jsonl";

export interface EncodedRows {
  readonly bytes: Uint8Array;
  /** In Parquet, the metadata of the row group that the bytes are. */
  readonly group?: RowGroup | undefined;
}

/** The format that a file's extension names. It comes before any `.gz` or `.zst`. */
export function tableFormatOf(path: string): TableFormat {
  refuseOtherCompressions(path);
  const extension = /\.(parquet|csv|jsonl|ndjson)$/i.exec(uncompressedName(path))?.[1]!.toLowerCase();
  if (!extension)
    throw new OptionError(
      `${path} must end in .parquet, .csv or .jsonl, which chooses the format; .gz or .zst may follow`,
    );
  return extension === "ndjson" ? "jsonl" : (extension as TableFormat);
}

const FORMULA_START = /^(?:\s*[=+\-@＝＋－＠]|[\t\r])/;
/** Semicolons and tabs are quoted too, because some spreadsheets split cells at them. */
const NEEDS_QUOTES = /[",;\t\r\n]/;

/** A value as a cell of CSV. Text that a spreadsheet would run as a formula gets an apostrophe before it. */
export function csvCell(value: TableValue): string {
  if (value === undefined) return "";
  if (typeof value !== "string") return String(value);
  const text = FORMULA_START.test(value) ? `'${value}` : value;
  return NEEDS_QUOTES.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}

/** The punctuation, and in JSON the key, that comes before a column's value. */
function valuePrefix(format: "csv" | "jsonl", name: string, isFirst: boolean): string {
  if (format === "csv") return isFirst ? "" : ",";
  return `${isFirst ? "{" : ","}${toJson(name)}:`;
}

/** Makes the encoder for one column. It remembers its last result, because neighbouring rows often repeat a value. */
function valueEncoder(
  format: "csv" | "jsonl",
  { name, type }: Column,
  isFirst: boolean,
): (value: TableValue) => string {
  const prefix = valuePrefix(format, name, isFirst);
  let lastValue: TableValue | null = null;
  let lastText = "";
  return (value) => {
    if (value === lastValue) return lastText;
    const printed = type === "time" && value !== undefined ? isoTime(value as number) : value;
    lastValue = value;
    lastText = prefix + (format === "csv" ? csvCell(printed) : toJson(printed ?? null));
    return lastText;
  };
}

export function encodeRows(
  format: TableFormat,
  columns: readonly Column[],
  rows: readonly TableRow[],
): EncodedRows {
  if (format === "parquet") return encodeRowGroup(columns, rows);
  const encoders = columns.map((column, index) => valueEncoder(format, column, index === 0));
  const lineEnd = format === "csv" ? "\n" : "}\n";
  let text = "";
  for (const row of rows) {
    for (let i = 0; i < encoders.length; i++) text += encoders[i]!(row[i]);
    text += lineEnd;
  }
  return { bytes: Buffer.from(text) };
}

/** What a file has before its first row. */
export function tableHeader(format: TableFormat, columns: readonly Column[]): Uint8Array {
  if (format === "csv") return Buffer.from(`${columns.map(({ name }) => csvCell(name)).join(",")}\n`);
  return Buffer.from(format === "parquet" ? PARQUET_MAGIC : "");
}
