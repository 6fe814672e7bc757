import { type Command, Option } from "commander";
import { compileFilter } from "../../read/node/environment.js";
import { readWarc } from "../../read/node/read.js";
import { warcFraming } from "../../warc/head.js";
import { CaptureRecord, TargetRecord } from "../../warc/record.js";
import type { WarcRecord } from "../../warc/record-types.js";
import { resolveInputs } from "../inputs.js";
import { type Output, type OutputFlags, withOutput } from "../output.js";
import type { ReadingFlags, Session } from "../session.js";
import {
  inSession,
  UsageError,
  wholeNumber,
  withDecodingOption,
  withExample,
  withOutputOptions,
  withReadingOptions,
} from "../usage.js";

interface Flags extends ReadingFlags, OutputFlags {
  readonly headers?: boolean;
  readonly payload?: boolean;
  readonly concurrent?: boolean;
}

export function register(program: Command): void {
  const offsets = (text: string, earlier: number[] = []): number[] => [...earlier, wholeNumber(0)(text)];
  const command = program
    .command("extract")
    .description("print the records at some offsets")
    .argument("<file>", "a file or URL, or - for standard input")
    .argument("<offsets...>", "offsets as ls and cdx print them", offsets)
    .option("--headers", "print only the WARC and HTTP headers")
    .addOption(
      new Option("--payload", "print only the payload, de-chunked and decompressed").conflicts("headers"),
    )
    .option("--concurrent", "also print the records of the same exchange that follow")

    .action((file: string, at: number[], flags: Flags) =>
      inSession(flags, (session) => extract(file, at, flags, session)),
    );
  withOutputOptions(command, "write to a file");
  withExample(
    withReadingOptions(withDecodingOption(command)),
    "extract --payload crawl.warc.gz 784 -o page.html",
  );
}

async function extract(file: string, offsets: number[], flags: Flags, session: Session): Promise<void> {
  const [source, ...others] = await resolveInputs([file], session);
  if (!source || others.length > 0)
    throw new UsageError("offsets belong to one file, so name a file and not a folder");
  if (file === "-" && offsets.length > 1)
    throw new UsageError("standard input can be read from one offset only");
  const filter = flags.filter === undefined ? undefined : compileFilter(flags.filter);
  await withOutput(flags, [source], session, async (output) => {
    for (const offset of offsets) {
      // A wrong offset must fail, not print the next record.
      const options = {
        ...session.reading,
        onDamage: undefined,
        filter: undefined,
        offset,
      };
      await session.attempt(async () => {
        let exchange: Set<string | undefined> | undefined;
        for await (const record of readWarc(source, options)) {
          const ids = [record.id ?? [], record instanceof CaptureRecord ? record.concurrentTo : []].flat();
          if (exchange && !ids.some((id) => exchange!.has(id))) return;
          exchange = new Set([...(exchange ?? []), ...ids]);
          if (!filter || filter(record)) await print(record, flags, output, session);
          if (!flags.concurrent) return;
        }
        if (!exchange)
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

async function print(record: WarcRecord, flags: Flags, output: Output, session: Session): Promise<void> {
  if (flags.payload) {
    if (record.type === "revisit") {
      session.note(
        `note: offset ${record.offset} is a revisit; its payload is in an earlier record of ${record.refersToUrl}`,
      );
    }
    for await (const chunk of record instanceof TargetRecord ? record.content : record.block)
      await output.write(chunk);
    return;
  }
  await output.write(record.headers.raw);
  if (flags.headers) {
    const http = await record.http();
    if (http) await output.write(http.headers.raw);
    return;
  }
  for await (const chunk of record.block) await output.write(chunk);
  await output.write(Uint8Array.from(warcFraming.trailer));
}
