// The commands `cdx` and `cdxj`, which differ only in their default format.
import type { Command } from "commander";
import { cdxBatches } from "../../cdx/index-warc.js";
import { type Problem, WarcError } from "../../message/problem.js";
import { INPUTS_HELP, resolveInputs } from "../inputs.js";
import { type OutputFlags, withOutput } from "../output.js";
import type { ReadingFlags, CommandSession } from "../session.js";
import { withExample, withOutputOptions, withReadingOptions, withSparkOptions } from "../usage.js";
import { inSession } from "../session.js";
import { commaList } from "../option-values.js";
import { uncompressedName } from "../../tools/output/names.js";

interface CdxFlags extends ReadingFlags, OutputFlags {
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
      .option("--no-sort", "keep the order of the records in the files")
      .option("-w, --warc-full-path", "name each file by its absolute path")
      .option("-t, --record-type <types>", "index these record types, separated by commas", commaList)
      .action((args: string[], flags: CdxFlags) =>
        inSession(flags, (session) => writeIndex(name, args, flags, session)),
      );
    withOutputOptions(command, "write to a file; .cdxj chooses CDXJ, and .gz or .zst compresses it");
    withExample(withSparkOptions(withReadingOptions(command)), `${name} crawl/ -o index.${name}`);
  }
}

function formatOf(commandName: string, { format, output = "" }: CdxFlags): string {
  if (format !== undefined) return format;
  return commandName === "cdxj" || /\.cdxj$/i.test(uncompressedName(output)) ? "CDXJ" : "CDX11";
}

/** Adds the command that makes a file seekable to the error for one that is not. */
function withConvertHint(error: WarcError): WarcError {
  if (error.code !== "not-seekable") return error;
  const { code, file, offset } = error;
  const detail = `${error.detail}: warcsmith convert FILE -o NEW.warc.gz`;
  return new WarcError({ code, file, offset, detail }, { cause: error });
}

async function writeIndex(
  commandName: string,
  args: string[],
  flags: CdxFlags,
  session: CommandSession,
): Promise<void> {
  const sources = await resolveInputs(args, session);
  const { onWarning, onError } = session.reading;
  const warn = (problem: Problem): void => {
    // A file that is not seekable is refused next, and that error explains more than the warning does.
    if (problem.code !== "not-seekable") onWarning?.(problem);
  };
  const batches = cdxBatches(sources, {
    ...session.reading,
    onWarning: onWarning && warn,
    onError: onError && ((error): void => onError(withConvertHint(error))),
    format: formatOf(commandName, flags),
    digestUnchanged: flags.digestUnchanged,
    header: flags.header,
    sort: flags.sort,
    postAppend: flags.postAppend,
    revisits: !flags.revisitsExcluded,
    fullPath: flags.warcFullPath,
    types: flags.recordType,
  });
  await withOutput(flags, sources, session, async (output) => {
    let hasEntries = false;
    for await (const lines of batches) {
      // The header comes in a batch of its own.
      if (!lines[0]!.startsWith(" CDX")) hasEntries = true;
      await output.line(lines.join("\n"));
    }
    if (!hasEntries) session.lostInputs.noteEmptyResult(sources.length);
    if (!hasEntries && !session.failed)
      session.note("note: the index is empty, since no record with a URL is of the kinds asked for");
  });
}
