// A collection as one reader sees it. Replay and the server reach captures only through this class.
import { createHash } from "node:crypto";
import type { ThreadPool } from "../threads/pool.js";
import type { RevisitRecord, WarcRecord } from "../warc/record-types.js";
import type { WarcWriter } from "../write/writer.js";
import type { PageQuery } from "./backend.js";
import { referenceOf } from "../cdx/revisit-rules.js";
import { type Capture, EVERYTHING } from "./capture.js";
import { CaptureCounter, type Facet, type FacetTally, mostFrequent } from "./facets.js";
import type { Collection, CollectionSummary } from "./collection.js";
import { confirmedBy, OriginalFinder, originalOf } from "./revisits.js";
import type { TextCapture } from "./text/results.js";
import type { TextView } from "./text/view.js";
import { type ReaderIdentity, type VisibilityTest, visibilityTest } from "./visibility.js";

/** The result of testing every capture of a collection for visibility. */
interface VisibilityScan {
  /** The number and dates of the visible captures. */
  readonly totals: Pick<CollectionSummary, "captures" | "first" | "last">;
  readonly tallies: FacetTally[];
  readonly hidden: Capture[];
}

/**
 * The captures of a collection that one reader may see. A hidden capture is absent from every result, as if it had
 * never been ingested.
 *
 * If the reader sees everything, each method calls the collection directly. Otherwise, the counts and the text index
 * need one pass over the whole capture index, which is made at most once for each view.
 */
export class CollectionView {
  readonly name: string;
  readonly #collection: Collection;
  /** The collection apart from any request. The search for originals keeps it for later requests to use. */
  readonly #shared: Collection;
  readonly #isVisible: VisibilityTest | undefined;
  #version: Promise<string> | undefined;
  #scan: Promise<VisibilityScan> | undefined;

  constructor(collection: Collection, shared: Collection, reader: ReaderIdentity) {
    this.name = collection.name;
    this.#collection = collection;
    this.#shared = shared;
    this.#isVisible = visibilityTest(reader, collection.name);
  }

  /** An object that views share only if they hide the same captures of one collection. */
  get cacheScope(): object {
    return this.#isVisible ? this : this.#collection.files;
  }

  /** A text that differs once a file has been added or dropped. It is worked out once for each view. */
  version(): Promise<string> {
    this.#version ??= this.#collection.index
      .files()
      .then((files) => createHash("sha256").update(JSON.stringify(files)).digest("base64"));
    return this.#version;
  }

  /** Lets other requests run, between pieces of long work that do not read the index. */
  nextTurn(): Promise<void> {
    return this.#collection.nextTurn();
  }

  /** One page of captures, in order of key and time. */
  page(query: PageQuery): Promise<Capture[]> {
    return this.#isVisible ? this.#filteredPage(query) : this.#collection.index.page(query);
  }

  /** All the captures of a span, a page at a time. No page is empty. */
  pages(query: Omit<PageQuery, "limit" | "skip">, firstPageSize?: number): AsyncGenerator<Capture[], void> {
    const pages = this.#collection.pages(query, firstPageSize);
    return this.#isVisible ? filterPages(pages, this.#isVisible) : pages;
  }

  /** Every capture, in order of key and time. */
  async *captures(): AsyncGenerator<Capture, void> {
    for await (const page of this.pages(EVERYTHING)) yield* page;
  }

  /** The capture of a URL that is stored at a given file and offset. */
  async captureAt(location: TextCapture): Promise<Capture | undefined> {
    const capture = await this.#collection.captureAt(location);
    const isHidden = capture && this.#isVisible?.(capture) === false;
    return isHidden ? undefined : capture;
  }

  /**
   * The record of a capture that this view returned, with any later segments joined to it. A block of more than
   * `maxInMemory` bytes is read and checked only when it is used.
   */
  record(capture: Capture, maxInMemory?: number): Promise<WarcRecord> {
    return this.#collection.streamedRecord(capture, maxInMemory);
  }

  /** The record of a capture that this view returned, exactly as it is stored. */
  storedRecord(capture: Capture): Promise<WarcRecord> {
    return this.#collection.storedRecord(capture);
  }

  /** The capture that holds a revisit's payload. */
  originalOf(capture: Capture, revisit: RevisitRecord): Promise<Capture | undefined> {
    return originalOf(this.#shared, capture, revisit, this.#isVisible);
  }

  /** The other revisits that lead from a revisit to its original, followed by that original. It is empty if there is none. */
  async chainOf(capture: Capture, revisit: RevisitRecord): Promise<Capture[]> {
    const finder = new OriginalFinder(this.#shared, { isVisible: this.#isVisible });
    return (await finder.chain(capture, referenceOf(revisit))) ?? [];
  }

  /** For a 304 response that was not stored as a revisit, the earlier capture that it says is still current. */
  confirmedBy(capture: Capture): Promise<Capture | undefined> {
    return confirmedBy(this.#shared, capture, this.#isVisible);
  }

  /** The number and dates of the captures. The number and size of the files are those of the whole collection. */
  async summary(): Promise<CollectionSummary> {
    const summary = await this.#collection.summary();
    const scan = await this.#visibilityScan();
    return { ...summary, ...scan?.totals };
  }

  /** A facet's most frequent values, the most frequent first. */
  async tallies(facet: Facet, limit: number): Promise<FacetTally[]> {
    const scan = await this.#visibilityScan();
    return scan ? mostFrequent(scan.tallies, facet, limit) : this.#collection.index.tallies(facet, limit);
  }

  /** The text index, whose queries run on `threads` because they block. */
  async textIndex(threads: ThreadPool): Promise<TextView> {
    const { openTextView } = await import("./text/view.js");
    const scan = await this.#visibilityScan();
    return openTextView(this.#collection, scan?.hidden ?? [], threads);
  }

  /** Writes captures that this view returned, together with the other records that are needed to replay them. */
  async writeExcerpt(captures: AsyncIterable<Capture>, writer: WarcWriter): Promise<void> {
    const { writeExcerpt } = await import("./excerpt.js");
    await writeExcerpt(this.#collection, this, captures, writer);
  }

  /** `skip` and `limit` count visible captures only, so the index cannot apply them. */
  async #filteredPage({ limit, skip = 0, ...query }: PageQuery): Promise<Capture[]> {
    const end = skip + limit;
    const visible: Capture[] = [];
    for await (const page of this.pages(query, end)) {
      for (const capture of page) visible.push(capture);
      if (visible.length >= end) break;
    }
    return visible.slice(skip, end);
  }

  /** `undefined` if the reader sees everything. */
  #visibilityScan(): Promise<VisibilityScan> | undefined {
    if (this.#isVisible) this.#scan ??= scanVisibility(this.#collection, this.#isVisible);
    return this.#scan;
  }
}

async function* filterPages(
  pages: AsyncIterable<Capture[]>,
  isVisible: VisibilityTest,
): AsyncGenerator<Capture[], void> {
  for await (const page of pages) {
    const visible = page.filter(isVisible);
    if (visible.length > 0) yield visible;
  }
}

async function scanVisibility(collection: Collection, isVisible: VisibilityTest): Promise<VisibilityScan> {
  const census = new CaptureCounter();
  const hidden: Capture[] = [];
  for await (const capture of collection.captures()) {
    if (isVisible(capture)) census.count(capture);
    else hidden.push(capture);
  }
  const { captures, first, last } = census;
  return { totals: { captures, first, last }, tallies: census.takeTallies(), hidden };
}
