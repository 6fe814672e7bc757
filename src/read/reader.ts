import type { Filter } from "../filter/compile.js";
import { type Context, errorAt } from "../message/block.js";
import { type Limits, resolveLimits } from "../message/limits.js";
import type { Platform } from "../message/platform.js";
import type { Damage, Problem } from "../message/problem.js";
import { OptionError } from "../message/error.js";
import type { RecordClasses, WarcRecord } from "../warc/record-types.js";
import type { ArchiveOptions } from "./archive.js";
import type { Unzip } from "./parts.js";
import type { Source } from "../storage/source.js";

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
  /** Gives only the records that pass: an expression in jwarc's filter language, or a function. */
  readonly filter?: string | Filter | undefined;
  /** Reads only this WARC file of a WACZ. `NAME.wacz#ENTRY` as the source does the same. */
  readonly entry?: string | undefined;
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
export interface ReaderEnvironment<Given> {
  readonly platform: Platform;
  open(given: Given, options: ReadOptions): Source | Promise<Source>;
  compileFilter(expression: string): Filter;
  readonly unzip?: Unzip;
  readAhead?(threads: number | undefined): ArchiveOptions["readAhead"];
}

export function toReader<T>(generator: AsyncGenerator<T, void>): Reader<T> {
  return Object.assign(generator, { close: (): Promise<void> => generator.return().then(() => undefined) });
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

export function checkCount(name: string, value: number | undefined, least: number): void {
  if (value !== undefined && !(Number.isSafeInteger(value) && value >= least)) {
    throw new OptionError(
      `${name} must be a whole number of at least ${least}, not ${JSON.stringify(value)}`,
    );
  }
}
