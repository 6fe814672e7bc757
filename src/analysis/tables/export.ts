import { quote } from "../../message/problem.js";
import { OptionError } from "../../message/error.js";
import { withOutputs } from "../../write/node/outputs.js";
import type { Sink } from "../../write/sink.js";
import { Analysis, type AnalysisOptions, type Input } from "../analysis.js";
import { scan } from "../scan.js";
import { isTableName, type TableName, TABLES } from "./columns.js";
import { type TableFormat, tableFormatOf } from "./encode.js";
import { tableJob } from "./job.js";
import { TableWriter } from "./writer.js";

export interface ExportOptions extends AnalysisOptions {
  /** By default the output's extension chooses it. */
  readonly format?: TableFormat | undefined;
}

/** Writes some tables in one pass. Returns how many rows each has. */
export async function writeTables(
  analysis: Analysis,
  tables: readonly TableName[],
  format: TableFormat,
  sinks: readonly Pick<Sink, "write">[],
): Promise<number[]> {
  const writers = tables.map((table, i) => new TableWriter(sinks[i]!, format, TABLES[table]));
  await scan(analysis, tableJob, { tables, format }, ({ table, parcel }) =>
    writers[tables.indexOf(table)]!.addParcel(parcel, analysis.work),
  );
  for (const writer of writers) await writer.end();
  return writers.map(({ rows }) => rows);
}

/** A path, or a function that takes the bytes. */
export type TableTarget = string | Pick<Sink, "write">["write"];

/** Runs some work with a table's output open. */
export function withTarget<T>(
  analysis: Analysis,
  target: TableTarget,
  work: (sink: Pick<Sink, "write">) => Promise<T>,
): Promise<T> {
  return typeof target === "string"
    ? withOutputs([target], analysis.writing, ([sink]) => work(sink!))
    : work({ write: target });
}

export function formatFor(
  target: TableTarget,
  { format }: ExportOptions,
  usual: TableFormat = "csv",
): TableFormat {
  return format ?? (typeof target === "string" ? tableFormatOf(target) : usual);
}

/** Writes one of the tables as Parquet, CSV or JSON Lines. */
export async function exportTable(
  table: TableName,
  input: Input,
  target: TableTarget,
  options: ExportOptions = {},
): Promise<{ rows: number }> {
  if (!isTableName(table))
    throw new OptionError(
      `the tables are ${Object.keys(TABLES).join(", ")}, and not ${quote(String(table))}`,
    );
  const format = formatFor(target, options);
  return Analysis.run(input, options, (analysis) =>
    withTarget(analysis, target, async (sink) => ({
      rows: (await writeTables(analysis, [table], format, [sink]))[0]!,
    })),
  );
}
