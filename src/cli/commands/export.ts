import { Argument, type Command, Option } from "commander";
import { type TableName, TABLES } from "../../analysis/tables/columns.js";
import type { TableFormat } from "../../analysis/tables/encode.js";
import { type AnalysisFlags, inAnalysis, withAnalysisOptions } from "../analysis-options.js";
import { plural } from "../archive-output.js";
import { Output } from "../output.js";
import { UsageError, withExample, withOutputOptions } from "../usage.js";

export function register(program: Command): void {
  const command = program
    .command("export")
    .description("write a table of captures, pages, links, images or files")
    .addArgument(new Argument("<table>").choices(Object.keys(TABLES)))
    .addOption(
      new Option("--format <format>", "whatever the extension (default without -o: csv)").choices([
        "parquet",
        "csv",
        "jsonl",
      ]),
    )
    .action((table: TableName, args: string[], flags: AnalysisFlags & { readonly format?: TableFormat }) =>
      inAnalysis(args, flags, async (input, options, session) => {
        const { exportTable } = await import("../../analysis/tables/export.js");
        const { output = "-", format } = flags;
        const stdout = Output.stdout(session);
        if (output === "-" && format === "parquet" && stdout.isTerminal)
          throw new UsageError("Parquet cannot go to a terminal; add -o");
        const { rows } = await exportTable(
          table,
          input,
          output === "-" ? (bytes): Promise<void> => stdout.write(bytes) : output,
          { ...options, format },
        );
        if (output !== "-") session.note(`wrote ${plural(rows, "row")} to ${output}`);
      }),
    );
  withOutputOptions(command, "a .parquet, .csv or .jsonl file");
  withExample(withAnalysisOptions(command), "export links crawl/ -o links.parquet");
}
