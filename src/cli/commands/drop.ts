import { createInterface } from "node:readline";
import type { Command } from "commander";
import { inStore, type StoreFlags, storeReading, withStoreOption } from "../store-options.js";
import { isTerminal } from "../terminal.js";
import { UsageError, withExample } from "../usage.js";

async function agrees(question: string): Promise<boolean> {
  if (!isTerminal(0))
    throw new UsageError("there is no terminal to ask on; add --yes to drop the collection");
  process.stderr.write(`${question} [y/N] `);
  const lines = createInterface({ input: process.stdin });
  const answer = await lines[Symbol.asyncIterator]().next();
  lines.close();
  return /^\s*y(?:es)?\s*$/i.test(String(answer.value));
}

export function register(program: Command): void {
  const command = program
    .command("drop")
    .description("delete a collection and its copies of files; files that were indexed in place stay")
    .argument("<name>")
    .option("--file <file>", "only this file of it")
    .option("-y, --yes", "do not ask first")
    .action((name: string, flags: StoreFlags & { readonly yes?: boolean; readonly file?: string }) =>
      inStore(flags, async (store, session) => {
        const mustAsk = !flags.yes && (await store.names()).includes(name);
        const { file } = flags;
        const question =
          file === undefined
            ? `Delete the collection ${name}, and the files that were copied into it?`
            : `Take ${file} out of ${name}, and delete it if it is a copy?`;
        if (mustAsk && !(await agrees(question))) throw new Error(`${file ?? name} was not dropped`);
        await (file === undefined
          ? store.drop(name, storeReading(session))
          : store.dropFile(name, file, storeReading(session)));
        session.note(`dropped ${file ?? name}`);
      }),
    );
  withExample(withStoreOption(command), "drop news");
}
