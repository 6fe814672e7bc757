import { Argument, type Command } from "commander";
import { TABLE_NAMES, type TableName } from "../../analysis/tables/columns.js";
import { type TableFlags, withTableOptions, writeRows } from "../analysis-options.js";
import { withExample } from "../usage.js";

function exportCommand(table: TableName, args: string[], flags: TableFlags): Promise<void> {
  return writeRows(args, flags, async (input, target, options) => {
    const { exportTable } = await import("../../analysis/tables/export.js");
    return exportTable(table, input, target, options);
  });
}

export function register(program: Command): void {
  const command = program
    .command("export")
    .description("write a table of captures, pages, links, images or files")
    .addArgument(new Argument("<table>", "the table to write").choices(TABLE_NAMES))
    .action(exportCommand);
  withTableOptions(command, "csv");
  withExample(command, "export links crawl/ -o links.parquet");
}
