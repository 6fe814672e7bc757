// `warcsmith wacz`: packs archives, or a collection, into a WACZ package.
import type { Command } from "commander";
import { compileCaptureFilter } from "../../read/node/environment.js";
import type { WarcSource } from "../../storage/node/open.js";
import { createWacz } from "../../tools/wacz/create.js";
import { refuseMissingInputs, requireOutput } from "../archive-output.js";
import { UsageError } from "../exit-status.js";
import { INPUTS_HELP, resolveInputs } from "../inputs.js";
import { collectRepeated } from "../option-values.js";
import type { OutputFlags } from "../output.js";
import { inSession, type CommandSession } from "../session.js";
import { inStore, type StoreFlags, withStoreOption } from "../store-options.js";
import { plural } from "../terminal.js";
import { withExample, withOutputOptions, withReadingOptions } from "../usage.js";

interface WaczFlags extends StoreFlags, OutputFlags {
  readonly name?: string;
  readonly originalsFrom?: string[];
  readonly title?: string;
  readonly description?: string;
  readonly mainPage?: string;
}

export function register(program: Command): void {
  const command = program
    .command("wacz")
    .description("pack archives into a WACZ, with an index and a list of pages")
    .argument("[files...]", INPUTS_HELP)
    .option(
      "-n, --name <name>",
      "pack this collection; with files, take only their revisits' originals from it",
    )
    .option(
      "--originals-from <archive>",
      "take the revisits' originals from this file or folder; may be repeated",
      collectRepeated,
    )
    .option("--title <text>", "the collection's title")
    .option("--description <text>", "the collection's description")
    .option("--main-page <url>", "the page that a viewer opens first")
    .action(waczCommand);
  withStoreOption(command);
  withOutputOptions(command, "the WACZ file to write");
  withReadingOptions(command);
  withExample(command, "wacz crawl.warc.gz -o crawl.wacz", "wacz --name news -o news.wacz");
}

function waczCommand(args: string[], flags: WaczFlags): Promise<void> {
  if (requireOutput(flags) === "-") throw new UsageError("-o has to name a file");
  const { name } = flags;
  if (name === undefined) {
    if (flags.store !== undefined) throw new UsageError("--store needs --name");
    return inSession(flags, async (session) => pack(await resolveInputs(args, session), [], flags, session));
  }
  return inStore(flags, async (store, session) => {
    const collection = await store.collection(name);
    const files = await collection.filePaths();
    if (args.length === 0) await pack(files, [], flags, session);
    else await pack(await resolveInputs(args, session), files, flags, session);
  });
}

async function pack(
  sources: readonly WarcSource[],
  collectionFiles: readonly string[],
  flags: WaczFlags,
  session: CommandSession,
): Promise<void> {
  const path = requireOutput(flags);
  const namedArchives = flags.originalsFrom ? await resolveInputs(flags.originalsFrom, session) : [];
  refuseMissingInputs(path, session);
  // As in the other commands that read a collection, a filter also sees the HTTP headers of its revisits.
  const filter =
    flags.name !== undefined && flags.filter !== undefined
      ? compileCaptureFilter(flags.filter)
      : flags.filter;
  const { archives, captures, pages, missingOriginals } = await createWacz(sources, path, {
    ...session.reading,
    filter,
    originalsFrom: [...collectionFiles, ...namedArchives],
    title: flags.title,
    description: flags.description,
    mainPageUrl: flags.mainPage,
    overwrite: flags.force,
  });
  const contents = `${plural(captures, "capture")} and ${plural(pages, "page")}`;
  session.note(`packed ${plural(archives, "archive")}, with ${contents}, into ${path}`);
  if (missingOriginals === 0) return;
  const remedy = "say where the originals are with --originals-from or --name";
  session.say(`warning: ${path} cannot replay ${plural(missingOriginals, "revisit")}; ${remedy}`);
}
