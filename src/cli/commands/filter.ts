// `warcsmith filter`: copies the records that match an expression.
import type { Command } from "commander";
import { convertWarc } from "../../tools/convert.js";
import { type ArchiveFlags, archiveTarget, withArchiveOptions, writeOptions } from "../archive-output.js";
import { INPUTS_HELP, resolveInputs } from "../inputs.js";
import { inSession, type ReadingFlags } from "../session.js";
import { withExample, withReadingOptions } from "../usage.js";

type FilterFlags = ReadingFlags & ArchiveFlags;

export function register(program: Command): void {
  const command = program
    .command("filter")
    .description("copy the records that match an expression")
    .argument("<expression>", "a filter expression, in the same language as jwarc's")
    .argument("[files...]", INPUTS_HELP)
    .action(copyMatching);
  withArchiveOptions(command, "write the records to a file");
  withReadingOptions(command);
  withExample(
    command,
    `filter ':status == 200 && http:content-type =~ "image/.*"' crawl.warc.gz -o images.warc.gz`,
  );
}

function copyMatching(expression: string, args: string[], flags: FilterFlags): Promise<void> {
  // A record has to match both the argument and any --filter.
  const filter = flags.filter === undefined ? expression : `(${expression}) && (${flags.filter})`;
  return inSession({ ...flags, filter }, async (session) => {
    const sources = await resolveInputs(args, session);
    const target = archiveTarget(flags, session);
    const { files } = await convertWarc(sources, target, { ...session.reading, ...writeOptions(flags) });
    if (typeof target === "string" && files.length === 0) session.say(`${target} was not written`);
  });
}
