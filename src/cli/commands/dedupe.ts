// `warcsmith dedupe`: replaces responses whose payload is already stored by revisit records.
import type { Command } from "commander";
import { isHttpUrl } from "../../storage/node/open.js";
import { dedupeWarc } from "../../tools/dedupe/dedupe.js";
import type { DedupeOriginal } from "../../tools/dedupe/originals.js";
import type { BaseRecord } from "../../warc/record.js";
import { type ArchiveFlags, archiveTarget, withArchiveOptions, writeOptions } from "../archive-output.js";
import { UsageError } from "../exit-status.js";
import { resolveInputs } from "../inputs.js";
import { byteSize, collectRepeated, wholeNumber } from "../option-values.js";
import { inSession, type ReadingFlags, type CommandSession } from "../session.js";
import { formatSize, plural } from "../terminal.js";
import { withExample, withReadingOptions } from "../usage.js";
import { refuseInputAsOutput } from "../../storage/node/output-path.js";

interface DedupeFlags extends ReadingFlags, ArchiveFlags {
  readonly cdx?: string[];
  readonly cdxServer?: string;
  readonly cacheSize?: number;
  readonly minimumSize?: number;
  readonly dryRun?: boolean;
  readonly verbose?: boolean;
}

export function register(program: Command): void {
  const command = program
    .command("dedupe")
    .description("replace responses that repeat a payload by revisit records")
    .argument("<files...>", "files, folders or URLs")
    .option(
      "--cdx <file>",
      "also refer to the captures in this CDX or CDXJ index; may be repeated",
      collectRepeated,
    )
    .option("--cdx-server <url>", "also ask this CDX server for earlier captures")
    .option(
      "--cache-size <count>",
      "how many of the inputs' payloads to remember (default: 1000000)",
      wholeNumber(0),
    )
    .option(
      "--minimum-size <size>",
      "never replace a body that is smaller than this (default: 256)",
      byteSize,
    )
    .option("-n, --dry-run", "count what would be replaced, and write nothing")
    .option("-v, --verbose", "list each record that becomes a revisit")
    .action((args: string[], flags: DedupeFlags) =>
      inSession(flags, (session) => dedupe(args, flags, session)),
    );
  withArchiveOptions(command, "write all inputs to one file, instead of each to NAME-dedup.EXT");
  withReadingOptions(command);
  withExample(command, "dedupe june.warc.gz --cdx may.cdx");
}

async function dedupe(args: string[], flags: DedupeFlags, session: CommandSession): Promise<void> {
  const { cdx, cdxServer, cacheSize, minimumSize, dryRun } = flags;
  if (cdxServer !== undefined && !(isHttpUrl(cdxServer) && URL.canParse(cdxServer)))
    throw new UsageError("--cdx-server takes an http(s) URL");
  refuseInputAsOutput(flags.output, cdx ?? []);
  const sources = await resolveInputs(args, session);
  const results = await dedupeWarc(sources, {
    ...session.reading,
    ...writeOptions(flags),
    cdx,
    cdxServer,
    cacheSize,
    minimumSize,
    dryRun,
    output: flags.output === undefined ? undefined : archiveTarget(flags, session),
    onRevisit(record, original) {
      if (flags.verbose) session.say(revisitLine(record, original));
    },
  });
  for (const { file, records, revisits, savedBytes } of results) {
    const outcome = `${revisits} of ${plural(records, "record")}, with ${formatSize(savedBytes)} of bodies`;
    session.note(file === undefined ? `would dedupe ${outcome}` : `${file}: deduped ${outcome}`);
  }
}

function revisitLine({ file, url, parts }: BaseRecord, original: DedupeOriginal): string {
  return `${file}: offset ${parts.filePosition.offset}: ${url} repeats ${original.url} of ${original.date}`;
}
