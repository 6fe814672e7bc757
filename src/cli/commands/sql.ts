import { type Command, Option } from "commander";
import type { TableValue } from "../../analysis/tables/columns.js";
import type { QueryInput, SqlResult, SqlValue } from "../../analysis/tables/sql.js";
import { escapeControls, toJson } from "../../message/escape.js";
import { refuseCompressedParquet, uncompressedName } from "../../tools/output/names.js";
import {
  type AnalysisFlags,
  analysisOptionsOf,
  inAnalysis,
  withAnalysisOptions,
} from "../analysis-options.js";
import { resolveInputs } from "../inputs.js";
import { type CommandOutput, withOutput } from "../output.js";
import { type CommandSession, inSession } from "../session.js";
import { alignedRows } from "../terminal.js";
import { withExample, withOutputOptions } from "../usage.js";

type SqlFormat = "table" | "csv" | "json" | "jsonl";

interface SqlFlags extends AnalysisFlags {
  readonly format?: SqlFormat;
  readonly json?: boolean;
  readonly csv?: boolean;
}

/** On a terminal, a longer cell is shortened to this width. */
const MAX_CELL_WIDTH = 100;

/** Turns a list or a struct into JSON text, and null into `undefined`. */
function toScalar(value: SqlValue): TableValue {
  if (value === null) return undefined;
  return typeof value === "object" ? toJson(value) : value;
}

/** Prints aligned columns. Each batch is aligned by itself, so that a large result is never held in memory. */
async function printTable({ columns, batches }: SqlResult, output: CommandOutput): Promise<void> {
  const toCell = (value: SqlValue): string => {
    const text = escapeControls(String(toScalar(value) ?? "NULL").replaceAll("\n", " "));
    return output.isTerminal && text.length > MAX_CELL_WIDTH ? `${text.slice(0, MAX_CELL_WIDTH - 1)}…` : text;
  };
  const header = columns.map(toCell);
  let isHeaderPrinted = false;
  for await (const rows of batches) {
    const cells = rows.map((row) => row.map(toCell));
    if (!isHeaderPrinted) cells.unshift(header);
    isHeaderPrinted = true;
    const numericColumns = [...columns.keys()].filter((i) => rows.some((row) => typeof row[i] === "number"));
    for (const line of alignedRows(cells, numericColumns)) await output.line(line);
  }
  if (!isHeaderPrinted) await output.line(header.join("  "));
}

async function printCsv({ columns, batches }: SqlResult, output: CommandOutput): Promise<void> {
  const { csvCell } = await import("../../analysis/tables/encode.js");
  await output.line(columns.map(csvCell).join(","));
  for await (const rows of batches) {
    for (const row of rows) await output.line(row.map((value) => csvCell(toScalar(value))).join(","));
  }
}

/** Each row as a JSON object. It is built as text, because an object would move keys such as "1" to the front. */
async function* jsonRows({ columns, batches }: SqlResult): AsyncIterable<string> {
  for await (const rows of batches) {
    for (const row of rows) {
      const members = columns.map((name, i) => `${toJson(name)}:${toJson(row[i])}`);
      yield `{${members.join(",")}}`;
    }
  }
}

async function printJsonLines(result: SqlResult, output: CommandOutput): Promise<void> {
  for await (const row of jsonRows(result)) await output.line(row);
}

async function printJsonArray(result: SqlResult, output: CommandOutput): Promise<void> {
  // A row is held back until the next one shows that it needs a comma.
  let previousRow: string | undefined;
  for await (const row of jsonRows(result)) {
    await output.line(previousRow === undefined ? "[" : `${previousRow},`);
    previousRow = row;
  }
  await output.line(previousRow === undefined ? "[]" : `${previousRow}\n]`);
}

const PRINTERS = { table: printTable, csv: printCsv, jsonl: printJsonLines, json: printJsonArray };

function formatOf({ format, json, csv, output = "" }: SqlFlags): SqlFormat {
  if (format) return format;
  if (json) return "jsonl";
  if (csv) return "csv";
  const extension = /\.(csv|jsonl?|ndjson)$/i.exec(uncompressedName(output))?.[1]!.toLowerCase();
  if (extension === "ndjson") return "jsonl";
  return (extension as SqlFormat | undefined) ?? "table";
}

/** The files that the output must not replace: the inputs, and any that the query names in quotes. */
async function filesReadBy(query: string, input: QueryInput): Promise<unknown[]> {
  const quotedTexts = [...query.matchAll(/'([^']*)'|"([^"]*)"/g)].map(
    ([, single, double]) => single ?? double,
  );
  // A changed file of a collection is reported when the tables are built.
  const isCollection = typeof input === "object" && "filePaths" in input;
  const inputs = isCollection ? await input.filePaths({ onError: () => undefined }) : [input].flat();
  return [...inputs, ...quotedTexts];
}

async function runQuery(
  query: string,
  input: QueryInput,
  flags: SqlFlags,
  session: CommandSession,
): Promise<void> {
  const { withQuery, writeQuery } = await import("../../analysis/tables/sql.js");
  const { output: path = "-" } = flags;
  const options = analysisOptionsOf(flags, session);
  const isParquet = /\.parquet$/i.test(uncompressedName(path));
  if (isParquet) refuseCompressedParquet(path);
  const inputs = path === "-" ? [] : await filesReadBy(query, input);
  await withOutput(flags, inputs, session, (output) => {
    if (isParquet) return writeQuery(query, input, output, options);
    return withQuery(query, input, options, (result) => PRINTERS[formatOf(flags)](result, output));
  });
}

function sqlCommand(query: string, args: string[], flags: SqlFlags): Promise<void> {
  if (args.length > 0 || flags.name !== undefined)
    return inAnalysis(args, flags, (input, _options, session) => runQuery(query, input, flags, session));
  // Standard input is asked for only if the query turns out to need an archive.
  return inSession(flags, (session) => runQuery(query, () => resolveInputs([], session), flags, session));
}

export function register(program: Command): void {
  const format = new Option(
    "--format <format>",
    "the output's format (default: by the extension of -o, or table)",
  );
  const command = program
    .command("sql")
    .description("query the tables captures, pages, links, images and files, or Parquet, CSV and JSON files")
    .argument("<query>", "a query in DuckDB's SQL")
    .addOption(format.choices(Object.keys(PRINTERS)))
    .option("--json", "print each row as a JSON object on its own line")
    .option("--csv", "print CSV")
    .action(sqlCommand);
  withOutputOptions(command, "write to this file instead of standard output; a .parquet file gets Parquet");
  withAnalysisOptions(command);
  withExample(command, `sql "SELECT language, count(*) FROM pages GROUP BY 1 ORDER BY 2 DESC" crawl/`);
}
