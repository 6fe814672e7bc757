import { expanded } from "../read/node/folders.js";
import { compileFilter, nodeEnvironment } from "../read/node/environment.js";
import type { Sources, WarcSource } from "../storage/node/open.js";
import { type Reader, type ReadOptions, toReader } from "../read/reader.js";
import { RecordReader } from "../read/record-reader.js";
import type { JobOptions } from "../jobs/cluster.js";
import { WarcError } from "../message/problem.js";
import type { BaseRecord } from "../warc/record.js";
import type { CdxEntry } from "./entry.js";
import { filenameOf } from "./filename.js";
import { type CdxFormat, cdxFormat, type FormatOptions } from "./format.js";
import { entriesOf, type EntryOptions } from "./indexer.js";
import { LineSorter } from "../jobs/line-sorter.js";

export interface IndexOptions extends EntryOptions, Omit<ReadOptions, "types" | "recordTypes"> {
  /** Gives each file's absolute path or whole URL as its filename, in place of the last part. */
  readonly fullPath?: boolean | undefined;
}

export interface CdxOptions extends IndexOptions, FormatOptions, Pick<JobOptions, "spark"> {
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
  const records = new RecordReader(nodeEnvironment, source, { ...options, types, filter: undefined });
  const isPlace = options.name === undefined && (typeof source === "string" || source instanceof URL);
  return indexRecords(records, ({ file }) => filenameOf(file, isPlace, options.fullPath), options);
}

/** The same for records that the caller reads. */
export function indexRecords(
  records: AsyncIterable<BaseRecord>,
  filename: (record: BaseRecord) => string,
  options: IndexOptions,
): Reader<CdxEntry> {
  const filter = typeof options.filter === "string" ? compileFilter(options.filter) : options.filter;
  return toReader(entriesOf(records, filename, { ...options, filter }));
}

/** The lines of a CDX or CDXJ index of some archives, without line ends. They are sorted by byte, in bounded memory. */
export function cdxLines(sources: Sources, options: CdxOptions = {}): Reader<string> {
  const batches = cdxBatches(sources, options);
  async function* lines(): AsyncGenerator<string, void> {
    for await (const batch of batches) yield* batch;
  }
  return toReader(lines());
}

/** The same lines, many at a time once they are sorted. */
export function cdxBatches(sources: Sources, options: CdxOptions): AsyncGenerator<string[], void> {
  return batchesIn(cdxFormat(options), sources, options);
}

async function* batchesIn(
  format: CdxFormat,
  sources: Sources,
  options: CdxOptions,
): AsyncGenerator<string[], void> {
  if (format.header && options.header !== false) yield [format.header];
  if (options.spark) return yield* (await import("./job.js")).cdxOnCluster(await expanded(sources), options);
  const sorter = options.sort === false ? undefined : new LineSorter();
  try {
    for (const source of await expanded(sources)) {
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
    return yield* sorter?.batches() ?? [];
  } finally {
    sorter?.close();
  }
}
