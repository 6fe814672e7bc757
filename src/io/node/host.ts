import { existsSync } from "node:fs";
import { fileURLToPath } from "node:url";
import type * as Re2 from "re2js";
import { type Filter, filterCompiler } from "../../filter/compile.js";
import { unreadable } from "../input.js";
import type { Host, ReadOptions } from "../reader.js";
import { type Data, dataSource, type Source } from "../source.js";
import { fileSource } from "./file-source.js";
import { nodePlatform } from "./platform.js";
import { ThreadedReadAhead } from "./read-ahead.js";
import { isS3Url } from "./s3/address.js";
import { require } from "./require.js";

/** A path, a `file:`, `s3:` or http(s) URL, bytes, a Blob, a fetch response, or a Node or web stream. */
export type WarcSource = string | URL | Data;

/** One source, or a list of them. */
export type Sources = WarcSource | readonly WarcSource[];

export function listOf(sources: Sources): readonly WarcSource[] {
  return Array.isArray(sources) ? (sources as readonly WarcSource[]) : [sources as WarcSource];
}

export function isHttpUrl(source: WarcSource): boolean {
  return (typeof source === "string" || source instanceof URL) && /^https?:\/\//i.test(source.toString());
}

async function open(given: WarcSource, options: ReadOptions): Promise<Source> {
  if (typeof given !== "string" && !(given instanceof URL)) return dataSource(given, options);
  if (isS3Url(given)) {
    const [, url = "", entry] = /^(.*?)(?:(?<=\.wacz)#(archive\/.*))?$/is.exec(given.toString())!;
    const { name, signal, headers } = options;
    return {
      ...(await import("./s3/objects.js")).objectSource(url, { name, signal, etag: headers?.["If-Match"] }),
      entry,
    };
  }
  if (isHttpUrl(given)) {
    const [{ urlSource }, { nodeGet }] = await Promise.all([
      import("../http-source.js"),
      import("./http-get.js"),
    ]);
    if (!URL.canParse(given.toString())) throw unreadable(options.name ?? "<URL>", 0, "the URL is malformed");
    const url = new URL(given);
    const entry = url.hash.startsWith("#archive/") ? decodeURIComponent(url.hash.slice(1)) : undefined;
    return { ...urlSource(url, nodeGet(options), options.name), entry };
  }
  const whole = given instanceof URL || given.startsWith("file://") ? fileURLToPath(given) : given;
  const [path, entry] =
    whole.includes("#") && !existsSync(whole) ? (/^(.*)#([^#]+)$/s.exec(whole)?.slice(1) ?? []) : [];
  try {
    if (path && existsSync(path) && (/\.wacz$/i.test(path) || entry!.startsWith("archive/"))) {
      return { ...fileSource(path, options.name ?? path), entry };
    }
    return fileSource(whole, options.name ?? whole);
  } catch (error) {
    throw unreadable(options.name ?? whole, 0, error);
  }
}

const regexEngine = (): typeof Re2.RE2JS => (require("re2js") as typeof Re2).RE2JS;

/** Compiles an expression in jwarc's filter language. Throws a `FilterSyntaxError`. */
export const compileFilter: (expression: string) => Filter = filterCompiler(regexEngine);

/** The same, but `:status` and `http:` look into a revisit's headers too. */
export const compileCaptureFilter: (expression: string) => Filter = filterCompiler(regexEngine, true);

export const nodeHost: Host<WarcSource> = {
  platform: nodePlatform,
  compileFilter,
  unzip: async (source, head) => (await import("./zip.js")).openZip(source, head),
  open,
  readAhead: (threads) => (source, compression, end) =>
    threads !== 1 && source.shared ? new ThreadedReadAhead(source, compression, end, threads) : undefined,
};
