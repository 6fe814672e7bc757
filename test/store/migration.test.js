// A local store of format 1 has no look-up rows, and its text index keeps revisits in another way.
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { Database } from "../../src/storage/sqlite/database.js";
import { collect } from "../support/read.js";
import { newStore, replaying, warcFile } from "../support/replay.js";
import { format1Files, REVISIT_BY_DIGEST, REVISIT_BY_ID, urlsFoundBySearch } from "./format-1.js";
import { ORIGINAL_URL, revisitOf, wordFoundByReplay } from "./revisit-cases.js";

function format1Store() {
  const store = newStore();
  for (const { path, bytes } of format1Files("local")) {
    mkdirSync(dirname(join(store.location, path)), { recursive: true });
    writeFileSync(join(store.location, path), bytes);
  }
  return store;
}

/** Makes the index say that the archives are too large to be read again during a request. */
function pretendToBeLarge(store) {
  const index = new Database(join(store.location, "c/index-1.sqlite"));
  index.run("UPDATE files SET size = ?", 2 ** 40);
  index.close();
}

test("replay finds originals by record id and by digest, without changing the store", async () => {
  const store = format1Store();
  const { get } = await replaying(store);
  expect(await wordFoundByReplay(get, { url: REVISIT_BY_ID })).toBe("right");
  expect(await wordFoundByReplay(get, { url: REVISIT_BY_DIGEST })).toBe("right");
  expect(await urlsFoundBySearch(store)).toEqual([ORIGINAL_URL, REVISIT_BY_DIGEST]);
  for (const { path, bytes } of format1Files("local"))
    expect(readFileSync(join(store.location, path)).equals(bytes), path).toBe(true);
});

test("the next ingest migrates the text index, and its revisits find originals in the old files", async () => {
  const store = format1Store();
  await store.ingest("c", warcFile([revisitOf("http://d.test/", { id: "right" })]));
  expect(await urlsFoundBySearch(store)).toEqual([
    ORIGINAL_URL,
    REVISIT_BY_ID,
    REVISIT_BY_DIGEST,
    "http://d.test/",
  ]);
  expect(await store.verify("c")).toMatchObject({ files: 2, problems: [] });
});

test("a large store keeps every original that format 1 found, and reindex finds the rest", async () => {
  const store = format1Store();
  pretendToBeLarge(store);
  const { get } = await replaying(store);
  const collection = await store.collection("c");
  const [{ digest }] = await collect(collection.captures(ORIGINAL_URL));
  const inSameDomain = "http://a.test/z";
  await store.ingest("c", warcFile([revisitOf(inSameDomain, { digest: `sha1:${digest}` })]));
  expect(await wordFoundByReplay(get, { url: inSameDomain })).toBe("right");
  expect(await urlsFoundBySearch(store)).toEqual([ORIGINAL_URL, inSameDomain, REVISIT_BY_DIGEST]);
  expect(await wordFoundByReplay(get, { url: REVISIT_BY_ID })).toBeUndefined();
  await store.reindex("c");
  expect(await wordFoundByReplay(get, { url: REVISIT_BY_ID })).toBe("right");
});
