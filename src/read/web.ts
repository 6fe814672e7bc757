import { RE2JS } from "re2js";
import { type Filter, filterCompiler } from "../filter/compile.js";
import { type ReadingApi, readingApi } from "./api.js";
import { type HttpGet, urlSource } from "../storage/http-source.js";
import type { ReadOptions } from "./reader.js";
import { type Data, dataSource, webChunks } from "../storage/source.js";
import { webPlatform } from "../codecs/web-platform.js";

/** A `File` or `Blob`, a fetch response, a URL to fetch, bytes, or a stream. */
export type WarcSource = string | URL | Data;

/** Compiles an expression in jwarc's filter language. Throws a `FilterSyntaxError`. */
export const compileFilter: (expression: string) => Filter = filterCompiler(() => RE2JS);

function fetchGet({ headers, signal }: ReadOptions): HttpGet {
  return async (url, range) => {
    const response = await fetch(url, { headers: { ...headers, ...range }, signal: signal ?? null });
    const body = response.body ?? new Blob([]).stream();
    return {
      status: response.status,
      header: (name) => response.headers.get(name) ?? undefined,
      body: webChunks(body),
      cancel: () => void body.cancel().catch(() => undefined),
    };
  };
}

type Api = ReadingApi<WarcSource>;

const api: Api = readingApi({
  platform: webPlatform,
  compileFilter,
  open(given: WarcSource, options) {
    if (typeof given !== "string" && !(given instanceof URL)) return dataSource(given, options);
    const base = (globalThis as { location?: { href: string } }).location?.href;
    return urlSource(new URL(given, base), fetchGet(options), options.name);
  },
});

/** Reads the records of a plain or gzip WARC or ARC file. */
export const readWarc: Api["readWarc"] = api.readWarc;

/** Reads the one record at `offset`. Its body stays readable, and there is nothing to close. */
export const readRecord: Api["readRecord"] = api.readRecord;

/** Reads only the HTTP responses, each with its URL, status, content type and body. */
export const readResponses: Api["readResponses"] = api.readResponses;

/** The warcinfo record that a file starts with, if it does. */
export const readWarcinfo: Api["readWarcinfo"] = api.readWarcinfo;
