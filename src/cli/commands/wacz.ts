// `warcsmith wacz`: packs archives into a WACZ package.
import type { Command } from "commander";
import { createWacz } from "../../tools/wacz/create.js";
import { requireOutput } from "../archive-output.js";
import { UsageError } from "../exit-status.js";
import { INPUTS_HELP, resolveInputs } from "../inputs.js";
import type { OutputFlags } from "../output.js";
import { inSession, type ReadingFlags, type CommandSession } from "../session.js";
import { plural } from "../terminal.js";
import { withExample, withOutputOptions, withReadingOptions } from "../usage.js";

interface WaczFlags extends ReadingFlags, OutputFlags {
  readonly title?: string;
  readonly description?: string;
  readonly mainPage?: string;
}

export function register(program: Command): void {
  const command = program
    .command("wacz")
    .description("pack archives into a WACZ, with an index and a list of pages")
    .argument("[files...]", INPUTS_HELP)
    .option("--title <text>", "the collection's title")
    .option("--description <text>", "the collection's description")
    .option("--main-page <url>", "the page that a viewer opens first")
    .action((args: string[], flags: WaczFlags) => inSession(flags, (session) => pack(args, flags, session)));
  withOutputOptions(command, "the WACZ file to write");
  withReadingOptions(command);
  withExample(command, "wacz crawl.warc.gz -o crawl.wacz");
}

async function pack(args: string[], flags: WaczFlags, session: CommandSession): Promise<void> {
  const path = requireOutput(flags);
  if (path === "-") throw new UsageError("-o has to name a file");
  const sources = await resolveInputs(args, session);
  // This happens only for folders without archives, which have been reported.
  if (sources.length === 0) return;
  const options = {
    ...session.reading,
    // A package must have all of its inputs, so one that cannot be read ends the command.
    onError: undefined,
    title: flags.title,
    description: flags.description,
    mainPageUrl: flags.mainPage,
    overwrite: flags.force,
  };
  const { archives, captures, pages } = await createWacz(sources, path, options);
  const contents = `${plural(captures, "capture")} and ${plural(pages, "page")}`;
  session.note(`packed ${plural(archives, "archive")}, with ${contents}, into ${path}`);
}
