/*
 * format-1.json.gz has a local store and an S3 store that were written in format 1, as JSON: the base64 of each file, by
 * its path. Their collection "c" has the page "right" at ORIGINAL_URL, and revisits of it at the URLs below.
 */
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync } from "node:zlib";

export const REVISIT_BY_ID = "http://b.test/y";
export const REVISIT_BY_DIGEST = "http://c.test/z";

/** The files of the store of one kind, `local` or `s3`, each with its `path` and `bytes`. */
export function format1Files(kind) {
  const stores = JSON.parse(gunzipSync(readFileSync(join(import.meta.dirname, "format-1.json.gz"))));
  return Object.entries(stores[kind]).map(([path, base64]) => ({
    path,
    bytes: Buffer.from(base64, "base64"),
  }));
}

/** The URLs under which a search finds the text of the page "right". */
export async function urlsFoundBySearch(store) {
  const collection = await store.collection("c");
  const { hits } = await collection.search("right");
  return hits.flatMap(({ captures }) => captures.map(({ url }) => url)).sort();
}
