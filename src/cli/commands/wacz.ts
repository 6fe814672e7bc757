import type { Command } from "commander";
import { createWacz } from "../../tools/wacz/create.js";
import { plural, requireOutput } from "../archive-output.js";
import { INPUTS_HELP, resolveInputs } from "../inputs.js";
import type { OutputFlags } from "../output.js";
import type { ReadingFlags, Session } from "../session.js";
import { inSession, UsageError, withExample, withOutputOptions, withReadingOptions } from "../usage.js";

interface Flags extends ReadingFlags, OutputFlags {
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
    .action((args: string[], flags: Flags) => inSession(flags, (session) => pack(args, flags, session)));
  withExample(
    withReadingOptions(withOutputOptions(command, "the WACZ file")),
    "wacz crawl.warc.gz -o crawl.wacz",
  );
}

async function pack(args: string[], flags: Flags, session: Session): Promise<void> {
  const path = requireOutput(flags);
  if (path === "-") throw new UsageError("-o has to name a file");
  const sources = await resolveInputs(args, session);
  if (sources.length === 0) return;
  const { title, description, mainPage: mainPageUrl, force: overwrite } = flags;
  const options = { ...session.reading, onError: undefined, title, description, mainPageUrl, overwrite };
  const { archives, captures, pages } = await createWacz(sources, path, options);
  session.note(
    `packed ${plural(archives, "archive")}, with ${plural(captures, "capture")} and ${plural(pages, "page")}, into ${path}`,
  );
}
