import type { Command } from "commander";
import { escapeControls, toJson } from "../../message/escape.js";
import { describeProblem } from "../../message/problem.js";
import { plural } from "../archive-output.js";
import { withOutput } from "../output.js";
import { inStore, type StoreFlags, storeReading, withStoreOption } from "../store-options.js";
import { formatSize } from "../terminal.js";
import { withExample } from "../usage.js";

export function register(program: Command): void {
  const command = program
    .command("verify")
    .description("check every file of a collection against its checksum")
    .argument("<name>")
    .option("--json", "print the result as JSON")
    .action((name: string, flags: StoreFlags & { readonly json?: boolean }) =>
      inStore(flags, async (store, session) => {
        const result = await store.verify(name, storeReading(session));
        const { files, size, problems } = result;
        session.failed = problems.length > 0;
        const verdict = `${session.failed ? "damaged" : "intact"}: ${plural(files, "file")}, ${formatSize(size)}, ${plural(problems.length, "problem")}`;
        const lines = flags.json
          ? [toJson(result)]
          : [...problems.map((problem) => escapeControls(describeProblem(problem))), verdict];
        await withOutput({}, [], session, async (output) => output.line(lines.join("\n")));
      }),
    );
  withExample(withStoreOption(command), "verify news");
}
