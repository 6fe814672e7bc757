import type { Command } from "commander";
import { plural } from "../archive-output.js";
import { inStore, type StoreFlags, storeReading, withStoreOption } from "../store-options.js";
import { withExample, withWorkOptions } from "../usage.js";

export function register(program: Command): void {
  const command = program
    .command("reindex")
    .description("rebuild a collection's index from its files")
    .argument("<name>")
    .action((name: string, flags: StoreFlags) =>
      inStore(flags, async (store, session) => {
        const { captures, files } = await store.reindex(name, storeReading(session));
        session.note(`indexed ${plural(captures, "capture")} in ${plural(files, "file")}`);
      }),
    );
  withExample(withWorkOptions(withStoreOption(command)), "reindex news");
}
