// `warcsmith unpack`: saves the payloads of archives as files.
import type { Command } from "commander";
import { unpackWarc } from "../../tools/unpack.js";
import { requireOutput } from "../archive-output.js";
import { INPUTS_HELP, resolveInputs } from "../inputs.js";
import type { OutputFlags } from "../output.js";
import { inSession, type ReadingFlags, type CommandSession } from "../session.js";
import { formatSize, plural } from "../terminal.js";
import { withDecodingOption, withExample, withReadingOptions } from "../usage.js";

type UnpackFlags = ReadingFlags & OutputFlags;

export function register(program: Command): void {
  const command = program
    .command("unpack")
    .description("save the decoded payloads as files, with a manifest")
    .argument("[files...]", INPUTS_HELP)
    .option("-o, --output <folder>", "the folder in which to save the files")
    .option("--force", "allow a folder that is not empty; nothing in it is replaced")
    .action((args: string[], flags: UnpackFlags) =>
      inSession(flags, (session) => unpack(args, flags, session)),
    );
  withDecodingOption(command);
  withReadingOptions(command);
  withExample(command, "unpack crawl.warc.gz -o site");
}

async function unpack(args: string[], flags: UnpackFlags, session: CommandSession): Promise<void> {
  const folder = requireOutput(flags);
  const sources = await resolveInputs(args, session);
  session.lostInputs.throwIfAny();
  const { files, bytes, manifest } = await unpackWarc(sources, folder, {
    ...session.reading,
    merge: flags.force,
  });
  session.note(`saved ${plural(files, "file")} of ${formatSize(bytes)} in all; ${manifest} lists them`);
}
