import type { Command } from "commander";
import { toJson } from "../../message/escape.js";
import { audit } from "../../replay/audit.js";
import { plural } from "../archive-output.js";
import { type OutputFlags, withOutput } from "../output.js";
import { inStore, type StoreFlags, withStoreOption } from "../store-options.js";
import { withExample, withOutputOptions } from "../usage.js";

export function register(program: Command): void {
  const command = program
    .command("audit")
    .description("list the resources that a collection's pages need and that it lacks")
    .requiredOption("-n, --name <name>", "the collection")
    .option("--json", "print one JSON object for each, with what refers to it")
    .option("-q, --quiet", "show no summary")
    .action((flags: StoreFlags & OutputFlags & { readonly name: string; readonly json?: boolean }) =>
      inStore(flags, async (store, session) => {
        const collection = await store.collection(flags.name);
        let count = 0;
        await withOutput(flags, [collection], session, async (output) => {
          for await (const need of audit(collection, { onError: (problem) => session.error(problem) })) {
            await output.line(flags.json ? toJson(need) : need.url);
            count++;
          }
        });
        session.note(`${flags.name} lacks ${plural(count, "resource")}`);
      }),
    );
  withExample(
    withStoreOption(withOutputOptions(command, "write to a file")),
    "audit --name news -o missing.txt",
  );
}
