import type { Command } from "commander";
import { cdxBatches } from "../../cdx/index-warc.js";
import { INPUTS_HELP, resolveInputs } from "../inputs.js";
import { type OutputFlags, withOutput } from "../output.js";
import type { ReadingFlags, Session } from "../session.js";
import {
  commaList,
  inSession,
  withExample,
  withOutputOptions,
  withReadingOptions,
  withSparkOptions,
} from "../usage.js";

interface Flags extends ReadingFlags, OutputFlags {
  readonly format?: string;
  readonly header: boolean;
  readonly sort?: boolean;
  readonly postAppend?: boolean;
  readonly digestUnchanged?: boolean;
  readonly revisitsExcluded?: boolean;
  readonly warcFullPath?: boolean;
  readonly recordType?: string[];
}

export function register(program: Command): void {
  for (const name of ["cdx", "cdxj"]) {
    const command = program
      .command(name)
      .description(`make a sorted ${name.toUpperCase()} index`)
      .argument("[files...]", INPUTS_HELP)
      .option("-f, --format <format>", 'CDX9, CDX10, CDX11, CDXJ, or field letters such as "N b a V g"')
      .option("--no-header", "leave out the line that names the fields")
      .option("-p, --post-append", "add the method and body of POST requests to the key")
      .option("-d, --digest-unchanged", "print digests as stored, not as bare base32")
      .option("-r, --revisits-included", "index revisit records (the default)")
      .option("--revisits-excluded", "leave revisit records out")
      .option("-s, --sort", "sort by byte, as replay tools need (the default)")
      .option("--no-sort", "keep the files' order")
      .option("-w, --warc-full-path", "give each file's absolute path")
      .option("-t, --record-type <types>", "index these record types, separated by commas", commaList)
      .action((args: string[], flags: Flags) =>
        inSession(flags, (session) => index(name, args, flags, session)),
      );
    withOutputOptions(command, "write to a file; the name *.cdxj chooses CDXJ");
    withExample(withSparkOptions(withReadingOptions(command)), `${name} crawl/ -o index.${name}`);
  }
}

async function index(name: string, args: string[], flags: Flags, session: Session): Promise<void> {
  const sources = await resolveInputs(args, session);
  const { reading } = session;
  const named = flags.format ?? (name === "cdxj" || /\.cdxj$/i.test(flags.output ?? "") ? "CDXJ" : "CDX11");
  const batches = cdxBatches(sources, {
    ...reading,
    format: named,
    digestUnchanged: flags.digestUnchanged,
    // The refusal that follows says it better.
    onWarning:
      reading.onWarning &&
      ((problem): void => (problem.code === "not-seekable" ? undefined : session.warning(problem))),

    header: flags.header,
    sort: flags.sort,
    postAppend: flags.postAppend,
    revisits: !flags.revisitsExcluded,
    fullPath: flags.warcFullPath,
    types: flags.recordType,
  });
  await withOutput(flags, sources, session, async (output) => {
    let empty = true;
    for await (const batch of batches) {
      empty &&= batch[0]!.startsWith(" CDX");
      await output.line(batch.join("\n"));
    }
    if (empty && !session.failed)
      session.note("note: the index is empty, since no record with a URL is of the kinds asked for");
  });
}
