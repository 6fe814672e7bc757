// Counts the records and bytes of archives or of their indexes.
import { readIndex } from "../cdx/read-index.js";
import { HttpResponse } from "../http/message.js";
import { type Job, type ProblemRow, problemRows, reportProblemRow } from "../jobs/job.js";
import { JobRunner } from "../jobs/runner.js";
import { detachedString } from "../message/bytes.js";
import { OptionError } from "../message/error.js";
import { MediaType } from "../message/media-type.js";
import { WarcError } from "../message/problem.js";
import { compileFilter } from "../read/node/environment.js";
import { expandS3Prefixes } from "../read/node/folders.js";
import type { Sources, WarcSource } from "../storage/node/open.js";
import { warcFraming } from "../warc/head.js";
import { HttpRecord } from "../warc/http-record.js";
import { typeNameOf, type WarcRecord } from "../warc/record-types.js";
import { isSound, reportSourceError, type SourceOptions } from "./sources.js";

/** One row of a table of `Stats`. */
export interface Tally {
  /** The record type, status, media type or host that the row is about. */
  readonly key: string;
  /** How many records have that key. */
  readonly count: number;
  /** The bytes that those records take in their files. One that shares a compressed member counts uncompressed. */
  readonly size: number;
}

/** The result of `warcStats`. Each table is sorted by count, the highest first. */
export interface Stats {
  /** The number of records. */
  readonly records: number;
  /** The bytes that all records take in their files. */
  readonly size: number;
  /** All records, by record type. */
  readonly types: readonly Tally[];
  /** Responses and revisits, by HTTP status. */
  readonly statuses: readonly Tally[];
  /** Responses, resources and revisits, by media type. */
  readonly mediaTypes: readonly Tally[];
  /** Responses, resources and revisits, by the host of their URL. */
  readonly hosts: readonly Tally[];
}

const TABLE_NAMES = ["types", "statuses", "mediaTypes", "hosts"] as const;
const CAPTURE_TYPES = new Set(["response", "resource", "revisit"]);
/** Captures a URL's host. This is faster than `URL`, and also takes URLs that `URL` would refuse. */
const URL_HOST = /^[a-z][\w+.-]*:\/\/(?:[^/?#]*@)?(\[[^\]/]*\]|[^/?#:]*)/i;

class TallyTable {
  readonly #tallies = new Map<string, { key: string; count: number; size: number }>();

  add(key: string | number | undefined, size: number, count = 1): void {
    if (key === undefined || key === "") return;
    let tally = this.#tallies.get(String(key));
    if (!tally) {
      // The key is copied, so that it does not keep the whole of its record's header in memory.
      tally = { key: detachedString(String(key)), count: 0, size: 0 };
      this.#tallies.set(tally.key, tally);
    }
    tally.count += count;
    tally.size += size;
  }

  sorted(): Tally[] {
    return [...this.#tallies.values()].sort((a, b) => b.count - a.count || (a.key < b.key ? -1 : 1));
  }
}

class StatsCounter {
  readonly #tables = {
    types: new TallyTable(),
    statuses: new TallyTable(),
    mediaTypes: new TallyTable(),
    hosts: new TallyTable(),
  };

  async addRecord(record: WarcRecord): Promise<void> {
    const http = record instanceof HttpRecord && record.type !== "request" ? record.tryHttp() : undefined;
    // The stored length of a streamed record is known only at its end. A damaged record is not counted.
    if (record.length === undefined && !(await isSound(record))) return;
    const size = record.length ?? record.parts.head.size + record.contentLength + warcFraming.trailer.length;
    this.#tables.types.add(typeNameOf(record).toLowerCase(), size);
    if (!CAPTURE_TYPES.has(record.type)) return;
    const mime = record.type === "revisit" ? "warc/revisit" : (http ?? record).contentType?.essence;
    const status = http instanceof HttpResponse ? http.status : undefined;
    this.#addCapture(record.url, status, mime ?? "application/octet-stream", size);
  }

  /** Counts the lines of a CDX or CDXJ index, under the record type `cdx`. */
  async addIndex(source: WarcSource, options: SourceOptions): Promise<void> {
    if (options.filter) throw new OptionError("a filter needs records, so it cannot be used on an index");
    for await (const { url, status, mime, length = 0 } of readIndex(source, options)) {
      this.#tables.types.add("cdx", length);
      this.#addCapture(url, status, MediaType.parse(mime)?.essence, length);
    }
  }

  /** Adds what another counter has counted. */
  addStats(stats: Stats): void {
    for (const name of TABLE_NAMES) {
      for (const { key, size, count } of stats[name]) this.#tables[name].add(key, size, count);
    }
  }

  toStats(): Stats {
    const types = this.#tables.types.sorted();
    return {
      records: types.reduce((sum, { count }) => sum + count, 0),
      size: types.reduce((sum, { size }) => sum + size, 0),
      types,
      statuses: this.#tables.statuses.sorted(),
      mediaTypes: this.#tables.mediaTypes.sorted(),
      hosts: this.#tables.hosts.sorted(),
    };
  }

  #addCapture(
    url: string | undefined,
    status: number | undefined,
    mime: string | undefined,
    size: number,
  ): void {
    this.#tables.statuses.add(status, size);
    this.#tables.mediaTypes.add(mime, size);
    this.#tables.hosts.add(URL_HOST.exec(url ?? "")?.[1]!.toLowerCase(), size);
  }
}

type StatsRow = { readonly kind: "stats"; readonly offset: number; readonly stats: Stats } | ProblemRow;

/** Counts the records of a range, and emits the counts as one row at its end. */
export const statsJob: Job<Pick<SourceOptions, "filter" | "types">, StatsRow> = {
  name: "stats",
  start(settings, emit) {
    const counter = new StatsCounter();
    const filter = typeof settings.filter === "string" ? compileFilter(settings.filter) : settings.filter;
    const types = settings.types?.map((type) => type.toLowerCase());
    return {
      ...problemRows(emit),
      async visit(record) {
        if (types && !types.includes(typeNameOf(record).toLowerCase())) return;
        if (!filter || filter(record)) await counter.addRecord(record);
      },
      flush: async () => emit({ kind: "stats", offset: 0, stats: counter.toStats() }),
    };
  },
};

/** Counts records and bytes by record type, status, media type and host. A source may also be a CDX or CDXJ index. */
export async function warcStats(sources: Sources, options: SourceOptions = {}): Promise<Stats> {
  const counter = new StatsCounter();
  const runner = new JobRunner(statsJob, { filter: options.filter, types: options.types }, options);
  try {
    for await (const [source, batches] of runner.each(await expandS3Prefixes(sources)))
      await countSource(counter, source, batches, options).catch((error: unknown) =>
        reportSourceError(error, options),
      );
  } finally {
    await runner.close();
  }
  return counter.toStats();
}

/** Adds the job's rows for a source. If the reader finds that the source is an index, it is read again as one. */
async function countSource(
  counter: StatsCounter,
  source: WarcSource,
  batches: AsyncIterable<StatsRow[]>,
  options: SourceOptions,
): Promise<void> {
  try {
    for await (const rows of batches) {
      for (const row of rows) {
        if (row.kind === "stats") counter.addStats(row.stats);
        else reportProblemRow(row, options);
      }
    }
  } catch (error) {
    const isStream = typeof source === "object" && Symbol.asyncIterator in source;
    if (isStream || !suggestsIndex(error)) throw error;
    await counter.addIndex(source, options);
  }
}

/** Whether the reader refused a source because it looks like an index, which Windows may have saved as UTF-16. */
function suggestsIndex(error: unknown): boolean {
  return (
    error instanceof WarcError && error.code === "not-an-archive" && /CDX index|UTF-16/.test(error.detail)
  );
}
