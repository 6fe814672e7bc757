import type { Command } from "commander";
import { isHttpUrl } from "../../storage/node/open.js";
import { dedupeWarc } from "../../tools/dedupe/dedupe.js";
import {
  type ArchiveFlags,
  archiveTarget,
  plural,
  withArchiveOptions,
  writeOptions,
} from "../archive-output.js";
import { resolveInputs } from "../inputs.js";
import type { ReadingFlags, Session } from "../session.js";
import { formatSize } from "../terminal.js";
import {
  byteSize,
  inSession,
  repeated,
  UsageError,
  wholeNumber,
  withExample,
  withReadingOptions,
} from "../usage.js";

interface Flags extends ReadingFlags, ArchiveFlags {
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
    .description("turn repeated payloads into revisit records")
    .argument("<files...>", "files, folders or URLs")
    .option("--cdx <file>", "an index of earlier archives; may be repeated", repeated)
    .option("--cdx-server <url>", "a CDX server that knows earlier archives")
    .option(
      "--cache-size <count>",
      "how many payloads of the inputs to remember (default: 1000000)",
      wholeNumber(0),
    )
    .option("--minimum-size <size>", "leave smaller bodies alone (default: 256)", byteSize)
    .option("-n, --dry-run", "count, and write nothing")
    .option("-v, --verbose", "list each record that becomes a revisit")
    .action((args: string[], flags: Flags) => inSession(flags, (session) => dedupe(args, flags, session)));
  withReadingOptions(
    withArchiveOptions(command, "one output for all inputs, in place of NAME-dedup.EXT for each"),
  );
  withExample(command, "dedupe june.warc.gz --cdx may.cdx");
}

async function dedupe(args: string[], flags: Flags, session: Session): Promise<void> {
  const { cdx, cdxServer, cacheSize, minimumSize, dryRun } = flags;
  if (cdxServer !== undefined && !(isHttpUrl(cdxServer) && URL.canParse(cdxServer)))
    throw new UsageError("--cdx-server takes an http(s) URL");
  const results = await dedupeWarc(await resolveInputs(args, session), {
    ...session.reading,
    ...writeOptions(flags),
    cdx,
    cdxServer,
    cacheSize,
    minimumSize,
    dryRun,
    output: flags.output === undefined ? undefined : archiveTarget(flags, session),
    onRevisit({ file, url, parts }, original) {
      if (flags.verbose)
        session.say(
          `${file}: offset ${parts.place.offset}: ${url} repeats ${original.url} of ${original.date}`,
        );
    },
  });
  for (const { file, records, revisits, savedBytes } of results) {
    const outcome = `${revisits} of ${plural(records, "record")}, with ${formatSize(savedBytes)} of bodies`;
    session.note(file === undefined ? `would dedupe ${outcome}` : `${file}: deduped ${outcome}`);
  }
}
