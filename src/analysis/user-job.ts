// The job that calls a user's function with each record, in a thread or on a Spark executor.
import { pathToFileURL } from "node:url";
import { timestampOf } from "../cdx/entry.js";
import type { Filter } from "../filter/compile.js";
import { type Job, type ProblemRow, problemRows } from "../jobs/job.js";
import { PartWriter, WorkFolder } from "../jobs/work-folder.js";
import { messageOf, OptionError, WarcsmithError } from "../message/error.js";
import { escapeJson } from "../message/escape.js";
import { type Damage, WarcError } from "../message/problem.js";
import { compileFilter } from "../read/node/environment.js";
import { isSound } from "../tools/sources.js";
import type { TargetRecord } from "../warc/record.js";
import type { WarcRecord } from "../warc/record-types.js";
import { jsonInteger } from "./tables/columns.js";
import { addRowTypes, type InferredTypes } from "./tables/inferred-columns.js";

type RecordJobResult = object | undefined | null | Iterable<object> | AsyncIterable<object>;

/** The function that a job's module exports by default. It takes a record, and returns or yields any number of rows. */
export type RecordJob = (record: WarcRecord) => RecordJobResult | Promise<RecordJobResult>;

/** Where a job's module is. */
export interface JobModule {
  /** Its absolute path on this machine. */
  readonly localPath: string;
  /** Its path in the bundle that Spark executors get, with forward slashes and no drive letter. */
  readonly shippedPath: string;
}

export interface UserJobSettings {
  readonly module: JobModule;
  /** The path of the work folder. */
  readonly work: string;
  readonly filter: string | Filter | undefined;
  readonly period: readonly [from: string, to: string] | undefined;
}

/** Announces a file of JSON Lines in the work folder. */
interface RowFileNotice {
  readonly kind: "rows";
  readonly offset: number;
  readonly file: string;
  readonly count: number;
  readonly types: InferredTypes;
}

/** Imports a job's module, and checks that it exports a function. */
export async function loadJob({ localPath, shippedPath }: JobModule): Promise<RecordJob> {
  // On a Spark executor, this names the folder into which the bundle was unpacked.
  const { WARCSMITH_SHIPPED } = process.env;
  const url = pathToFileURL(WARCSMITH_SHIPPED ? WARCSMITH_SHIPPED + shippedPath : localPath).href;
  const { default: job } = (await import(url).catch((cause: unknown) => {
    throw new OptionError(`cannot load the job ${localPath}: ${messageOf(cause)}`, { cause });
  })) as { default?: unknown };
  if (typeof job !== "function")
    throw new OptionError(`${localPath} must export, by default, a function that takes a record`);
  return job as RecordJob;
}

function replaceBigInt(_key: string, value: unknown): unknown {
  return typeof value === "bigint" ? jsonInteger(value) : value;
}

function isIterable(value: unknown): value is Iterable<unknown> | AsyncIterable<unknown> {
  if (typeof value !== "object" || value === null) return false;
  return Symbol.iterator in value || Symbol.asyncIterator in value;
}

/** Calls the user's function, and returns its rows as lines of JSON. */
async function jsonRowsOf(job: RecordJob, record: WarcRecord): Promise<string[]> {
  const result = (await job(record)) ?? [];
  const lines: string[] = [];
  for await (const row of isIterable(result) ? result : [result]) {
    const line = JSON.stringify(row, replaceBigInt) as string | undefined;
    if (!line?.startsWith("{"))
      throw new WarcsmithError("job-failed", "a row must be an object, such as { url: record.url }");
    lines.push(escapeJson(line));
  }
  return lines;
}

/** Deals with an error from the user's function. Damage in the record is reported, and anything else ends the job. */
async function handleFailure(
  cause: unknown,
  record: WarcRecord,
  onDamage: (damage: Damage) => void,
): Promise<void> {
  const { file, offset } = record.parts.filePosition;
  const isFromArchive = cause instanceof WarcError && cause.file === file;
  if (isFromArchive && cause.code === "unreadable") throw cause;
  // The reader itself reports a record that it cannot read to the end.
  if (!(await isSound(record))) return;
  if (!isFromArchive) {
    const message = `${file}: offset ${offset}: the job failed: ${messageOf(cause)}`;
    throw new WarcsmithError("job-failed", message, { cause });
  }
  onDamage({ code: cause.code, detail: cause.detail, file, offset, end: offset });
}

function isInPeriod(record: WarcRecord, period: UserJobSettings["period"]): boolean {
  if (!period) return true;
  const [from, to] = period;
  const timestamp = timestampOf(record as TargetRecord) ?? "";
  return timestamp >= from && timestamp <= to;
}

/** Writes the user's rows as JSON Lines, and infers their columns. A record that proves to be damaged gives no rows. */
export const userJob: Job<UserJobSettings, RowFileNotice | ProblemRow> = {
  name: "own",
  async start(settings, emit) {
    const job = await loadJob(settings.module);
    const filter = typeof settings.filter === "string" ? compileFilter(settings.filter) : settings.filter;
    const types: InferredTypes = new Map();
    const spill = new PartWriter(new WorkFolder(settings.work), (file, count) =>
      emit({ kind: "rows", offset: 0, file, count, types: new Map(types) }),
    );
    const { onDamage, onWarning } = problemRows(emit);
    return {
      onDamage,
      onWarning,
      flush: () => spill.flush(),
      async visit(record) {
        if (!isInPeriod(record, settings.period) || (filter && !filter(record))) return;
        let lines: string[] = [];
        try {
          lines = await jsonRowsOf(job, record);
        } catch (error) {
          await handleFailure(error, record, onDamage);
        }
        if (lines.length === 0 || !(await isSound(record))) return;
        for (const line of lines) {
          addRowTypes(types, JSON.parse(line) as object);
          await spill.add(line);
        }
      },
    };
  },
};
