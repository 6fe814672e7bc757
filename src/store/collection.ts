// A collection of a store: its captures, their records, and text search.
import { errorAt } from "../message/block.js";
import { KIB } from "../message/bytes.js";
import { WarcsmithError } from "../message/error.js";
import { compileFilter, nodeEnvironment } from "../read/node/environment.js";
import { MAX_SMALL_RECORD, tryReadSmallRecord } from "../read/node/small-record.js";
import { tryOpenStreamedRecord } from "../read/node/streamed-record.js";
import { readRecordAt } from "../read/single-record.js";
import { yieldToEventLoop } from "../runtime/concurrency.js";
import type { Source } from "../storage/source.js";
import { joinStoredSegments } from "../tools/joined-record.js";
import type { WarcRecord } from "../warc/record-types.js";
import type { CollectionParts, FileStore, CaptureIndex, PageQuery } from "./backend.js";
import { type Capture, keyOf, keySpan, type MatchType, prefixSpan, segmentsKey, urlSpan } from "./capture.js";
import { fileChanged } from "./checksum.js";
import type { SearchOptions, SearchResults, TextCapture } from "./text/results.js";
import { CollectionView } from "./view.js";
import type { ReaderIdentity } from "./visibility.js";
import { unchangedFiles } from "./unchanged-files.js";
import type { SourceOptions } from "../tools/sources.js";

/** The size of a collection, and the period that it covers. */
export interface CollectionSummary {
  /** The collection's name. */
  readonly name: string;
  /** The number of archive files. */
  readonly files: number;
  /** The total size of the files, in bytes. */
  readonly size: number;
  /** The number of captures. */
  readonly captures: number;
  /** The 14-digit timestamp of the earliest capture, if there is any. */
  readonly first: string | undefined;
  /** The 14-digit timestamp of the latest capture, if there is any. */
  readonly last: string | undefined;
}

/** The request for which a collection is being read. */
export interface Requester {
  /** Throws if nobody is waiting for the answer any more. Long reads call it between their steps. */
  readonly throwIfCancelled: () => void;
  /** Set if the request may read much of the index. It does one piece of work when it is the request's turn. */
  readonly inTurn?: (<T>(work: () => Promise<T>) => Promise<T>) | undefined;
}

type RecordSpan = Pick<Capture, "file" | "offset" | "length">;

const MAX_PAGE_SIZE = 1000;
/** A request that takes turns reads smaller pages, since replay may have to wait for one. */
const MAX_PAGE_SIZE_IN_TURN = 250;
/** A caller that expects few captures starts with a small page. Each further page is this many times larger. */
const PAGE_GROWTH = 8;
const SMALL_PAGE_SIZE = 16;
const MAX_SEGMENTS = 100_000;
/** The `maxInMemory` for a caller that wants only headers. Reading less than this would save nothing. */
export const MAX_FOR_HEADERS: number = 64 * KIB;

/** A named set of archive files, with an index of their captures and one of their text. */
export class Collection {
  /** The collection's name in its store. */
  readonly name: string;
  /** @internal */
  readonly index: CaptureIndex;
  /** @internal */
  readonly files: FileStore;
  readonly #parts: CollectionParts;
  readonly #requester: Requester | undefined;

  /** @internal */
  constructor(name: string, parts: CollectionParts, requester?: Requester) {
    this.name = name;
    this.#requester = requester;
    this.index = indexFor(parts.index, requester);
    this.files = parts.files;
    this.#parts = parts;
  }

  /** @internal The part of the collection that a reader may see. This is how replay and the server read it. */
  viewFor(reader: ReaderIdentity, requester?: Requester): CollectionView {
    const forRequest = requester ? new Collection(this.name, this.#parts, requester) : this;
    return new CollectionView(forRequest, this, reader);
  }

  /** @internal Waits for the requester's turn, between pieces of long work that do not read the index. */
  async nextTurn(): Promise<void> {
    await this.#requester?.inTurn?.(() => Promise.resolve());
    this.#requester?.throwIfCancelled();
  }

  /** Counts the collection's files and captures. */
  async summary(): Promise<CollectionSummary> {
    const files = await this.index.files();
    const timestamps = files.flatMap(({ first, last }) => (first ? [first, last!] : [])).sort();
    const sum = (field: "size" | "captures"): number => files.reduce((total, file) => total + file[field], 0);
    return {
      name: this.name,
      files: files.length,
      size: sum("size"),
      captures: sum("captures"),
      first: timestamps[0],
      last: timestamps.at(-1),
    };
  }

  /** Lists the paths or URLs of the archive files. One that has changed since it was ingested goes to `onError`. */
  async filePaths(options: Pick<SourceOptions, "onError"> = {}): Promise<string[]> {
    const files = await unchangedFiles(this.files, await this.files.list(), options);
    return files.map((file) => this.files.locate(file));
  }

  /** Lists captures in order of key and time. `url` is a URL, `host/path*`, `*.domain`, or `*` for all of them. */
  async *captures(url = "*", matchType?: MatchType): AsyncGenerator<Capture, void> {
    for await (const page of this.pages(urlSpan(url, matchType))) yield* page;
  }

  /** Reads a capture's record, with any later segments joined to it. The record does not need to be closed. */
  async record(capture: Capture): Promise<WarcRecord> {
    const record = await this.#readRecord(capture, undefined);
    return record.segmentNumber === 1 ? this.#joinSegments(capture, record) : record;
  }

  /** @internal Like `record`, but a block of more than `maxInMemory` bytes is read and checked only when it is used. */
  async streamedRecord(capture: Capture, maxInMemory: number = MAX_SMALL_RECORD): Promise<WarcRecord> {
    const record = await this.#readRecord(capture, maxInMemory);
    return record.segmentNumber === 1 ? this.#joinSegments(capture, record) : record;
  }

  /**
   * Searches the titles and text of the captures, and returns the best matches first. `unindexed` is the number of the
   * collection's files that are not in the text index.
   */
  async search(words: string, options: SearchOptions = {}): Promise<SearchResults & { unindexed: number }> {
    const { TextIndex } = await import("./text/reader.js");
    const path = await this.textPath();
    const files = await this.index.files();
    const index = path === undefined ? undefined : TextIndex.open(path);
    if (!index) {
      const message = `the collection ${this.name} has no text index; warcsmith reindex ${this.name} builds it`;
      throw new WarcsmithError("no-text-index", message);
    }
    try {
      return { ...index.search(words, options), unindexed: files.length - index.fileCount() };
    } finally {
      index.close();
    }
  }

  /** @internal The path of the text index on this machine, if the collection has one. */
  async textPath(): Promise<string | undefined> {
    return this.#parts.textPath();
  }

  /** @internal All the captures of a span, a page at a time. It yields to the event loop between pages. */
  async *pages(
    query: Omit<PageQuery, "limit" | "skip">,
    firstPageSize: number = MAX_PAGE_SIZE,
  ): AsyncGenerator<Capture[], void> {
    let after = query.after;
    const maxPageSize = this.#requester?.inTurn ? MAX_PAGE_SIZE_IN_TURN : MAX_PAGE_SIZE;
    let limit = Math.min(firstPageSize, maxPageSize);
    for (;;) {
      this.#requester?.throwIfCancelled();
      const page = await this.index.page({ ...query, after, limit });
      const isLastPage = page.length < limit;
      after = page.at(-1);
      if (page.length > 0) yield page;
      if (isLastPage) return;
      limit = Math.min(maxPageSize, PAGE_GROWTH * limit);
      await yieldToEventLoop();
    }
  }

  /** @internal The capture of a URL that is stored at a given file and offset. */
  async captureAt({ url, timestamp, file, offset }: TextCapture): Promise<Capture | undefined> {
    const key = keyOf(url);
    // The key of a response to a POST has extra query parameters, so it is only found by the second span.
    const spans = [keySpan(key, timestamp, timestamp), prefixSpan(`${key.split("?", 1)[0]}?`)];
    for (const span of spans) {
      for await (const page of this.pages(span, SMALL_PAGE_SIZE)) {
        const capture = page.find((candidate) => candidate.offset === offset && candidate.file === file);
        if (capture) return capture;
      }
    }
    return undefined;
  }

  /** @internal The index rows of the continuation records that follow a record's first segment. */
  segmentsOf(first: WarcRecord): Promise<Capture[]> {
    return this.index.page({ ...prefixSpan(segmentsKey(first.id ?? "")), limit: MAX_SEGMENTS });
  }

  /** @internal The single record at a file and offset, without its later segments. A large one is streamed. */
  storedRecord(location: RecordSpan): Promise<WarcRecord> {
    return this.#readRecord(location, MAX_SMALL_RECORD);
  }

  /** Without `maxInMemory`, the record is read as `readRecord` reads it. */
  async #readRecord(location: RecordSpan, maxInMemory: number | undefined): Promise<WarcRecord> {
    const throwIfCancelled = this.#requester?.throwIfCancelled;
    throwIfCancelled?.();
    const { offset, length } = location;
    const { name, entry } = splitArchiveName(location.file);
    const file = await this.files.get(name);
    if (!file) throw fileChanged(location.file, "is not in the collection's ledger");
    const open = (): Promise<Source> => this.files.open(file, entry);

    // The fast path reads an undamaged record of a local file synchronously.
    const source = await open();
    try {
      const maySuitFastPath = source.kind === "local" && length <= (maxInMemory ?? Infinity);
      const small = maySuitFastPath && tryReadSmallRecord(source, offset, length);
      if (small) return small;
      if (maxInMemory !== undefined) {
        const streamed = await tryOpenStreamedRecord(
          source,
          { offset, length, open, throwIfCancelled },
          maxInMemory,
        );
        if (streamed) return streamed;
      }
    } finally {
      source.close();
    }
    const environment = { platform: nodeEnvironment.platform, compileFilter, open };
    return (await readRecordAt(environment, location.file, { offset, length })) as WarcRecord;
  }

  async #joinSegments(capture: Capture, first: WarcRecord): Promise<WarcRecord> {
    const segments = [{ size: first.contentLength, open: () => this.storedRecord(capture) }];
    let totalSize = first.contentLength;
    for (const segment of await this.segmentsOf(first)) {
      // Only the header is needed here.
      const record = await this.#readRecord(segment, MAX_FOR_HEADERS);
      if (record.type !== "continuation" || record.segmentNumber !== segments.length + 1) continue;
      segments.push({ size: record.contentLength, open: () => this.storedRecord(segment) });
      totalSize += record.contentLength;
      if (record.segmentTotalLength === totalSize)
        return (await joinStoredSegments(first, segments)) as WarcRecord;
    }
    const detail = `segment ${segments.length + 1} of the record is not in the collection`;
    throw errorAt(first.parts.filePosition, { code: "incomplete-segments", detail });
  }

  /** @internal Where `readWarc` finds the archive that a capture is in. `entry` is its name inside a WACZ. */
  async archiveOf(capture: Capture): Promise<{ path: string; entry: string | undefined }> {
    const { name, entry } = splitArchiveName(capture.file);
    return { path: this.files.locate((await this.files.get(name))!), entry };
  }
}

/** Splits a capture's `file`, which is `NAME#ENTRY` for an archive inside a WACZ. */
function splitArchiveName(archive: string): { name: string; entry: string | undefined } {
  const hash = archive.indexOf("#");
  if (hash < 0) return { name: archive, entry: undefined };
  return { name: archive.slice(0, hash), entry: archive.slice(hash + 1) };
}

/** An index whose every read waits for the requester's turn, if it has to take turns. */
function indexFor(index: CaptureIndex, requester: Requester | undefined): CaptureIndex {
  if (!requester?.inTurn) return index;
  const { inTurn, throwIfCancelled } = requester;
  const read = <T>(work: () => Promise<T>): Promise<T> =>
    inTurn(() => {
      throwIfCancelled();
      return work();
    });
  return {
    page: (query) => read(() => index.page(query)),
    files: () => read(() => index.files()),
    tallies: (facet, limit) => read(() => index.tallies(facet, limit)),
  };
}
