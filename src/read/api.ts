import type { RecordClasses, WarcinfoRecord } from "../warc/record-types.js";
import { type ReaderEnvironment, type Reader, type ReadOptions, type RecordOf, toReader } from "./reader.js";
import { RecordReader } from "./record-reader.js";
import { type ArchivedResponse, firstWarcinfo, recordAt, responsesOf } from "./shortcuts.js";

type Options<Classes extends RecordClasses = RecordClasses> = Omit<ReadOptions<string, Classes>, "types">;

/** Reads the records of a WARC or ARC file, in any compression. */
export type ReadWarc<Given> = <
  const Types extends string = string,
  Classes extends RecordClasses = RecordClasses,
>(
  source: Given,
  options?: ReadOptions<Types, Classes>,
) => Reader<RecordOf<Types, Classes>>;

export type ReadRecord<Given> = <Classes extends RecordClasses = RecordClasses>(
  source: Given,
  options: Omit<Options<Classes>, "onDamage" | "threads"> & { readonly offset: number },
) => Promise<RecordOf<string, Classes>>;

export interface ReadingApi<Given> {
  readonly readWarc: ReadWarc<Given>;
  readonly readRecord: ReadRecord<Given>;
  readonly readResponses: (source: Given, options?: Options) => Reader<ArchivedResponse>;
  readonly readWarcinfo: (source: Given, options?: Options) => Promise<WarcinfoRecord | undefined>;
}

/** The public reading functions, for one platform. */
export function readingApi<Given>(host: ReaderEnvironment<Given>): ReadingApi<Given> {
  return {
    readWarc: (source, options = {}) =>
      new RecordReader(host, source, options) as Reader<unknown> as Reader<never>,
    readRecord: (source, options) => recordAt(host, source, options) as Promise<never>,
    readResponses: (source, options = {}) =>
      toReader(responsesOf(new RecordReader(host, source, { ...options, types: ["response"] }), options)),
    readWarcinfo: (source, options = {}) => firstWarcinfo(new RecordReader(host, source, options)),
  };
}
