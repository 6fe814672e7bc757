#!/usr/bin/env node
// The entry point of the `warcsmith` command.
import { printBusyServers } from "./busy-servers.js";
import { reportFailure } from "./exit-status.js";
import { printProcessWarnings } from "./process-warnings.js";
import { createProgram } from "./program.js";
import { cleanUpOnSignals, isStopping } from "./signals.js";

async function main(): Promise<void> {
  const program = await createProgram(process.argv[2]);
  program.hook("preAction", (_, command) => {
    printProcessWarnings(command.opts<{ quiet?: boolean }>());
    printBusyServers(command.opts<{ quiet?: boolean }>());
    cleanUpOnSignals(command);
  });
  await program.parseAsync();
}

main().catch((error: unknown) => {
  // Cleaning up after a signal makes the work in progress fail. The signal's handler sets the exit status then.
  if (!isStopping()) reportFailure(error);
});
