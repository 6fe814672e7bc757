// warcsmith audit: lists the resources that a collection's pages need but that it does not have.
import type { Command } from "commander";
import { toJson } from "../../message/escape.js";
import { audit } from "../../replay/audit.js";
import { plural } from "../terminal.js";
import { namesFile, type OutputFlags, withOutput } from "../output.js";
import { inStore, type StoreFlags, withStoreOption } from "../store-options.js";
import { withExample, withOutputOptions } from "../usage.js";

interface AuditFlags extends StoreFlags, OutputFlags {
  readonly name: string;
  readonly json?: boolean;
}

function runAudit(flags: AuditFlags): Promise<void> {
  return inStore(flags, async (store, session) => {
    const collection = await store.collection(flags.name);
    let count = 0;
    // The audit might never open a file that is missing or changed, so a list that is kept checks them all first.
    const inputs = namesFile(flags) ? await collection.filePaths(session.reading) : [];
    await withOutput(flags, inputs, session, async (output) => {
      for await (const need of audit(collection, { onError: (problem) => session.recordFailed(problem) })) {
        await output.line(flags.json ? toJson(need) : need.url);
        count++;
      }
    });
    session.note(`${flags.name} lacks ${plural(count, "resource")}`);
  });
}

export function register(program: Command): void {
  const command = program
    .command("audit")
    .description("list the images, styles and scripts that are missing from a collection's pages")
    .requiredOption("-n, --name <name>", "the collection to check")
    .option("--json", "print one JSON object for each resource, with the page that refers to it")
    .option("-q, --quiet", "do not print the summary")
    .action(runAudit);
  withOutputOptions(command, "write the list to this file");
  withExample(withStoreOption(command), "audit --name news -o missing.txt");
}
