#!/usr/bin/env node
import { rmSync } from "node:fs";
import { Command, CommanderError } from "commander";
import { FilterSyntaxError } from "../filter/syntax.js";
import { OutputRefused } from "../io/node/output-path.js";
import { unfinished } from "../io/node/pending-file.js";
import { escapeProse } from "../message/escape.js";
import { messageOf } from "../message/problem.js";
import { VERSION } from "../version.js";
import { addCdx } from "./commands/cdx.js";
import { addConvert } from "./commands/convert.js";
import { addDedupe } from "./commands/dedupe.js";
import { addExtract } from "./commands/extract.js";
import { addFilter } from "./commands/filter.js";
import { addLs } from "./commands/ls.js";
import { addRepair } from "./commands/repair.js";
import { addStats } from "./commands/stats.js";
import { addUnpack } from "./commands/unpack.js";
import { addValidate } from "./commands/validate.js";
import { addWacz } from "./commands/wacz.js";
import { ReaderGone } from "./output.js";
import { UsageError, withExample } from "./usage.js";

const program = new Command("warcsmith")
  .description("Read, index, check, mend and pack web archives.")
  .version(VERSION)
  .exitOverride()
  .showHelpAfterError("Add --help for the usage and an example.");
const commands = [
  addLs,
  addCdx,
  addExtract,
  addStats,
  addFilter,
  addValidate,
  addRepair,
  addConvert,
  addDedupe,
  addUnpack,
  addWacz,
];
for (const add of commands) add(program);
program.command("version", { hidden: true }).action(() => console.log(VERSION));
withExample(program, "cdx crawl.warc.gz -o index.cdx");

const REMEDIES: Record<string, string> = {
  exists: "; add --force to replace it",
  "not-empty": "; add --force to add to it",
};

function exitStatus(error: unknown): number | undefined {
  if (error instanceof ReaderGone || (error as Error | undefined)?.cause instanceof ReaderGone)
    return undefined;
  if (error instanceof CommanderError) return error.exitCode === 0 ? 0 : 2;
  const remedy = (error instanceof OutputRefused && REMEDIES[String(error.cause)]) || "";
  console.error("%s", `error: ${escapeProse(messageOf(error))}${remedy}`);
  // The library refuses options that make no sense with a RangeError.
  return [UsageError, OutputRefused, RangeError, FilterSyntaxError].some((kind) => error instanceof kind)
    ? 2
    : 1;
}

// These commands' inputs still exist, so a partial output is only litter.
program.hook("preAction", (_, command) => {
  if (command.opts().output === undefined && command.name() !== "dedupe") return;
  for (const [signal, status] of [
    ["SIGINT", 130],
    ["SIGTERM", 143],
  ] as const) {
    process.once(signal, () => {
      for (const path of unfinished) rmSync(path, { force: true });
      process.exit(status);
    });
  }
});

program.parseAsync().catch((error: unknown) => {
  process.exitCode = exitStatus(error) ?? process.exitCode;
});
