import { basename, resolve } from "node:path";
import { unescape } from "node:querystring";
import { isHttpUrl } from "../storage/node/open.js";
import { isS3Url } from "../storage/s3/address.js";

/**
 * The name by which an index refers to a file. `isLocation` says that `name` is a path or a URL, and not just a label.
 * With `fullPath`, a relative path is resolved from `folder`.
 */
export function filenameOf(
  name: string,
  isLocation: boolean,
  fullPath: boolean | undefined,
  folder = ".",
): string {
  const waczEntry = /#archive\/(.*)$/s.exec(name)?.[1];
  if (waczEntry && !fullPath) return waczEntry;
  if (!isLocation) return name;
  if (isHttpUrl(name)) return fullPath ? name : unescape(name.slice(name.lastIndexOf("/") + 1));
  if (!fullPath) return basename(name);
  return isS3Url(name) ? name : resolve(folder, name);
}
