// `warcsmith convert`: copies archives into one or more new ones.
import type { Command } from "commander";
import { convertWarc } from "../../tools/convert.js";
import {
  type ArchiveFlags,
  archiveTarget,
  requireOutput,
  withArchiveOptions,
  writeOptions,
} from "../archive-output.js";
import { INPUTS_HELP, resolveInputs } from "../inputs.js";
import { byteSize } from "../option-values.js";
import { inSession, type ReadingFlags, type CommandSession } from "../session.js";
import { plural } from "../terminal.js";
import { withExample, withReadingOptions } from "../usage.js";

interface ConvertFlags extends ReadingFlags, ArchiveFlags {
  readonly maxSize?: number;
  readonly segmentSize?: number;
  readonly joinSegments?: boolean;
}

export function register(program: Command): void {
  const command = program
    .command("convert")
    .description("recompress, merge or split archives, or turn ARC into WARC")
    .argument("[files...]", INPUTS_HELP)
    .option("--max-size <size>", "split the output into numbered files of at most this size", byteSize)
    .option("--segment-size <size>", "split records that are larger than this into segments", byteSize)
    .option("--join-segments", "join each set of segments into one record")
    .action((args: string[], flags: ConvertFlags) =>
      inSession(flags, (session) => convert(args, flags, session)),
    );
  withArchiveOptions(command, "the new archive, or - for standard output");
  withReadingOptions(command);
  withExample(
    command,
    "convert old.arc.gz -o new.warc.gz",
    "convert crawl/ -o parts/crawl.warc.gz --max-size 1GB",
  );
}

async function convert(args: string[], flags: ConvertFlags, session: CommandSession): Promise<void> {
  const output = requireOutput(flags);
  const sources = await resolveInputs(args, session);
  const { records, files } = await convertWarc(sources, archiveTarget(flags, session), {
    ...session.reading,
    ...writeOptions(flags),
    maxFileSize: flags.maxSize,
    segmentSize: flags.segmentSize,
    joinSegments: flags.joinSegments,
  });
  if (output === "-") return;
  if (files.length === 0) {
    session.say(`${output} was not written`);
    return;
  }
  const destination = files.length === 1 ? files[0] : `${files.length} files, from ${files[0]}`;
  session.note(`wrote ${plural(records, "record")} to ${destination}`);
}
