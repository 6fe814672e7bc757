import { resolve } from "node:path";
import { isS3Url } from "../storage/s3/address.js";
import { report } from "../jobs/job.js";
import { JobRunner } from "../jobs/runner.js";
import { shippedPath } from "../jobs/spark/steps.js";
import { spilled } from "../jobs/work-folder.js";
import { OptionError } from "../message/error.js";
import type { Sink } from "../write/sink.js";
import { Analysis, type Input } from "./analysis.js";
import { loadJob, noteType, ownJob, type OwnSettings, type Types } from "./own-job.js";
import type { Column, Value } from "./tables/columns.js";
import type { TableFormat } from "./tables/encode.js";
import { type ExportOptions, formatFor, type TableTarget, withTarget } from "./tables/export.js";
import { TableWriter } from "./tables/writer.js";

/** The columns are known only once every row has been seen. */
async function writeTable(
  analysis: Analysis,
  parts: readonly string[],
  types: Types,
  format: TableFormat,
  sink: Pick<Sink, "write">,
): Promise<void> {
  const columns = [...types].map(([name, type = "text"]): Column => [name, type]);
  // Parquet has to have a column.
  const writer = new TableWriter(
    sink,
    format,
    format === "parquet" && types.size === 0 ? [["empty", "text"]] : columns,
  );
  const cells = (row: Record<string, unknown>): Value[] =>
    columns.map(([name, type]) => {
      const value = (Object.hasOwn(row, name) ? row[name] : undefined) ?? undefined;
      return type === "text" && value !== undefined && typeof value !== "string"
        ? JSON.stringify(value)
        : (value as Value);
    });
  for (const part of parts)
    await writer.add(
      spilled(await analysis.work.take(part)).map((line) =>
        cells(JSON.parse(line) as Record<string, unknown>),
      ),
    );
  await writer.end();
}

/** Runs a module's default export, a `RecordJob`, on every record, and writes the rows in the records' order. */
export async function runJob(
  path: string,
  input: Input,
  target: TableTarget,
  options: ExportOptions = {},
): Promise<{ rows: number }> {
  const format = formatFor(target, options, "jsonl");
  if (isS3Url(path)) throw new OptionError("the job must be a local file");
  const module = [resolve(path), shippedPath(resolve(path))] as const;
  await loadJob(module);
  await options.spark?.ship(path);
  return Analysis.run(input, options, (analysis) =>
    withTarget(analysis, target, async (sink) => {
      const period = (options.from ?? options.to) ? analysis.period : undefined;
      const settings: OwnSettings = { module, work: analysis.work.path, filter: options.filter, period };
      const [parts, types]: [string[], Types] = [[], new Map()];
      let rows = 0;
      const pool = new JobRunner(ownJob, settings, options);
      await analysis.read(pool, analysis.inputs, async (row) => {
        if (row.kind !== "part") return report(row, options);
        rows += row.count;
        for (const [name, type] of row.types) noteType(types, name, type);
        return format === "jsonl"
          ? sink.write(await analysis.work.take(row.part))
          : void parts.push(row.part);
      });
      if (format !== "jsonl") await writeTable(analysis, parts, types, format, sink);
      return { rows };
    }),
  );
}
