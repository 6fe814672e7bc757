import type { Command } from "commander";
import { convertWarc } from "../../tools/convert.js";
import {
  type ArchiveFlags,
  archiveTarget,
  plural,
  requireOutput,
  withArchiveOptions,
  writeOptions,
} from "../archive-output.js";
import { INPUTS_HELP, resolveInputs } from "../inputs.js";
import type { ReadingFlags, Session } from "../session.js";
import { byteSize, inSession, withExample, withReadingOptions } from "../usage.js";

interface Flags extends ReadingFlags, ArchiveFlags {
  readonly maxSize?: number;
  readonly segmentSize?: number;
  readonly joinSegments?: boolean;
}

export function register(program: Command): void {
  const command = program
    .command("convert")
    .description("recompress, merge or split archives, or turn ARC into WARC")
    .argument("[files...]", INPUTS_HELP)
    .option("--max-size <size>", "split into files of at most this size, named after the output", byteSize)
    .option("--segment-size <size>", "cut larger records into segments", byteSize)
    .option("--join-segments", "make one record of each set of segments")
    .action((args: string[], flags: Flags) => inSession(flags, (session) => convert(args, flags, session)));
  withReadingOptions(withArchiveOptions(command, "the new archive, or - for standard output"));
  withExample(
    command,
    "convert old.arc.gz -o new.warc.gz",
    "convert crawl/ -o parts/crawl.warc.gz --max-size 1GB",
  );
}

async function convert(args: string[], flags: Flags, session: Session): Promise<void> {
  const output = requireOutput(flags);
  const { maxSize: maxFileSize, segmentSize, joinSegments } = flags;
  const options = { ...session.reading, ...writeOptions(flags), maxFileSize, segmentSize, joinSegments };
  const { records, files } = await convertWarc(
    await resolveInputs(args, session),
    archiveTarget(flags, session),
    options,
  );
  if (output === "-") return;
  if (files.length === 0) return session.note(`${output} was not written`);
  session.note(
    `wrote ${plural(records, "record")} to ${files.length === 1 ? files[0] : `${files.length} files, from ${files[0]}`}`,
  );
}
