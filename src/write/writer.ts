// The writer that `createWarc` returns. A record passes through `prepare.ts`, `encode.ts`, `queue.ts` and `files.ts`.
/// <reference lib="esnext.disposable" preserve="true" />
import { DICTIONARY_MAGIC } from "../codecs/zstd-frame.js";
import { concat, KIB } from "../message/bytes.js";
import { WarcsmithError } from "../message/error.js";
import { resolveLimits } from "../message/limits.js";
import { WarcError } from "../message/problem.js";
import { VERSION } from "../runtime/version.js";
import { BaseRecord } from "../warc/record.js";
import { type Compression, encodeUint32 } from "./compression.js";
import {
  encodeAsStream,
  encodeCopy,
  type EncodedRecord,
  type EncodeOptions,
  encodeRecord,
  MAX_BUFFERED_BLOCK,
} from "./encode.js";
import { exchangeRecords } from "./exchange.js";
import { type FieldPair, InvalidRecord, toFields } from "./fields.js";
import { OutputFiles, type Written } from "./files.js";
import type { FieldsInit, NewExchange, NewRecord } from "./new-record.js";
import { checkWriteOptions, type WriteOptions, type WriterEnvironment } from "./options.js";
import { checkNewRecord, type PreparedRecord, type RecordSettings } from "./prepare.js";
import { WriteQueue } from "./queue.js";
import { type Sink, STREAM_NAME } from "./sink.js";
import { discardBody } from "./spool.js";
import { versionNumber } from "./warc-fields.js";

/** The size of a streamed body is unknown until it has been read, so the queue counts it as this much. */
const ASSUMED_STREAM_SIZE = 256 * KIB;

/** Writes records to a WARC file in the order of the calls. `createWarc` makes one. */
export class WarcWriter implements AsyncDisposable {
  readonly #settings: RecordSettings;
  readonly #encodeOptions: EncodeOptions;
  readonly #dictionary: Uint8Array | undefined;
  readonly #warcinfoFields: FieldPair[] | undefined;
  readonly #files: OutputFiles;
  readonly #queue: WriteQueue;
  /** The result of the first call of `close` or `abort`. */
  #ending: Promise<void> | undefined;
  #hasEnded = false;

  /** @internal `openSink` opens the first file and, if files are rotated, each later one. */
  constructor(
    environment: WriterEnvironment,
    openSink: () => Sink,
    compression: Compression,
    options: WriteOptions,
  ) {
    checkWriteOptions(options, compression);
    const { level, dictionary, threads, maxFileSize = Infinity } = options;
    this.#settings = {
      version: `WARC/${options.version ?? "1.1"}`,
      digestAlgorithm: options.digest ?? "sha1",
      segmentSize: options.segmentSize,
      context: { limits: resolveLimits(), platform: environment.platform, warn: undefined },
      createScratch: environment.createScratch,
    };
    this.#dictionary = dictionary;
    const warcinfo = options.warcinfo ?? (maxFileSize < Infinity ? [] : undefined);
    this.#warcinfoFields = warcinfo && checkedWarcinfoFields(warcinfo, this.#settings);
    const compressor =
      compression === "none"
        ? undefined
        : environment.createCompressor({ compression, level, dictionary, threads });
    this.#encodeOptions = { compression, compressor, recompress: level !== undefined };
    this.#files = new OutputFiles(openSink, maxFileSize, (name) => this.#preambleFor(name));
    this.#queue = new WriteQueue(this.#files, () => environment.yieldToOtherWork(), options.sync ?? false);
  }

  /** The size of the current file in bytes, counting only the writes that have resolved. */
  get position(): number {
    return this.#files.committed;
  }

  /** The final names of the files so far. The last one is the current file. */
  get files(): readonly string[] {
    return this.#files.names;
  }

  /** Resolves when the writer has room for more records. To limit memory, await it between writes that you do not await. */
  get ready(): Promise<void> {
    return this.#queue.waitForRoom();
  }

  /** Resolves when every write so far has either finished or failed. */
  get idle(): Promise<void> {
    return this.#queue.waitUntilIdle();
  }

  /** Resolves with the error if the output fails, as on a full disk. Nothing more can be written then. It never rejects. */
  get failed(): Promise<WarcError> {
    return this.#queue.outputFailed;
  }

  /**
   * Writes a new record, or copies a record from a reader byte for byte. It resolves when the record has left this
   * process. If the record is refused or its body fails, the file is unchanged and the writer stays usable.
   */
  async write(record: NewRecord | BaseRecord): Promise<Written> {
    this.#checkOpen();
    // A record that is split into segments is located by its first segment.
    const [written] = await (record instanceof BaseRecord ? this.#queueCopy(record) : this.#queueNew(record));
    return written!;
  }

  /** Writes a response and its request, linked to each other and next to each other in one file. */
  async writeExchange(exchange: NewExchange): Promise<{ request: Written; response: Written }> {
    this.#checkOpen();
    const { response, request } = exchangeRecords(exchange);
    // Both are checked before either body is read.
    const encodeResponse = this.#check(response);
    const encodeRequest = this.#check(request);
    const responseSegments = encodeResponse();
    const encoded = allOrNone([responseSegments, encodeRequest()]);
    const keepTogether = this.#settings.segmentSize === undefined;
    const written = await this.#queue.add(encoded, bodySizeOf(response) + bodySizeOf(request), keepTogether);
    const requestIndex = (await responseSegments).length;
    return { response: written[0]!, request: written[requestIndex]! };
  }

  /**
   * Writes many records, compressing them on all cores, and returns their number. After a failure it takes no more
   * records, but it still writes those that it has already taken.
   */
  async writeAll(
    records: Iterable<NewRecord | BaseRecord> | AsyncIterable<NewRecord | BaseRecord>,
  ): Promise<number> {
    const failures: unknown[] = [];
    const noteFailure = (error: unknown): void => {
      failures.push(error);
    };
    let count = 0;
    let lastWrite: Promise<unknown> | undefined;
    for await (const record of records) {
      lastWrite = this.write(record).catch(noteFailure);
      // This awaits even when there is room, so that a record that was refused at once is noticed before the next one.
      await (this.#queue.isFull ? this.ready : undefined);
      if (failures.length > 0) break;
      count++;
    }
    await lastWrite;
    await this.#queue.waitUntilIdle();
    if (failures.length > 0) throw failures[0];
    return count;
  }

  /** Finishes the pending writes, syncs the file and gives it its final name. */
  close(): Promise<void> {
    this.#ending ??= this.#end(async () => {
      if (this.#queue.failure) throw this.#queue.failure.error;
      await this.#files.close();
    });
    return this.#ending;
  }

  /**
   * Stops writing without completing the file. Pending writes are rejected. The file remains as `NAME.open` with the
   * records that were written so far, unless `discard` is set.
   */
  async abort({ discard = false }: { readonly discard?: boolean } = {}): Promise<void> {
    const reason = new WarcsmithError("aborted", "the writer was aborted");
    this.#queue.fail(reason);
    this.#ending ??= this.#end(() => Promise.resolve());
    await this.#ending.catch(() => undefined);
    await this.#files.abort(discard, reason);
  }

  /**
   * Aborts the writer at the end of an `await using` block, unless `close` has been called. Disposal is not told whether
   * the block threw, so only an explicit `close` marks the file as complete.
   */
  async [Symbol.asyncDispose](): Promise<void> {
    if (!this.#ending) await this.abort();
    // If `close` has already failed, its caller has had the error, and it is not thrown a second time.
    else if (!this.#hasEnded) await this.#ending;
  }

  async #end(finishFile: () => Promise<void>): Promise<void> {
    try {
      await this.#queue.waitUntilIdle();
      await finishFile();
    } finally {
      await this.#encodeOptions.compressor?.close();
      this.#hasEnded = true;
    }
  }

  #checkOpen(): void {
    if (this.#queue.failure) throw this.#queue.failure.error;
    if (this.#ending) throw new WarcsmithError("closed", "the writer is closed");
  }

  #queueNew(record: NewRecord): Promise<Written[]> {
    const encode = this.#check(record);
    return this.#queue.add(encode(), bodySizeOf(record), false);
  }

  #queueCopy(record: BaseRecord): Promise<Written[]> {
    const { encoded, needsReader } = encodeCopy(record, this.#encodeOptions, this.#settings.createScratch);
    const records = encoded.then((copy) => [copy]);
    const written = this.#queue.add(records, Math.min(record.contentLength, MAX_BUFFERED_BLOCK), false);
    return needsReader ? record.parts.block.hold(written) : written;
  }

  /** Throws if a new record may not be written. Otherwise it returns a function that reads and encodes the record. */
  #check(record: NewRecord, settings: RecordSettings = this.#settings): () => Promise<EncodedRecord[]> {
    let prepare: () => Promise<PreparedRecord[]>;
    try {
      prepare = checkNewRecord(record, settings);
    } catch (error) {
      discardBody(record.body);
      throw withLocation(error, this.#files.name, this.position);
    }
    return async () => {
      const segments = await prepare();
      if (segments.length === 1) return [await encodeRecord(segments[0]!, this.#encodeOptions)];
      // Each segment is compressed only as it is written. Otherwise all of a huge record would be in memory at once.
      return segments.map((segment) => encodeAsStream(segment, this.#encodeOptions));
    };
  }

  /** What each file starts with: the zstd dictionary if there is one, and then the warcinfo record if there is one. */
  async #preambleFor(path: string): Promise<EncodedRecord[]> {
    const preamble = this.#dictionary ? [dictionaryFrame(this.#dictionary)] : [];
    if (!this.#warcinfoFields) return preamble;
    const filename = path === STREAM_NAME ? undefined : path.split(/[/\\]/).at(-1);
    const warcinfo = { type: "warcinfo", filename, fields: this.#warcinfoFields };
    const encode = this.#check(warcinfo, { ...this.#settings, segmentSize: undefined });
    return [...preamble, ...(await encode())];
  }
}

/** Turns an `InvalidRecord` into a `WarcError` that says where the record would have gone. Other errors are unchanged. */
function withLocation(error: unknown, file: string, offset: number): unknown {
  return error instanceof InvalidRecord ? new WarcError({ ...error.flaw, file, offset }) : error;
}

/** Adds the default fields to the user's warcinfo fields, and checks them before any file is created. */
function checkedWarcinfoFields(init: FieldsInit, settings: RecordSettings): FieldPair[] {
  const ownFields = toFields(init);
  const ownNames = new Set(ownFields.map(([name]) => name));
  const defaults = toFields({
    software: `warcsmith/${VERSION}`,
    format: `WARC File Format ${versionNumber(settings.version)}`,
  });
  const fields = [...defaults.filter(([name]) => !ownNames.has(name)), ...ownFields];
  try {
    checkNewRecord({ type: "warcinfo", fields }, settings);
  } catch (error) {
    throw withLocation(error, "<warcinfo>", 0);
  }
  return fields;
}

/** The skippable frame in which warc-zstd stores a dictionary. */
function dictionaryFrame(dictionary: Uint8Array): EncodedRecord {
  const data = concat([Uint8Array.from(DICTIONARY_MAGIC), encodeUint32(dictionary.length), dictionary]);
  return { id: undefined, data, size: data.length };
}

/** Joins several lists of records. If one of them fails, it frees the others and fails too. */
async function allOrNone(lists: Promise<EncodedRecord[]>[]): Promise<EncodedRecord[]> {
  const results = await Promise.allSettled(lists);
  const records = results.flatMap((result) => (result.status === "fulfilled" ? result.value : []));
  const failure = results.find((result) => result.status === "rejected");
  if (!failure) return records;
  for (const record of records) record.free?.();
  throw failure.reason;
}

/** About how much memory a record's body takes while it waits in the queue. */
function bodySizeOf({ body }: NewRecord): number {
  if (body === undefined) return 0;
  if (typeof body === "string") return body.length;
  return "byteLength" in body ? body.byteLength : ASSUMED_STREAM_SIZE;
}
