// The output options of the commands that write an archive.
import { readFileSync } from "node:fs";
import { type Command, Option } from "commander";
import { WarcsmithError } from "../message/error.js";
import type { WarcTarget } from "../write/node/create-warc.js";
import type { WriteOptions } from "../write/options.js";
import { UsageError } from "./exit-status.js";
import { wholeNumber } from "./option-values.js";
import { CommandOutput, type OutputFlags } from "./output.js";
import type { CommandSession } from "./session.js";
import { withOutputOptions } from "./usage.js";
import { refuseInputAsOutput } from "../storage/node/output-path.js";

/** The flags of every command that writes an archive. */
export interface ArchiveFlags extends OutputFlags {
  readonly compression?: "none" | "gzip" | "zstd";
  readonly level?: number;
  readonly dictionary?: string;
}

/** Adds the options of `ArchiveFlags`. `description` starts the help of `--output`. */
export function withArchiveOptions(command: Command, description: string): Command {
  const compression = new Option("--compression <kind>", "use this compression, whatever the extension is");
  return withOutputOptions(command, `${description}; .warc, .warc.gz or .warc.zst chooses the compression`)
    .addOption(compression.choices(["none", "gzip", "zstd"]))
    .option(
      "--level <level>",
      "recompress at this level: 1 to 9 for gzip, 1 to 19 for zstd",
      wholeNumber(1, 19),
    )
    .option("--dictionary <file>", "compress with a zstd dictionary, as made by zstd --train");
}

/** Returns the writer's options that the flags stand for. */
export function writeOptions({ output, force, compression, level, dictionary }: ArchiveFlags): WriteOptions {
  refuseInputAsOutput(output, [dictionary]);
  return {
    overwrite: force,
    compression,
    level,
    dictionary: dictionary === undefined ? undefined : readFileSync(dictionary),
  };
}

/** Returns the file that `--output` names, or else a stream to standard output. Call it after resolving the inputs. */
export function archiveTarget(
  { output, compression = "none" }: ArchiveFlags,
  session: CommandSession,
): WarcTarget {
  if (output !== undefined && output !== "-") {
    refuseMissingInputs(output, session);
    return output;
  }
  const stdout = CommandOutput.stdout(session);
  if (stdout.isTerminal && compression !== "none")
    throw new UsageError("compressed data cannot go to a terminal; add -o");
  return new WritableStream({ write: (bytes) => stdout.write(bytes) });
}

/** Throws if an input has already been reported, as a folder without archives is. The output would lack it. */
export function refuseMissingInputs(output: string, session: CommandSession): void {
  if (session.failed)
    throw new WarcsmithError(
      "inputs-unreadable",
      `${output} was not written, because an input could not be read`,
    );
}

/** Returns the value of `--output`, for a command that cannot do without it. */
export function requireOutput({ output }: OutputFlags): string {
  if (output === undefined) throw new UsageError("name the output with -o");
  return output;
}
