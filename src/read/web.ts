// The reading functions of `warcsmith/web`.
import { RE2JS } from "re2js";
import { webPlatform } from "../codecs/web-platform.js";
import { type Filter, filterCompiler } from "../filter/compile.js";
import { type HttpGet, urlSource } from "../storage/http-source.js";
import { type ArchiveData, dataSource, webChunks } from "../storage/source.js";
import type { RecordClasses, WarcinfoRecord } from "../warc/record-types.js";
import type { Reader, ReaderEnvironment, ReadOptions, ReadRecordOptions, RecordOf } from "./reader.js";
import { RecordReader } from "./record-reader.js";
import { type ArchivedResponse, responsesOf } from "./responses.js";
import { firstWarcinfo, readRecordAt } from "./single-record.js";
import { getPaced } from "../storage/request-pacer.js";

/** Anything that a browser can read an archive from: a `File` or `Blob`, a fetch response, a URL, bytes, or a stream. */
export type WarcSource = string | URL | ArchiveData;

const compile = filterCompiler(() => RE2JS);

/** Compiles an expression in jwarc's filter language into a function. Throws a `FilterSyntaxError` if it is malformed. */
export function compileFilter(expression: string): Filter {
  return compile(expression);
}

/** Makes the requests for a URL source with `fetch`. */
function fetchGet({ headers, signal }: ReadOptions): HttpGet {
  const get: HttpGet = async (url, rangeHeaders) => {
    const response = await fetch(url, { headers: { ...headers, ...rangeHeaders }, signal: signal ?? null });
    const body = response.body ?? new Blob([]).stream();
    return {
      status: response.status,
      header: (name) => response.headers.get(name) ?? undefined,
      body: webChunks(body),
      cancel() {
        body.cancel().catch(() => undefined);
      },
    };
  };
  return (url, range) => getPaced(url, (target) => get(target, range), signal);
}

const webEnvironment: ReaderEnvironment<WarcSource> = {
  platform: webPlatform,
  compileFilter,
  open(source, options) {
    if (typeof source !== "string" && !(source instanceof URL)) return dataSource(source, options);
    const pageUrl = (globalThis as { location?: { href: string } }).location?.href;
    return urlSource(new URL(source, pageUrl), fetchGet(options), options.name);
  },
};

/** Reads the records of a WARC or ARC file that is uncompressed or compressed with gzip. */
export function readWarc<const Types extends string = string, Classes extends RecordClasses = RecordClasses>(
  source: WarcSource,
  options: ReadOptions<Types, Classes> = {},
): Reader<RecordOf<Types, Classes>> {
  const records: Reader<unknown> = new RecordReader(webEnvironment, source, options);
  return records as Reader<RecordOf<Types, Classes>>;
}

/** Reads the one record at an offset. Its body stays readable, and there is nothing to close. */
export function readRecord<Classes extends RecordClasses = RecordClasses>(
  source: WarcSource,
  options: ReadRecordOptions<Classes>,
): Promise<RecordOf<string, Classes>> {
  return readRecordAt(webEnvironment, source, options) as Promise<RecordOf<string, Classes>>;
}

/** Reads only the HTTP responses of an archive, each with its URL, status, content type and body. */
export function readResponses(
  source: WarcSource,
  options: Omit<ReadOptions, "types"> = {},
): Reader<ArchivedResponse> {
  return responsesOf(readWarc(source, { ...options, types: ["response"] }), options);
}

/** Reads the warcinfo record at the start of an archive. The result is `undefined` if the first record is of another type. */
export function readWarcinfo(
  source: WarcSource,
  options: Omit<ReadOptions, "types"> = {},
): Promise<WarcinfoRecord | undefined> {
  return firstWarcinfo(readWarc(source, options));
}
