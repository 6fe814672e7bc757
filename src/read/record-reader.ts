import type { Filter } from "../filter/compile.js";
import type { Context } from "../message/block.js";
import { HttpRecord } from "../warc/http-record.js";
import type { BaseRecord, RecordParts } from "../warc/record.js";
import { recordMaker, typeNameOf } from "../warc/record-types.js";
import { Archive } from "./archive.js";
import type { Frame } from "./frame.js";
import { type Part, partsOf } from "./parts.js";
import { checkCount, contextOf, type ReaderEnvironment, type Reader, type ReadOptions } from "./reader.js";
import { RecordScanner } from "./scanner.js";
import type { Source } from "../storage/source.js";

type Result = IteratorResult<BaseRecord, undefined>;

/** How many records go by between looks at the clock, to see if the event loop is due a turn. */
const BURST = 64;
const DONE: Result = Object.freeze({ done: true, value: undefined });

/**
 * The iterator behind `readWarc`. It is written by hand because most records are already in memory, and an async
 * generator would spend as long on promises as the parser does on the record.
 */
export class RecordReader<Given> implements Reader<BaseRecord> {
  readonly #host: ReaderEnvironment<Given>;
  readonly #given: Given;
  readonly #options: ReadOptions;
  readonly #context: Context;
  readonly #make: (parts: RecordParts) => BaseRecord;
  readonly #types: ReadonlySet<string> | undefined;
  readonly #filter: Filter | undefined;
  /** What was opened, its archives, and the one of them that is being read. */
  #opened: Source | undefined;
  #parts: AsyncGenerator<Part, void> | undefined;
  #source: Source | undefined;
  #scanner: RecordScanner | undefined;
  /** Settles when the calls so far are over. Calls take turns. */
  #busy: Promise<unknown> | undefined;
  #burst = 0;
  #closed = false;
  #closing: AbortController | undefined;

  constructor(host: ReaderEnvironment<Given>, given: Given, options: ReadOptions) {
    checkCount("offset", options.offset, 0);
    checkCount("length", options.length, 0);
    checkCount("threads", options.threads, 1);
    this.#host = host;
    this.#given = given;
    this.#options = options;
    this.#context = contextOf(options, host.platform);
    this.#filter = typeof options.filter === "string" ? host.compileFilter(options.filter) : options.filter;
    this.#make = recordMaker(options.recordTypes);
    this.#types = options.types && new Set(options.types.map((type) => type.toLowerCase()));
  }

  [Symbol.asyncIterator](): this {
    return this;
  }

  next(): Promise<Result> {
    if (!this.#busy) {
      try {
        const value = this.#nextInView();
        if (value) return Promise.resolve({ done: false, value });
      } catch (error) {
        return this.#inTurn(() => Promise.reject(error as Error));
      }
    }
    return this.#inTurn(() =>
      this.#nextAfterWaiting().catch((error: unknown) => {
        if (this.#closing?.signal.aborted) return DONE;
        throw error;
      }),
    );
  }

  async return(): Promise<Result> {
    await this.close();
    return DONE;
  }

  close(): Promise<void> {
    if (this.#busy) this.#closing?.abort(); // A call may be waiting on a stream that has stalled.
    return this.#inTurn(async () => {
      // A stream that was handed over is closed even if it was never read.
      const unread =
        !this.#closed && !this.#opened && typeof this.#given === "object" && !(this.#given instanceof URL);
      if (unread) this.#opened = await this.#host.open(this.#given, {});
      await this.#shut();
    });
  }

  /** Runs some work after the calls before it. If it fails, the reader closes. */
  #inTurn<T>(work: () => Promise<T>): Promise<T> {
    const before = this.#busy;
    const run = async (): Promise<T> => {
      try {
        await before;
        return await work();
      } catch (error) {
        await this.#shut();
        this.#options.signal?.throwIfAborted();
        throw error;
      } finally {
        if (this.#busy === over) this.#busy = undefined;
      }
    };
    const result = run();
    const over = (this.#busy = result.catch(() => undefined));
    return result;
  }

  #nextInView(): BaseRecord | undefined {
    while (this.#scanner) {
      if (++this.#burst % BURST === 0 && this.#source!.kind === "local" && this.#source!.isDue()) break;
      const frame = this.#scanner.nextInView();
      if (!frame) break;
      const record = this.#toRecord(frame);
      if (record) return record;
    }
    return undefined;
  }

  async #nextAfterWaiting(): Promise<Result> {
    while (!this.#closed && (this.#scanner ??= await this.#nextScanner())) {
      if (this.#source!.kind === "local") await this.#source!.pause();
      const scanner = this.#scanner;
      const frame = await scanner.next();
      if (!frame) {
        this.#scanner = undefined;
        await scanner.close();
        continue;
      }
      const value = this.#toRecord(frame) ?? this.#nextInView();
      if (value) return { done: false, value };
    }
    await this.#shut();
    return DONE;
  }

  /** `undefined` for a record that the options leave out. */
  #toRecord(frame: Frame): BaseRecord | undefined {
    const { signal, onProgress } = this.#options;
    const types = this.#types;
    signal?.throwIfAborted();
    onProgress?.({ ...frame.place, size: this.#source!.kind === "local" ? this.#source!.size : undefined });
    const record = this.#make(frame);
    if (types && !types.has(record.type) && !types.has(typeNameOf(record).toLowerCase())) return undefined;
    if (this.#filter && !this.#filter(record)) return undefined;
    const { warn } = this.#context;
    if (!warn) return record;
    for (const quirk of frame.head.quirks()) warn(quirk, frame.place);
    // Whoever listens for quirks hears of HTTP's too, whether or not they call `http()`.
    if (record instanceof HttpRecord) record.tryHttp();
    return record;
  }

  async #nextScanner(): Promise<RecordScanner | undefined> {
    const { offset: start = 0, length = Infinity, threads, onDamage, signal } = this.#options;
    const { platform, warn } = this.#context;
    signal?.throwIfAborted();
    if (!this.#parts) {
      // Only a stream or a server can stall, and an AbortController takes time to load.
      if (typeof this.#given !== "string" || this.#given.includes("://"))
        this.#closing = new AbortController();
      const stop =
        signal && this.#closing ? AbortSignal.any([signal, this.#closing.signal]) : this.#closing?.signal;
      const opened = (this.#opened = await this.#host.open(this.#given, { ...this.#options, signal: stop }));
      this.#parts = partsOf(
        opened,
        { ...this.#options, entry: this.#options.entry ?? opened.entry },
        this.#host.unzip,
      );
    }
    const part = (await this.#parts.next()).value;
    if (!part) return undefined;
    const source = (this.#source = part.source);
    const archive = await Archive.open(source, part.stored, {
      start,
      end: start + length,
      platform,
      readAhead: this.#host.readAhead?.(threads),
      onPadding: (offset) =>
        warn?.({ code: "padding", detail: "skipped padding between members" }, { file: source.name, offset }),
    });
    return RecordScanner.open(archive, start, this.#context, onDamage);
  }

  async #shut(): Promise<void> {
    const scanner = this.#scanner;
    const opened = this.#opened;
    this.#closed = true;
    this.#scanner = this.#opened = undefined;
    try {
      await scanner?.close();
      await this.#parts?.return();
    } finally {
      opened?.close();
    }
  }
}
