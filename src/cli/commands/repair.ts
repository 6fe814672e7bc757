import type { Command } from "commander";
import { escapeControls, toJson } from "../../message/escape.js";
import { repairWarc } from "../../tools/repair.js";
import {
  type ArchiveFlags,
  plural,
  requireOutput,
  withArchiveOptions,
  writeOptions,
} from "../archive-output.js";
import { resolveInputs } from "../inputs.js";
import { withOutput } from "../output.js";
import type { ReadingFlags, Session } from "../session.js";
import { inSession, UsageError, withExample, withReadingOptions } from "../usage.js";

interface Flags extends ReadingFlags, ArchiveFlags {
  readonly json?: boolean;
  readonly keepMismatched?: boolean;
}

export function register(program: Command): void {
  const command = program
    .command("repair")
    .description("salvage the sound records of a damaged or unfinished archive, and list what is lost")
    .argument("<file>", "a file or URL, or - for standard input")
    .option("--keep-mismatched", "keep records that do not match their block digest")
    .option("--json", "list the lost ranges as one JSON object a line")
    .action((file: string, flags: Flags) => inSession(flags, (session) => repair(file, flags, session)));
  withReadingOptions(withArchiveOptions(command, "the new archive"));
  withExample(command, "repair crawl.warc.gz.open -o crawl.warc.gz");
}

async function repair(file: string, flags: Flags, session: Session): Promise<void> {
  const target = requireOutput(flags);
  if (target === "-")
    throw new UsageError("standard output is for the list of lost ranges, so -o has to name a file");
  const [source, ...others] = await resolveInputs([file], session);
  if (!source || others.length > 0) throw new UsageError("repair takes one file, not a folder");
  const options = {
    ...session.reading,
    ...writeOptions(flags),
    keepMismatched: flags.keepMismatched,
    onDamage: undefined,
  };
  const { records, lost } = await repairWarc(source, target, options);
  session.failed ||= lost.length > 0;
  await withOutput({}, [], session, async (output) => {
    for (const damage of lost) {
      const { offset, end, detail, code } = damage;
      const range = end > offset ? `bytes ${offset} to ${end}` : `part of the member at ${offset}`;
      await output.line(
        flags.json ? toJson(damage) : escapeControls(`${damage.file}: lost ${range}: ${detail} [${code}]`),
      );
    }
  });
  const bytes = lost.reduce((sum, { offset, end }) => sum + end - offset, 0);
  const measured = lost.every(({ offset, end }) => end > offset);
  const loss = `lost ${measured ? `${plural(bytes, "byte")} in ` : ""}${plural(lost.length, "range")}`;
  const hint = lost.some(({ code }) => code === "block-digest")
    ? " (--keep-mismatched keeps those that only fail their digest)"
    : "";
  session.note(
    `saved ${plural(records, "record")}${records > 0 ? ` to ${target}` : ""}; ${lost.length === 0 ? "nothing was lost" : loss + hint}`,
  );
}
