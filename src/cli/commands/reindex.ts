import { type Command, Option } from "commander";
import type { Store } from "../../store/store.js";
import { plural } from "../terminal.js";
import type { CommandSession } from "../session.js";
import { inStore, type StoreFlags, storeOptionsOf, withAdvice, withStoreOption } from "../store-options.js";
import { withExample, withSparkOptions, withWorkOptions } from "../usage.js";

interface ReindexFlags extends StoreFlags {
  readonly text: boolean;
  readonly textOnly?: boolean;
  readonly skipUnreadable?: boolean;
}

export function register(program: Command): void {
  const command = program
    .command("reindex")
    .description("rebuild a collection's indexes from its files")
    .argument("<name>", "the collection")
    .option("--no-text", "do not build the index for text search")
    .addOption(
      new Option(
        "--text-only",
        "rebuild nothing, and add to the text index the files that it lacks",
      ).conflicts("text"),
    )
    .option("--skip-unreadable", "replace the indexes even if files cannot be read, and leave those out")
    .action((name: string, flags: ReindexFlags) =>
      inStore(flags, (store, session) => reindex(store, name, flags, session)),
    );
  withExample(withSparkOptions(withWorkOptions(withStoreOption(command))), "reindex news");
}

async function reindex(
  store: Store,
  name: string,
  flags: ReindexFlags,
  session: CommandSession,
): Promise<void> {
  const options = storeOptionsOf(session);
  if (flags.textOnly) {
    await store.indexText(name, options);
    return;
  }
  const { captures, files } = await store
    .reindex(name, { ...options, text: flags.text, skipUnreadable: flags.skipUnreadable })
    .catch((error: unknown) => {
      throw withAdvice(error, "inputs-unreadable", "add --skip-unreadable to index only the others");
    });
  session.note(`indexed ${plural(captures, "capture")} in ${plural(files, "file")}`);
}
