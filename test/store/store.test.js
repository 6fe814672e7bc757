// A store in a local folder, used through the library.
import {
  appendFileSync,
  existsSync,
  mkdirSync,
  readFileSync,
  renameSync,
  rmSync,
  statSync,
  utimesSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { gzip } from "../support/archives.js";
import { collect } from "../support/read.js";
import { capture, newStore, replaying, warcFile } from "../support/replay.js";
import { corpus, warcsmith } from "../support/system.js";
import { storeSuite } from "./suite.js";

storeSuite(async () => newStore());

const HOME = "http://example.com/";

test("a folder that is not a collection is neither used nor dropped", async () => {
  const store = newStore();
  mkdirSync(join(store.location, "photos"));
  await expect(store.ingest("photos", warcFile([capture(HOME)]))).rejects.toThrow("is not a collection");
  await expect(store.drop("photos")).rejects.toThrow("no collection");
  expect(existsSync(join(store.location, "photos"))).toBe(true);
});

test("errors have codes that say what is wrong", async () => {
  const store = newStore();
  const archive = warcFile([capture(HOME)]);
  await store.ingest("c", archive);
  await expect(store.collection("other")).rejects.toMatchObject({ code: "no-such-collection" });
  await expect(store.dropFile("c", "other.warc")).rejects.toMatchObject({ code: "no-such-file" });
  await expect(store.ingest("c", archive, { mode: "create" })).rejects.toMatchObject({
    code: "collection-exists",
  });
  writeFileSync(join(store.location, "c/collection.json"), '{ "format": 3 }');
  await expect(store.collection("c")).rejects.toMatchObject({ code: "newer-format" });
});

test("replay notices that a file that was indexed in place has changed or moved, and ingest finds it again", async () => {
  const store = newStore();
  const path = warcFile([capture(HOME, "first")], "a.warc");
  const original = readFileSync(path);
  await store.ingest("c", path, { inPlace: true });
  const { get } = await replaying(store);
  const home = () => get(`/c/2024id_/${HOME}`);
  utimesSync(path, 1, 1);
  expect((await home()).text).toBe("first");
  writeFileSync(path, original.toString().replace("first", "forge"));
  expect(await home()).toMatchObject({
    status: 502,
    text: expect.stringMatching(/a\.warc: the file has changed/),
  });
  expect((await store.verify("c")).problems).toMatchObject([{ code: "file-changed", file: path }]);
  writeFileSync(path, original);
  renameSync(path, `${path}.moved`);
  expect((await home()).text).toContain("is gone");
  await store.ingest("c", `${path}.moved`, { inPlace: true });
  expect((await home()).text).toBe("first");
  // Once it has been ingested without inPlace, the original may go.
  await store.ingest("c", `${path}.moved`);
  rmSync(`${path}.moved`);
  expect((await home()).text).toBe("first");
});

test("a file that grows while it is read is not added", async () => {
  const path = warcFile([capture(HOME)]);
  const store = newStore();
  const ingest = store.ingest("c", path, {
    onProgress: vi.fn().mockImplementationOnce(() => appendFileSync(path, gzip(capture(HOME)))),
  });
  await expect(ingest).rejects.toMatchObject({ code: "file-changed" });
  expect(await store.names()).toEqual([]);
});

test("every capture of the corpus can be read back", async (context) => {
  const store = newStore();
  await warcsmith(["ingest", "--name", "c", "--store", store.location, corpus(context)]);
  const collection = await store.collection("c");
  const captures = await collect(collection.captures());
  expect(captures.length).toBeGreaterThan(1000);
  const unreadable = [];
  for (const row of captures)
    await collection
      .record(row)
      .then((record) => record.block.bytes())
      .catch(({ code }) => unreadable.push(code));
  expect(unreadable.filter((code) => code !== "incomplete-segments")).toEqual([]);
});

test("a file that grew in place replaces its earlier self", async () => {
  const store = newStore();
  const path = warcFile([capture("http://a.test/1")]);
  await store.ingest("c", path, { inPlace: true });
  appendFileSync(path, readFileSync(warcFile([capture("http://a.test/2")])));
  expect(await store.ingest("c", path, { inPlace: true })).toMatchObject([
    { outcome: "replaced", captures: 2 },
  ]);
  expect(await (await store.collection("c")).summary()).toMatchObject({ files: 1, captures: 2 });
  expect(await store.verify("c")).toMatchObject({ problems: [] });
});

test("ingesting again restores a corrupted copy, and a ledger entry that was deleted", async () => {
  const store = newStore();
  const path = warcFile([capture("http://a.test/1")]);
  await store.ingest("c", path);
  const copy = join(store.location, "c/files/a.warc.gz");
  const entry = join(store.location, "c/ledger/a.warc.gz.json");
  // The stamp in the ledger is updated too, as if the disk had corrupted the copy.
  writeFileSync(copy, readFileSync(copy).fill(7, 50, 51));
  const { size, mtimeMs } = statSync(copy);
  writeFileSync(entry, JSON.stringify({ ...JSON.parse(readFileSync(entry)), stamp: `${size}@${mtimeMs}` }));
  await store.ingest("c", path);
  expect(await store.verify("c")).toMatchObject({ problems: [] });
  writeFileSync(entry, '{"format":1}');
  await expect(store.verify("c")).rejects.toThrow(/a.warc.gz.json is damaged.*delete it/);
  rmSync(entry);
  expect(await store.ingest("c", path)).toMatchObject([{ outcome: "added", captures: 1 }]);
  expect(await store.verify("c")).toMatchObject({ files: 1, problems: [] });
});
