import type { Command } from "commander";
import { toJson } from "../../message/escape.js";
import { messageOf } from "../../message/error.js";
import { withOutput } from "../output.js";
import { inStore, type StoreFlags, withStoreOption } from "../store-options.js";
import { alignedRows, formatDay, formatSize } from "../terminal.js";
import { withExample } from "../usage.js";

export function register(program: Command): void {
  const command = program
    .command("collections")
    .description("list the store's collections")
    .option("--json", "print one JSON object for each")
    .action((flags: StoreFlags & { readonly json?: boolean }) =>
      inStore(flags, (store, session) =>
        withOutput({}, [], session, async (output) => {
          const names = await store.names();
          if (names.length === 0)
            session.note(`${store.location} has no collections; warcsmith ingest --name NAME FILE makes one`);
          const rows = [["NAME", "FILES", "CAPTURES", "SIZE", "FIRST", "LAST"]];
          for (const name of names) {
            try {
              const summary = await (await store.collection(name)).summary();
              const { files, captures, size, first, last } = summary;
              if (flags.json) await output.line(toJson(summary));
              else
                rows.push([
                  name,
                  String(files),
                  String(captures),
                  formatSize(size),
                  formatDay(first),
                  formatDay(last),
                ]);
            } catch (error) {
              session.fail(messageOf(error));
            }
          }
          if (rows.length > 1) await output.line(alignedRows(rows, [1, 2, 3]).join("\n"));
        }),
      ),
    );
  withExample(withStoreOption(command), "collections");
}
