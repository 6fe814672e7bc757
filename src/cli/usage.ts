// The options and help text that several commands share.
import type { Command } from "commander";
import { byteSize, sparkSetting, wholeNumber } from "./option-values.js";

const MAX_THREADS = 256;

/** Adds the options of a command that reads archives. */
export function withReadingOptions(command: Command): Command {
  command
    .option("--filter <expression>", "use only the records that match a filter expression")
    .option("--strict", "treat quirks in the input as errors, not as warnings");
  return withWorkOptions(command);
}

/** Adds `--threads` and `--quiet`. */
export function withWorkOptions(command: Command): Command {
  return command
    .option(
      "-j, --threads <count>",
      "how many threads to use (default: one for each core, up to 8)",
      wholeNumber(1, MAX_THREADS),
    )
    .option("-q, --quiet", "show no warnings and no progress");
}

/** Adds the options that run a command on Spark. */
export function withSparkOptions(command: Command): Command {
  return command
    .option("--spark <master>", "run on Spark: local[2], spark://HOST:PORT or any other master")
    .option("--spark-conf <name=value>", "set a Spark property; may be repeated", sparkSetting)
    .option(
      "--spark-work <folder>",
      "a folder or s3:// prefix that every executor can read and write (default: a temporary folder)",
    );
}

/** Adds the limit on the size of a decompressed payload. */
export function withDecodingOption(command: Command): Command {
  return command.option(
    "--max-decoded-size <size>",
    "the largest size to which a payload may be decompressed (default: 1GiB)",
    byteSize,
  );
}

/** Adds `--output`, with `description` as its help, and `--force`. */
export function withOutputOptions(command: Command, description: string): Command {
  return command
    .option("-o, --output <file>", description)
    .option("--force", "replace the output if it exists");
}

/** Ends a command's help with examples. Each is a command line without the word `warcsmith`. */
export function withExample(command: Command, ...examples: string[]): Command {
  const lines = examples.map((example) => `  warcsmith ${example}`);
  return command.addHelpText("after", `\nExample:\n${lines.join("\n")}`);
}
