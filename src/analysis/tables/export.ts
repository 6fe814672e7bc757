// Exports archives as tables.
import { OptionError } from "../../message/error.js";
import { quote } from "../../message/problem.js";
import { withOutputFile } from "../../tools/output/file.js";
import { refuseCompressedParquet } from "../../tools/output/names.js";
import type { Sink } from "../../write/sink.js";
import { Analysis, type AnalysisOptions, type Input } from "../analysis.js";
import { scan } from "../scan.js";
import { TABLE_NAMES, type TableName, TABLES } from "./columns.js";
import { type TableFormat, tableFormatOf } from "./encode.js";
import { tableJob } from "./job.js";
import { TableWriter } from "./writer.js";

/** The options of `exportTable` and `runJob`. */
export interface ExportOptions extends AnalysisOptions {
  /** The output's format. By default, the extension of the output's path chooses it. */
  readonly format?: TableFormat | undefined;
}

/**
 * Where a table is written: a path, or a function that is called with each chunk of bytes. A path that ends in `.gz` or
 * `.zst` is compressed.
 */
export type TableTarget = string | Sink["write"];

/** Writes each table to the sink at the same position, all in one pass. Returns how many rows each has. */
export async function writeTables(
  analysis: Analysis,
  tables: readonly TableName[],
  format: TableFormat,
  sinks: readonly Pick<Sink, "write">[],
): Promise<number[]> {
  const writers = tables.map((table, i) => new TableWriter(sinks[i]!, format, TABLES[table]));
  await scan(analysis, tableJob, { tables, format }, ({ table, batch }) =>
    writers[tables.indexOf(table)]!.addBatch(batch, analysis.workFolder),
  );
  for (const writer of writers) await writer.end();
  return writers.map((writer) => writer.rowCount);
}

/** Opens a table's target as a sink, and calls `write` with it. A file gets its final name only if that succeeds. */
export function withTarget<T>(
  analysis: Analysis,
  target: TableTarget,
  format: TableFormat,
  write: (sink: Pick<Sink, "write">) => Promise<T>,
): Promise<T> {
  if (typeof target === "string") return withOutputFile(target, analysis.prepareOutput(), write);
  // Parquet's footer says that the table is complete, wherever it goes.
  if (format === "parquet") analysis.requireEveryInput();
  return write({ write: target });
}

/** The format that the options or the target's extension choose. A function has no extension, and gets the fallback. */
export function formatFor(
  target: TableTarget,
  { format }: ExportOptions,
  fallback: TableFormat,
): TableFormat {
  if (typeof target !== "string") return format ?? fallback;
  const chosen = format ?? tableFormatOf(target);
  if (chosen === "parquet") refuseCompressedParquet(target);
  return chosen;
}

/** Writes a table of the input's captures, pages, links, images or files as Parquet, CSV or JSON Lines. */
export async function exportTable(
  table: TableName,
  input: Input,
  target: TableTarget,
  options: ExportOptions = {},
): Promise<{ rows: number }> {
  if (!TABLE_NAMES.includes(table))
    throw new OptionError(`the tables are ${TABLE_NAMES.join(", ")}, and not ${quote(String(table))}`);
  const format = formatFor(target, options, "csv");
  return Analysis.run(input, options, (analysis) =>
    withTarget(analysis, target, format, async (sink) => {
      const [rows] = await writeTables(analysis, [table], format, [sink]);
      return { rows: rows! };
    }),
  );
}
