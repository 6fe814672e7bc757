// The library's functions that make CDX indexes.
import type { JobOptions } from "../jobs/cluster.js";
import { LineSorter } from "../jobs/line-sorter.js";
import { WarcError } from "../message/problem.js";
import { nodeEnvironment } from "../read/node/environment.js";
import { expandS3Prefixes } from "../read/node/folders.js";
import { type Reader, type ReadOptions, toReader } from "../read/reader.js";
import { RecordReader } from "../read/record-reader.js";
import type { Sources, WarcSource } from "../storage/node/open.js";
import type { BaseRecord } from "../warc/record.js";
import { CaptureIndexer, type IndexRecipe, type IndexRow, pairedEntries } from "./capture-job.js";
import { cdxRecipe, type EntryOptions, withRequestKey } from "./cdx-recipe.js";
import type { CdxEntry } from "./entry.js";
import { filenameOf } from "./filename.js";
import { type CdxFormat, cdxFormat, type FormatOptions } from "./format.js";

/** Lines that will be sorted are of no use until the end, so they are made many at a time, which is quicker. */
const SORTED_BATCH_SIZE = 64;

/** Options for `indexWarc`. */
export interface IndexOptions extends EntryOptions, Omit<ReadOptions, "types" | "recordTypes"> {
  /** Uses each file's absolute path or whole URL as its filename, in place of the last part. */
  readonly fullPath?: boolean | undefined;
}

/** Options for `cdxLines`. */
export interface CdxOptions extends IndexOptions, FormatOptions, Pick<JobOptions, "spark"> {
  /** Set this to `false` to keep the files' order. Replay tools silently miss pages in an unsorted index. */
  readonly sort?: boolean | undefined;
  /** Set this to `false` to leave out the line that names the fields. */
  readonly header?: boolean | undefined;
  /** Called for a source that cannot be indexed, after which the other sources still are. Without it, the error is thrown. */
  readonly onError?: ((error: WarcError) => void) | undefined;
}

/**
 * Returns the index entries of one archive, in the order of its records. It throws `not-seekable` for an archive whose
 * records have no offsets of their own.
 */
export function indexWarc(source: WarcSource, options: IndexOptions = {}): Reader<CdxEntry> {
  return toReader(entriesOf(rowsOfSource(source, options), options));
}

/** Returns the lines of a CDX or CDXJ index of some archives, without line ends. They are sorted by byte, in bounded memory. */
export function cdxLines(sources: Sources, options: CdxOptions = {}): Reader<string> {
  const batches = cdxBatches(sources, options);
  async function* lines(): AsyncGenerator<string, void> {
    for await (const batch of batches) yield* batch;
  }
  return toReader(lines());
}

/** The same lines as `cdxLines`, many at a time. An invalid format throws at once, before anything is read. */
export function cdxBatches(sources: Sources, options: CdxOptions): AsyncGenerator<string[], void> {
  return formattedBatches(cdxFormat(options), sources, options);
}

function rowsOfSource(
  source: WarcSource,
  options: IndexOptions,
  batchSize = 1,
): AsyncIterable<IndexRow<CdxEntry>[]> {
  const types = [...(options.types ?? ["response", "resource", "revisit"])];
  if (options.postAppend) types.push("request");
  // The filter chooses what is indexed. The reader must not apply it, or it would hide the requests that keys are made from.
  const records = new RecordReader(nodeEnvironment, source, { ...options, types, filter: undefined });
  const isLocation = options.name === undefined && (typeof source === "string" || source instanceof URL);
  const recipe = cdxRecipe(options, ({ file }) => filenameOf(file, isLocation, options.fullPath));
  return rowsOfRecords(records, recipe, batchSize);
}

/** Runs the capture indexer in this thread. A batch ends early at damage, so that problems are reported in order. */
async function* rowsOfRecords(
  records: AsyncIterable<BaseRecord>,
  recipe: IndexRecipe<CdxEntry>,
  batchSize = 1,
): AsyncIterable<IndexRow<CdxEntry>[]> {
  const rows: IndexRow<CdxEntry>[] = [];
  let hasDamage = false;
  const indexer = new CaptureIndexer(recipe, (row) => {
    rows.push(row);
    if (row.kind === "damage") hasDamage = true;
  });
  try {
    for await (const record of records) {
      await indexer.visit(record);
      if (rows.length < batchSize && !hasDamage) continue;
      hasDamage = false;
      yield rows.splice(0);
    }
  } catch (error) {
    // The records before the failure keep their entries.
    yield rows;
    throw error;
  }
  await indexer.flush();
  yield rows;
}

async function* entriesOf(
  rows: AsyncIterable<IndexRow<CdxEntry>[]>,
  options: IndexOptions,
): AsyncGenerator<CdxEntry, void> {
  for await (const entries of pairedEntries(rows, options))
    for (const { response, request } of entries) yield withRequestKey(response, request);
}

async function* formattedBatches(
  format: CdxFormat,
  sources: Sources,
  options: CdxOptions,
): AsyncGenerator<string[], void> {
  if (format.header && options.header !== false) yield [format.header];
  const files = await expandS3Prefixes(sources);
  if (options.spark) {
    const { cdxOnCluster } = await import("./cluster-job.js");
    yield* cdxOnCluster(files, options);
    return;
  }
  const sorter = options.sort === false ? undefined : new LineSorter();
  try {
    for (const source of files) {
      try {
        const rows = rowsOfSource(source, options, sorter ? SORTED_BATCH_SIZE : 1);
        for await (const entries of pairedEntries(rows, options)) {
          const lines = entries.map(({ response, request }) =>
            format.line(withRequestKey(response, request)),
          );
          if (sorter) for (const line of lines) sorter.add(line);
          else yield lines;
        }
      } catch (error) {
        if (!options.onError || !(error instanceof WarcError)) throw error;
        options.onError(error);
      }
    }
    if (sorter) yield* sorter.batches();
  } finally {
    sorter?.close();
  }
}
