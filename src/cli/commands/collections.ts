import type { Command } from "commander";
import { toJson } from "../../message/escape.js";
import type { CollectionSummary } from "../../store/collection.js";
import type { Store } from "../../store/store.js";
import { withOutput } from "../output.js";
import type { CommandSession } from "../session.js";
import { inStore, type StoreFlags, withStoreOption } from "../store-options.js";
import { alignedRows, formatDay, formatSize } from "../terminal.js";
import { withExample } from "../usage.js";
import { withRemedy } from "../remedies.js";

interface CollectionsFlags extends StoreFlags {
  readonly json?: boolean;
}

const HEADINGS = ["NAME", "FILES", "CAPTURES", "SIZE", "FIRST", "LAST"];
const RIGHT_ALIGNED = ["FILES", "CAPTURES", "SIZE"].map((heading) => HEADINGS.indexOf(heading));

export function register(program: Command): void {
  const command = program
    .command("collections")
    .description("list the store's collections")
    .option("--json", "print one JSON object for each collection")
    .action((flags: CollectionsFlags) => inStore(flags, (store, session) => list(store, flags, session)));
  withExample(withStoreOption(command), "collections");
}

async function list(store: Store, flags: CollectionsFlags, session: CommandSession): Promise<void> {
  const names = await store.names();
  if (names.length === 0)
    session.note(`${store.location} has no collections; warcsmith ingest --name NAME FILE makes one`);
  const summaries: CollectionSummary[] = [];
  for (const name of names) {
    try {
      const collection = await store.collection(name);
      summaries.push(await collection.summary());
    } catch (error) {
      // A collection that cannot be opened does not hide the others.
      session.fail(withRemedy(error));
    }
  }
  if (summaries.length === 0) return;
  const lines = flags.json
    ? summaries.map(toJson)
    : alignedRows([HEADINGS, ...summaries.map(rowOf)], RIGHT_ALIGNED);
  await withOutput({}, [], session, async (output) => output.line(lines.join("\n")));
}

function rowOf({ name, files, captures, size, first, last }: CollectionSummary): string[] {
  return [name, String(files), String(captures), formatSize(size), formatDay(first), formatDay(last)];
}
