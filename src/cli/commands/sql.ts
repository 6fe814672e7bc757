import { type Command, Option } from "commander";
import type { SqlResult, SqlValue } from "../../analysis/tables/sql.js";
import { escapeControls, toJson } from "../../message/escape.js";
import { type AnalysisFlags, inAnalysis, withAnalysisOptions } from "../analysis-options.js";
import { type Output, withOutput } from "../output.js";
import { alignedRows } from "../terminal.js";
import { withExample, withOutputOptions } from "../usage.js";

type Format = "table" | "csv" | "json" | "jsonl";

interface Flags extends AnalysisFlags {
  readonly format?: Format;
  readonly json?: boolean;
  readonly csv?: boolean;
}

/** On a terminal, a longer cell is cut. */
const CELL_WIDTH = 100;
const plain = (value: SqlValue): string | number | boolean | undefined =>
  typeof value === "object" ? (value === null ? undefined : toJson(value)) : value;

const PRINTERS: Record<Format, (result: SqlResult, output: Output) => Promise<void>> = {
  async table({ columns, batches }, output) {
    const cell = (value: SqlValue): string => {
      const text = escapeControls(String(plain(value) ?? "NULL").replaceAll("\n", " "));
      return output.isTerminal && text.length > CELL_WIDTH ? `${text.slice(0, CELL_WIDTH - 1)}…` : text;
    };
    let header = [columns.map(cell)];
    for await (const rows of batches) {
      const numbers = [...columns.keys()].filter((i) => rows.some((row) => typeof row[i] === "number"));
      for (const line of alignedRows([...header, ...rows.map((row) => row.map(cell))], numbers))
        await output.line(line);
      header = [];
    }
    if (header.length > 0) await output.line(header[0]!.join("  "));
  },
  async csv({ columns, batches }, output) {
    const { csvCell } = await import("../../analysis/tables/encode.js");
    await output.line(columns.map(csvCell).join());
    for await (const rows of batches)
      for (const row of rows) await output.line(row.map((value) => csvCell(plain(value))).join());
  },
  async jsonl(result, output) {
    for await (const line of objects(result)) await output.line(line);
  },
  async json(result, output) {
    let held = "[";
    for await (const line of objects(result)) {
      await output.line(held === "[" ? held : `${held},`);
      held = line;
    }
    await output.line(held === "[" ? "[]" : `${held}\n]`);
  },
};

async function* objects({ columns, batches }: SqlResult): AsyncIterable<string> {
  for await (const rows of batches)
    for (const row of rows) yield `{${columns.map((name, i) => `${toJson(name)}:${toJson(row[i])}`).join()}}`;
}

export function register(program: Command): void {
  const command = program
    .command("sql")
    .description("query the tables captures, pages, links, images and files")
    .argument("<query>", "in DuckDB's SQL")
    .addOption(
      new Option("--format <format>", "default: by the output's extension, or table").choices(
        Object.keys(PRINTERS),
      ),
    )
    .option("--json", "print each row as one JSON object a line")
    .option("--csv", "print CSV")
    .action((query: string, args: string[], flags: Flags) =>
      inAnalysis(args, flags, async (input, options, session) => {
        const { withQuery, writeQuery } = await import("../../analysis/tables/sql.js");
        if (/\.parquet$/i.test(flags.output ?? "")) return writeQuery(query, input, flags.output!, options);
        const named = /\.(csv|jsonl?)$/i.exec(flags.output ?? "")?.[1]!.toLowerCase() as Format | undefined;
        const format = flags.format ?? (flags.json ? "jsonl" : flags.csv ? "csv" : (named ?? "table"));
        return withOutput(flags, Array.isArray(input) ? input : [input], session, (output) =>
          withQuery(query, input, options, (result) => PRINTERS[format](result, output)),
        );
      }),
    );
  withOutputOptions(command, "write to a file");
  withExample(
    withAnalysisOptions(command),
    `sql "SELECT language, count(*) FROM pages GROUP BY 1 ORDER BY 2 DESC" crawl/`,
  );
}
