import type { Command } from "commander";
import { convertWarc } from "../../tools/convert.js";
import { type ArchiveFlags, archiveTarget, withArchiveOptions, writeOptions } from "../archive-output.js";
import { INPUTS_HELP, resolveInputs } from "../inputs.js";
import type { ReadingFlags } from "../session.js";
import { inSession, withExample, withReadingOptions } from "../usage.js";

export function register(program: Command): void {
  const command = program
    .command("filter")
    .description("copy the records that match an expression")
    .argument("<expression>", "in jwarc's filter language")
    .argument("[files...]", INPUTS_HELP)
    .action((expression: string, args: string[], flags: ReadingFlags & ArchiveFlags) => {
      const filter = flags.filter === undefined ? expression : `(${expression}) && (${flags.filter})`;
      return inSession({ ...flags, filter }, async (session) => {
        const sources = await resolveInputs(args, session);
        await convertWarc(sources, archiveTarget(flags, session), {
          ...session.reading,
          ...writeOptions(flags),
        });
      });
    });
  withReadingOptions(withArchiveOptions(command, "write to a file"));
  withExample(
    command,
    `filter ':status == 200 && http:content-type =~ "image/.*"' crawl.warc.gz -o images.warc.gz`,
  );
}
