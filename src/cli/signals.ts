// What the commands do on Ctrl-C, `kill` and a closed terminal.
import type { Command } from "commander";
import { removeUnfinished, interruptCleanups } from "../storage/node/pending-file.js";

/** The exit status after each signal. As in a shell, it is 128 plus the signal's number. */
const SIGNAL_STATUSES = { SIGHUP: 129, SIGINT: 130, SIGTERM: 143 };

/** Some programs send their signal twice in quick succession, so a repeat within this time is ignored. */
const REPEAT_WINDOW_MS = 1000;

/** What these commands have captured exists nowhere else, so their partial output is never removed. */
const CAPTURING_COMMANDS = new Set(["fetch", "crawl", "record", "recorder", "screenshot"]);

/** These commands write files, or temporary files, even without `--output` or `--spark`. */
const WRITING_COMMANDS = new Set(["dedupe", "sql", "export", "run", "ingest", "reindex", "search"]);

let firstSignalTime: number | undefined;

/** Whether a signal has arrived, and the process is cleaning up before it exits. */
export function isStopping(): boolean {
  return firstSignalTime !== undefined;
}

/** Makes a signal remove the command's partial output, which can be made again from the inputs, and then exit. */
export function cleanUpOnSignals(command: Command): void {
  if (!leavesDisposableFiles(command)) return;
  for (const [signal, status] of Object.entries(SIGNAL_STATUSES)) process.on(signal, () => stop(status));
}

function leavesDisposableFiles(command: Command): boolean {
  if (CAPTURING_COMMANDS.has(command.name())) return false;
  const { output, spark } = command.opts<{ output?: string; spark?: string }>();
  return output !== undefined || spark !== undefined || WRITING_COMMANDS.has(command.name());
}

function stop(status: number): void {
  if (firstSignalTime !== undefined) {
    // A later signal means that the user will not wait for the clean-up.
    if (Date.now() - firstSignalTime > REPEAT_WINDOW_MS) removeFilesAndExit(status);
    return;
  }
  firstSignalTime = Date.now();
  if (interruptCleanups.size === 0) removeFilesAndExit(status);
  const cleanUps = [...interruptCleanups].map((undo) => undo());
  void Promise.allSettled(cleanUps).then(() => removeFilesAndExit(status));
}

function removeFilesAndExit(status: number): never {
  removeUnfinished();
  process.exit(status);
}

/**
 * Returns an abort signal for a command that stops in good order on Ctrl-C or `kill`. The abort reason is the exit
 * status. A second Ctrl-C or `kill` ends the process at once.
 */
export function abortOnInterrupt(): AbortSignal {
  const controller = new AbortController();
  for (const signal of ["SIGINT", "SIGTERM"] as const) {
    process.on(signal, () => {
      if (controller.signal.aborted) process.exit(SIGNAL_STATUSES[signal]);
      controller.abort(SIGNAL_STATUSES[signal]);
    });
  }
  return controller.signal;
}
