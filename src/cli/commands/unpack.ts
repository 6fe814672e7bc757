import type { Command } from "commander";
import { unpackWarc } from "../../tools/unpack.js";
import { plural, requireOutput } from "../archive-output.js";
import { INPUTS_HELP, resolveInputs } from "../inputs.js";
import type { OutputFlags } from "../output.js";
import type { ReadingFlags, Session } from "../session.js";
import { formatSize } from "../terminal.js";
import { inSession, withDecodingOption, withExample, withReadingOptions } from "../usage.js";

export function register(program: Command): void {
  const command = program
    .command("unpack")
    .description("save the decoded payloads as files, with a manifest")
    .argument("[files...]", INPUTS_HELP)
    .option("-o, --output <folder>", "where the files go")
    .option("--force", "use a folder that is not empty; nothing in it is replaced")
    .action((args: string[], flags: ReadingFlags & OutputFlags) =>
      inSession(flags, (session) => unpack(args, flags, session)),
    );
  withExample(withReadingOptions(withDecodingOption(command)), "unpack crawl.warc.gz -o site");
}

async function unpack(args: string[], flags: OutputFlags, session: Session): Promise<void> {
  const folder = requireOutput(flags);
  const { files, bytes, manifest } = await unpackWarc(await resolveInputs(args, session), folder, {
    ...session.reading,
    merge: flags.force,
  });
  session.note(`saved ${plural(files, "file")} of ${formatSize(bytes)} in all; ${manifest} lists them`);
}
