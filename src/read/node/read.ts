import { type ReadingApi, readingApi } from "../api.js";
import { toReader } from "../reader.js";
import { nodeEnvironment } from "./environment.js";
import type { WarcSource } from "../../storage/node/open.js";
import { isS3Prefix } from "../../storage/s3/address.js";

type Api = ReadingApi<WarcSource>;
const api: Api = readingApi(nodeEnvironment);

/** Lets a reading function take a prefix of S3, whose archives it then reads in order of key. */
function withPrefixes<Read extends (source: WarcSource, options?: never) => AsyncIterable<unknown>>(
  read: Read,
): Read {
  async function* all(prefix: WarcSource, options?: never): AsyncGenerator<unknown, void> {
    for (const source of await (await import("./folders.js")).expanded(prefix)) yield* read(source, options);
  }
  return ((source, options) =>
    isS3Prefix(source) ? toReader(all(source, options)) : read(source, options)) as Read;
}

/**
 * Reads the records of a WARC or ARC file. The compression is recognised by content, and a large file is
 * decompressed on all cores.
 *
 * ```ts
 * for await (const record of readWarc("crawl.warc.gz", { types: ["response"] })) {
 *   console.log(record.url, (await record.http())?.status);
 * }
 * ```
 */
export const readWarc: Api["readWarc"] = withPrefixes(api.readWarc);

/** Reads the one record at `offset`. Its body stays readable, and there is nothing to close. */
export const readRecord: Api["readRecord"] = api.readRecord;

/** Reads only the HTTP responses, each with its URL, status, content type and body. */
export const readResponses: Api["readResponses"] = withPrefixes(api.readResponses);

/** The warcinfo record that a file starts with, if it does. */
export const readWarcinfo: Api["readWarcinfo"] = api.readWarcinfo;
