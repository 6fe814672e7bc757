import { basename, resolve } from "node:path";
import { unescape } from "node:querystring";
import {
  compileFilter,
  isHttpUrl,
  listOf,
  nodeHost,
  type Sources,
  type WarcSource,
} from "../io/node/host.js";
import { type Reader, type ReadOptions, toReader } from "../io/reader.js";
import { RecordReader } from "../io/record-reader.js";
import { type Problem, WarcError } from "../message/problem.js";
import type { BaseRecord } from "../warc/record.js";
import type { CdxEntry } from "./entry.js";
import { type CdxFormat, cdxFormat, type FormatOptions } from "./format.js";
import { entriesOf, type EntryOptions } from "./indexer.js";
import { LineSorter } from "./line-sorter.js";

export interface IndexOptions extends EntryOptions, Omit<ReadOptions, "types" | "recordTypes"> {
  /** Gives each file's absolute path or whole URL as its filename, in place of the last part. */
  readonly fullPath?: boolean | undefined;
}

export interface CdxOptions extends IndexOptions, FormatOptions {
  /** `false` keeps the files' order. Replay tools silently miss pages in such an index. */
  readonly sort?: boolean | undefined;
  /** `false` leaves out the line that names the fields. */
  readonly header?: boolean | undefined;
  /** Told of a source that cannot be indexed, after which the others still are. Without it, that throws. */
  readonly onError?: ((error: WarcError) => void) | undefined;
}

/**
 * The index entries of one archive, in its order. Throws `not-seekable` for an archive whose records have no
 * offsets of their own.
 */
export function indexWarc(source: WarcSource, options: IndexOptions = {}): Reader<CdxEntry> {
  const types = [
    ...(options.types ?? ["response", "resource", "revisit"]),
    ...(options.postAppend ? ["request"] : []),
  ];
  // The filter chooses what is indexed. It must not hide the requests that keys are made from.
  const records = new RecordReader(nodeHost, source, { ...options, types, filter: undefined });
  return indexRecords(records, (record) => filenameOf(source, record.file, options), options);
}

/** The same for records that the caller reads. */
export function indexRecords(
  records: AsyncIterable<BaseRecord>,
  filename: (record: BaseRecord) => string,
  options: IndexOptions,
): Reader<CdxEntry> {
  const skip = (problem: Problem, record: BaseRecord): void => {
    if (!options.onDamage) throw problem instanceof WarcError ? problem : new WarcError(problem);
    // A record whose end is still unknown is damaged there, which the reader reports itself.
    if (record.offset !== undefined && record.length === undefined && problem.code !== "unindexable") return;
    const { code, detail, file, offset } = problem;
    options.onDamage({ code, detail, file, offset, end: offset + (record.length ?? 0) });
  };
  const filter = typeof options.filter === "string" ? compileFilter(options.filter) : options.filter;
  return toReader(entriesOf(records, filename, { ...options, filter }, skip));
}

/** The lines of a CDX or CDXJ index of some archives, without line ends. They are sorted by byte, in bounded memory. */
export function cdxLines(sources: Sources, options: CdxOptions = {}): Reader<string> {
  const batches = cdxBatches(sources, cdxFormat(options), options);
  async function* lines(): AsyncGenerator<string, void> {
    for await (const batch of batches) yield* batch;
  }
  return toReader(lines());
}

/** The same lines, many at a time once they are sorted. */
export async function* cdxBatches(
  sources: Sources,
  format: CdxFormat,
  options: CdxOptions,
): AsyncGenerator<string[], void> {
  const sorter = options.sort === false ? undefined : new LineSorter();
  try {
    if (format.header && options.header !== false) yield [format.header];
    for (const source of listOf(sources)) {
      try {
        for await (const entry of indexWarc(source, options)) {
          if (sorter) sorter.add(format.line(entry));
          else yield [format.line(entry)];
        }
      } catch (error) {
        if (!options.onError || !(error instanceof WarcError)) throw error;
        options.onError(error);
      }
    }
    const batch: string[] = [];
    for (const line of sorter?.sorted() ?? []) if (batch.push(line) === 500) yield batch.splice(0);
    if (batch.length > 0) yield batch;
  } finally {
    sorter?.close();
  }
}

function filenameOf(source: WarcSource, name: string, options: IndexOptions): string {
  const located = options.name === undefined && (typeof source === "string" || source instanceof URL);
  const entry = /#archive\/(.*)$/s.exec(name)?.[1];
  if (entry && !options.fullPath) return entry;
  if (!located) return name;
  if (isHttpUrl(source)) return options.fullPath ? name : unescape(name.slice(name.lastIndexOf("/") + 1));
  return options.fullPath ? resolve(name) : basename(name);
}
