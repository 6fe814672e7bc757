#!/usr/bin/env node
import { Command, CommanderError } from "commander";
import { OutputRefused } from "../io/node/output-path.js";
import { escapeProse } from "../message/escape.js";
import { messageOf } from "../message/problem.js";
import { VERSION } from "../version.js";
import { addCdx } from "./commands/cdx.js";
import { addExtract } from "./commands/extract.js";
import { addLs } from "./commands/ls.js";
import { ReaderGone } from "./output.js";
import { UsageError, withExample } from "./usage.js";

const program = new Command("warcsmith")
  .description("Read, index and check web archives.")
  .version(VERSION)
  .exitOverride()
  .showHelpAfterError("Add --help for the usage and an example.");
for (const add of [addLs, addCdx, addExtract]) add(program);
program.command("version", { hidden: true }).action(() => console.log(VERSION));
withExample(program, "cdx crawl.warc.gz -o index.cdx");

function exitStatus(error: unknown): number | undefined {
  if (error instanceof ReaderGone) return undefined;
  if (error instanceof CommanderError) return error.exitCode === 0 ? 0 : 2;
  const remedy =
    error instanceof OutputRefused && error.cause === "exists" ? "; add --force to replace it" : "";
  console.error("%s", `error: ${escapeProse(messageOf(error))}${remedy}`);
  return error instanceof UsageError || error instanceof OutputRefused ? 2 : 1;
}

program.parseAsync().catch((error: unknown) => {
  process.exitCode = exitStatus(error) ?? process.exitCode;
});
