// `warcsmith extract`: prints the records at some offsets of an archive.
import { type Command, Option } from "commander";
import { compileFilter } from "../../read/node/environment.js";
import { readWarc } from "../../read/node/read.js";
import type { WarcSource } from "../../storage/node/open.js";
import { warcFraming } from "../../warc/head.js";
import { CaptureRecord, TargetRecord } from "../../warc/record.js";
import type { WarcRecord } from "../../warc/record-types.js";
import { UsageError } from "../exit-status.js";
import { resolveInputs } from "../inputs.js";
import { wholeNumber } from "../option-values.js";
import { type CommandOutput, type OutputFlags, withOutput } from "../output.js";
import { inSession, type ReadingFlags, type CommandSession } from "../session.js";
import { withDecodingOption, withExample, withOutputOptions, withReadingOptions } from "../usage.js";

interface ExtractFlags extends ReadingFlags, OutputFlags {
  readonly headers?: boolean;
  readonly payload?: boolean;
  readonly concurrent?: boolean;
}

export function register(program: Command): void {
  const payloadOption = new Option("--payload", "print only the payload, de-chunked and decompressed");
  const command = program
    .command("extract")
    .description("print the records at some offsets")
    .argument("<file>", "a file or URL, or - for standard input")
    .argument("<offsets...>", "the records' offsets, as ls and cdx print them", collectOffset)
    .option("--headers", "print only the WARC and HTTP headers")
    .addOption(payloadOption.conflicts("headers"))
    .option("--concurrent", "also print the following records that belong to the same exchange")
    .action((file: string, offsets: number[], flags: ExtractFlags) =>
      inSession(flags, (session) => extract(file, offsets, flags, session)),
    );
  withOutputOptions(command, "write to a file");
  withDecodingOption(command);
  withReadingOptions(command);
  withExample(command, "extract --payload crawl.warc.gz 784 -o page.html");
}

function collectOffset(text: string, earlier: number[] = []): number[] {
  return [...earlier, wholeNumber(0)(text)];
}

async function extract(
  file: string,
  offsets: number[],
  flags: ExtractFlags,
  session: CommandSession,
): Promise<void> {
  const [source, ...others] = await resolveInputs([file], session);
  if (!source || others.length > 0)
    throw new UsageError("offsets belong to one file, so name a file and not a folder");
  if (file === "-" && offsets.length > 1)
    throw new UsageError("standard input can be read from one offset only");
  const filter = flags.filter === undefined ? undefined : compileFilter(flags.filter);
  const isPayload = flags.payload && offsets.length === 1 && !flags.concurrent;

  await withOutput({ ...flags, isPayload }, [source], session, async (output) => {
    for (const offset of offsets) {
      await session.attempt(async () => {
        let hasRecord = false;
        for await (const record of recordsAt(source, offset, flags, session)) {
          hasRecord = true;
          if (!filter || filter(record)) await print(record, flags, output, session);
        }
        if (!hasRecord)
          session.inputFailed({
            code: "bad-offset",
            file,
            offset,
            detail: "the file ends before this offset",
          });
      });
    }
  });
}

/** Yields the record at an offset. With `--concurrent`, it goes on for as long as records belong to its exchange. */
async function* recordsAt(
  source: WarcSource,
  offset: number,
  { concurrent }: ExtractFlags,
  session: CommandSession,
): AsyncIterable<WarcRecord> {
  // Skipping damage or filtered records would print the next record when the offset is wrong.
  const options = { ...session.reading, onDamage: undefined, filter: undefined, offset };
  let exchangeIds: Set<string> | undefined;
  for await (const record of readWarc(source, options)) {
    const ids = linkingIds(record);
    if (exchangeIds && !ids.some((id) => exchangeIds!.has(id))) return;
    exchangeIds = new Set([...(exchangeIds ?? []), ...ids]);
    yield record;
    if (!concurrent) return;
  }
}

/** Returns a record's own id and those in its `WARC-Concurrent-To`. Records of one exchange share at least one. */
function linkingIds(record: WarcRecord): string[] {
  const ids = record instanceof CaptureRecord ? [...record.concurrentTo] : [];
  if (record.id !== undefined) ids.push(record.id);
  return ids;
}

async function print(
  record: WarcRecord,
  flags: ExtractFlags,
  output: CommandOutput,
  session: CommandSession,
): Promise<void> {
  if (flags.payload) await printPayload(record, output, session);
  else if (flags.headers) await printHeaders(record, output);
  else await printRecord(record, output);
}

async function printPayload(
  record: WarcRecord,
  output: CommandOutput,
  session: CommandSession,
): Promise<void> {
  if (record.type === "revisit") {
    const { offset, refersToUrl } = record;
    session.note(
      `note: offset ${offset} is a revisit; its payload is in an earlier record of ${refersToUrl}`,
    );
  }
  const body = record instanceof TargetRecord ? record.content : record.block;
  for await (const chunk of body) await output.write(chunk);
}

async function printHeaders(record: WarcRecord, output: CommandOutput): Promise<void> {
  await output.write(record.headers.raw);
  const http = await record.http();
  if (http) await output.write(http.headers.raw);
}

async function printRecord(record: WarcRecord, output: CommandOutput): Promise<void> {
  await output.write(record.headers.raw);
  for await (const chunk of record.block) await output.write(chunk);
  await output.write(Uint8Array.from(warcFraming.trailer));
  // In a compressed archive, each record has to start a member of its own.
  await output.endMember();
}
