// Decides which sources can be indexed where they are, and words the refusal of the others.
import { statSync } from "node:fs";
import { resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { WarcsmithError } from "../message/error.js";
import { isHttpUrl, type WarcSource } from "../storage/node/open.js";
import { isS3Url } from "../storage/s3/address.js";
import { listNames } from "./file-names.js";

/** A path such as /dev/stdin may lead to an ordinary file, but only in this process. */
const DESCRIPTOR_PATH = /^\/(?:dev\/(?:stdin$|fd\/)|proc\/[^/]+\/fd\/)/;
/** Matches a path or URL that selects an archive or an inner package of a WACZ. */
const WACZ_ENTRY = /\.wacz#(?:archive\/|.*\.wacz(?:\/|$))/i;

/** Turns a `file:` URL into a path, and a `URL` of S3 into a string. Any other source is returned as it is. */
export function asLocation(source: WarcSource): WarcSource {
  if (typeof source !== "string" && !(source instanceof URL)) return source;
  const text = source.toString();
  if (text.startsWith("file://")) return fileURLToPath(text);
  return isS3Url(text) ? text : source;
}

/** Whether a source has no lasting path from which the store could read it later. A missing file does have one. */
export function needsCopy(source: WarcSource): boolean {
  if (typeof source !== "string" || isHttpUrl(source)) return true;
  if (WACZ_ENTRY.test(source)) return true;
  if (isS3Url(source)) return false;
  if (DESCRIPTOR_PATH.test(resolve(source))) return true;
  try {
    const stats = statSync(source);
    return !stats.isFile() && !stats.isDirectory();
  } catch {
    // Reading the file reports what is wrong with it.
    return false;
  }
}

/** A URL is named without its user and query, which may be credentials. */
function nameOf(source: WarcSource): string {
  if (isHttpUrl(source)) return (source as string | URL).toString().replace(/(?<=\/\/)[^/]*@|[?#].*/gs, "");
  if (typeof source === "string") return source;
  return "name" in source && typeof source.name === "string" ? source.name : "a stream";
}

/** Throws if any of the sources would have to be copied. */
export function refuseCopies(sources: readonly WarcSource[]): void {
  const names = sources.filter(needsCopy).map(nameOf);
  if (names.length === 0) return;
  const rule = "only whole files on a disk or in S3 can be indexed in place";
  throw new WarcsmithError("not-indexable-in-place", `${rule}, not ${listNames(names)}; nothing was added`);
}

/** The error for files that were left out because they would have had to be converted. */
export function conversionsRefused(names: readonly string[]): WarcsmithError {
  const rule = "a file that is not seekable cannot be indexed in place";
  return new WarcsmithError("not-indexable-in-place", `${rule}, so the ingest left out ${listNames(names)}`);
}
