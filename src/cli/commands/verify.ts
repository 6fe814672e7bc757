import type { Command } from "commander";
import { escapeControls, toJson } from "../../message/escape.js";
import { describeProblem, type Problem } from "../../message/problem.js";
import type { Verified } from "../../store/verify.js";
import { plural } from "../terminal.js";
import { withOutput } from "../output.js";
import { inStore, type StoreFlags, storeOptionsOf, withStoreOption } from "../store-options.js";
import { formatSize } from "../terminal.js";
import { withExample } from "../usage.js";

interface VerifyFlags extends StoreFlags {
  readonly json?: boolean;
}

export function register(program: Command): void {
  const command = program
    .command("verify")
    .description(
      "check every file of a collection against its checksum, and that every revisit has its original",
    )
    .argument("<name>", "the collection")
    .option("--json", "print the result as JSON")
    .action((name: string, flags: VerifyFlags) =>
      inStore(flags, async (store, session) => {
        const result = await store.verify(name, storeOptionsOf(session));
        session.failed = result.problems.length > 0;
        const report = flags.json ? toJson(result) : formatReport(result);
        await withOutput({}, [], session, async (output) => output.line(report));
      }),
    );
  withExample(withStoreOption(command), "verify news");
}

function verdictOn(problems: readonly Problem[]): string {
  if (problems.length === 0) return "intact";
  return problems.every(({ code }) => code === "missing-original") ? "incomplete" : "damaged";
}

/** A line for each problem, and a last line with the verdict. */
function formatReport({ files, size, problems }: Verified): string {
  const lines = problems.map((problem) => escapeControls(describeProblem(problem)));
  lines.push(
    `${verdictOn(problems)}: ${plural(files, "file")}, ${formatSize(size)}, ${plural(problems.length, "problem")}`,
  );
  return lines.join("\n");
}
