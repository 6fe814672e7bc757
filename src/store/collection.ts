import { compileFilter, nodeEnvironment } from "../read/node/environment.js";
import { soundRecordAt } from "../read/node/sound-record.js";
import { yieldToEventLoop } from "../runtime/concurrency.js";
import { recordAt } from "../read/shortcuts.js";
import type { Source } from "../storage/source.js";
import { errorAt } from "../message/block.js";
import { joinStored } from "../tools/joined.js";
import type { WarcRecord } from "../warc/record-types.js";
import type { CollectionParts, Index, PageQuery, FileStore } from "./backend.js";
import { type Capture, keyOf, keySpan, type MatchType, prefixSpan, segmentsKey, urlSpan } from "./capture.js";
import { fileChanged } from "./checksum.js";
import type { SearchOptions, SearchResults, TextCapture } from "./text/results.js";

export interface CollectionSummary {
  readonly name: string;
  readonly files: number;
  /** The files' bytes. */
  readonly size: number;
  readonly captures: number;
  /** The timestamps of the earliest and the latest capture. */
  readonly first: string | undefined;
  readonly last: string | undefined;
}

const PAGE = 1000;
const MAX_SEGMENTS = 100_000;

/** A named set of archive files, and their index. */
export class Collection {
  readonly name: string;
  /** @internal */
  readonly index: Index;
  /** @internal */
  readonly files: FileStore;
  readonly #parts: CollectionParts;

  /** @internal */
  constructor(name: string, parts: CollectionParts) {
    this.name = name;
    this.index = parts.index;
    this.files = parts.files;
    this.#parts = parts;
  }

  /** @internal */
  async textPath(): Promise<string | undefined> {
    return this.#parts.textPath();
  }

  /** Searches titles and text, the best match first. `unindexed` counts the files that the text index lacks. */
  async search(words: string, options: SearchOptions = {}): Promise<SearchResults & { unindexed: number }> {
    const [path, { TextIndex }] = await Promise.all([this.textPath(), import("./text/reader.js")]);
    const files = (await this.index.files()).length;
    const index = path === undefined ? undefined : TextIndex.open(path);
    if (!index)
      throw new Error(
        `the collection ${this.name} has no text index; warcsmith reindex ${this.name} builds it`,
      );
    try {
      return { ...index.search(words, options), unindexed: files - index.files() };
    } finally {
      index.close();
    }
  }

  /** @internal The capture that is stored at a place. */
  async captureAt({ url, timestamp, file, offset }: TextCapture): Promise<Capture | undefined> {
    const key = keyOf(url);
    // The key of an answer to a POST has more in its query than the URL has.
    for (const span of [keySpan(key, timestamp, timestamp), prefixSpan(`${key.split("?", 1)[0]}?`)]) {
      for await (const page of this.pages(span, 16)) {
        const found = page.find((capture) => capture.offset === offset && capture.file === file);
        if (found) return found;
      }
    }
    return undefined;
  }

  async summary(): Promise<CollectionSummary> {
    const files = await this.index.files();
    const times = files.flatMap(({ first, last }) => (first ? [first, last!] : [])).sort();
    const sum = (field: "size" | "captures"): number => files.reduce((total, file) => total + file[field], 0);
    const { name } = this;
    return {
      name,
      files: files.length,
      size: sum("size"),
      captures: sum("captures"),
      first: times[0],
      last: times.at(-1),
    };
  }

  /** The captures of a URL, of `host/path*`, of `*.domain` or of `*`, in order of key and time. */
  async *captures(url = "*", matchType?: MatchType): AsyncGenerator<Capture, void> {
    for await (const page of this.pages(urlSpan(url, matchType))) yield* page;
  }

  /** @internal All the captures of a span, a page at a time. Other requests get their turn in between. */
  async *pages(
    query: Omit<PageQuery, "limit" | "skip">,
    firstSize: number = PAGE,
  ): AsyncGenerator<Capture[], void> {
    for (let [after, limit] = [query.after, firstSize]; ; limit = Math.min(PAGE, 8 * limit)) {
      const page = await this.index.page({ ...query, after, limit });
      if (page.length > 0) yield page;
      if (page.length < limit) return;
      after = page.at(-1);
      await yieldToEventLoop();
    }
  }

  /** A capture's record, with any later segments joined to it. There is nothing to close. */
  async record(capture: Capture): Promise<WarcRecord> {
    const first = await this.storedRecord(capture);
    if (first.segmentNumber !== 1) return first;
    const later = await this.segmentsOf(first);
    const segments = [{ size: first.contentLength, open: () => this.storedRecord(capture) }];
    let size = first.contentLength;
    for (const segment of later) {
      const record = await this.storedRecord(segment);
      if (record.type !== "continuation" || record.segmentNumber !== segments.length + 1) continue;
      segments.push({ size: record.contentLength, open: () => this.storedRecord(segment) });
      size += record.contentLength;
      if (record.segmentTotalLength === size) return (await joinStored(first, segments)) as WarcRecord;
    }
    const detail = `segment ${segments.length + 1} of the record is not in the collection`;
    throw errorAt(first.parts.place, { code: "incomplete-segments", detail });
  }

  /** @internal The index's rows for the segments after a record's first. */
  segmentsOf(first: WarcRecord): Promise<Capture[]> {
    return this.index.page({ ...prefixSpan(segmentsKey(first.id ?? "")), limit: MAX_SEGMENTS });
  }

  /** @internal The one record at a place. */
  async storedRecord({
    file: place,
    offset,
    length,
  }: Pick<Capture, "file" | "offset" | "length">): Promise<WarcRecord> {
    const hash = place.indexOf("#");
    const file = await this.files.get(hash < 0 ? place : place.slice(0, hash));
    if (!file) throw fileChanged(place, "is not in the collection's ledger");
    const open = (): Promise<Source> => this.files.open(file, hash < 0 ? undefined : place.slice(hash + 1));
    const source = await open();
    try {
      const record = source.kind === "local" && soundRecordAt(source, offset, length);
      if (record) return record;
    } finally {
      source.close();
    }
    const host = { platform: nodeEnvironment.platform, compileFilter, open };
    return (await recordAt(host, place, { offset, length })) as WarcRecord;
  }
}
