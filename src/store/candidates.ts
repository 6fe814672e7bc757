// Lists the captures of a collection that one revisit rule has to consider.
import { timestampOf } from "../cdx/entry.js";
import {
  NOT_LATER,
  type RevisitRule,
  type RevisitTerms,
  SAME_DIGEST,
  SAME_KEY,
  SAME_TIME,
  SAME_URL,
} from "../cdx/revisit-rules.js";
import { compileFilter, nodeEnvironment } from "../read/node/environment.js";
import { readRecordAt } from "../read/single-record.js";
import { mapConcurrently } from "../runtime/concurrency.js";
import type { Source } from "../storage/source.js";
import { TargetRecord } from "../warc/record.js";
import {
  type Capture,
  domainSpan,
  hostOfKey,
  keySpan,
  prefixSpan,
  type Span,
  splitArchiveName,
} from "./capture.js";
import type { Collection } from "./collection.js";
import { LookupFallback } from "./lookup-fallback.js";
import { hashOfTerm, locationsIn, lookupKey, type RecordLocation, urlAndTimeTerm } from "./lookup-rows.js";
import type { LookupTable } from "./lookup-table.js";

/** A capture that may be an original. Its record id is known only if its record was read. */
export interface CandidateCapture {
  readonly capture: Capture;
  readonly id?: string | undefined;
}

export interface CandidateSearchOptions {
  /** Allows one pass over a large index of format 1, which takes too long for a request to a server. */
  readonly mayScanIndex?: boolean;
  /** Called with each key, record id and digest that is looked up. A new capture with none of them changes no result. */
  readonly onTerm?: (term: string) => void;
  /** Is used in place of the index's look-up rows. */
  readonly lookupTable?: LookupTable;
  /** The captures of the archives for which this returns `true` are left out, and their records are not read. */
  readonly isFileHidden?: (file: string) => boolean;
}

type CandidateBatches = AsyncIterable<CandidateCapture[]>;

/** How many captures of one span are searched. */
const MAX_SCANNED = 100_000;
/** How many captures of one URL are searched for a digest. Beyond that, the look-up rows are the quicker way to it. */
const MAX_SCANNED_FOR_DIGEST = 100;
/** How many records are read for one term, in batches of `RECORDS_PER_BATCH`. */
const MAX_RECORDS = 1000;
const RECORDS_PER_BATCH = 8;
/** The first page of a span is small, because it usually has the answer. */
const FIRST_PAGE_SIZE = 16;

/** The look-up rows with a key, including those that stand in for the rows which an index of format 1 lacks. */
export async function* lookupRowsOf(
  collection: Collection,
  key: string,
  mayScanIndex: boolean,
): AsyncIterable<Capture[]> {
  yield* collection.pages(keySpan(key));
  const fallback = await LookupFallback.of(collection);
  if (fallback.isComplete || mayScanIndex) yield await fallback.rows(key);
}

/** Chooses, from a rule's conditions, the quickest way to the captures that can meet them. */
export class CandidateSearch {
  readonly #collection: Collection;
  readonly #options: CandidateSearchOptions;

  constructor(collection: Collection, options: CandidateSearchOptions) {
    this.#collection = collection;
    this.#options = options;
  }

  /**
   * The candidates in batches, those that the rule prefers first. The caller still has to test each one. `notBefore`
   * shortens the search for the latest capture up to a time.
   */
  async *candidates(rule: RevisitRule, revisit: RevisitTerms, notBefore?: string): CandidateBatches {
    const { conditions } = rule;
    const { key, urlKey, timestamp } = revisit;
    if (conditions.includes(SAME_KEY)) {
      this.#options.onTerm?.(urlKey);
      if (conditions.includes(SAME_TIME)) yield* this.#inSpan(keySpan(key, timestamp, timestamp), rule);
      else if (conditions.includes(NOT_LATER))
        yield* this.#inSpan(keySpan(key, notBefore, revisit.notAfter), rule);
      else yield* this.#inSpan(keySpan(key), rule, MAX_SCANNED_FOR_DIGEST);
    } else if (conditions.includes(SAME_URL)) {
      this.#options.onTerm?.(urlKey);
      yield* this.#inSpan(keySpan(urlKey, timestamp, timestamp), rule);
      yield* this.withTerm(urlAndTimeTerm(urlKey, timestamp!));
    } else {
      // The rule has one condition, which compares a record id or a digest.
      const term = revisit[conditions[0]!.revisit]!;
      this.#options.onTerm?.(term);
      yield* this.withTerm(term);
      if (conditions.includes(SAME_DIGEST)) yield* this.#nearUrl(urlKey, rule);
    }
  }

  async *#inSpan(span: Span, rule: RevisitRule, limit: number = MAX_SCANNED): CandidateBatches {
    const reverse = rule.takes === "latest";
    let scanned = 0;
    for await (const page of this.#collection.pages({ ...span, reverse }, FIRST_PAGE_SIZE)) {
      yield page.filter(({ file }) => !this.#options.isFileHidden?.(file)).map((capture) => ({ capture }));
      scanned += page.length;
      if (scanned >= limit) return;
    }
  }

  /** Where the look-up rows are missing and cannot be made, a digest is searched for under the URL and in its domain. */
  async *#nearUrl(urlKey: string, rule: RevisitRule): CandidateBatches {
    const fallback = await LookupFallback.of(this.#collection);
    if (fallback.isComplete || this.#options.mayScanIndex) return;
    yield* this.#inSpan(prefixSpan(urlKey), rule);
    yield* this.#inSpan(domainSpan(hostOfKey(urlKey)), rule);
  }

  /** The captures that may have a term, such as a record id. Hashes collide, so the caller has to test each one. */
  async *withTerm(term: string): CandidateBatches {
    let recordsRead = 0;
    for await (const listed of this.#locationsOf(hashOfTerm(term))) {
      const locations = listed.filter(({ file }) => !this.#options.isFileHidden?.(file));
      while (locations.length > 0) {
        const batch = locations.splice(0, RECORDS_PER_BATCH);
        const found = await mapConcurrently(batch, (location) => this.#candidateAt(location));
        yield found
          .filter((candidate) => candidate !== undefined)
          .sort((a, b) => Number(a.capture.timestamp) - Number(b.capture.timestamp));
        recordsRead += batch.length;
        if (recordsRead >= MAX_RECORDS) return;
      }
    }
  }

  async *#locationsOf(hash: number): AsyncIterable<RecordLocation[]> {
    const { lookupTable, mayScanIndex = false } = this.#options;
    if (lookupTable) {
      yield await lookupTable.locationsOf(hash);
      return;
    }
    for await (const rows of lookupRowsOf(this.#collection, lookupKey(hash), mayScanIndex))
      yield locationsIn(rows, hash);
  }

  /** Reads a record's headers, which give its id and lead to its row in the index. */
  async #candidateAt({ file, offset }: RecordLocation): Promise<CandidateCapture | undefined> {
    const { files } = this.#collection;
    const { name, entry } = splitArchiveName(file);
    const stored = await files.get(name);
    if (!stored) return undefined;
    const open = (): Promise<Source> => files.open(stored, entry);
    const environment = { platform: nodeEnvironment.platform, compileFilter, open };
    const record = await readRecordAt(environment, file, { offset });
    if (!(record instanceof TargetRecord)) return undefined;
    const { url, id } = record;
    const timestamp = timestampOf(record);
    if (!url || !timestamp) return undefined;
    const capture = await this.#collection.captureAt({ url, timestamp, file, offset });
    return capture && { capture, id };
  }
}
