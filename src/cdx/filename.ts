import { basename, resolve } from "node:path";
import { unescape } from "node:querystring";
import { isHttpUrl } from "../storage/node/open.js";
import { isS3Url } from "../storage/s3/address.js";

/** What an index calls a file. `isPlace` says that the name is a path or a URL, and not just a label. */
export function filenameOf(
  name: string,
  isPlace: boolean,
  fullPath: boolean | undefined,
  folder = ".",
): string {
  const entry = /#archive\/(.*)$/s.exec(name)?.[1];
  if (entry && !fullPath) return entry;
  if (!isPlace) return name;
  if (isHttpUrl(name)) return fullPath ? name : unescape(name.slice(name.lastIndexOf("/") + 1));
  return !fullPath ? basename(name) : isS3Url(name) ? name : resolve(folder, name);
}
