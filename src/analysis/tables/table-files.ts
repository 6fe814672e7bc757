// Lets a query read Parquet, CSV and JSON files that are given as its inputs. Each is a table, named after the file.
import { randomUUID } from "node:crypto";
import { existsSync } from "node:fs";
import type { DuckDBConnection } from "@duckdb/node-api";
import { sqlText } from "../../jobs/duckdb.js";
import type { WorkFolder } from "../../jobs/work-folder.js";
import { messageOf, OptionError } from "../../message/error.js";
import { WarcError } from "../../message/problem.js";
import { saveAs } from "../../storage/node/files.js";
import { compressionByName } from "../../tools/output/names.js";
import type { AnalysisOptions } from "../analysis.js";
import { TABLE_NAMES, type TableName } from "./columns.js";
import type { QueryInput } from "./sql.js";

const TABLE_FILE = /(?<table>[^/\\]+)\.(?<format>parquet|[ct]sv|jsonl?|ndjson)(?:\.gz|\.zstd?)?$/i;

/** Separates the files that are tables from the archives. `archives` is `undefined` if there are only such files. */
export function splitTableFiles(input: QueryInput): {
  tableFiles: string[];
  archives: QueryInput | undefined;
} {
  const sources: unknown[] = [input].flat();
  const isTableFile = (source: unknown): source is string =>
    typeof source === "string" && TABLE_FILE.test(source);
  const tableFiles = sources.filter(isTableFile);
  if (tableFiles.length === 0) return { tableFiles, archives: input };
  const archives = sources.filter((source) => !isTableFile(source));
  return { tableFiles, archives: archives.length > 0 ? (archives as QueryInput) : undefined };
}

/** Returns the query that reads a file. DuckDB reads only local files, so any other is copied first. */
async function queryOfFile(file: string, work: WorkFolder, options: AnalysisOptions): Promise<string> {
  const path = existsSync(file) ? file : work.locate(randomUUID());
  if (path !== file) await saveAs(file, path, options);
  const format = TABLE_FILE.exec(file)!.groups!.format!.toLowerCase();
  if (format === "parquet") return `FROM read_parquet(${sqlText(path)})`;
  const reader = format.includes("json") ? "read_json" : "read_csv";
  const compression = compressionByName(file);
  return `FROM ${reader}(${sqlText(path)}, compression = '${compression === "none" ? "uncompressed" : compression}')`;
}

/** Defines a view of each file, and returns the views' names. Files of the same name make one table together. */
export async function defineTableFiles(
  connection: DuckDBConnection,
  files: readonly string[],
  work: WorkFolder,
  options: AnalysisOptions,
): Promise<string[]> {
  const queriesByTable = new Map<string, string[]>();
  for (const file of new Set(files)) {
    const table = TABLE_FILE.exec(file)!.groups!.table!.toLowerCase();
    const queries = [...(queriesByTable.get(table) ?? []), await queryOfFile(file, work, options)];
    queriesByTable.set(table, queries);
    const view = `"${table.replaceAll('"', '""')}"`;
    await connection
      .run(`CREATE OR REPLACE VIEW ${view} AS ${queries.join(" UNION ALL BY NAME ")}`)
      .catch((cause: unknown) => {
        const detail = `cannot read: ${messageOf(cause).split("\n", 1)[0]}`;
        throw new WarcError({ code: "unreadable", file, offset: 0, detail }, { cause });
      });
  }
  return [...queriesByTable.keys()];
}

/** Refuses a mixture of inputs in which a table would silently be empty, or lack some of its rows or conditions. */
export function checkTableSources(
  fileTables: readonly string[],
  usedArchiveTables: readonly TableName[],
  hasArchives: boolean,
  { filter, from, to }: AnalysisOptions,
): void {
  const clash = TABLE_NAMES.find((table) => fileTables.includes(table));
  if (hasArchives && clash)
    throw new OptionError(
      `the table ${clash} could come from the archives or from the file of that name; rename the file`,
    );
  if (hasArchives) return;
  const [missing] = usedArchiveTables;
  if (missing)
    throw new OptionError(
      `the table ${missing} needs an archive; the inputs give only ${fileTables.join(", ")}`,
    );
  if ((filter ?? from ?? to) !== undefined)
    throw new OptionError("a filter or a period chooses records of archives; for a file of rows, use WHERE");
}
