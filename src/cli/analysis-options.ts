// The arguments and flags that export, sql, graph, urlmap and run share.
import { type Command, Option } from "commander";
import type { AnalysisOptions, Input } from "../analysis/analysis.js";
import type { TableFormat } from "../analysis/tables/encode.js";
import type { ExportOptions, TableTarget } from "../analysis/tables/export.js";
import { plural } from "./terminal.js";
import { resolveInputs } from "./inputs.js";
import { CommandOutput, namesFile, type OutputFlags } from "./output.js";
import type { CommandSession } from "./session.js";
import { dateDigits, inStore, type StoreFlags, withStoreOption } from "./store-options.js";
import { withOutputOptions, withReadingOptions, withSparkOptions } from "./usage.js";
import { inSession } from "./session.js";
import { byteSize } from "./option-values.js";
import { UsageError } from "./exit-status.js";

export interface AnalysisFlags extends StoreFlags, OutputFlags {
  readonly name?: string;
  readonly from?: string;
  readonly to?: string;
  readonly memory?: number;
}

export function withPeriodOptions(command: Command): Command {
  return command
    .option("--from <date>", "include only captures from this date on", dateDigits)
    .option("--to <date>", "include only captures up to the end of this date", dateDigits);
}

export function withAnalysisOptions(command: Command): Command {
  command
    .argument("[inputs...]", "files, folders or URLs; - reads standard input")
    .option("-n, --name <name>", "read this collection of the store instead of files");
  withStoreOption(command);
  withPeriodOptions(command);
  command.option(
    "--memory <size>",
    "how much memory sorting may use before it spills to disk (default: 1GB, or 400MB a thread if that is more)",
    byteSize,
  );
  return withReadingOptions(command);
}

/** The library's options that the flags stand for. */
export function analysisOptionsOf(
  { from, to, memory, force }: AnalysisFlags,
  session: CommandSession,
): AnalysisOptions {
  return { ...session.reading, from, to, memory, overwrite: force };
}

/**
 * Calls `analyze` with the files that the arguments name, or with the collection that `--name` names. With
 * `acceptsLists`, the files of a folder are included even if they are not archives.
 */
export function inAnalysis(
  args: readonly string[],
  flags: AnalysisFlags,
  analyze: (input: Input, options: AnalysisOptions, session: CommandSession) => Promise<void>,
  { acceptsLists = false }: { acceptsLists?: boolean } = {},
): Promise<void> {
  const { name } = flags;
  const run = (input: Input, session: CommandSession): Promise<void> =>
    analyze(input, analysisOptionsOf(flags, session), session);
  if (name !== undefined) {
    if (args.length > 0) throw new UsageError("name either files, or a collection");
    return inStore(flags, async (store, session) => run(await store.collection(name), session));
  }
  return inSession(flags, async (session) => {
    const sources = await resolveInputs(args, session, acceptsLists);
    // The library never hears of an empty folder, so it cannot refuse the output for that.
    if (namesFile(flags)) session.lostInputs.throwIfAny();
    if (sources.length > 0) await run(sources, session);
  });
}

export interface TableFlags extends AnalysisFlags {
  readonly format?: TableFormat;
}

/** Adds the flags of a command that writes a table. `stdoutFormat` is the format that it prints without `-o`. */
export function withTableOptions(command: Command, stdoutFormat: TableFormat): Command {
  const description = `the output's format (default: by the extension of -o, or ${stdoutFormat} without -o)`;
  withOutputOptions(
    command,
    "write to this .parquet, .csv or .jsonl file; .gz or .zst compresses the last two",
  );
  command.addOption(new Option("--format <format>", description).choices(["parquet", "csv", "jsonl"]));
  return withSparkOptions(withAnalysisOptions(command));
}

/** Calls a function that writes a table, with the file of `-o` or with standard output as its target. */
export function writeRows(
  args: readonly string[],
  flags: TableFlags,
  write: (input: Input, target: TableTarget, options: ExportOptions) => Promise<{ rows: number }>,
): Promise<void> {
  return inAnalysis(args, flags, async (input, options, session) => {
    const { output = "-", format } = flags;
    if (output !== "-") {
      const { rows } = await write(input, output, { ...options, format });
      session.note(`wrote ${plural(rows, "row")} to ${output}`);
      return;
    }
    const stdout = CommandOutput.stdout(session);
    if (format === "parquet" && stdout.isTerminal)
      throw new UsageError("Parquet cannot go to a terminal; add -o");
    if (format === "parquet") session.lostInputs.throwIfAny();
    await write(input, (bytes) => stdout.write(bytes), { ...options, format });
  });
}
