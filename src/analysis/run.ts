// Runs a user's job over archives, and writes its rows as a table.
import { resolve } from "node:path";
import { reportProblemRow } from "../jobs/job.js";
import { JobRunner } from "../jobs/runner.js";
import { shippedPath } from "../jobs/spark/steps.js";
import { linesOfPart, type WorkFolder } from "../jobs/work-folder.js";
import { OptionError } from "../message/error.js";
import { isS3Url } from "../storage/s3/address.js";
import type { Sink } from "../write/sink.js";
import { Analysis, type Input } from "./analysis.js";
import { type JobModule, loadJob, userJob, type UserJobSettings } from "./user-job.js";
import type { Column } from "./tables/columns.js";
import type { TableFormat } from "./tables/encode.js";
import { type ExportOptions, formatFor, type TableTarget, withTarget } from "./tables/export.js";
import { columnsOf, type InferredTypes, mergeTypes, toTableRow } from "./tables/inferred-columns.js";
import { TableWriter } from "./tables/writer.js";

/** A Parquet file must have a column, even if there are no rows to infer one from. */
const PLACEHOLDER_COLUMN: Column = { name: "empty", type: "text" };

/** Converts files of JSON Lines in the work folder into one table. */
async function convertToTable(
  work: WorkFolder,
  files: readonly string[],
  columns: readonly Column[],
  format: TableFormat,
  sink: Pick<Sink, "write">,
): Promise<void> {
  const needsPlaceholder = format === "parquet" && columns.length === 0;
  const writer = new TableWriter(sink, format, needsPlaceholder ? [PLACEHOLDER_COLUMN] : columns);
  for (const file of files) {
    const lines = linesOfPart(await work.take(file));
    await writer.add(lines.map((line) => toTableRow(JSON.parse(line) as Record<string, unknown>, columns)));
  }
  await writer.end();
}

async function writeJobRows(
  analysis: Analysis,
  module: JobModule,
  format: TableFormat,
  sink: Pick<Sink, "write">,
): Promise<{ rows: number }> {
  const { options, workFolder: work } = analysis;
  // Without a period, records that have no date are included too.
  const period = (options.from ?? options.to) ? analysis.period : undefined;
  const settings: UserJobSettings = { module, work: work.path, filter: options.filter, period };
  // JSON Lines is written as it arrives. The other formats need their columns, which are known only at the end.
  const pendingFiles: string[] = [];
  const types: InferredTypes = new Map();
  let rows = 0;
  await analysis.read(new JobRunner(userJob, settings, options), analysis.inputs, async (notice) => {
    if (notice.kind !== "rows") {
      reportProblemRow(notice, options);
      return;
    }
    rows += notice.count;
    mergeTypes(types, notice.types);
    if (format === "jsonl") await sink.write(await work.take(notice.file));
    else pendingFiles.push(notice.file);
  });
  if (format !== "jsonl") await convertToTable(work, pendingFiles, columnsOf(types), format, sink);
  return { rows };
}

/** Calls a module's default export, a `RecordJob`, with every record, and writes the rows in the records' order. */
export async function runJob(
  path: string,
  input: Input,
  target: TableTarget,
  options: ExportOptions = {},
): Promise<{ rows: number }> {
  const format = formatFor(target, options, "jsonl");
  if (isS3Url(path)) throw new OptionError("the job must be a local file");
  const localPath = resolve(path);
  const module = { localPath, shippedPath: shippedPath(localPath) };
  // Loading it here finds a broken module before any thread starts or any output is opened.
  await loadJob(module);
  await options.spark?.sendModule(path);
  return Analysis.run(input, options, (analysis) =>
    withTarget(analysis, target, format, (sink) => writeJobRows(analysis, module, format, sink)),
  );
}
