import { type Command, Option } from "commander";
import { messageOf } from "../../message/error.js";
import { toJson } from "../../message/escape.js";
import type { Ingested, IngestOptions } from "../../store/options.js";
import type { Store } from "../../store/store.js";
import { plural } from "../terminal.js";
import { resolveInputs } from "../inputs.js";
import { withOutput } from "../output.js";
import type { CommandSession } from "../session.js";
import { inStore, type StoreFlags, storeOptionsOf, withAdvice, withStoreOption } from "../store-options.js";
import { withExample, withSparkOptions, withWorkOptions } from "../usage.js";

interface IngestFlags extends StoreFlags {
  readonly name: string;
  readonly create?: boolean;
  readonly append?: boolean;
  readonly inPlace?: boolean;
  readonly copyIfNeeded?: boolean;
  readonly text: boolean;
  readonly json?: boolean;
}

const COPY_ADVICE = "add --copy-if-needed to let the store keep a copy";
const NEEDED_ADVICE =
  "ingest the earlier content from where it is now, or give it up with warcsmith drop --file --force";

export function register(program: Command): void {
  const command = program
    .command("ingest")
    .description("add WARC, ARC and WACZ files to a collection")
    .argument("<paths...>", "files, folders or URLs; - reads standard input")
    .requiredOption("-n, --name <name>", "the collection, which is made if it does not exist")
    .addOption(new Option("--create", "fail if the collection exists").conflicts("append"))
    .option("--append", "fail if the collection does not exist")
    .option("--in-place", "index the files where they are, and refuse any that would have to be copied")
    .option("--copy-if-needed", "with --in-place, copy or convert what cannot be indexed in place")
    .option("--no-text", "do not build the index for text search")
    .option("--json", "print one JSON object for each file, which says what became of it")
    .action((paths: string[], flags: IngestFlags) =>
      inStore(flags, (store, session) => ingest(store, paths, flags, session)),
    );
  withExample(withSparkOptions(withWorkOptions(withStoreOption(command))), "ingest --name news crawls/");
}

async function ingest(
  store: Store,
  paths: string[],
  flags: IngestFlags,
  session: CommandSession,
): Promise<void> {
  const sources = await resolveInputs(paths, session);
  const results: Ingested[] = [];
  let refusal: unknown;
  try {
    await store.ingest(flags.name, sources, {
      ...storeOptionsOf(session),
      mode: modeOf(flags),
      inPlace: flags.inPlace && flags.copyIfNeeded ? "if-possible" : flags.inPlace,
      text: flags.text,
      onFile(result) {
        results.push(result);
        noteOutcome(result, flags, session);
      },
    });
  } catch (error) {
    // After either of these refusals, the other files have been added, and are reported as usual.
    refusal = withAdvice(
      withAdvice(error, "not-indexable-in-place", COPY_ADVICE),
      "originals-needed",
      NEEDED_ADVICE,
    );
    if (refusal === error) throw error;
  }
  if (flags.json)
    await withOutput({}, [], session, async (output) => output.line(results.map(toJson).join("\n")));
  if (results.length > 0) session.note(summaryOf(results, flags.name));
  if (refusal) session.fail(messageOf(refusal));
}

function modeOf({ create, append }: IngestFlags): IngestOptions["mode"] {
  if (create) return "create";
  return append ? "append" : undefined;
}

function noteOutcome(
  { source, name, outcome, isCopy }: Ingested,
  { inPlace }: IngestFlags,
  session: CommandSession,
): void {
  if (outcome === "replaced")
    session.note(`note: ${source} has changed, so it replaces its earlier captures`);
  if (outcome === "converted")
    session.note(`note: ${source} is not seekable, so the store has its records as ${name}`);
  else if (inPlace && isCopy && outcome !== "known")
    session.note(`note: ${source} cannot be indexed in place, so the store has a copy of it as ${name}`);
}

function summaryOf(results: readonly Ingested[], collectionName: string): string {
  const knownFiles = results.filter(({ outcome }) => outcome === "known").length;
  const captures = results.reduce((sum, result) => sum + result.captures, 0);
  const added = `added ${plural(captures, "capture")} in ${plural(results.length - knownFiles, "file")} to ${collectionName}`;
  return knownFiles > 0 ? `${added}; it had ${plural(knownFiles, "file")} already` : added;
}
