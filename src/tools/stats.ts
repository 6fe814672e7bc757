import { readIndex } from "../cdx/read-index.js";
import { HttpResponse } from "../http/message.js";
import { listOf, type Sources, type WarcSource } from "../io/node/host.js";
import { flat } from "../message/bytes.js";
import { MediaType } from "../message/media-type.js";
import { OptionError, WarcError } from "../message/problem.js";
import { HttpRecord } from "../warc/http-record.js";
import { typeNameOf, type WarcRecord } from "../warc/record-types.js";
import { eachRecord, passOn, type SourceOptions } from "./sources.js";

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

  add(key: string | number | undefined, size: number): void {
    if (key === undefined || key === "") return;
    let row = this.#rows.get(String(key));
    if (!row) {
      row = { key: flat(String(key)), count: 0, size: 0 };
      this.#rows.set(row.key, row);
    }
    row.count++;
    row.size += size;
  }

  sorted(): Tally[] {
    return [...this.#rows.values()].sort((a, b) => b.count - a.count || (a.key < b.key ? -1 : 1));
  }
}

/** Counts and sizes by record type, status, media type and host. A source may also be a CDX or CDXJ index. */
export async function warcStats(sources: Sources, options: SourceOptions = {}): Promise<Stats> {
  const [types, statuses, mediaTypes, hosts] = [new Table(), new Table(), new Table(), new Table()];
  const addCapture = (
    url: string | undefined,
    status: number | undefined,
    mime: string | undefined,
    size: number,
  ): void => {
    statuses.add(status, size);
    mediaTypes.add(mime, size);
    hosts.add(
      /^[a-z][\w+.-]*:\/\/(?:[^/?#]*@)?(\[[^\]/]*\]|[^/?#:]*)/i.exec(url ?? "")?.[1]!.toLowerCase(),
      size,
    );
  };

  const addRecord = async (record: WarcRecord): Promise<void> => {
    const http = record instanceof HttpRecord && record.type !== "request" ? record.tryHttp() : undefined;
    if (record.length === undefined) await record.finish();
    const size = record.length ?? record.parts.head.size + record.contentLength + 4;
    types.add(typeNameOf(record).toLowerCase(), size);
    if (!["response", "resource", "revisit"].includes(record.type)) return;
    const mime =
      record.type === "revisit"
        ? "warc/revisit"
        : ((http ?? record).contentType?.essence ?? "application/octet-stream");
    addCapture(record.url, http instanceof HttpResponse ? http.status : undefined, mime, size);
  };

  const addIndex = async (source: WarcSource): Promise<void> => {
    if (options.filter) throw new OptionError("a filter needs records, so it cannot be used on an index");
    for await (const { url, status, mime, length = 0 } of readIndex(source, options)) {
      types.add("cdx", length);
      addCapture(url, status, MediaType.parse(mime)?.essence, length);
    }
  };

  for (const source of listOf(sources)) {
    try {
      await eachRecord(source, { ...options, onError: undefined }, addRecord).catch((error: unknown) => {
        const isIndex =
          error instanceof WarcError &&
          error.code === "not-an-archive" &&
          /CDX index|UTF-16/.test(error.detail);
        if (!isIndex || (typeof source === "object" && Symbol.asyncIterator in source)) throw error;
        return addIndex(source);
      });
    } catch (error) {
      passOn(error, options);
    }
  }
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
