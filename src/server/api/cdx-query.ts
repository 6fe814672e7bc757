// What the two dialects of the CDX API share: choosing, ordering and paging the captures.
import { RE2JS } from "re2js";
import { messageOf } from "../../message/error.js";
import { HttpError } from "../../replay/http.js";
import { nearestCaptures, sortedByCloseness } from "../../replay/lookup/nearest.js";
import { lastMoment } from "../../replay/time.js";
import { type Capture, keySpan, type MatchType, REVISIT, type Span, urlSpan } from "../../store/capture.js";
import type { CollectionView } from "../../store/view.js";
import type { IndexCursor } from "./ids.js";

/** One line of an answer, by the dialect's own field names. */
export type CdxFields = Record<string, string | undefined>;

/** A page has `pageSize` blocks of this many captures, as in a ZipNum index. */
const CAPTURES_PER_BLOCK = 3000;
const DEFAULT_BLOCKS_PER_PAGE = 5;
/** The most captures that an answer may need to hold in memory, in order to sort them or to find the last ones. */
export const MAX_BUFFERED_CAPTURES = 100_000;
/** One index query skips at most this many captures, so that other requests do not wait long. */
const MAX_SKIPPED_PER_QUERY = 20_000;
/** Most queries have a small limit, so the first read from the index is small. */
const FIRST_BATCH_SIZE = 100;
const ITEMS_PER_TURN = 250;

/** The parameters of a CDX request. Invalid ones are refused with 400. */
export class CdxQuery {
  readonly #view: CollectionView;
  readonly #parameters: URLSearchParams;
  readonly #span: Span;
  readonly #isSingleKey: boolean;
  readonly #from: string;
  readonly #to: string;
  readonly #blocksPerPage: number;

  constructor(view: CollectionView, parameters: URLSearchParams) {
    this.#view = view;
    this.#parameters = parameters;
    const url = parameters.get("url")?.trim();
    const matchType = parameters.get("matchType") || undefined;
    if (!url) throw new HttpError(400, 'the "url" parameter is required');
    if (matchType && !/^(?:exact|prefix|host|domain)$/.test(matchType))
      throw new HttpError(400, "matchType must be exact, prefix, host or domain");
    this.#from = (this.#timestampDigits("from") ?? "").padEnd(14, "0");
    this.#to = (this.#timestampDigits("to") ?? "").padEnd(14, "9");
    const span = urlSpan(url, matchType as MatchType | undefined);
    this.#isSingleKey = span.from[0] === span.to[0];
    // The captures of a single key are in order of time, so there the period narrows the span itself.
    this.#span = this.#isSingleKey ? keySpan(span.from[0], this.#from, this.#to) : span;
    this.#blocksPerPage = this.integer("pageSize", 1) ?? DEFAULT_BLOCKS_PER_PAGE;
  }

  flag(name: string): boolean {
    return /^(?:true|1|yes|on)$/i.test(this.#parameters.get(name) ?? "");
  }

  integer(name: string, min = 0): number | undefined {
    const text = this.#parameters.get(name);
    if (!text) return undefined;
    if (/^-?\d{1,15}$/.test(text) && Number(text) >= min) return Number(text);
    const bound = min === -Infinity ? "" : ` of at least ${min}`;
    throw new HttpError(400, `${name} must be a whole number${bound}`);
  }

  /** The answer to `showNumPages`. */
  async pageCounts(): Promise<{ pages: number; pageSize: number; blocks: number }> {
    let blocks = 0;
    let blockEnd: Capture | undefined;
    while (await this.#hasCaptureAfter(blockEnd, false)) {
      blocks++;
      blockEnd = await this.#skip(blockEnd, CAPTURES_PER_BLOCK, false);
      if (!blockEnd) break;
    }
    return { pages: Math.ceil(blocks / this.#blocksPerPage), pageSize: this.#blocksPerPage, blocks };
  }

  /**
   * The captures in the requested order, in batches. `undefined` if the parameter `page` is past the last page.
   * `resumeAfter` is a decoded resume key, and `fromEnd` reverses the requested order.
   */
  async batches(resumeAfter?: IndexCursor, fromEnd = false): Promise<AsyncIterable<Capture[]> | undefined> {
    const page = this.integer("page");
    const closest = this.#timestampDigits("closest");
    const reverse = this.#isReversed(closest) !== fromEnd;
    if (closest && (resumeAfter || this.flag("showResumeKey")))
      throw new HttpError(400, "a resume key cannot be used with closest");
    if (resumeAfter && page) throw new HttpError(400, "give either a page or a resume key");

    const pageLength = page === undefined ? Infinity : this.#blocksPerPage * CAPTURES_PER_BLOCK;
    let after = resumeAfter;
    if (page) {
      after = await this.#skip(undefined, page * pageLength, reverse);
      if (!after || !(await this.#hasCaptureAfter(after, reverse))) return undefined;
    }
    if (closest) return this.#closestFirst(lastMoment(closest), after, pageLength);
    return this.#inPeriod(this.#view.pages({ ...this.#span, after, reverse }, FIRST_BATCH_SIZE), pageLength);
  }

  /** A revisit's original. `undefined` for any other capture, and if the revisit cannot be read or resolved. */
  async originalOf(capture: Capture): Promise<Capture | undefined> {
    if (capture.mime !== REVISIT) return undefined;
    await this.#view.nextTurn();
    const record = await this.#view.record(capture).catch(() => undefined);
    return record?.type === "revisit" ? this.#view.originalOf(capture, record) : undefined;
  }

  /** Checks the parameter `sort`, and returns whether the order is descending. */
  #isReversed(closest: string | undefined): boolean {
    const sort = this.#parameters.get("sort") || "regular";
    const isValid = sort === "regular" || sort === "reverse" || (sort === "closest" && closest !== undefined);
    if (!isValid) throw new HttpError(400, 'sort must be reverse, or closest with a "closest" timestamp');
    return sort === "reverse" || this.flag("reverse");
  }

  /** Up to 14 digits. The punctuation of an ISO 8601 date and any milliseconds are dropped. */
  #timestampDigits(name: string): string | undefined {
    const digits = this.#parameters.get(name)?.replace(/[-:TZ ]/g, "");
    if (!digits) return undefined;
    if (!/^\d{1,17}$/.test(digits)) throw new HttpError(400, `${name} must be a timestamp of 1 to 14 digits`);
    return digits.slice(0, 14);
  }

  async #hasCaptureAfter(after: IndexCursor | undefined, reverse: boolean): Promise<boolean> {
    const captures = await this.#view.page({ ...this.#span, after, reverse, limit: 1 });
    return captures.length > 0;
  }

  /** Skips `count` captures after `start`, and returns the last of them. `undefined` if there are not that many. */
  async #skip(start: Capture | undefined, count: number, reverse: boolean): Promise<Capture | undefined> {
    let last = start;
    for (let remaining = count; remaining > 0; remaining -= MAX_SKIPPED_PER_QUERY) {
      const skip = Math.min(remaining, MAX_SKIPPED_PER_QUERY) - 1;
      const captures = await this.#view.page({ ...this.#span, after: last, reverse, skip, limit: 1 });
      last = captures[0];
      if (!last) break;
    }
    return last;
  }

  /** The captures of one key can be read outwards from a time. Those of several keys have to be sorted in memory. */
  async #closestFirst(
    timestamp: string,
    after: IndexCursor | undefined,
    pageLength: number,
  ): Promise<AsyncIterable<Capture[]>> {
    if (this.#isSingleKey && pageLength === Infinity)
      return this.#inPeriod(
        batchesOfOne(nearestCaptures(this.#view, this.#span.from[0], timestamp)),
        pageLength,
      );
    const captures: Capture[] = [];
    for await (const batch of this.#inPeriod(this.#view.pages({ ...this.#span, after }), pageLength)) {
      captures.push(...batch);
      if (captures.length > MAX_BUFFERED_CAPTURES) {
        const message = `more than ${MAX_BUFFERED_CAPTURES} captures cannot be sorted by closeness; ask for pages`;
        throw new HttpError(400, message);
      }
    }
    return inTurns(this.#view, sortedByCloseness(captures, timestamp));
  }

  /** Takes the first `count` captures, and keeps those between `from` and `to`. A page is counted before any filter. */
  async *#inPeriod(batches: AsyncIterable<Capture[]>, count: number): AsyncIterable<Capture[]> {
    let remaining = count;
    for await (const batch of batches) {
      yield batch
        .slice(0, remaining)
        .filter(({ timestamp }) => timestamp >= this.#from && timestamp <= this.#to);
      remaining -= batch.length;
      if (remaining <= 0) return;
    }
  }
}

async function* batchesOfOne(captures: AsyncIterable<Capture>): AsyncIterable<Capture[]> {
  for await (const capture of captures) yield [capture];
}

/** Divides a long list that is in memory into batches, and lets other requests run between them. */
export async function* inTurns<T>(view: CollectionView, items: readonly T[]): AsyncIterable<T[]> {
  for (let start = 0; start < items.length; start += ITEMS_PER_TURN) {
    await view.nextTurn();
    yield items.slice(start, start + ITEMS_PER_TURN);
  }
}

/** Compiles a client's regular expression with RE2, which matches in linear time whatever the pattern is. */
export function compilePattern(pattern: string): RE2JS {
  try {
    return RE2JS.compile(pattern);
  } catch (error) {
    throw new HttpError(
      400,
      `the filter is not a regular expression that can be used here: ${messageOf(error)}`,
    );
  }
}
