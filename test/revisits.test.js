// Replay, text search, analysis and unpack have to find the same original for every revisit.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { exportTable } from "warcsmith/analysis";
import { REVISIT_RULES } from "../src/cdx/revisit-rules.js";
import { hashOfTerm } from "../src/store/lookup-rows.js";
import { originalOf } from "../src/store/revisits.js";
import { CollectionView } from "../src/store/view.js";
import {
  OTHER_HOST_URL,
  REVISIT_CASES,
  REVISIT_YEAR,
  revisitOf,
  wordFoundByReplay,
  wordPage,
  wordsFoundBySearch,
} from "./store/revisit-cases.js";
import { collect } from "./support/read.js";
import { newStore, replaying, warcFile } from "./support/replay.js";
import { folder, ROOT } from "./support/system.js";
import { createWarc, unpackWarc } from "warcsmith";

async function wordsFoundByAnalysis(files) {
  const chunks = [];
  const write = (bytes) => {
    chunks.push(Buffer.from(bytes));
  };
  await exportTable("pages", files, write, { format: "jsonl", from: REVISIT_YEAR, to: REVISIT_YEAR });
  const lines = Buffer.concat(chunks).toString().split("\n").slice(0, -1);
  return lines.map((line) => JSON.parse(line).content);
}

/** The file that `unpack` names for the revisit. */
async function pageFoundByUnpack(files) {
  const output = folder();
  const { manifest } = await unpackWarc(files, output);
  const lines = readFileSync(manifest, "utf8")
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
  const { path } = lines.find(({ type, date }) => type === "revisit" && date.startsWith(REVISIT_YEAR));
  return path === null ? undefined : readFileSync(join(output, path), "utf8").replace(/<.*?>/g, "");
}

describe.for(REVISIT_CASES)("$name", (testCase) => {
  const { revisit, others, expected } = testCase;
  const expectedWords = expected === undefined ? [] : [expected];

  test.for([
    { order: "in the same file", files: [[revisit, ...others]] },
    { order: "in a file ingested earlier", files: [others, [revisit]] },
    { order: "in a file ingested later", files: [[revisit], others] },
  ])("gives one answer with the other records $order", async ({ files }) => {
    const paths = files.map((records) => warcFile(records));
    const store = newStore();
    for (const path of paths) await store.ingest("c", path);
    const { get } = await replaying(store);
    expect(await wordFoundByReplay(get, testCase), "replay").toBe(expected);
    expect(await wordsFoundBySearch(store), "search").toEqual(expectedWords);
    expect(await wordsFoundByAnalysis(paths), "analysis").toEqual(expectedWords);
    if (!testCase.name.includes("POST")) expect(await pageFoundByUnpack(paths), "unpack").toBe(expected);
  });
});

test("a better original in a later file replaces the first, until that file is dropped", async () => {
  const store = newStore();
  const revisit = revisitOf(OTHER_HOST_URL, { notModified: true });
  await store.ingest("c", warcFile([wordPage("older", { url: OTHER_HOST_URL, year: "2019" }), revisit]));
  expect(await wordsFoundBySearch(store)).toEqual(["older"]);
  await store.ingest("c", warcFile([wordPage("newer", { url: OTHER_HOST_URL })], "newer.warc"));
  expect(await wordsFoundBySearch(store)).toEqual(["newer"]);
  await store.dropFile("c", "newer.warc", { force: true });
  expect(await wordsFoundBySearch(store)).toEqual(["older"]);
});

test("an original's text leaves the search results with its file", async () => {
  const store = newStore();
  await store.ingest("c", warcFile([revisitOf(OTHER_HOST_URL, { id: "right" })]));
  await store.ingest("c", warcFile([wordPage("right", { status: 404 })], "original.warc"));
  expect(await wordsFoundBySearch(store)).toEqual(["right"]);
  await store.dropFile("c", "original.warc", { force: true });
  const collection = await store.collection("c");
  expect(await collection.search("right")).toMatchObject({ total: 0 });
});

test("a record whose id has the same hash is not taken for the original", async () => {
  const seen = new Map();
  let word = "w0";
  for (let n = 1; !seen.has(hashOfTerm(`urn:${word}`)); n++) {
    seen.set(hashOfTerm(`urn:${word}`), word);
    word = `w${(n * 2654435761).toString(36)}`;
  }
  const colliding = seen.get(hashOfTerm(`urn:${word}`));
  const { get } = await replaying([[wordPage(colliding), revisitOf(OTHER_HOST_URL, { id: word })]]);
  expect(await wordFoundByReplay(get)).toBeUndefined();
});

test("an original that the reader may not see is not found", async () => {
  const store = newStore();
  await store.ingest("c", warcFile([wordPage("right"), revisitOf(OTHER_HOST_URL, { id: "right" })]));
  const collection = await store.collection("c");
  const [capture] = await collect(collection.captures(OTHER_HOST_URL));
  const record = await collection.record(capture);
  expect(await originalOf(collection, capture, record)).toMatchObject({ url: "http://a.test/x" });
  expect(await originalOf(collection, capture, record, ({ url }) => url === OTHER_HOST_URL)).toBeUndefined();
});

test("an export has the revisits that lead from a revisit to its original", async () => {
  const middle = revisitOf("http://c.test/z", { year: "2022", id: "right" });
  const last = revisitOf(OTHER_HOST_URL, { id: "revisit-2022" });
  const source = newStore();
  await source.ingest("c", warcFile([wordPage("right"), middle, last]));
  const collection = await source.collection("c");
  const path = join(folder(), "excerpt.warc.gz");
  const writer = createWarc(path);
  await new CollectionView(collection, collection, {}).writeExcerpt(
    collection.captures(OTHER_HOST_URL),
    writer,
  );
  await writer.close();
  const store = newStore();
  await store.ingest("c", path);
  const { get } = await replaying(store);
  expect(await wordFoundByReplay(get)).toBe("right");
});

test("the manual lists the rules in their order", () => {
  const page = readFileSync(join(ROOT, "docs/revisits.md"), "utf8");
  const documented = [...page.matchAll(/^\d+\. +\*\*(.*?)\.\*\*/gm)].map(([, name]) => name);
  expect(documented).toEqual(REVISIT_RULES.map(({ name }) => name));
});
