// What the two dialects of the CDX API have in common.
import { RE2JS } from "re2js";
import type { PageQuery } from "../../store/backend.js";
import { type Capture, keySpan, type MatchType, REVISIT, type Span, urlSpan } from "../../store/capture.js";
import type { Collection } from "../../store/collection.js";
import { originalOf } from "../../store/revisits.js";
import { yieldToEventLoop } from "../../runtime/concurrency.js";
import { messageOf } from "../../message/error.js";
import { HttpError } from "../../replay/http.js";
import { byCloseness, nearest } from "../../replay/lookup/nearest.js";
import { lastMoment } from "../../replay/time.js";

/** A line of an answer, by the dialect's own field names. */
export type Fields = Record<string, string | undefined>;

/** A page is `pageSize` blocks of this many captures, as in a ZipNum index. */
const BLOCK = 3000;
const DEFAULT_PAGE_SIZE = 5;
/** The most captures that an answer may have to hold at once, and that one step passes over. */
export const MAX_HELD = 100_000;

export class CdxQuery {
  readonly #collection: Collection;
  readonly #parameters: URLSearchParams;
  readonly #span: Span;
  readonly #from: string;
  readonly #to: string;
  readonly #pageSize: number;

  constructor(collection: Collection, parameters: URLSearchParams) {
    this.#collection = collection;
    this.#parameters = parameters;
    const url = parameters.get("url")?.trim();
    const matchType = parameters.get("matchType") || undefined;
    if (!url) throw new HttpError(400, 'the "url" parameter is required');
    if (matchType && !/^(?:exact|prefix|host|domain)$/.test(matchType))
      throw new HttpError(400, "matchType must be exact, prefix, host or domain");
    this.#from = this.#digits("from")?.padEnd(14, "0") ?? "0".repeat(14);
    this.#to = this.#digits("to")?.padEnd(14, "9") ?? "9".repeat(14);
    const span = urlSpan(url, matchType as MatchType | undefined);
    this.#span = span.from[0] === span.to[0] ? keySpan(span.from[0], this.#from, this.#to) : span;
    this.#pageSize = this.number("pageSize", 1) ?? DEFAULT_PAGE_SIZE;
  }

  flag(name: string): boolean {
    return /^(?:true|1|yes|on)$/i.test(this.#parameters.get(name) ?? "");
  }

  number(name: string, least = 0): number | undefined {
    const text = this.#parameters.get(name);
    if (!text) return undefined;
    if (!/^-?\d{1,15}$/.test(text) || Number(text) < least)
      throw new HttpError(
        400,
        `${name} must be a whole number${least > -Infinity ? ` of at least ${least}` : ""}`,
      );
    return Number(text);
  }

  async pageCounts(): Promise<{ pages: number; pageSize: number; blocks: number }> {
    let [blocks, after]: [number, Capture | undefined] = [0, undefined];
    for (
      ;
      (await this.#collection.index.page({ ...this.#span, after, limit: 1 })).length > 0;
      await yieldToEventLoop()
    ) {
      blocks++;
      if (!(after = await this.#advance(after, BLOCK, false))) break;
    }
    return { pages: Math.ceil(blocks / this.#pageSize), pageSize: this.#pageSize, blocks };
  }

  /** The captures in the order asked for, many at a time. `undefined` if `page` is past the last. */
  async captures(
    after?: PageQuery["after"],
    backwards = false,
  ): Promise<AsyncIterable<Capture[]> | undefined> {
    const sort = this.#parameters.get("sort");
    const reverse = backwards !== (sort === "reverse" || this.flag("reverse"));
    const page = this.number("page");
    const closest = this.#digits("closest");
    if (sort && sort !== "reverse" && !(sort === "closest" && closest) && sort !== "regular")
      throw new HttpError(400, 'sort must be reverse, or closest with a "closest" timestamp');
    if ((after || this.flag("showResumeKey")) && closest)
      throw new HttpError(400, "a resume key cannot be used with closest");
    if (after && page) throw new HttpError(400, "give either a page or a resume key");
    const size = page === undefined ? Infinity : this.#pageSize * BLOCK;
    let start = after;
    if (page) {
      start = await this.#advance(undefined, page * size, reverse);
      if (
        !start ||
        (await this.#collection.index.page({ ...this.#span, after: start, reverse, limit: 1 })).length === 0
      )
        return undefined;
    }
    if (!closest)
      return this.#inTime(this.#collection.pages({ ...this.#span, after: start, reverse }, 100), size);
    const isOneKey = this.#span.from[0] === this.#span.to[0] && page === undefined;
    const timestamp = lastMoment(closest);
    if (isOneKey) return this.#inTime(singly(nearest(this.#collection, this.#span.from[0], timestamp)), size);
    const all: Capture[] = [];
    for await (const captures of this.#inTime(
      this.#collection.pages({ ...this.#span, after: start }),
      size,
    )) {
      if (all.push(...captures) > MAX_HELD)
        throw new HttpError(
          400,
          `more than ${MAX_HELD} captures cannot be sorted by closeness; ask for pages`,
        );
    }
    return singly(all.sort(byCloseness(timestamp)));
  }

  /** A revisit's original, if the query asks for those. */
  async originalOf(capture: Capture): Promise<Capture | undefined> {
    if (capture.mime !== REVISIT || !this.flag("resolveRevisits")) return undefined;
    const record = await this.#collection.record(capture).catch(() => undefined);
    return record?.type === "revisit" ? originalOf(this.#collection, capture, record) : undefined;
  }

  #digits(name: string): string | undefined {
    const digits = this.#parameters.get(name)?.replace(/[-:TZ ]/g, "");
    if (digits && !/^\d{1,17}$/.test(digits))
      throw new HttpError(400, `${name} must be a timestamp of 1 to 14 digits`);
    return digits?.slice(0, 14) || undefined;
  }

  /** The capture that is `count` on from another, if there are so many. */
  async #advance(from: Capture | undefined, count: number, reverse: boolean): Promise<Capture | undefined> {
    let after = from;
    for (let left = count; left > 0; left -= MAX_HELD, await yieldToEventLoop()) {
      [after] = await this.#collection.index.page({
        ...this.#span,
        after,
        reverse,
        skip: Math.min(left, MAX_HELD) - 1,
        limit: 1,
      });
      if (!after) break;
    }
    return after;
  }

  async *#inTime(pages: AsyncIterable<Capture[]>, most: number): AsyncIterable<Capture[]> {
    let left = most;
    for await (const page of pages) {
      yield page.slice(0, left).filter(({ timestamp }) => timestamp >= this.#from && timestamp <= this.#to);
      if ((left -= page.length) <= 0) return;
    }
  }
}

async function* singly(captures: AsyncIterable<Capture> | Iterable<Capture>): AsyncIterable<Capture[]> {
  for await (const capture of captures) yield [capture];
}

/** A user's pattern, which runs in linear time. */
export function compilePattern(pattern: string): RE2JS {
  try {
    return RE2JS.compile(pattern);
  } catch (error) {
    throw new HttpError(
      400,
      `the filter is no regular expression that can be used here: ${messageOf(error)}`,
    );
  }
}
