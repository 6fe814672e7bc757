import type { Command } from "commander";
import { messageOf } from "../../message/error.js";
import { escapeProse } from "../../message/escape.js";
import { removeUnfinished } from "../../storage/node/pending-file.js";
import { type TableFlags, withTableOptions, writeRows } from "../analysis-options.js";
import { isTerminal } from "../terminal.js";
import { withExample } from "../usage.js";
import { refuseInputAsOutput } from "../../storage/node/output-path.js";

const STDOUT = 1;
/** An exit status above this means that a signal stopped the command. */
const SIGNAL_STATUS_BASE = 128;

/** Sends what a job prints to standard error, so that it is not mixed with the rows. */
function redirectJobOutput(): void {
  if (!isTerminal(STDOUT)) process.stdout.write = process.stderr.write.bind(process.stderr);
}

/** A job runs in this process, and could end it as if all were well. Until `stop` is called, any exit is a failure. */
function failOnEarlyExit(): { stop(): void } {
  let reason = "it called process.exit, or returned a promise that never settled";
  const onExit = (status: number): void => {
    if (status > SIGNAL_STATUS_BASE) return;
    removeUnfinished();
    console.error("%s", `error: the job failed: ${escapeProse(reason)}`);
    process.exitCode = 1;
  };
  process.on("exit", onExit);
  process.on("uncaughtException", (error) => {
    reason = messageOf(error);
    process.exit(1);
  });
  return { stop: () => process.off("exit", onExit) };
}

function runCommand(job: string, args: string[], flags: TableFlags): Promise<void> {
  refuseInputAsOutput(flags.output, [job]);
  return writeRows(args, flags, async (input, target, options) => {
    const { runJob } = await import("../../analysis/run.js");
    redirectJobOutput();
    const guard = failOnEarlyExit();
    try {
      return await runJob(job, input, target, options);
    } finally {
      guard.stop();
    }
  });
}

export function register(program: Command): void {
  const command = program
    .command("run")
    .description("run your own JavaScript on every record, and write the rows that it yields")
    .argument("<job>", "a JavaScript module whose default export is a function that takes a record")
    .action(runCommand);
  withTableOptions(command, "jsonl");
  withExample(command, "run servers.mjs crawl/ -o servers.parquet");
}
