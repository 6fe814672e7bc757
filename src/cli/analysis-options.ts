import { type Command, Option } from "commander";
import type { AnalysisOptions, Input } from "../analysis/analysis.js";
import type { TableFormat } from "../analysis/tables/encode.js";
import type { ExportOptions, TableTarget } from "../analysis/tables/export.js";
import { plural } from "./archive-output.js";
import { resolveInputs } from "./inputs.js";
import { Output, type OutputFlags } from "./output.js";
import type { Session } from "./session.js";
import { dateDigits, inStore, type StoreFlags, withStoreOption } from "./store-options.js";
import {
  byteSize,
  inSession,
  UsageError,
  withOutputOptions,
  withReadingOptions,
  withSparkOptions,
} from "./usage.js";

export interface AnalysisFlags extends StoreFlags, OutputFlags {
  readonly name?: string;
  readonly from?: string;
  readonly to?: string;
  readonly memory?: number;
}

export function withPeriodOptions(command: Command): Command {
  return command
    .option("--from <date>", "only captures from this date on", dateDigits)
    .option("--to <date>", "only captures up to the end of this date", dateDigits);
}

export function withAnalysisOptions(command: Command): Command {
  command
    .argument("[inputs...]", "files, folders or URLs; - reads standard input")
    .option("-n, --name <name>", "a collection, in place of files");
  withPeriodOptions(withStoreOption(command)).option(
    "--memory <size>",
    "what sorting may use before it spills to disk (default: 1GB)",
    byteSize,
  );
  return withReadingOptions(command);
}

/** Runs an analysis on the files that are named, or on a collection. `takesLists` keeps a folder's other files. */
export function inAnalysis(
  args: readonly string[],
  flags: AnalysisFlags,
  work: (input: Input, options: AnalysisOptions, session: Session) => Promise<void>,
  takesLists = false,
): Promise<void> {
  const { name, from, to, memory, force: overwrite } = flags;
  const run = (input: Input, session: Session): Promise<void> =>
    work(input, { ...session.reading, from, to, memory, overwrite }, session);
  if (name !== undefined) {
    if (args.length > 0) throw new UsageError("name either files, or a collection");
    return inStore(flags, async (store, session) => run(await store.collection(name), session));
  }
  return inSession(flags, async (session) => {
    const sources = await resolveInputs(args, session, takesLists);
    if (sources.length > 0) await run(sources, session);
  });
}

export interface TableFlags extends AnalysisFlags {
  readonly format?: TableFormat;
}

export function withTableOptions(command: Command, usual: TableFormat): Command {
  const format = new Option("--format <format>", `whatever the extension (default without -o: ${usual})`);
  withOutputOptions(command, "a .parquet, .csv or .jsonl file").addOption(
    format.choices(["parquet", "csv", "jsonl"]),
  );
  return withSparkOptions(withAnalysisOptions(command));
}

/** Runs something that writes a table, to `-o` or to standard output. */
export function writeRows(
  args: readonly string[],
  flags: TableFlags,
  write: (input: Input, target: TableTarget, options: ExportOptions) => Promise<{ rows: number }>,
): Promise<void> {
  return inAnalysis(args, flags, async (input, options, session) => {
    const { output = "-", format } = flags;
    const stdout = Output.stdout(session);
    if (output === "-" && format === "parquet" && stdout.isTerminal)
      throw new UsageError("Parquet cannot go to a terminal; add -o");
    const { rows } = await write(
      input,
      output === "-" ? (bytes): Promise<void> => stdout.write(bytes) : output,
      { ...options, format },
    );
    if (output !== "-") session.note(`wrote ${plural(rows, "row")} to ${output}`);
  });
}
