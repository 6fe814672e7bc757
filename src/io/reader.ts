import { type Context, errorAt } from "../message/block.js";
import { type Limits, resolveLimits } from "../message/limits.js";
import type { Platform } from "../message/platform.js";
import { type Damage, type Problem, WarcError } from "../message/problem.js";
import { type BaseRecord, HttpRecord } from "../warc/record.js";
import { type RecordClasses, recordMaker, typeNameOf, type WarcRecord } from "../warc/record-types.js";
import { Archive, type ArchiveOptions } from "./archive.js";
import { Scanner } from "./scanner.js";
import type { Source } from "./source.js";

export interface ReadProgress {
  readonly file: string;
  /** The stored offset that reading has reached. */
  readonly offset: number;
  /** The stored size, if it is known. */
  readonly size: number | undefined;
}

export interface ReadOptions<Types extends string = string, Classes extends RecordClasses = RecordClasses> {
  /** Gives only records of these types. */
  readonly types?: readonly Types[] | undefined;
  /** Your own record classes, by the `WARC-Type` that each reads. */
  readonly recordTypes?: Classes | undefined;
  /** Where to start in the stored file: a record's `offset`. */
  readonly offset?: number | undefined;
  /** How many stored bytes to read from there. */
  readonly length?: number | undefined;
  /** Told of each quirk: a departure from the standards that loses nothing. */
  readonly onWarning?: ((warning: Problem) => void) | undefined;
  /** Told of each damaged byte range, which is then skipped. Without it, damage throws. */
  readonly onDamage?: ((damage: Damage) => void) | undefined;
  /** Makes every quirk an error. */
  readonly strict?: boolean | undefined;
  readonly limits?: Partial<Limits> | undefined;
  /** How many threads decompress, the calling one included. By default one for each core, up to 8. */
  readonly threads?: number | undefined;
  /** What problems call the source. */
  readonly name?: string | undefined;
  /** Request headers, when the source is a URL. */
  readonly headers?: Readonly<Record<string, string>> | undefined;
  /** Told now and then how far reading has come. */
  readonly onProgress?: ((progress: ReadProgress) => void) | undefined;
  readonly signal?: AbortSignal | undefined;
}

/** The records that a reader with some options gives. */
export type RecordOf<Types extends string, Classes extends RecordClasses> = Narrowed<
  WarcRecord | (string extends keyof Classes ? never : InstanceType<Classes[keyof Classes]>),
  Types
>;
type Narrowed<R, Types extends string> = string extends Types
  ? R
  : [Types] extends [R extends { type: infer T } ? T : never]
    ? Extract<R, { type: Types }>
    : R;

/** An async iterable that holds a file open. Leaving the loop closes it, and so does `close`. */
export interface Reader<T> extends AsyncIterableIterator<T> {
  close(): Promise<void>;
}

/** What reading needs from Node or from a browser. */
export interface Host<Given> {
  readonly platform: Platform;
  open(given: Given, options: ReadOptions): Source | Promise<Source>;
  readAhead?(threads: number | undefined): ArchiveOptions["readAhead"];
}

export function toReader<T>(generator: AsyncGenerator<T, void>): Reader<T> {
  return Object.assign(generator, { close: async (): Promise<void> => void (await generator.return()) });
}

export function contextOf(options: ReadOptions, platform: Platform): Context {
  const { strict, onWarning } = options;
  const warn: Context["warn"] = strict
    ? (flaw, place): never => {
        throw errorAt(place, flaw);
      }
    : onWarning &&
      ((flaw, { file, offset }): void => onWarning({ code: flaw.code, detail: flaw.detail, file, offset }));
  return { platform, warn, limits: resolveLimits(options.limits) };
}

function checkCount(name: string, value: number | undefined, least: number): void {
  if (value !== undefined && !(Number.isSafeInteger(value) && value >= least)) {
    throw new RangeError(`${name} must be a whole number of at least ${least}, not ${value}`);
  }
}

export async function* readRecords<Given>(
  host: Host<Given>,
  given: Given,
  options: ReadOptions,
): AsyncGenerator<BaseRecord, void> {
  const { offset: start = 0, length, threads, signal } = options;
  checkCount("offset", start, 0);
  checkCount("length", length, 0);
  checkCount("threads", threads, 1);
  const context = contextOf(options, host.platform);
  const make = recordMaker(options.recordTypes);
  const types = options.types && new Set(options.types.map((type) => type.toLowerCase()));

  const source = await host.open(given, options);
  let scanner: Scanner | undefined;
  try {
    const archive = await Archive.open(source, {
      start,
      end: start + (length ?? Infinity),
      platform: host.platform,
      readAhead: host.readAhead?.(threads),
      onPadding: (offset) =>
        context.warn?.(
          { code: "padding", detail: "skipped padding between members" },
          { file: source.name, offset },
        ),
    });
    scanner = await Scanner.open(archive, start, context, options.onDamage);
    for (let count = 0; ; count++) {
      signal?.throwIfAborted();
      if (count % 64 === 0 && source.kind === "local") await source.pause();
      const frame = await scanner.next();
      if (!frame) return;
      options.onProgress?.({ ...frame.place, size: source.kind === "local" ? source.size : undefined });
      const record = make(frame);
      if (types && !types.has(record.type) && !types.has(typeNameOf(record).toLowerCase())) continue;
      // Whoever listens for quirks hears of HTTP's too, whether or not they call `http()`.
      if (context.warn && record instanceof HttpRecord) await record.http().catch(unlessOverLimit);
      yield record;
    }
  } finally {
    await scanner?.close();
    source.close();
  }
}

/** A header over the limits spoils one call of `http()`, not the record. */
function unlessOverLimit(error: unknown): void {
  if (!(error instanceof WarcError && error.code === "limit-exceeded")) throw error;
}
