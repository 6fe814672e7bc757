import { createInterface } from "node:readline";
import type { Command } from "commander";
import { WarcsmithError } from "../../message/error.js";
import type { Store } from "../../store/store.js";
import type { CommandSession } from "../session.js";
import { inStore, type StoreFlags, storeOptionsOf, withAdvice, withStoreOption } from "../store-options.js";
import { isTerminal } from "../terminal.js";
import { withExample } from "../usage.js";
import { UsageError } from "../exit-status.js";
import { collectRepeated } from "../option-values.js";

interface DropFlags extends StoreFlags {
  readonly file?: string[];
  readonly force?: boolean;
  readonly yes?: boolean;
}

const STDIN = 0;
const NEEDED_ADVICE =
  "name those files too, each with --file, to drop them together, or add --force to leave them incomplete";

export function register(program: Command): void {
  const command = program
    .command("drop")
    .description("delete a collection and its copies of files; files that were indexed in place stay")
    .argument("<name>", "the collection")
    .option(
      "--file <file>",
      "take only this file out of the collection; repeat it for several",
      collectRepeated,
    )
    .option("--force", "take the files out even if revisits in other files need their records")
    .option("-y, --yes", "do not ask for confirmation")
    .action((name: string, flags: DropFlags) =>
      inStore(flags, (store, session) => drop(store, name, flags, session)),
    );
  withExample(withStoreOption(command), "drop news");
}

async function drop(
  store: Store,
  name: string,
  { file: files, force, yes }: DropFlags,
  session: CommandSession,
): Promise<void> {
  // For a collection that does not exist, the store's error is more useful than a question.
  const mustAsk = !yes && (await store.names()).includes(name);
  const subject = files?.join(", ") ?? name;
  const question = files
    ? `Take ${subject} out of ${name}, and delete the store's copy if it has one?`
    : `Delete the collection ${name}, and the files that were copied into it?`;
  if (mustAsk && !(await confirm(question, files ? subject : "the collection")))
    throw new WarcsmithError("aborted", `${subject} was not dropped`);
  try {
    if (files) await store.dropFile(name, files, { ...storeOptionsOf(session), force });
    else await store.drop(name, storeOptionsOf(session));
  } catch (error) {
    throw withAdvice(error, "originals-needed", NEEDED_ADVICE);
  }
  session.note(`dropped ${subject}`);
}

/** Asks a question on the terminal, and returns whether the answer was yes. */
async function confirm(question: string, subject: string): Promise<boolean> {
  if (!isTerminal(STDIN))
    throw new UsageError(`there is no terminal to ask on; add --yes to drop ${subject}`);
  process.stderr.write(`${question} [y/N] `);
  const lines = createInterface({ input: process.stdin });
  const answer = await lines[Symbol.asyncIterator]().next();
  lines.close();
  return /^\s*y(?:es)?\s*$/i.test(String(answer.value));
}
