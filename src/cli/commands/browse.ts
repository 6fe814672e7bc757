import { existsSync } from "node:fs";
import type { Command } from "commander";
import { messageOf } from "../../message/error.js";
import { browse } from "../../server/browse.js";
import { dateDigits, inStoreOrFiles, type StoreFlags, withStoreOption } from "../store-options.js";
import { interruption, UsageError, withExample, withWorkOptions } from "../usage.js";

interface Flags extends StoreFlags {
  readonly name?: string;
  readonly date?: string;
}

const isFile = (word: string): boolean => existsSync(word) || /\.(?:w?arc|wacz)(?:\.\w+)?$/i.test(word);

export function register(program: Command): void {
  const command = program
    .command("browse")
    .description("open a collection or some files in Chromium, under their own URLs and unrewritten")
    .argument("[files-and-url...]", "archives to open in place of a collection, and the page to start at")
    .option("-n, --name <name>", "the collection, if the store has several")
    .option("--date <date>", "show the captures nearest to this time (default: the latest)", dateDigits)
    .action((words: string[], flags: Flags) => {
      const [url, ...surplus] = words.filter((word) => !isFile(word));
      if (surplus.length > 0)
        throw new UsageError(`${url} and ${surplus[0]} are not files, and only one URL can be opened`);
      const signal = interruption();
      return inStoreOrFiles(words.filter(isFile), flags, signal, async (store, session) => {
        const names = flags.name === undefined ? await store.names() : [flags.name];
        if (names.length !== 1)
          throw new UsageError(
            names.length > 1
              ? `choose a collection with --name: ${names.join(", ")}`
              : "name an archive, or ingest one first",
          );
        const onError = (error: unknown): void => session.say(`error: ${messageOf(error)}`);
        await browse(store, names[0]!, { url, timestamp: flags.date, signal, onError });
      });
    });
  withExample(
    withWorkOptions(withStoreOption(command)),
    "browse --name news --date 2024-03 https://example.org/",
  );
}
