// The library reports some problems, such as the death of a worker thread, as process warnings.
import { WarcsmithError } from "../message/error.js";
import { escapeControls } from "../message/escape.js";
import { ERASE_LINE } from "./progress.js";
import { withRemedy } from "./remedies.js";
import { printToStderr } from "./standard-streams.js";
import { isTerminal } from "./terminal.js";

/** Prints each of warcsmith's process warnings as one `warning:` line. Node still prints all others in its own way. */
export function printProcessWarnings({ quiet }: { readonly quiet?: boolean }): void {
  const earlierListeners = process.listeners("warning");
  process.removeAllListeners("warning");
  process.on("warning", (warning) => {
    // AWS's packages announce which Node their future releases need, which says nothing about this run.
    if (warning.message.startsWith("NodeVersionSupportWarning")) return;
    if (!(warning instanceof WarcsmithError)) {
      for (const listener of earlierListeners) listener(warning);
    } else if (!quiet) {
      // On a terminal, the progress bar may be on the current line.
      const erase = isTerminal(2) ? ERASE_LINE : "";
      printToStderr(`${erase}warning: ${escapeControls(withRemedy(warning))} [${warning.code}]\n`);
    }
  });
}
