import { Argument, type Command } from "commander";
import { type TableName, TABLES } from "../../analysis/tables/columns.js";
import { type TableFlags, withTableOptions, writeRows } from "../analysis-options.js";
import { withExample } from "../usage.js";

export function register(program: Command): void {
  const command = program
    .command("export")
    .description("write a table of captures, pages, links, images or files")
    .addArgument(new Argument("<table>").choices(Object.keys(TABLES)))
    .action((table: TableName, args: string[], flags: TableFlags) =>
      writeRows(args, flags, async (...rest) =>
        (await import("../../analysis/tables/export.js")).exportTable(table, ...rest),
      ),
    );
  withExample(withTableOptions(command, "csv"), "export links crawl/ -o links.parquet");
}
