// `warcsmith repair`: copies the sound records of a damaged archive, and lists what is lost.
import type { Command } from "commander";
import { escapeControls, toJson } from "../../message/escape.js";
import type { Damage } from "../../message/problem.js";
import { repairWarc } from "../../tools/repair.js";
import {
  type ArchiveFlags,
  archiveTarget,
  requireOutput,
  withArchiveOptions,
  writeOptions,
} from "../archive-output.js";
import { UsageError } from "../exit-status.js";
import { resolveInputs } from "../inputs.js";
import { withOutput } from "../output.js";
import { inSession, type ReadingFlags, type CommandSession } from "../session.js";
import { plural } from "../terminal.js";
import { withExample, withReadingOptions } from "../usage.js";

interface RepairFlags extends ReadingFlags, ArchiveFlags {
  readonly json?: boolean;
  readonly keepMismatched?: boolean;
}

export function register(program: Command): void {
  const command = program
    .command("repair")
    .description("salvage the sound records of a damaged or unfinished archive, and list what is lost")
    .argument("<file>", "a file or URL, or - for standard input")
    .option("--keep-mismatched", "keep records that do not match their block digest")
    .option("--json", "print each lost range as one line of JSON")
    .action((file: string, flags: RepairFlags) =>
      inSession(flags, (session) => repair(file, flags, session)),
    );
  withArchiveOptions(command, "the new archive");
  withReadingOptions(command);
  withExample(command, "repair crawl.warc.gz.open -o crawl.warc.gz");
}

async function repair(file: string, flags: RepairFlags, session: CommandSession): Promise<void> {
  const target = requireOutput(flags);
  if (target === "-")
    throw new UsageError("standard output is for the list of lost ranges, so -o has to name a file");
  const [source, ...others] = await resolveInputs([file], session);
  if (!source || others.length > 0) throw new UsageError("repair takes one file, not a folder");

  const { records, lost } = await repairWarc(source, archiveTarget(flags, session), {
    ...session.reading,
    ...writeOptions(flags),
    keepMismatched: flags.keepMismatched,
    // The damage is this command's data, so it goes to standard output and not to standard error.
    onDamage: undefined,
  });
  if (lost.length > 0) session.failed = true;
  await withOutput({}, [], session, async (stdout) => {
    for (const damage of lost) await stdout.line(flags.json ? toJson(damage) : lossLine(damage));
  });
  const destination = records > 0 ? ` to ${target}` : "";
  session.note(`saved ${plural(records, "record")}${destination}; ${lossSummary(lost)}`);
}

/** Damage inside a member that several records share has no byte range of its own. */
function hasByteRange({ offset, end }: Damage): boolean {
  return end > offset;
}

function lossLine(damage: Damage): string {
  const { file, offset, end, detail, code } = damage;
  const range = hasByteRange(damage) ? `bytes ${offset} to ${end}` : `part of the member at ${offset}`;
  return escapeControls(`${file}: lost ${range}: ${detail} [${code}]`);
}

function lossSummary(lost: readonly Damage[]): string {
  if (lost.length === 0) return "nothing was lost";
  const ranges = plural(lost.length, "range");
  const bytes = lost.reduce((sum, { offset, end }) => sum + end - offset, 0);
  const summary = lost.every(hasByteRange) ? `lost ${plural(bytes, "byte")} in ${ranges}` : `lost ${ranges}`;
  const hasMismatch = lost.some(({ code }) => code === "block-digest");
  return hasMismatch ? `${summary} (--keep-mismatched keeps those that only fail their digest)` : summary;
}
