import type { Command } from "commander";
import { type TableFlags, withTableOptions, writeRows } from "../analysis-options.js";
import { withExample } from "../usage.js";

export function register(program: Command): void {
  const command = program
    .command("run")
    .description("run your own JavaScript on every record, and write the rows that it yields")
    .argument("<job>", "a module whose default export takes a record")
    .action((job: string, args: string[], flags: TableFlags) =>
      writeRows(args, flags, async (...rest) => (await import("../../analysis/run.js")).runJob(job, ...rest)),
    );
  withExample(withTableOptions(command, "jsonl"), "run servers.mjs crawl/ -o servers.parquet");
}
