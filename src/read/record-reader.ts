// The iterator that `readWarc` returns.
import type { Filter } from "../filter/compile.js";
import type { ReadContext } from "../message/block.js";
import type { Source } from "../storage/source.js";
import { HttpRecord } from "../warc/http-record.js";
import type { BaseRecord, RecordParts } from "../warc/record.js";
import { recordFactory, typeNameOf } from "../warc/record-types.js";
import { Archive } from "./archive.js";
import type { FramedRecord } from "./framed-record.js";
import { type ArchivePart, partsOf } from "./parts.js";
import { checkCount, contextOf, type Reader, type ReaderEnvironment, type ReadOptions } from "./reader.js";
import { RecordCursor } from "./record-cursor.js";

type NextRecord = IteratorResult<BaseRecord, undefined>;

/** After this many records, the reader checks whether it is time to yield to the event loop. */
const RECORDS_PER_CLOCK_CHECK = 64;
const DONE: NextRecord = Object.freeze({ done: true, value: undefined });

/**
 * Opens a source, reads each archive in it, and yields the records that the options select. It is not an async generator,
 * because most records are already in memory, and a generator would spend as long on promises as the parser does on them.
 */
export class RecordReader<Input> implements Reader<BaseRecord> {
  readonly #environment: ReaderEnvironment<Input>;
  readonly #input: Input;
  readonly #options: ReadOptions;
  readonly #context: ReadContext;
  readonly #makeRecord: (parts: RecordParts) => BaseRecord;
  readonly #types: ReadonlySet<string> | undefined;
  readonly #filter: Filter | undefined;
  /** The opened input, which may be a WACZ package. */
  #source: Source | undefined;
  /** The archives in `#source`. */
  #parts: AsyncGenerator<ArchivePart, void> | undefined;
  /** The one of those archives that is being read. */
  #partSource: Source | undefined;
  #cursor: RecordCursor | undefined;
  /** Settles when the last queued call of `next` or `close` has finished. It is `undefined` while there is none. */
  #lastCall: Promise<unknown> | undefined;
  #recordCount = 0;
  #isClosed = false;
  /** Lets `close` interrupt a read that is waiting for a stream or a server. */
  #closeController: AbortController | undefined;

  constructor(environment: ReaderEnvironment<Input>, input: Input, options: ReadOptions) {
    const { filter } = options;
    checkCount("offset", options.offset, 0);
    checkCount("length", options.length, 0);
    checkCount("threads", options.threads, 1);
    this.#environment = environment;
    this.#input = input;
    this.#options = options;
    this.#context = contextOf(options, environment.platform);
    this.#filter = typeof filter === "string" ? environment.compileFilter(filter) : filter;
    this.#makeRecord = recordFactory(options.recordTypes);
    this.#types = options.types && new Set(options.types.map((type) => type.toLowerCase()));
  }

  [Symbol.asyncIterator](): this {
    return this;
  }

  next(): Promise<NextRecord> {
    if (!this.#lastCall) {
      try {
        const value = this.#nextBuffered();
        if (value) return Promise.resolve({ done: false, value });
      } catch (error) {
        return this.#enqueue(() => Promise.reject(error as Error));
      }
    }
    return this.#enqueue(() =>
      this.#nextWithWaiting().catch((error: unknown) => {
        if (this.#closeController?.signal.aborted) return DONE;
        throw error;
      }),
    );
  }

  async return(): Promise<NextRecord> {
    await this.close();
    return DONE;
  }

  close(): Promise<void> {
    // An earlier call may be waiting for a stream that has stalled.
    if (this.#lastCall) this.#closeController?.abort();
    return this.#enqueue(async () => {
      // The reader owns a stream that it was given, so it closes the stream even if it never read from it.
      const mayBeStream = typeof this.#input === "object" && !(this.#input instanceof URL);
      if (mayBeStream && !this.#isClosed) this.#source ??= await this.#environment.open(this.#input, {});
      await this.#release();
    });
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }

  /** Runs a call after the earlier calls have finished. If it fails, the reader closes. */
  #enqueue<T>(call: () => Promise<T>): Promise<T> {
    const previousCall = this.#lastCall;
    const run = async (): Promise<T> => {
      try {
        await previousCall;
        return await call();
      } catch (error) {
        await this.#release();
        this.#options.signal?.throwIfAborted();
        throw error;
      } finally {
        if (this.#lastCall === settled) this.#lastCall = undefined;
      }
    };
    const result = run();
    const settled = result.catch(() => undefined);
    this.#lastCall = settled;
    return result;
  }

  /** The next selected record, if it is already in memory and the event loop does not need a turn. */
  #nextBuffered(): BaseRecord | undefined {
    while (this.#cursor) {
      this.#recordCount++;
      const source = this.#partSource!;
      if (
        this.#recordCount % RECORDS_PER_CLOCK_CHECK === 0 &&
        source.kind === "local" &&
        source.shouldYield()
      )
        break;
      const framed = this.#cursor.nextBuffered();
      if (!framed) break;
      const record = this.#selectRecord(framed);
      if (record) return record;
    }
    return undefined;
  }

  async #nextWithWaiting(): Promise<NextRecord> {
    while (!this.#isClosed) {
      this.#cursor ??= await this.#openNextPart();
      const cursor = this.#cursor;
      if (!cursor) break;
      if (this.#partSource!.kind === "local") await this.#partSource!.yieldIfDue();
      const framed = await cursor.next();
      if (!framed) {
        this.#cursor = undefined;
        await cursor.close();
        continue;
      }
      const value = this.#selectRecord(framed) ?? this.#nextBuffered();
      if (value) return { done: false, value };
    }
    await this.#release();
    return DONE;
  }

  /** Builds the record and reports its quirks. Returns `undefined` if `types` or `filter` leaves it out. */
  #selectRecord(framed: FramedRecord): BaseRecord | undefined {
    const { signal, onProgress } = this.#options;
    const types = this.#types;
    const source = this.#partSource!;
    signal?.throwIfAborted();
    onProgress?.({ ...framed.filePosition, size: source.kind === "local" ? source.size : undefined });
    const record = this.#makeRecord(framed);
    if (types && !types.has(record.type) && !types.has(typeNameOf(record).toLowerCase())) return undefined;
    if (this.#filter && !this.#filter(record)) return undefined;
    const { warn } = this.#context;
    if (!warn) return record;
    for (const quirk of framed.head.quirks()) warn(quirk, framed.filePosition);
    // Parsing the HTTP header reports its quirks too, even if the caller never calls `http()`.
    if (record instanceof HttpRecord) record.tryHttp();
    return record;
  }

  async #openParts(): Promise<AsyncGenerator<ArchivePart, void>> {
    const options = this.#options;
    // Only a stream or a server can stall. A local file goes without an AbortController, which takes time to load.
    const isLocalPath = typeof this.#input === "string" && !this.#input.includes("://");
    if (!isLocalPath) this.#closeController = new AbortController();
    const closeSignal = this.#closeController?.signal;
    const signal =
      options.signal && closeSignal ? AbortSignal.any([options.signal, closeSignal]) : closeSignal;
    const source = await this.#environment.open(this.#input, { ...options, signal });
    this.#source = source;
    return partsOf(source, { ...options, entry: options.entry ?? source.entry }, this.#environment.unzip);
  }

  async #openNextPart(): Promise<RecordCursor | undefined> {
    const { offset: start = 0, length = Infinity, threads, onDamage, signal } = this.#options;
    const { platform, warn } = this.#context;
    signal?.throwIfAborted();
    this.#parts ??= await this.#openParts();
    const { value: part } = await this.#parts.next();
    if (!part) return undefined;
    const { source, stored } = part;
    this.#partSource = source;
    const archive = await Archive.open(source, stored, {
      start,
      end: start + length,
      platform,
      readAhead: this.#environment.readAhead?.(threads),
      onPadding: (offset) =>
        warn?.({ code: "padding", detail: "skipped padding between members" }, { file: source.name, offset }),
    });
    return RecordCursor.open(archive, start, this.#context, onDamage);
  }

  /** Closes everything that the reader has opened. */
  async #release(): Promise<void> {
    const cursor = this.#cursor;
    const source = this.#source;
    this.#isClosed = true;
    this.#cursor = undefined;
    this.#source = undefined;
    try {
      await cursor?.close();
      await this.#parts?.return();
    } finally {
      source?.close();
    }
  }
}
