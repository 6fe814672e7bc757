// The command's exit statuses, and how an error that ends a command is reported.
import { CommanderError } from "commander";
import { FilterSyntaxError } from "../filter/syntax.js";
import { OptionError, WarcsmithError } from "../message/error.js";
import { escapeProse } from "../message/escape.js";
import { OutputRefused } from "../storage/node/output-path.js";
import { withRemedy } from "./remedies.js";
import { printToStderr, StdoutClosed } from "./standard-streams.js";

/** Something was lost, was invalid or failed. */
export const EXIT_FAILURE = 1;
/** The command line was wrong. */
const EXIT_USAGE = 2;

/** The command line is wrong. The command exits with status 2. */
export class UsageError extends WarcsmithError {
  override readonly name = "UsageError";

  constructor(message: string) {
    super("invalid-option", message);
  }
}

/** The errors that the user mends by changing the command line. */
const USAGE_ERRORS = [UsageError, OutputRefused, OptionError, FilterSyntaxError];

/** Prints the error that ended a command, with its remedy, and sets the exit status. */
export function reportFailure(error: unknown): void {
  if (isCausedByClosedStdout(error)) return;
  if (error instanceof CommanderError) {
    // Commander has printed its message already. It also throws after --help and --version, with status 0.
    if (error.exitCode !== 0) process.exitCode = EXIT_USAGE;
    return;
  }
  printToStderr(`error: ${escapeProse(withRemedy(error))}\n`);
  const isUsageError = USAGE_ERRORS.some((errorClass) => error instanceof errorClass);
  process.exitCode = isUsageError ? EXIT_USAGE : EXIT_FAILURE;
}

function isCausedByClosedStdout(error: unknown): boolean {
  return error instanceof StdoutClosed || (error instanceof Error && isCausedByClosedStdout(error.cause));
}
