import { readIndex } from "../cdx/read-index.js";
import { HttpResponse } from "../http/message.js";
import { expanded } from "../read/node/folders.js";
import { compileFilter } from "../read/node/environment.js";
import type { Sources, WarcSource } from "../storage/node/open.js";
import { type Job, type ProblemRow, problemRows, report } from "../jobs/job.js";
import { JobRunner } from "../jobs/runner.js";
import { flat } from "../message/bytes.js";
import { MediaType } from "../message/media-type.js";
import { WarcError } from "../message/problem.js";
import { OptionError } from "../message/error.js";
import { HttpRecord } from "../warc/http-record.js";
import { typeNameOf, type WarcRecord } from "../warc/record-types.js";
import { isSound, passOn, type SourceOptions } from "./sources.js";

export interface Tally {
  readonly key: string;
  readonly count: number;
  /** Stored bytes. A record that shares a compressed member counts with its uncompressed size. */
  readonly size: number;
}

/** Each table is sorted by count. All but `types` cover responses, resources and revisits. */
export interface Stats {
  readonly records: number;
  readonly size: number;
  readonly types: readonly Tally[];
  readonly statuses: readonly Tally[];
  readonly mediaTypes: readonly Tally[];
  readonly hosts: readonly Tally[];
}

class Table {
  readonly #rows = new Map<string, { key: string; count: number; size: number }>();

  add(key: string | number | undefined, size: number, count = 1): void {
    if (key === undefined || key === "") return;
    let row = this.#rows.get(String(key));
    if (!row) {
      row = { key: flat(String(key)), count: 0, size: 0 };
      this.#rows.set(row.key, row);
    }
    row.count += count;
    row.size += size;
  }

  sorted(): Tally[] {
    return [...this.#rows.values()].sort((a, b) => b.count - a.count || (a.key < b.key ? -1 : 1));
  }
}

class Counts {
  readonly tables = {
    types: new Table(),
    statuses: new Table(),
    mediaTypes: new Table(),
    hosts: new Table(),
  };

  addCapture(
    url: string | undefined,
    status: number | undefined,
    mime: string | undefined,
    size: number,
  ): void {
    this.tables.statuses.add(status, size);
    this.tables.mediaTypes.add(mime, size);
    this.tables.hosts.add(
      /^[a-z][\w+.-]*:\/\/(?:[^/?#]*@)?(\[[^\]/]*\]|[^/?#:]*)/i.exec(url ?? "")?.[1]!.toLowerCase(),
      size,
    );
  }

  async addRecord(record: WarcRecord): Promise<void> {
    const http = record instanceof HttpRecord && record.type !== "request" ? record.tryHttp() : undefined;
    if (record.length === undefined && !(await isSound(record))) return;
    const size = record.length ?? record.parts.head.size + record.contentLength + 4;
    this.tables.types.add(typeNameOf(record).toLowerCase(), size);
    if (!["response", "resource", "revisit"].includes(record.type)) return;
    const mime =
      record.type === "revisit"
        ? "warc/revisit"
        : ((http ?? record).contentType?.essence ?? "application/octet-stream");
    this.addCapture(record.url, http instanceof HttpResponse ? http.status : undefined, mime, size);
  }

  addStats(stats: Stats): void {
    for (const [name, table] of Object.entries(this.tables))
      for (const { key, size, count } of stats[name as keyof Counts["tables"]]) table.add(key, size, count);
  }

  stats(): Stats {
    const { types, statuses, mediaTypes, hosts } = this.tables;
    const all = types.sorted();
    const sum = (field: "count" | "size"): number => all.reduce((total, row) => total + row[field], 0);
    return {
      records: sum("count"),
      size: sum("size"),
      types: all,
      statuses: statuses.sorted(),
      mediaTypes: mediaTypes.sorted(),
      hosts: hosts.sorted(),
    };
  }
}

type StatsRow = { readonly kind: "stats"; readonly offset: number; readonly stats: Stats } | ProblemRow;

export const statsJob: Job<Pick<SourceOptions, "filter" | "types">, StatsRow> = {
  name: "stats",
  start({ filter: given, types }, emit) {
    const counts = new Counts();
    const filter = typeof given === "string" ? compileFilter(given) : given;
    const isChosen = (record: WarcRecord): boolean =>
      (!types || types.some((type) => type.toLowerCase() === typeNameOf(record).toLowerCase())) &&
      (!filter || filter(record));
    return {
      ...problemRows(emit),
      visit: async (record) => (isChosen(record) ? counts.addRecord(record) : undefined),
      flush: async () => emit({ kind: "stats", offset: 0, stats: counts.stats() }),
    };
  },
};

/** Counts and sizes by record type, status, media type and host. A source may also be a CDX or CDXJ index. */
export async function warcStats(sources: Sources, options: SourceOptions = {}): Promise<Stats> {
  const counts = new Counts();
  const addRows = async (batches: AsyncIterable<StatsRow[]>): Promise<void> => {
    for await (const rows of batches) {
      for (const row of rows) {
        if (row.kind === "stats") counts.addStats(row.stats);
        else report(row, options);
      }
    }
  };
  const addIndex = async (source: WarcSource): Promise<void> => {
    if (options.filter) throw new OptionError("a filter needs records, so it cannot be used on an index");
    for await (const { url, status, mime, length = 0 } of readIndex(source, options)) {
      counts.tables.types.add("cdx", length);
      counts.addCapture(url, status, MediaType.parse(mime)?.essence, length);
    }
  };

  const pool = new JobRunner(statsJob, { filter: options.filter, types: options.types }, options);
  try {
    for await (const [source, batches] of pool.each(await expanded(sources))) {
      await addRows(batches)
        .catch((error: unknown) => {
          const isIndex =
            error instanceof WarcError &&
            error.code === "not-an-archive" &&
            /CDX index|UTF-16/.test(error.detail);
          if (!isIndex || (typeof source === "object" && Symbol.asyncIterator in source)) throw error;
          return addIndex(source);
        })
        .catch((error: unknown) => passOn(error, options));
    }
  } finally {
    await pool.close();
  }
  return counts.stats();
}
