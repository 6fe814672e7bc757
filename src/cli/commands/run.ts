import type { Command } from "commander";
import { removeUnfinished } from "../../storage/node/pending-file.js";
import { escapeProse } from "../../message/escape.js";
import { messageOf } from "../../message/error.js";
import { type TableFlags, withTableOptions, writeRows } from "../analysis-options.js";
import { isTerminal } from "../terminal.js";
import { withExample } from "../usage.js";

/** A job runs in this process, but must not end it as if all were well, or print among the rows. */
function guardAgainstJob(): () => void {
  if (!isTerminal(1)) process.stdout.write = process.stderr.write.bind(process.stderr);
  let reason = "it called process.exit, or returned a promise that never settled";
  const onExit = (status: number): void => {
    if (status > 128) return;
    removeUnfinished();
    console.error("%s", `error: the job failed: ${escapeProse(reason)}`);
    process.exitCode = 1;
  };
  process.on("exit", onExit).on("uncaughtException", (error) => {
    reason = messageOf(error);
    process.exit(1);
  });
  return () => process.off("exit", onExit);
}

export function register(program: Command): void {
  const command = program
    .command("run")
    .description("run your own JavaScript on every record, and write the rows that it yields")
    .argument("<job>", "a module whose default export takes a record")
    .action((job: string, args: string[], flags: TableFlags) =>
      writeRows(args, flags, async (...rest) =>
        (await import("../../analysis/run.js")).runJob(job, ...rest).finally(guardAgainstJob()),
      ),
    );
  withExample(withTableOptions(command, "jsonl"), "run servers.mjs crawl/ -o servers.parquet");
}
