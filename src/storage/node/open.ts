// Opens anything that a user can name as an input. The code for HTTP and S3 is loaded only when it is needed.
import { existsSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { unreadable } from "../input.js";
import { isS3Url } from "../s3/address.js";
import { type ArchiveData, dataSource, type Source } from "../source.js";
import { fileSource } from "./file-source.js";
import { ArgumentError, messageOf } from "../../message/error.js";

/** An input: a path, a `file:`, `s3:` or http(s) URL, bytes, a Blob, a fetch response, or a Node or web stream. */
export type WarcSource = string | URL | ArchiveData;

/** One input, or a list of inputs. */
export type Sources = WarcSource | readonly WarcSource[];

/** Returns a list of inputs as it is, and a single input as a list of one. */
export function listOf(sources: Sources): readonly WarcSource[] {
  return Array.isArray(sources) ? (sources as readonly WarcSource[]) : [sources as WarcSource];
}

export function isHttpUrl(source: WarcSource): boolean {
  return (typeof source === "string" || source instanceof URL) && /^https?:\/\//i.test(source.toString());
}

export interface OpenOptions {
  /** The name of the input in errors and warnings. The default is its path or URL. */
  readonly name?: string | undefined;
  /** Extra headers to send with HTTP requests. */
  readonly headers?: Readonly<Record<string, string>> | undefined;
  /** Stops the reading when it is aborted. */
  readonly signal?: AbortSignal | undefined;
}

/** Opens an input. A path or URL may end in `#archive/NAME` to select one file inside a WACZ. */
export async function openSource(input: WarcSource, options: OpenOptions): Promise<Source> {
  if (typeof input !== "string" && !(input instanceof URL)) return dataSource(input, options);
  if (isS3Url(input)) return openS3Object(input.toString(), options);
  if (isHttpUrl(input)) return openHttpUrl(input.toString(), options);
  const path = input instanceof URL || input.startsWith("file://") ? pathOfFileUrl(input) : input;
  return openLocalFile(path, options.name);
}

function pathOfFileUrl(url: string | URL): string {
  try {
    return fileURLToPath(url);
  } catch (cause) {
    throw new ArgumentError(`${url.toString()} does not name a local file: ${messageOf(cause)}`, { cause });
  }
}

async function openS3Object(location: string, { name, signal, headers }: OpenOptions): Promise<Source> {
  const { objectSource } = await import("../s3/objects.js");
  // A key may contain `#`, so only `archive/` or an inner package after `.wacz#` counts as selecting an entry.
  const [, url = "", entry] = /^(.*?)(?:(?<=\.wacz)#(archive\/.*|.*\.wacz(?:\/.*)?))?$/is.exec(location)!;
  return { ...objectSource(url, { name, signal, etag: headers?.["If-Match"] }), entry };
}

async function openHttpUrl(location: string, options: OpenOptions): Promise<Source> {
  const { urlSource } = await import("../http-source.js");
  const { nodeGet } = await import("./http-get.js");
  if (!URL.canParse(location)) throw unreadable(options.name ?? "<URL>", 0, "the URL is malformed");
  const url = new URL(location);
  const entry = /^#(?:archive\/|.*\.wacz(?:\/|$))/i.test(url.hash)
    ? decodeURIComponent(url.hash.slice(1))
    : undefined;
  return { ...urlSource(url, nodeGet(options), options.name), entry };
}

function openLocalFile(path: string, name: string | undefined): Source {
  try {
    const wacz = splitWaczEntry(path);
    if (wacz) return { ...fileSource(wacz.path, name ?? wacz.path), entry: wacz.entry };
    return fileSource(path, name ?? path);
  } catch (error) {
    throw unreadable(name ?? path, 0, error);
  }
}

/** Splits `FILE#ENTRY` if that names a file inside a WACZ. A file that has the whole name takes precedence. */
function splitWaczEntry(location: string): { path: string; entry: string } | undefined {
  const hash = location.lastIndexOf("#");
  if (hash < 0 || existsSync(location)) return undefined;
  const path = location.slice(0, hash);
  const entry = location.slice(hash + 1);
  const looksLikeWacz = /\.wacz$/i.test(path) || entry.startsWith("archive/");
  return entry !== "" && looksLikeWacz && existsSync(path) ? { path, entry } : undefined;
}
