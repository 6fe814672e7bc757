// Tells the user why a command is waiting for a server.
import { onServerBusy } from "../runtime/busy-servers.js";
import { ERASE_LINE } from "./progress.js";
import { printToStderr } from "./standard-streams.js";
import { isTerminal } from "./terminal.js";

const REPEAT_INTERVAL_MS = 30_000;

/** Prints a line when a server first says that it is busy, and again every half minute while that lasts. */
export function printBusyServers({ quiet }: { readonly quiet?: boolean }): void {
  if (quiet) return;
  const lastPrinted = new Map<string, number>();
  onServerBusy(({ origin, status, delayMs, remainingMs }) => {
    if (Date.now() - (lastPrinted.get(origin) ?? 0) < REPEAT_INTERVAL_MS) return;
    lastPrinted.set(origin, Date.now());
    // On a terminal, the progress bar may be on the current line.
    const erase = isTerminal(2) ? ERASE_LINE : "";
    const plan = `retrying in ${Math.ceil(delayMs / 1000)} s, and for up to ${Math.ceil(remainingMs / 60_000)} min`;
    printToStderr(`${erase}warning: ${origin} is busy and answered ${status}; ${plan}\n`);
  });
}
