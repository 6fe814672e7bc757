import { type ReadingApi, readingApi } from "../api.js";
import { nodeHost, type WarcSource } from "./host.js";

type Api = ReadingApi<WarcSource>;
const api: Api = readingApi(nodeHost);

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
export const readWarc: Api["readWarc"] = api.readWarc;

/** Reads the one record at `offset`. Its body stays readable, and there is nothing to close. */
export const readRecord: Api["readRecord"] = api.readRecord;

/** Reads only the HTTP responses, each with its URL, status, content type and body. */
export const readResponses: Api["readResponses"] = api.readResponses;

/** The warcinfo record that a file starts with, if it does. */
export const readWarcinfo: Api["readWarcinfo"] = api.readWarcinfo;
