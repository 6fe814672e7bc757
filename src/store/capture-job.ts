// How the capture-indexing job is set up for a collection's index.
import {
  CaptureIndexer,
  type IndexRecipe,
  type IndexRow,
  pairedEntries,
  type RequestKey,
} from "../cdx/capture-job.js";
import { isReplayable } from "../cdx/entry.js";
import { withQuery } from "../cdx/request-key.js";
import type { Job } from "../jobs/job.js";
import { escapeControls, escapeField, withoutControls } from "../message/escape.js";
import type { ReadOptions } from "../read/reader.js";
import type { TargetRecord } from "../warc/record.js";
import { ContinuationRecord } from "../warc/record-types.js";
import { type Capture, digestText, keyOf, segmentsKey, waczEntryOf } from "./capture.js";
import { hashOfTerm, LookupRowWriter, lookupMarker } from "./lookup-rows.js";

/** A capture before it is paired with its request. Its `file` is only the entry of a WACZ with its `#`, or empty. */
interface UnnamedCapture extends Capture {
  /** The hash of the record's id, for the look-up rows. */
  readonly idHash: number | undefined;
}

export type CaptureRow = IndexRow<UnnamedCapture>;

const MAX_MIME_LENGTH = 200;
/** Segment numbers are padded to this many digits, so that their keys sort in order. */
const SEGMENT_DIGITS = 9;
/** Captures go to the index in batches of at least this many. */
const BATCH_SIZE = 2000;

/** The key under which a record's second or later segment is indexed. Any other record has none. */
function segmentKeyOf(record: TargetRecord): string | undefined {
  if (!(record instanceof ContinuationRecord) || !record.segmentOriginId) return undefined;
  return segmentsKey(record.segmentOriginId) + String(record.segmentNumber).padStart(SEGMENT_DIGITS, "0");
}

const COLLECTION_RECIPE: IndexRecipe<UnnamedCapture> = {
  pairsRequests: true,
  selects: (record) => isReplayable(record) || segmentKeyOf(record) !== undefined,
  filenameOf: (record) => waczEntryOf(record.file),
  convert(entry, record) {
    const { id } = record;
    return {
      key: segmentKeyOf(record) ?? escapeField(entry.key),
      timestamp: entry.timestamp,
      // The key has no control characters, and the stored URL has to lead back to it.
      url: escapeControls(withoutControls(entry.url)),
      mime: entry.mime && escapeField(entry.mime.slice(0, MAX_MIME_LENGTH)),
      status: entry.status || undefined,
      digest: digestText(entry.digest),
      file: entry.filename,
      offset: entry.offset,
      length: entry.length,
      idHash: id ? hashOfTerm(id) : undefined,
    };
  },
};

/** Runs the capture indexer for a collection. It reports damage, but not the quirks that the reader tolerates. */
export const captureJob: Job<undefined, CaptureRow> = {
  name: "captures",
  start(_, emit) {
    const indexer = new CaptureIndexer(COLLECTION_RECIPE, emit);
    return {
      onDamage: indexer.onDamage,
      visit: (record) => indexer.visit(record),
      flush: () => indexer.flush(),
    };
  },
};

function toCapture(unnamed: UnnamedCapture, request: RequestKey | undefined, fileName: string): Capture {
  // The fields are listed one by one, which is quicker than spreading and leaves out `idHash`.
  return {
    key: request ? keyOf(withQuery(unnamed.url, request.query)) : unnamed.key,
    timestamp: unnamed.timestamp,
    url: unnamed.url,
    mime: unnamed.mime,
    status: unnamed.status,
    digest: unnamed.digest,
    file: fileName + unnamed.file,
    offset: unnamed.offset,
    length: unnamed.length,
    requestHash: request?.bodyHash,
  };
}

/**
 * Turns the job's rows for one file into its rows of the index: the captures and their look-up rows. `fileName` is the
 * file's name in the collection. Without `onDamage`, damage throws.
 */
export async function* indexRowsOf(
  jobRows: AsyncIterable<readonly CaptureRow[]>,
  fileName: string,
  { onDamage }: Pick<ReadOptions, "onDamage">,
): AsyncGenerator<Capture[], void> {
  const batch: Capture[] = [];
  const lookupRows = new LookupRowWriter((row) => batch.push(row));
  for await (const entries of pairedEntries(jobRows, { onDamage })) {
    for (const { response, request } of entries) {
      const capture = toCapture(response, request, fileName);
      batch.push(capture);
      lookupRows.add(capture, response.idHash);
    }
    if (batch.length >= BATCH_SIZE) yield batch.splice(0);
  }
  lookupRows.flush();
  batch.push(lookupMarker(fileName));
  yield batch;
}
