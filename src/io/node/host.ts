import { fileURLToPath } from "node:url";
import { unreadable } from "../input.js";
import type { Host, ReadOptions } from "../reader.js";
import { type Data, dataSource, type Source } from "../source.js";
import { fileSource } from "./file-source.js";
import { nodePlatform } from "./platform.js";
import { ThreadedReadAhead } from "./read-ahead.js";

/** A path, a `file:` or http(s) URL, bytes, a Blob, a fetch response, or a Node or web stream. */
export type WarcSource = string | URL | Data;

export function isHttpUrl(source: WarcSource): boolean {
  return (typeof source === "string" || source instanceof URL) && /^https?:\/\//i.test(source.toString());
}

async function open(given: WarcSource, options: ReadOptions): Promise<Source> {
  if (typeof given !== "string" && !(given instanceof URL)) return dataSource(given, options.name);
  if (isHttpUrl(given)) {
    const [{ httpSource }, { nodeGet }] = await Promise.all([
      import("../http-source.js"),
      import("./http-get.js"),
    ]);
    if (!URL.canParse(given.toString())) throw unreadable(options.name ?? "<URL>", 0, "the URL is malformed");
    return httpSource(new URL(given), nodeGet(options), options.name);
  }
  const path = given instanceof URL || given.startsWith("file://") ? fileURLToPath(given) : given;
  try {
    return fileSource(path, options.name ?? path);
  } catch (error) {
    throw unreadable(options.name ?? path, 0, error);
  }
}

export const nodeHost: Host<WarcSource> = {
  platform: nodePlatform,
  open,
  readAhead: (threads) => (source, compression, end) =>
    threads !== 1 && source.shared ? new ThreadedReadAhead(source, compression, end, threads) : undefined,
};
