import { readFileSync } from "node:fs";
import { unreadable } from "../storage/input.js";
import { resolveReference } from "../content/references.js";
import { quote } from "../message/problem.js";
import { messageOf, OptionError } from "../message/error.js";
import { httpOf, MAX_REDIRECTS, redirectOf } from "../capture/redirects.js";
import type { Capture } from "../capture/client.js";
import { takeCredentials, typedUrl, withoutPasswords } from "../capture/request-head.js";
import type { CrawlOptions } from "./options.js";
import { parseSitemap } from "./sitemap.js";
import { parseUrlList } from "./url-list.js";

export function seedUrl(text: string): URL {
  const url = typedUrl(text.trim());
  if (url) return url;
  throw new OptionError(`${quote(withoutPasswords(text), 100)} is not an http(s) URL`);
}

function readList(path: string): Uint8Array {
  try {
    return readFileSync(path === "-" ? 0 : path);
  } catch (error) {
    throw unreadable(path, 0, error);
  }
}

/** Everything that the user named: pages, and sitemaps that are still to be fetched. */
export function* namedUrls({
  seeds = [],
  urlFiles = [],
  sitemaps = [],
}: CrawlOptions): Iterable<{ url: URL; isSitemap: boolean }> {
  for (const seed of seeds) yield { url: seedUrl(seed), isSitemap: false };
  for (const file of urlFiles)
    for (const url of parseUrlList(readList(file), file)) yield { url, isSitemap: false };
  for (const sitemap of sitemaps) {
    if (/^https?:\/\//i.test(sitemap)) {
      yield { url: seedUrl(sitemap), isSitemap: true };
      continue;
    }
    const bytes = readList(sitemap);
    try {
      const found = parseSitemap(bytes, sitemap);
      for (const page of found.pages) yield { url: seedUrl(page), isSitemap: false };
      for (const inner of found.sitemaps) yield { url: seedUrl(inner), isSitemap: true };
    } catch (error) {
      throw new OptionError(
        messageOf(error).startsWith(sitemap) ? messageOf(error) : `${sitemap}: ${messageOf(error)}`,
      );
    }
  }
}

const MAX_INDEX_DEPTH = 5;

/** Fetches sitemaps and the sitemaps that they list. The URLs in them are a server's choice, not the user's. */
export async function readSitemaps(
  roots: readonly URL[],
  get: (url: URL) => Promise<Capture>,
  onPage: (url: URL) => void,
  onFailure: (url: URL, error: unknown) => void,
): Promise<void> {
  const seen = new Set<string>();
  const resolved = (references: string[], base: URL): URL[] =>
    references
      .flatMap((reference) => resolveReference(reference, base.href) ?? [])
      .filter((url) => takeCredentials(url));

  async function read(url: URL, depth: number, redirects: number): Promise<void> {
    if (seen.has(url.href) && redirects === 0) return;
    seen.add(url.href);
    let next: URL | undefined;
    let inner: URL[] = [];
    try {
      if (depth > MAX_INDEX_DEPTH || redirects > MAX_REDIRECTS)
        throw new Error("sitemaps nest or redirect too deeply");
      const capture = await get(url);
      try {
        const http = await httpOf(capture);
        next = redirectOf(http, url);
        if (!next && (http.status !== 200 || capture.truncated))
          throw new Error(capture.truncated ? "it is truncated" : `the server answered ${http.status}`);
        const found = next ? undefined : parseSitemap(await http.content.bytes(), url.pathname);
        resolved(found?.pages ?? [], url).forEach(onPage);
        inner = resolved(found?.sitemaps ?? [], url);
      } finally {
        capture.release();
      }
    } catch (error) {
      onFailure(url, error);
    }
    if (next) await read(next, depth, redirects + 1);
    for (const sitemap of inner) await read(sitemap, depth + 1, 0);
  }
  for (const root of roots) await read(root, 0, 0);
}
