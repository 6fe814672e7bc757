// The reading functions of the main entry point.
import type { WarcSource } from "../../storage/node/open.js";
import { isS3Prefix } from "../../storage/s3/address.js";
import type { BaseRecord } from "../../warc/record.js";
import type { RecordClasses, WarcinfoRecord } from "../../warc/record-types.js";
import { type Reader, type ReadOptions, type ReadRecordOptions, type RecordOf, toReader } from "../reader.js";
import { RecordReader } from "../record-reader.js";
import { type ArchivedResponse, responsesOf } from "../responses.js";
import { firstWarcinfo, readRecordAt } from "../single-record.js";
import { nodeEnvironment } from "./environment.js";
import { expandS3Prefixes } from "./folders.js";

/**
 * Reads the records of a WARC, ARC or WACZ file. The compression is detected from the content, and a large local file is
 * decompressed on all cores. If the source is an S3 prefix, the archives under it are read in key order.
 *
 * ```ts
 * for await (const record of readWarc("crawl.warc.gz", { types: ["response"] })) {
 *   console.log(record.url, (await record.http())?.status);
 * }
 * ```
 */
export function readWarc<const Types extends string = string, Classes extends RecordClasses = RecordClasses>(
  source: WarcSource,
  options: ReadOptions<Types, Classes> = {},
): Reader<RecordOf<Types, Classes>> {
  const records: Reader<unknown> = isS3Prefix(source)
    ? toReader(recordsUnderPrefix(source, options))
    : new RecordReader(nodeEnvironment, source, options);
  return records as Reader<RecordOf<Types, Classes>>;
}

/** Reads the one record at an offset. Its body stays readable, and there is nothing to close. */
export function readRecord<Classes extends RecordClasses = RecordClasses>(
  source: WarcSource,
  options: ReadRecordOptions<Classes>,
): Promise<RecordOf<string, Classes>> {
  return readRecordAt(nodeEnvironment, source, options) as Promise<RecordOf<string, Classes>>;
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
  return firstWarcinfo(new RecordReader(nodeEnvironment, source, options));
}

async function* recordsUnderPrefix(
  prefix: WarcSource,
  options: ReadOptions,
): AsyncGenerator<BaseRecord, void> {
  for (const source of await expandS3Prefixes(prefix))
    yield* new RecordReader(nodeEnvironment, source, options);
}
