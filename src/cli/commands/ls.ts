import type { Command } from "commander";
import { HttpRequest, HttpResponse } from "../../http/message.js";
import { readWarc } from "../../read/node/read.js";
import { escapeControls, escapeField, toJson } from "../../message/escape.js";
import { WarcError } from "../../message/problem.js";
import { typeNameOf, type WarcRecord } from "../../warc/record-types.js";
import { INPUTS_HELP, resolveInputs } from "../inputs.js";
import { type OutputFlags, withOutput } from "../output.js";
import type { ReadingFlags, Session } from "../session.js";
import { inSession, withExample, withOutputOptions, withReadingOptions } from "../usage.js";

interface Flags extends ReadingFlags, OutputFlags {
  readonly json?: boolean;
}

export function register(program: Command): void {
  const command = program
    .command("ls")
    .description("list records: offset, type, method or status, and URL")
    .argument("[files...]", INPUTS_HELP)
    .option("--json", "print one JSON object a line")
    .action((args: string[], flags: Flags) => inSession(flags, (session) => list(args, flags, session)));
  withOutputOptions(command, "write to a file");
  withExample(withReadingOptions(command), "ls crawl.warc.gz");
}

async function list(args: string[], flags: Flags, session: Session): Promise<void> {
  const sources = await resolveInputs(args, session);
  await withOutput(flags, sources, session, async (output) => {
    for (const source of sources) {
      await session.attempt(async () => {
        for await (const record of readWarc(source, session.reading)) {
          const http = await record.http().catch((error: unknown) => {
            if (!(error instanceof WarcError)) throw error;
            return session.error(error);
          });
          // The reader itself reports a record that turns out to be damaged.
          if (record.length === undefined && (await record.finish().catch(() => "damaged"))) continue;
          await output.line(flags.json ? jsonLine(record, http) : textLine(record, http));
        }
      });
    }
  });
}

/** The columns of `jwarc ls`. */
function textLine(record: WarcRecord, http: unknown): string {
  const verb =
    http instanceof HttpRequest
      ? http.method
      : http instanceof HttpResponse && record.type === "response"
        ? http.status
        : "-";
  const offset = String(record.offset ?? "-").padStart(10);
  const type = escapeField(typeNameOf(record)).padEnd(10);
  return `${offset} ${type} ${escapeField(String(verb)).padEnd(4)} ${escapeControls(record.url ?? "-")}`;
}

function jsonLine(record: WarcRecord, http: unknown): string {
  const message = http instanceof HttpRequest || http instanceof HttpResponse ? http : undefined;
  return toJson({
    file: record.file,
    offset: record.offset ?? null,
    length: record.length ?? null,
    type: typeNameOf(record),
    url: record.url ?? null,
    date: record.headers.first("WARC-Date") ?? null,
    status: message instanceof HttpResponse ? message.status : null,
    method: message instanceof HttpRequest ? message.method : null,
    mime: (message ?? record).contentType?.essence ?? null,
    contentLength: record.contentLength,
    id: record.id ?? null,
  });
}
