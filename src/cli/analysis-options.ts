import type { Command } from "commander";
import type { AnalysisOptions, Input } from "../analysis/analysis.js";
import { resolveInputs } from "./inputs.js";
import type { OutputFlags } from "./output.js";
import type { Session } from "./session.js";
import { dateDigits, inStore, type StoreFlags, withStoreOption } from "./store-options.js";
import { byteSize, inSession, UsageError, withReadingOptions } from "./usage.js";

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
