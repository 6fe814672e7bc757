// warcsmith browse: opens a collection in Chromium, through the replay proxy.
import { existsSync } from "node:fs";
import type { Command } from "commander";
import { browse } from "../../server/browse.js";
import type { Store } from "../../store/store.js";
import { withRemedy } from "../remedies.js";
import { dateDigits, inStoreOrFiles, type StoreFlags, withStoreOption } from "../store-options.js";
import { withExample, withWorkOptions } from "../usage.js";
import { abortOnInterrupt } from "../signals.js";
import { UsageError } from "../exit-status.js";

interface BrowseFlags extends StoreFlags {
  readonly name?: string;
  readonly date?: string;
}

/** An argument names an archive if such a file exists, or if it has an archive's extension. Otherwise it is the URL. */
function isArchive(argument: string): boolean {
  return existsSync(argument) || /\.(?:w?arc|wacz)(?:\.\w+)?$/i.test(argument);
}

async function onlyCollectionName(store: Store): Promise<string> {
  const names = await store.names();
  if (names.length === 0) throw new UsageError("name an archive, or ingest one first");
  if (names.length > 1) throw new UsageError(`choose a collection with --name: ${names.join(", ")}`);
  return names[0]!;
}

function runBrowse(filesAndUrl: string[], flags: BrowseFlags): Promise<void> {
  const [url, secondUrl] = filesAndUrl.filter((argument) => !isArchive(argument));
  if (secondUrl !== undefined)
    throw new UsageError(`${url} and ${secondUrl} are not files, and only one URL can be opened`);
  const signal = abortOnInterrupt();
  return inStoreOrFiles(filesAndUrl.filter(isArchive), flags, signal, async (store, session) => {
    const name = flags.name ?? (await onlyCollectionName(store));
    const onError = (error: unknown): void => session.say(`error: ${withRemedy(error)}`);
    await browse(store, name, { url, timestamp: flags.date, signal, onError });
  });
}

export function register(program: Command): void {
  const command = program
    .command("browse")
    .description("open a collection or files in Chromium, with the original URLs and no rewriting")
    .argument("[files-and-url...]", "archives to open instead of a collection, and the URL of the first page")
    .option("-n, --name <name>", "the collection to open, if the store has several")
    .option("--date <date>", "show the captures closest to this time (default: the latest)", dateDigits)
    .action(runBrowse);
  withExample(
    withWorkOptions(withStoreOption(command)),
    "browse --name news --date 2024-03 https://example.org/",
  );
}
