// The options and types of the reading functions, which are the same in Node and in a browser.
/// <reference lib="esnext.disposable" preserve="true" />
import type { Filter } from "../filter/compile.js";
import { type ReadContext, errorAt } from "../message/block.js";
import { OptionError } from "../message/error.js";
import { type Limits, resolveLimits } from "../message/limits.js";
import type { Platform } from "../message/platform.js";
import type { Damage, Problem } from "../message/problem.js";
import type { Source } from "../storage/source.js";
import type { RecordClasses, WarcRecord } from "../warc/record-types.js";
import type { ReadAheadFactory } from "./archive.js";
import type { Unzip } from "./parts.js";

/** How far a reader has come, as passed to `onProgress`. */
export interface ReadProgress {
  /** The name of the file that is being read. */
  readonly file: string;
  /** The offset in the stored file that reading has reached. */
  readonly offset: number;
  /** The size of the stored file, if it is known. */
  readonly size: number | undefined;
}

/** The options of `readWarc`. */
export interface ReadOptions<Types extends string = string, Classes extends RecordClasses = RecordClasses> {
  /** Yields only records of these types. The TypeScript type of the records narrows to match. */
  readonly types?: readonly Types[] | undefined;
  /** Yields only the records that pass a filter. It is an expression in jwarc's filter language, or a function. */
  readonly filter?: string | Filter | undefined;
  /** Reads only this WARC file of a WACZ package. The source `NAME.wacz#ENTRY` does the same. */
  readonly entry?: string | undefined;
  /** Your own record classes, keyed by the `WARC-Type` that each one reads. */
  readonly recordTypes?: Classes | undefined;
  /** The offset in the stored file at which to start reading, which is some record's `offset`. */
  readonly offset?: number | undefined;
  /** How many bytes of the stored file to read, starting at `offset`. */
  readonly length?: number | undefined;
  /** Called for each quirk, which is a departure from the standards that loses no data. */
  readonly onWarning?: ((warning: Problem) => void) | undefined;
  /** Called for each damaged byte range, which the reader then skips. Without this option, damage throws. */
  readonly onDamage?: ((damage: Damage) => void) | undefined;
  /** Makes every quirk an error. */
  readonly strict?: boolean | undefined;
  /** Overrides the limits on headers and on bodies that are read into memory. */
  readonly limits?: Partial<Limits> | undefined;
  /** How many threads decompress a local file, including the calling thread. The default is one for each core, up to 8. */
  readonly threads?: number | undefined;
  /** The name that warnings and errors use for the source. */
  readonly name?: string | undefined;
  /** Request headers to send when the source is a URL. */
  readonly headers?: Readonly<Record<string, string>> | undefined;
  /** Called as reading advances, with the offset that it has reached. */
  readonly onProgress?: ((progress: ReadProgress) => void) | undefined;
  /** Stops reading when it is aborted. The reader then throws the signal's reason. */
  readonly signal?: AbortSignal | undefined;
}

/** The options of `readRecord`. */
export interface ReadRecordOptions<Classes extends RecordClasses = RecordClasses> extends Omit<
  ReadOptions<string, Classes>,
  "types" | "onDamage" | "threads"
> {
  /** The record's offset in the stored file. */
  readonly offset: number;
}

/** The type of the records that a reader yields for its `types` and `recordTypes` options. */
export type RecordOf<Types extends string, Classes extends RecordClasses> = NarrowByType<
  WarcRecord | CustomRecord<Classes>,
  Types
>;

/** The instances of the user's own record classes, if there are any. */
type CustomRecord<Classes extends RecordClasses> = string extends keyof Classes
  ? never
  : InstanceType<Classes[keyof Classes]>;

type TypeNameOf<AnyRecord> = AnyRecord extends { type: infer Name } ? Name : never;

/** Keeps the records whose `type` is one of `Types`. If `Types` has a name that no class has, it keeps them all. */
type NarrowByType<AnyRecord, Types extends string> = string extends Types
  ? AnyRecord
  : [Types] extends [TypeNameOf<AnyRecord>]
    ? Extract<AnyRecord, { type: Types }>
    : AnyRecord;

/** An async iterator that holds a file open. Leaving a `for await` loop or an `await using` block closes it. */
export interface Reader<T> extends AsyncIterableIterator<T>, AsyncDisposable {
  /** Closes the file and ends the reader's threads. It is safe to call this more than once. */
  close(): Promise<void>;
}

/** What the reader needs from Node or from a browser. `Input` is whatever a user can pass as a source there. */
export interface ReaderEnvironment<Input> {
  readonly platform: Platform;
  open(input: Input, options: ReadOptions): Source | Promise<Source>;
  compileFilter(expression: string): Filter;
  /** Absent where WACZ packages cannot be read. */
  readonly unzip?: Unzip;
  /** Absent where there are no threads. */
  readAhead?(threads: number | undefined): ReadAheadFactory;
}

/** Makes a generator into a `Reader`. Closing it runs the generator's `finally` blocks. */
export function toReader<T>(generator: AsyncGenerator<T, void>): Reader<T> {
  const close = async (): Promise<void> => {
    await generator.return();
  };
  return Object.assign(generator, { close, [Symbol.asyncDispose]: close });
}

/** The settings that a reader shares with its records. */
export function contextOf(options: ReadOptions, platform: Platform): ReadContext {
  return { platform, warn: quirkHandler(options), limits: resolveLimits(options.limits) };
}

/** Returns `undefined` if nobody listens for quirks, so that the reader can skip looking for them. */
function quirkHandler({ strict, onWarning }: ReadOptions): ReadContext["warn"] {
  if (strict) {
    return (flaw, location) => {
      throw errorAt(location, flaw);
    };
  }
  if (!onWarning) return undefined;
  return ({ code, detail }, { file, offset }) => onWarning({ code, detail, file, offset });
}

/** Throws unless an option is absent or is a whole number of at least `minimum`. */
export function checkCount(name: string, value: number | undefined, minimum: number): void {
  if (value === undefined || (Number.isSafeInteger(value) && value >= minimum)) return;
  throw new OptionError(
    `${name} must be a whole number of at least ${minimum}, not ${JSON.stringify(value)}`,
  );
}
