import { createInterface } from "node:readline";
import type { Command } from "commander";
import { WarcsmithError } from "../../message/error.js";
import type { Store } from "../../store/store.js";
import type { CommandSession } from "../session.js";
import { inStore, type StoreFlags, storeOptionsOf, withStoreOption } from "../store-options.js";
import { isTerminal } from "../terminal.js";
import { withExample } from "../usage.js";
import { UsageError } from "../exit-status.js";

interface DropFlags extends StoreFlags {
  readonly file?: string;
  readonly yes?: boolean;
}

const STDIN = 0;

export function register(program: Command): void {
  const command = program
    .command("drop")
    .description("delete a collection and its copies of files; files that were indexed in place stay")
    .argument("<name>", "the collection")
    .option("--file <file>", "take only this file out of the collection")
    .option("-y, --yes", "do not ask for confirmation")
    .action((name: string, flags: DropFlags) =>
      inStore(flags, (store, session) => drop(store, name, flags, session)),
    );
  withExample(withStoreOption(command), "drop news");
}

async function drop(
  store: Store,
  name: string,
  { file, yes }: DropFlags,
  session: CommandSession,
): Promise<void> {
  // For a collection that does not exist, the store's error is more useful than a question.
  const mustAsk = !yes && (await store.names()).includes(name);
  const question =
    file === undefined
      ? `Delete the collection ${name}, and the files that were copied into it?`
      : `Take ${file} out of ${name}, and delete it if it is a copy?`;
  if (mustAsk && !(await confirm(question)))
    throw new WarcsmithError("aborted", `${file ?? name} was not dropped`);
  if (file === undefined) await store.drop(name, storeOptionsOf(session));
  else await store.dropFile(name, file, storeOptionsOf(session));
  session.note(`dropped ${file ?? name}`);
}

/** Asks a question on the terminal, and returns whether the answer was yes. */
async function confirm(question: string): Promise<boolean> {
  if (!isTerminal(STDIN))
    throw new UsageError("there is no terminal to ask on; add --yes to drop the collection");
  process.stderr.write(`${question} [y/N] `);
  const lines = createInterface({ input: process.stdin });
  const answer = await lines[Symbol.asyncIterator]().next();
  lines.close();
  return /^\s*y(?:es)?\s*$/i.test(String(answer.value));
}
