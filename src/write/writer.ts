import { DICTIONARY_MAGIC } from "../codecs/zstd-frame.js";
import { concat } from "../message/bytes.js";
import { resolveLimits } from "../message/limits.js";
import { WarcError } from "../message/problem.js";
import { VERSION } from "../runtime/version.js";
import { BaseRecord } from "../warc/record.js";
import { type Field, newId, InvalidRecord, toFields } from "./fields.js";
import { Files, type Written } from "./files.js";
import type { ExchangePart, FieldsInit, NewExchange, NewRecord } from "./new-record.js";
import { checkWriteOptions, type Destination, type WriteHost, type WriteOptions } from "./options.js";
import { type Compression, uint32 } from "./packer.js";
import { checkNew, type Style } from "./prepare.js";
import { WriteQueue } from "./queue.js";
import { discardBody } from "./spool.js";
import { copyUnit, lazyUnit, type Packing, toUnit, type Unit, WHOLE } from "./units.js";

/** Writes records in the order of the calls. Make one with `createWarc`. */
export class WarcWriter {
  readonly #style: Style;
  readonly #packing: Packing;
  readonly #files: Files;
  readonly #queue: WriteQueue;
  #ended: Promise<void> | undefined;

  /** @internal */
  constructor(host: WriteHost, destination: Destination, compression: Compression, options: WriteOptions) {
    checkWriteOptions(options, compression);
    const { level, dictionary, threads, segmentSize, maxFileSize = Infinity } = options;
    const context = { limits: resolveLimits(), platform: host.platform, warn: undefined };
    const version = `WARC/${options.version ?? "1.1"}` as const;
    this.#style = { version, digest: options.digest ?? "sha1", segmentSize, context, scratch: host.scratch };
    const info = options.warcinfo ?? (maxFileSize < Infinity ? [] : undefined);
    const infoFields = info && this.#checked("", () => this.#warcinfoFields(info));
    const packer =
      compression === "none" ? undefined : host.packer({ compression, level, dictionary, threads });
    this.#packing = { compression, packer, recompress: level !== undefined };

    this.#files = new Files(destination, maxFileSize, async (name) => {
      const frame =
        dictionary && concat([Uint8Array.from(DICTIONARY_MAGIC), uint32(dictionary.length), dictionary]);
      const filename = name.startsWith("<") ? undefined : name.split(/[/\\]/).at(-1);
      const style = { ...this.#style, segmentSize: undefined };
      const warcinfo = infoFields
        ? await this.#units({ type: "warcinfo", filename, fields: infoFields }, style)()
        : [];
      return frame ? [{ id: undefined, data: frame, size: frame.length }, ...warcinfo] : warcinfo;
    });
    this.#queue = new WriteQueue(this.#files, () => host.turn(), options.sync ?? false);
  }

  /** The bytes in the current file, of the writes that have resolved. */
  get position(): number {
    return this.#files.committed;
  }

  /** The files so far, by their final names. The last is the current one. */
  get files(): readonly string[] {
    return this.#files.names;
  }

  /** Resolves when there is room for more. Await it between writes that you do not await, to bound memory. */
  get ready(): Promise<void> {
    return this.#queue.until("room");
  }

  /** Resolves when every write so far has settled. */
  get idle(): Promise<void> {
    return this.#queue.until("idle");
  }

  /**
   * Writes a new record, or one that was read, byte for byte. It resolves once the record is out of this process.
   * A record that is refused, or whose body fails, leaves the file and the writer as they were.
   */
  async write(record: NewRecord | BaseRecord): Promise<Written> {
    this.#checkOpen();
    if (!(record instanceof BaseRecord)) {
      const units = this.#checked(this.#files.name, () => this.#units(record));
      return (await this.#queue.add(units(), weightOf(record), false))[0]!;
    }
    const { unit, needsReader } = copyUnit(record, this.#packing, this.#style);
    const written = this.#queue.add(
      unit.then((one) => [one]),
      Math.min(record.contentLength, WHOLE),
      false,
    );
    return (await (needsReader ? record.parts.block.hold(written) : written))[0]!;
  }

  /** Writes a response and its request, linked to each other, side by side in one file. */
  async writeExchange(exchange: NewExchange): Promise<{ request: Written; response: Written }> {
    this.#checkOpen();
    const { request = { http: {} }, response, ...shared } = exchange;
    const date = shared.date ?? new Date();
    const requestId = request.id ?? newId();
    const responseId = response.id ?? newId();
    const side = (type: string, own: ExchangePart, id: string, other: string): NewRecord => {
      const headers = [...toFields(shared.headers), ...toFields(own.headers)];
      return {
        ...shared,
        type,
        date,
        ...own,
        id,
        headers,
        concurrentTo: [own.concurrentTo ?? [], other].flat(),
      };
    };
    const records = [
      side("response", response, responseId, requestId),
      side("request", request, requestId, responseId),
    ];
    const sides = this.#checked(this.#files.name, () => records.map((record) => this.#units(record))).map(
      (units) => units(),
    );
    const both = Promise.allSettled(sides).then((results) => {
      const units = results.flatMap((result) => (result.status === "fulfilled" ? result.value : []));
      const failed = results.find((result) => result.status === "rejected");
      if (!failed) return units;
      for (const unit of units) unit.free?.();
      throw failed.reason;
    });
    const written = await this.#queue.add(
      both,
      weightOf(records[0]!) + weightOf(records[1]!),
      !this.#style.segmentSize,
    );
    return { response: written[0]!, request: written[(await sides[0]!).length]! };
  }

  /** Writes many records, compressing on all cores, and returns how many. After a failure it takes no more, but
   * those that it had already taken are still written. */
  async writeAll(
    records: Iterable<NewRecord | BaseRecord> | AsyncIterable<NewRecord | BaseRecord>,
  ): Promise<number> {
    const failures: unknown[] = [];
    const note = (error: unknown): number => failures.push(error);
    let count = 0;
    let last: Promise<unknown> | undefined;
    for await (const record of records) {
      last = this.write(record).catch(note);
      await (this.#queue.isFull ? this.ready : undefined);
      if (failures.length > 0) break;
      count++;
    }
    await last;
    await this.#queue.until("idle");
    if (failures.length > 0) throw failures[0];
    return count;
  }

  /** Finishes the writes under way, syncs the file and gives it its final name. */
  close(): Promise<void> {
    return (this.#ended ??= this.#end(async () => {
      if (this.#queue.failure) throw this.#queue.failure.error;
      await this.#files.close();
    }));
  }

  /** Stops without completing the file. It stays as `NAME.open` with the records written so far, unless discarded. */
  async abort({ discard = false }: { readonly discard?: boolean } = {}): Promise<void> {
    const reason = new Error("the writer was aborted");
    this.#queue.fail(reason);
    await (this.#ended ??= this.#end(() => Promise.resolve())).catch(() => undefined);
    await this.#files.abort(discard, reason);
  }

  async #end(finish: () => Promise<void>): Promise<void> {
    try {
      await this.#queue.until("idle");
      await finish();
    } finally {
      await this.#packing.packer?.close();
    }
  }

  #checkOpen(): void {
    if (this.#queue.failure) throw this.#queue.failure.error;
    if (this.#ended) throw new Error("the writer is closed");
  }

  #units(record: NewRecord, style: Style = this.#style): () => Promise<Unit[]> {
    let prepare: ReturnType<typeof checkNew>;
    try {
      prepare = checkNew(record, style);
    } catch (error) {
      discardBody(record.body);
      throw error;
    }
    return async () => {
      const raws = await prepare();
      // Segments are packed one by one as they are written, or all of a huge record would be in memory at once.
      return raws.length > 1
        ? raws.map((raw) => lazyUnit(raw, this.#packing))
        : [await toUnit(raws[0]!, this.#packing)];
    };
  }

  #checked<T>(file: string, check: () => T): T {
    try {
      return check();
    } catch (error) {
      throw error instanceof InvalidRecord
        ? new WarcError({ ...error.flaw, file: file || "<warcinfo>", offset: file ? this.position : 0 })
        : error;
    }
  }

  #warcinfoFields(given: FieldsInit): Field[] {
    const own = toFields(given);
    const defaults = toFields({
      software: `warcsmith/${VERSION}`,
      format: `WARC File Format ${this.#style.version.slice(5)}`,
    });
    const fields = [...defaults.filter(([name]) => !own.some(([other]) => other === name)), ...own];
    checkNew({ type: "warcinfo", fields }, this.#style);
    return fields;
  }
}

/** About how much memory a record takes while it waits. A stream may take up to its spill size. */
function weightOf({ body }: NewRecord): number {
  if (body === undefined || typeof body === "string") return body?.length ?? 0;
  return "byteLength" in body ? body.byteLength : WHOLE / 16;
}
