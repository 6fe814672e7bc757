import { type Command, Option } from "commander";
import { plural } from "../archive-output.js";
import { inStore, type StoreFlags, storeReading, withStoreOption } from "../store-options.js";
import { withExample, withWorkOptions, withSparkOptions } from "../usage.js";

export function register(program: Command): void {
  const command = program
    .command("reindex")
    .description("rebuild a collection's indexes from its files")
    .argument("<name>")
    .option("--no-text", "build no index for text search")
    .addOption(
      new Option("--text-only", "only add to the text index the files that it lacks").conflicts("text"),
    )
    .action((name: string, flags: StoreFlags & { readonly text: boolean; readonly textOnly?: boolean }) =>
      inStore(flags, async (store, session) => {
        if (flags.textOnly) return store.indexText(name, storeReading(session));
        const { captures, files } = await store.reindex(name, { ...storeReading(session), text: flags.text });
        session.note(`indexed ${plural(captures, "capture")} in ${plural(files, "file")}`);
      }),
    );
  withExample(withSparkOptions(withWorkOptions(withStoreOption(command))), "reindex news");
}
