// Reads the seeds that the user named: directly, in lists of URLs, and in sitemap files.
import { readFileSync } from "node:fs";
import { requireUserUrl } from "../capture/user-url.js";
import { messageOf, OptionError } from "../message/error.js";
import { unreadable } from "../storage/input.js";
import { decompressedText } from "../tools/decompressed.js";
import type { CrawlOptions } from "./options.js";
import { parseSitemap } from "./sitemap.js";
import { parseUrlList } from "./url-list.js";

/** A URL that the user named. It is a page, or a sitemap that still has to be fetched. */
export interface SeedUrl {
  readonly url: URL;
  readonly isSitemap: boolean;
}

export async function* readSeeds({
  seeds = [],
  urlFiles = [],
  sitemaps = [],
}: CrawlOptions): AsyncIterable<SeedUrl> {
  for (const seed of seeds) yield { url: requireUserUrl(seed), isSitemap: false };
  for (const path of urlFiles) {
    const bytes = await decompressedText(readFileOrStdin(path), path);
    for (const url of parseUrlList(bytes, path)) yield { url, isSitemap: false };
  }
  for (const pathOrUrl of sitemaps) {
    if (/^https?:\/\//i.test(pathOrUrl)) yield { url: requireUserUrl(pathOrUrl), isSitemap: true };
    else yield* readSitemapFile(pathOrUrl);
  }
}

function* readSitemapFile(path: string): Iterable<SeedUrl> {
  const bytes = readFileOrStdin(path);
  try {
    const { pages, sitemaps } = parseSitemap(bytes, path);
    for (const page of pages) yield { url: requireUserUrl(page), isSitemap: false };
    for (const sitemap of sitemaps) yield { url: requireUserUrl(sitemap), isSitemap: true };
  } catch (cause) {
    const message = messageOf(cause);
    throw new OptionError(message.startsWith(path) ? message : `${path}: ${message}`, {
      code: "bad-sitemap",
      cause,
    });
  }
}

function readFileOrStdin(path: string): Uint8Array {
  const stdinDescriptor = 0;
  try {
    return readFileSync(path === "-" ? stdinDescriptor : path);
  } catch (error) {
    throw unreadable(path, 0, error);
  }
}
