import { type Command, Option } from "commander";
import type { Ingested } from "../../store/ingest.js";
import { toJson } from "../../message/escape.js";
import { plural } from "../archive-output.js";
import { resolveInputs } from "../inputs.js";
import { withOutput } from "../output.js";
import { inStore, type StoreFlags, storeReading, withStoreOption } from "../store-options.js";
import { withExample, withWorkOptions, withSparkOptions } from "../usage.js";

interface Flags extends StoreFlags {
  readonly name: string;
  readonly create?: boolean;
  readonly append?: boolean;
  readonly inPlace?: boolean;
  readonly text: boolean;
  readonly json?: boolean;
}

export function register(program: Command): void {
  const command = program
    .command("ingest")
    .description("add WARC, ARC and WACZ files to a collection")
    .argument("<paths...>", "files, folders or URLs; - reads standard input")
    .requiredOption("-n, --name <name>", "the collection, which is made if need be")
    .addOption(new Option("--create", "refuse a collection that exists").conflicts("append"))
    .option("--append", "refuse a collection that does not exist")
    .option("--in-place", "index the files where they are, and do not copy them")
    .option("--no-text", "build no index for text search")
    .option("--json", "print what became of each file")
    .action((paths: string[], flags: Flags) =>
      inStore(flags, async (store, session) => {
        const { name, inPlace, text } = flags;
        const sources = await resolveInputs(paths, session);
        const onFile = ({ source, name: stored, outcome }: Ingested): void => {
          if (outcome === "replaced")
            session.note(`note: ${source} has changed, so it replaces its earlier captures`);
          if (outcome === "converted")
            session.note(`note: ${source} cannot be sought, so the store has its records as ${stored}`);
        };
        const mode = flags.create ? "create" : flags.append ? "append" : undefined;
        const files = await store.ingest(name, sources, {
          ...storeReading(session),
          mode,
          inPlace,
          text,
          onFile,
        });
        if (flags.json)
          await withOutput({}, [], session, async (output) => output.line(files.map(toJson).join("\n")));
        if (files.length === 0) return;
        const known = files.filter(({ outcome }) => outcome === "known").length;
        const captures = files.reduce((sum, file) => sum + file.captures, 0);
        const already = known > 0 ? `; it had ${plural(known, "file")} already` : "";
        session.note(
          `added ${plural(captures, "capture")} in ${plural(files.length - known, "file")} to ${name}${already}`,
        );
      }),
    );
  withExample(withSparkOptions(withWorkOptions(withStoreOption(command))), "ingest --name news crawls/");
}
