// `warcsmith ls`: lists the records of archives.
import type { Command } from "commander";
import { type HttpMessage, HttpRequest, HttpResponse } from "../../http/message.js";
import { escapeControls, escapeField, toJson } from "../../message/escape.js";
import { WarcError } from "../../message/problem.js";
import { readWarc } from "../../read/node/read.js";
import type { WarcSource } from "../../storage/node/open.js";
import { typeNameOf, type WarcRecord } from "../../warc/record-types.js";
import { INPUTS_HELP, resolveInputs } from "../inputs.js";
import { type CommandOutput, type OutputFlags, withOutput } from "../output.js";
import { inSession, type ReadingFlags, type CommandSession } from "../session.js";
import { withExample, withOutputOptions, withReadingOptions } from "../usage.js";

interface LsFlags extends ReadingFlags, OutputFlags {
  readonly json?: boolean;
}

export function register(program: Command): void {
  const command = program
    .command("ls")
    .description("list each record's offset, type, method or status, and URL")
    .argument("[files...]", INPUTS_HELP)
    .option("--json", "print each record as one line of JSON")
    .action((args: string[], flags: LsFlags) => inSession(flags, (session) => list(args, flags, session)));
  withOutputOptions(command, "write the list to a file");
  withReadingOptions(command);
  withExample(command, "ls crawl.warc.gz");
}

async function list(args: string[], flags: LsFlags, session: CommandSession): Promise<void> {
  const sources = await resolveInputs(args, session);
  await withOutput(flags, sources, session, async (output) => {
    for (const source of sources) await session.attempt(() => listSource(source, flags, output, session));
    if (output.hasNoLines) session.lostInputs.noteEmptyResult(sources.length);
  });
}

async function listSource(
  source: WarcSource,
  flags: LsFlags,
  output: CommandOutput,
  session: CommandSession,
): Promise<void> {
  const formatLine = flags.json ? jsonLine : textLine;
  for await (const record of readWarc(source, session.reading)) {
    let http: HttpMessage | undefined;
    try {
      http = await record.http();
    } catch (error) {
      // The record is still listed, without its method or status.
      if (!(error instanceof WarcError)) throw error;
      session.error(error);
    }
    try {
      // The stored length of a streamed record is known only at its end.
      if (record.length === undefined) await record.finish();
    } catch {
      // The record is damaged, which the reader reports when it moves on.
      continue;
    }
    await output.line(formatLine(record, http));
  }
}

/** Formats a record in the columns of `jwarc ls`. */
function textLine(record: WarcRecord, http: HttpMessage | undefined): string {
  const offset = String(record.offset ?? "-").padStart(10);
  const type = escapeField(typeNameOf(record)).padEnd(10);
  const summary = escapeField(methodOrStatus(record, http)).padEnd(4);
  return `${offset} ${type} ${summary} ${escapeControls(record.url ?? "-")}`;
}

function methodOrStatus(record: WarcRecord, http: HttpMessage | undefined): string {
  if (http instanceof HttpRequest) return http.method;
  if (http instanceof HttpResponse && record.type === "response") return String(http.status);
  return "-";
}

function jsonLine(record: WarcRecord, http: HttpMessage | undefined): string {
  return toJson({
    file: record.file,
    offset: record.offset ?? null,
    length: record.length ?? null,
    type: typeNameOf(record),
    url: record.url ?? null,
    date: record.headers.first("WARC-Date") ?? null,
    status: http instanceof HttpResponse ? http.status : null,
    method: http instanceof HttpRequest ? http.method : null,
    mime: (http ?? record).contentType?.essence ?? null,
    contentLength: record.contentLength,
    id: record.id ?? null,
  });
}
