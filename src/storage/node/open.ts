import { existsSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { unreadable } from "../input.js";
import { isS3Url } from "../s3/address.js";
import { type Data, dataSource, type Source } from "../source.js";
import { fileSource } from "./file-source.js";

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

export interface OpenOptions {
  /** What problems call the source. */
  readonly name?: string | undefined;
  /** Extra headers for HTTP requests. */
  readonly headers?: Readonly<Record<string, string>> | undefined;
  readonly signal?: AbortSignal | undefined;
}

/** Opens anything that a user can name as an input. */
export async function openSource(given: WarcSource, options: OpenOptions): Promise<Source> {
  if (typeof given !== "string" && !(given instanceof URL)) return dataSource(given, options);
  if (isS3Url(given)) {
    const [, url = "", entry] = /^(.*?)(?:(?<=\.wacz)#(archive\/.*))?$/is.exec(given.toString())!;
    const { name, signal, headers } = options;
    return {
      ...(await import("../s3/objects.js")).objectSource(url, { name, signal, etag: headers?.["If-Match"] }),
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
