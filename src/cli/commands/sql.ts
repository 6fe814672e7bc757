import { type Command, Option } from "commander";
import type { TableValue } from "../../analysis/tables/columns.js";
import type { SqlResult, SqlValue } from "../../analysis/tables/sql.js";
import { escapeControls, toJson } from "../../message/escape.js";
import { type AnalysisFlags, inAnalysis, withAnalysisOptions } from "../analysis-options.js";
import { type CommandOutput, withOutput } from "../output.js";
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
  const extension = /\.(csv|jsonl?)$/i.exec(output)?.[1]!.toLowerCase();
  return (extension as SqlFormat | undefined) ?? "table";
}

function sqlCommand(query: string, args: string[], flags: SqlFlags): Promise<void> {
  return inAnalysis(args, flags, async (input, options, session) => {
    const { withQuery, writeQuery } = await import("../../analysis/tables/sql.js");
    if (flags.output?.toLowerCase().endsWith(".parquet"))
      return writeQuery(query, input, flags.output, options);
    const print = PRINTERS[formatOf(flags)];
    return withOutput(flags, Array.isArray(input) ? input : [input], session, (output) =>
      withQuery(query, input, options, (result) => print(result, output)),
    );
  });
}

export function register(program: Command): void {
  const format = new Option(
    "--format <format>",
    "the output's format (default: by the extension of -o, or table)",
  );
  const command = program
    .command("sql")
    .description("query the tables captures, pages, links, images and files")
    .argument("<query>", "a query in DuckDB's SQL")
    .addOption(format.choices(Object.keys(PRINTERS)))
    .option("--json", "print each row as a JSON object on its own line")
    .option("--csv", "print CSV")
    .action(sqlCommand);
  withOutputOptions(command, "write to this file instead of standard output; a .parquet file gets Parquet");
  withAnalysisOptions(command);
  withExample(command, `sql "SELECT language, count(*) FROM pages GROUP BY 1 ORDER BY 2 DESC" crawl/`);
}
