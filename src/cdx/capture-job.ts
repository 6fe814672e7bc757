/*
 * The capture-indexing job, from which CDX files, WACZ indexes and collections are all made. It has two stages:
 *
 *   CaptureIndexer   turns records into rows. It needs nothing but the record, so it can run on any range of a file,
 *                    in any thread or on a cluster.
 *   pairedEntries    takes one file's rows in order, and gives each entry its request. This is a stage of its own
 *                    because a range may end between a request and its response.
 */
import { type ProblemRow, problemRows, type RecordHandler, reportProblemRow } from "../jobs/job.js";
import { firstBytes } from "../message/bytes.js";
import { type Damage, type Problem, WarcError } from "../message/problem.js";
import type { ReadOptions } from "../read/reader.js";
import { type BaseRecord, CaptureRecord, TargetRecord } from "../warc/record.js";
import { RequestRecord } from "../warc/record-types.js";
import { type CdxEntry, describeCapture } from "./entry.js";
import { namesEachOther, type PairedResponse, type RecordLinks, RequestPairer } from "./pairing.js";
import { MAX_KEYED_BODY, requestHash, requestQuery } from "./request-key.js";
import type { HttpRequest } from "../http/message.js";

/** What a request other than GET adds to the entry of its response. */
export interface RequestKey {
  /** The method and body, in the form in which they are appended to the URL's query. */
  readonly query: string;
  readonly bodyHash: string;
  /** Where the request's record is. */
  readonly offset: number;
  /** The result of the recipe's `describeBody`. */
  readonly bodyText?: string | undefined;
}

type BodyDescriber = (request: HttpRequest, body: Uint8Array) => string | undefined;

/** What differs between the kinds of index. */
export interface IndexRecipe<Entry> {
  /** Whether entries get the method and body of their requests. */
  readonly pairsRequests: boolean;
  /** For an index that lists a request's body in a form of its own. */
  readonly describeBody?: BodyDescriber;
  /** Whether a record gets an entry. */
  selects(record: TargetRecord): boolean;
  /** The name by which entries refer to a record's file. */
  filenameOf(record: BaseRecord): string;
  /** Converts an entry to the form in which this kind of index needs it. */
  convert(entry: CdxEntry, record: TargetRecord): Entry;
}

interface CompleteRow<Entry> {
  readonly kind: "complete";
  readonly offset: number;
  readonly entry: Entry;
  readonly request: RequestKey | undefined;
}

interface UnpairedEntryRow<Entry> extends RecordLinks {
  readonly kind: "unpaired-entry";
  readonly offset: number;
  readonly entry: Entry;
}

interface UnpairedRequestRow extends RecordLinks {
  readonly kind: "unpaired-request";
  readonly offset: number;
  readonly request: RequestKey | undefined;
}

type UnpairedRow<Entry> = UnpairedEntryRow<Entry> | UnpairedRequestRow;

/** What passes from the job's first stage to its second. */
export type IndexRow<Entry> = CompleteRow<Entry> | UnpairedRow<Entry> | ProblemRow;

/** The first stage of the job: it describes each record that the recipe selects, and each request. */
export class CaptureIndexer<Entry> implements RecordHandler {
  readonly onDamage: (damage: Damage) => void;
  readonly onWarning: (problem: Problem) => void;
  readonly #recipe: IndexRecipe<Entry>;
  readonly #emit: (row: IndexRow<Entry>) => void;
  /** The latest row, which is held back in case the next record is its partner. */
  #heldRow: UnpairedRow<Entry> | undefined;
  #file: string | undefined;
  #filename = "";

  constructor(recipe: IndexRecipe<Entry>, emit: (row: IndexRow<Entry>) => void) {
    const { onDamage, onWarning } = problemRows(emit);
    this.onDamage = onDamage;
    this.onWarning = onWarning;
    this.#recipe = recipe;
    this.#emit = emit;
  }

  async visit(record: BaseRecord): Promise<void> {
    if (!(record instanceof TargetRecord)) return;
    const recipe = this.#recipe;
    const { offset } = record.parts.filePosition;
    try {
      if (recipe.pairsRequests && record instanceof RequestRecord) {
        const request = await requestKeyOf(record, recipe.describeBody);
        this.#emitUnpaired({ kind: "unpaired-request", offset, request, ...linksOf(record) });
      }
      if (!recipe.selects(record)) return;
      const described = await describeCapture(record, this.#filenameOf(record), this.onDamage);
      const entry = recipe.convert(described, record);
      if (recipe.pairsRequests)
        this.#emitUnpaired({ kind: "unpaired-entry", offset, entry, ...linksOf(record) });
      else this.#emit({ kind: "complete", offset, entry, request: undefined });
    } catch (error) {
      await this.#skip(record, error);
    }
  }

  async flush(): Promise<void> {
    if (this.#heldRow) this.#emit(this.#heldRow);
    this.#heldRow = undefined;
  }

  #filenameOf(record: BaseRecord): string {
    if (record.file !== this.#file) {
      this.#file = record.file;
      this.#filename = this.#recipe.filenameOf(record);
    }
    return this.#filename;
  }

  /** Most requests are next to their responses. Joining those here halves the rows that pass between threads. */
  #emitUnpaired(row: UnpairedRow<Entry>): void {
    const held = this.#heldRow;
    const joined = held && joinNeighbours(held, row);
    if (held) this.#emit(joined ?? held);
    this.#heldRow = joined ? undefined : row;
  }

  /** Reports a record that cannot be indexed. An error that concerns the whole file is thrown. */
  async #skip(record: TargetRecord, error: unknown): Promise<void> {
    if (!(error instanceof WarcError) || error.code === "not-seekable" || error.code === "unreadable")
      throw error;
    try {
      await record.finish();
    } catch {
      // The record is damaged, which the reader reports itself when it moves on.
      return;
    }
    const { code, detail, file, offset } = error;
    this.onDamage({ code, detail, file, offset, end: offset + (record.length ?? 0) });
  }
}

function joinNeighbours<Entry>(
  first: UnpairedRow<Entry>,
  second: UnpairedRow<Entry>,
): CompleteRow<Entry> | undefined {
  const entryRow = first.kind === "unpaired-entry" ? first : second;
  const requestRow = entryRow === first ? second : first;
  if (entryRow.kind !== "unpaired-entry" || requestRow.kind !== "unpaired-request") return undefined;
  if (!namesEachOther(first, second)) return undefined;
  return { kind: "complete", offset: entryRow.offset, entry: entryRow.entry, request: requestRow.request };
}

/**
 * The second stage of the job: the entries of one file with their requests, in the file's order and many at a time.
 * Without `onDamage`, a record that could not be indexed throws.
 */
export async function* pairedEntries<Entry>(
  batches: AsyncIterable<readonly IndexRow<Entry>[]>,
  reporting: Pick<ReadOptions, "onDamage" | "onWarning">,
): AsyncGenerator<PairedResponse<Entry, RequestKey>[], void> {
  const pairer = new RequestPairer<Entry, RequestKey>();
  for await (const rows of batches) {
    let ready: PairedResponse<Entry, RequestKey>[] = [];
    for (const row of rows) {
      if (row.kind === "complete") pairer.addPaired(row.entry, row.request);
      else if (row.kind === "unpaired-entry") pairer.addResponse(row, row.entry);
      else {
        // A response that has waited too long must not get this request, and a report may throw.
        for (const paired of pairer.takeReady()) ready.push(paired);
        if (row.kind === "unpaired-request") pairer.addRequest(row, row.request);
        else {
          if (ready.length > 0) yield ready;
          ready = [];
          reportProblemRow(row, reporting);
        }
      }
    }
    ready = ready.concat(pairer.takeReady());
    if (ready.length > 0) yield ready;
  }
  const rest = pairer.takeAll();
  if (rest.length > 0) yield rest;
}

/** The fields by which a record is paired with the other records of its exchange. */
export function linksOf(record: TargetRecord): RecordLinks {
  return {
    id: record.id,
    url: record.url,
    concurrentTo: record instanceof CaptureRecord ? record.concurrentTo : [],
  };
}

/** What a request adds to the entry of its response. A GET request adds nothing. */
export async function requestKeyOf(
  record: RequestRecord,
  describeBody?: BodyDescriber,
): Promise<RequestKey | undefined> {
  const http = await record.http();
  if (!http || http.method === "GET") return undefined;
  const body = (await firstBytes(http.payload, MAX_KEYED_BODY)).subarray(0, MAX_KEYED_BODY);
  const query = requestQuery(http.method, http.contentType, body);
  if (query === undefined) return undefined;
  const { offset } = record.parts.filePosition;
  return { query, bodyHash: requestHash(body), offset, bodyText: describeBody?.(http, body) };
}
