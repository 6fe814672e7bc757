// A user's own job: a module whose default export takes a record and gives rows.
import { pathToFileURL } from "node:url";
import { compileFilter } from "../read/node/environment.js";
import { type Job, type ProblemRow, problemRows } from "../jobs/job.js";
import { Spill, WorkFolder } from "../jobs/work-folder.js";
import { timestampOf } from "../cdx/entry.js";
import type { Filter } from "../filter/compile.js";
import { escapeJson } from "../message/escape.js";
import { WarcError } from "../message/problem.js";
import { messageOf, OptionError } from "../message/error.js";
import { isSound } from "../tools/sources.js";
import type { TargetRecord } from "../warc/record.js";
import type { WarcRecord } from "../warc/record-types.js";
import { type ColumnType, plainInteger } from "./tables/columns.js";

type Rows = object | undefined | null | Iterable<object> | AsyncIterable<object>;

/** What a job's module exports by default. */
export type RecordJob = (record: WarcRecord) => Rows | Promise<Rows>;

export interface OwnSettings {
  /** An absolute path on the driver, with forward slashes and no drive for executors. */
  readonly module: readonly [local: string, shipped: string];
  readonly work: string;
  readonly filter: string | Filter | undefined;
  readonly period: readonly [string, string] | undefined;
}

/** A column in which only `null` was seen has no type yet. */
export type Types = Map<string, ColumnType | undefined>;

export type OwnRow =
  | {
      readonly kind: "part";
      readonly offset: number;
      readonly part: string;
      readonly count: number;
      readonly types: Types;
    }
  | ProblemRow;

export function noteType(types: Types, name: string, type: ColumnType | undefined): void {
  const known = types.get(name) ?? type;
  const areNumbers = [known, type].every((one) => one === "long" || one === "double");
  types.set(name, known === type || type === undefined ? known : areNumbers ? "double" : "text");
}

function typeOf(value: unknown): ColumnType | undefined {
  if (typeof value === "number") return Number.isSafeInteger(value) ? "long" : "double";
  return value === null ? undefined : typeof value === "boolean" ? "boolean" : "text";
}

function portable(_: string, value: unknown): unknown {
  return typeof value === "bigint" ? plainInteger(value) : value;
}

export async function loadJob([local, shipped]: OwnSettings["module"]): Promise<RecordJob> {
  const { WARCSMITH_SHIPPED } = process.env;
  const url = pathToFileURL(WARCSMITH_SHIPPED ? WARCSMITH_SHIPPED + shipped : local).href;
  const { default: job } = (await import(url).catch((cause: unknown) => {
    throw new OptionError(`cannot load the job ${local}: ${messageOf(cause)}`, { cause });
  })) as { default?: unknown };
  if (typeof job !== "function")
    throw new OptionError(`${local} must export, by default, a function that takes a record`);
  return job as RecordJob;
}

async function linesOf(job: RecordJob, record: WarcRecord): Promise<string[]> {
  const given = (await job(record)) ?? [];
  const isMany = typeof given === "object" && (Symbol.iterator in given || Symbol.asyncIterator in given);
  const lines = [];
  for await (const row of isMany ? (given as AsyncIterable<unknown>) : [given]) {
    const line = JSON.stringify(row, portable) as string | undefined;
    if (line?.[0] !== "{") throw new Error("a row must be an object, such as { url: record.url }");
    lines.push(escapeJson(line));
  }
  return lines;
}

/** Writes the rows as JSON Lines, and notes their columns. A record that proves damaged gives none. */
export const ownJob: Job<OwnSettings, OwnRow> = {
  name: "own",
  async start({ module, work, period, ...settings }, emit) {
    const job = await loadJob(module);
    const filter = typeof settings.filter === "string" ? compileFilter(settings.filter) : settings.filter;
    const types: Types = new Map();
    const spill = new Spill(new WorkFolder(work), (part, count) =>
      emit({ kind: "part", offset: 0, part, count, types: new Map(types) }),
    );
    const { onDamage, onWarning } = problemRows(emit);
    return {
      onDamage,
      onWarning,
      flush: () => spill.flush(),
      async visit(record) {
        const { file, offset } = record.parts.place;
        const timestamp = (period && timestampOf(record as TargetRecord)) ?? "";
        if ((period && (timestamp < period[0] || timestamp > period[1])) || (filter && !filter(record)))
          return;
        const lines = await linesOf(job, record).catch(async (cause: unknown) => {
          const isOfRecord = cause instanceof WarcError && cause.file === file;
          if (isOfRecord && cause.code === "unreadable") throw cause;
          if (!(await isSound(record))) return [];
          if (!isOfRecord)
            throw new Error(`${file}: offset ${offset}: the job failed: ${messageOf(cause)}`, { cause });
          onDamage({ code: cause.code, detail: cause.detail, file, offset, end: offset });
          return [];
        });
        if (lines.length === 0 || !(await isSound(record))) return;
        for (const line of lines) {
          for (const [name, value] of Object.entries(JSON.parse(line) as object))
            noteType(types, name, typeOf(value));
          await spill.add(line);
        }
      },
    };
  },
};
