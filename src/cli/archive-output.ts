import { readFileSync } from "node:fs";
import { type Command, Option } from "commander";
import type { WarcTarget } from "../write/node/create-warc.js";
import type { WriteOptions } from "../write/options.js";
import { Output, type OutputFlags } from "./output.js";
import type { Session } from "./session.js";
import { UsageError, wholeNumber, withOutputOptions } from "./usage.js";

/** The options of every command that writes an archive. */
export interface ArchiveFlags extends OutputFlags {
  readonly compression?: "none" | "gzip" | "zstd";
  readonly level?: number;
  readonly dictionary?: string;
}

export function withArchiveOptions(command: Command, output: string): Command {
  return withOutputOptions(command, `${output}; .warc, .warc.gz or .warc.zst chooses the compression`)
    .addOption(new Option("--compression <kind>", "whatever the extension").choices(["none", "gzip", "zstd"]))
    .option(
      "--level <level>",
      "recompress at this level: 1 to 9 for gzip, 1 to 19 for zstd",
      wholeNumber(1, 19),
    )
    .option("--dictionary <file>", "a dictionary for zstd, from zstd --train");
}

export function writeOptions({ force, compression, level, dictionary }: ArchiveFlags): WriteOptions {
  return {
    overwrite: force,
    compression,
    level,
    dictionary: dictionary === undefined ? undefined : readFileSync(dictionary),
  };
}

/** The file that `-o` names, or else stdout. */
export function archiveTarget({ output, compression = "none" }: ArchiveFlags, session: Session): WarcTarget {
  if (output !== undefined && output !== "-") return output;
  const stdout = Output.stdout(session);
  if (stdout.isTerminal && compression !== "none")
    throw new UsageError("compressed data cannot go to a terminal; add -o");
  return new WritableStream({ write: (bytes) => stdout.write(bytes) });
}

export function requireOutput({ output }: OutputFlags): string {
  if (output === undefined) throw new UsageError("name the output with -o");
  return output;
}

export function plural(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}
