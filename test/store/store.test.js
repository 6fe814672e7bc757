import { spawn } from "node:child_process";
import { once } from "node:events";
import {
  appendFileSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  utimesSync,
  writeFileSync,
  statSync,
} from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test, vi } from "vitest";
import { openStore } from "warcsmith/archive";
import { keyOf } from "../../src/store/capture.js";
import { formOf, urlOf } from "../../src/store/local/url-form.js";
import { flipped, gzip, join as bytes, noise, page } from "../support/archives.js";
import { collect } from "../support/read.js";
import { capture, newStore, replaying, warcFile } from "../support/replay.js";
import { BIN, corpus, file, folder, onPath, need, run, warcsmith } from "../support/system.js";
import { storeSuite } from "./suite.js";

storeSuite(async () => newStore());

const HOME = "http://example.com/";
const inStore =
  (store) =>
  (...args) =>
    warcsmith([...args, "--store", store]);

test("a URL survives the index's short form", () => {
  const odd = fc.stringMatching(
    /^(?:https?:\/\/|HTTP:\/\/|urn:|=)?(?:www\.|www2\.)?[aB.:8@]{0,6}[/aB?=&%)é]{0,8}$/u,
  );
  fc.assert(
    fc.property(
      fc.oneof(fc.webUrl({ withQueryParameters: true }), odd),
      (url) => urlOf(formOf(url, keyOf(url)), keyOf(url)) === url,
    ),
    { numRuns: 2000 },
  );
  expect(formOf("https://www.example.com/a/", keyOf("https://www.example.com/a/"))).toBe("7");
});

test("the commands make, list, check and drop a collection", async () => {
  const location = folder();
  const command = inStore(location);
  const archive = warcFile([capture(HOME)]);
  expect(await command("ingest", "--name", "news", "--append", archive)).toMatchObject({
    status: 1,
    stderr: expect.stringContaining("no collection"),
  });
  expect((await command("ingest", "--name", "news", "--create", archive)).stderr).toBe(
    "added 1 capture in 1 file to news\n",
  );
  expect(await command("ingest", "--name", "news", "--create", archive)).toMatchObject({
    status: 1,
    stderr: expect.stringContaining("exists"),
  });
  expect((await command("ingest", "--name", "news", archive)).stderr).toContain("it had 1 file already");
  for (const name of ["../up", "_", "News"])
    expect((await command("ingest", "--name", name, archive)).status).toBe(2);
  expect((await command("ingest", "--name", "junk", file("not an archive"))).status).toBe(1);
  expect(JSON.parse((await command("collections", "--json")).stdout)).toMatchObject({
    name: "news",
    captures: 1,
    first: "20240101000000",
  });
  expect((await command("verify", "news")).stdout).toMatch(/^intact: 1 file/);
  expect(await command("drop", "news")).toMatchObject({
    status: 2,
    stderr: expect.stringContaining("--yes"),
  });
  expect((await command("drop", "news", "--yes")).status).toBe(0);
  expect(readdirSync(location)).toEqual([".work"]);
});

test("drop asks on a terminal", async (context) => {
  need(context, onPath("script"), "script");
  const store = newStore();
  await store.ingest("news", warcFile([capture(HOME)]));
  for (const [input, left] of [
    ["n\n", ["news"]],
    ["y\n", []],
  ]) {
    const { stdout } = await run(
      "script",
      ["-qec", `${process.execPath} ${BIN} drop news --store ${store.location}`, "/dev/null"],
      { input },
    );
    expect(stdout.includes("[y/N]")).toBe(true);
    expect(await store.names()).toEqual(left);
  }
});

test("a folder that is no collection is neither used nor dropped", async () => {
  const store = newStore();
  mkdirSync(join(store.location, "photos"));
  await expect(store.ingest("photos", warcFile([capture(HOME)]))).rejects.toThrow("is not a collection");
  await expect(store.drop("photos")).rejects.toThrow("no collection");
  expect(existsSync(join(store.location, "photos"))).toBe(true);
});

test("replay notices that a file in place changed or went, and ingest finds it again", async () => {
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

test("verify finds a flipped bit, and ingest restores the file", async () => {
  const location = folder();
  const command = inStore(location);
  const archive = warcFile([capture(HOME)]);
  await command("ingest", "--name", "c", archive);
  writeFileSync(join(location, "c/files/a.warc.gz"), flipped(readFileSync(archive), 30, 1));
  expect(await command("verify", "c")).toMatchObject({
    status: 1,
    stdout: expect.stringContaining("does not match its checksum"),
  });
  await command("ingest", "--name", "c", archive);
  expect((await command("verify", "c")).status).toBe(0);
});

test.for([rmSync, (path) => writeFileSync(path, noise(9000))])(
  "reindex replaces an index that is lost or ruined, under a running server",
  async (ruin) => {
    const location = folder();
    const command = inStore(location);
    await command("ingest", "--name", "c", warcFile([capture(HOME)]));
    ruin(join(location, "c/index-1.sqlite"));
    expect(await command("collections")).toMatchObject({
      status: 1,
      stderr: expect.stringContaining("warcsmith reindex"),
    });
    const store = openStore(location);
    const { get } = await replaying(store);
    expect((await get(`/c/2024id_/${HOME}`)).status).toBe(500);
    expect((await command("reindex", "c")).stderr).toBe("indexed 1 capture in 1 file\n");
    expect((await get(`/c/2024id_/${HOME}`)).status).toBe(200);
    store.close();
  },
);

test("a newer format is refused", async () => {
  const location = folder();
  const command = inStore(location);
  const archive = warcFile([capture(HOME)]);
  await command("ingest", "--name", "c", archive);
  writeFileSync(join(location, "c/collection.json"), '{ "format": 2 }');
  for (const args of [["collections"], ["ingest", "--name", "c", archive], ["reindex", "c"], ["verify", "c"]])
    expect(await command(...args)).toMatchObject({
      status: 1,
      stderr: expect.stringContaining("format version 2, which needs a newer"),
    });
});

/** Files that together are large enough for threads. */
function manyFiles(count, records) {
  const where = folder();
  for (let i = 0; i < count; i++)
    writeFileSync(
      join(where, `${i}.warc.gz`),
      bytes(
        Array.from({ length: records }, (_, j) => gzip(page(`${i}/${j}`, noise(4000, i * records + j)), 1)),
      ),
    );
  return where;
}

test("after kill -9 the same command completes the work, whatever the number of threads", async () => {
  const files = manyFiles(30, 200);
  const whole = folder();
  const killed = folder();
  const args = ["ingest", "--create", "--name", "c", files];
  await inStore(whole)(...args, "-j", "1");
  for (const after of [1, 9, 20]) {
    const child = spawn(process.execPath, [BIN, ...args, "--store", killed, "-j", "2"]);
    await vi.waitFor(
      () => expect(readdirSync(join(killed, "c/files")).length).toBeGreaterThanOrEqual(after),
      { timeout: 60_000, interval: 1 },
    );
    child.kill("SIGKILL");
    expect(await once(child, "exit")).toEqual([null, "SIGKILL"]);
  }
  expect((await inStore(killed)(...args)).status).toBe(0);
  const [expected, actual] = await Promise.all(
    [whole, killed].map(async (location) => collect((await openStore(location).collection("c")).captures())),
  );
  expect(expected).toHaveLength(6000);
  expect(actual).toEqual(expected);
  expect((await inStore(killed)("verify", "c")).stdout).toMatch(/^intact: 30 files/);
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
  const location = folder();
  await inStore(location)("ingest", "--name", "c", corpus(context));
  const store = openStore(location);
  const collection = await store.collection("c");
  const captures = await collect(collection.captures());
  expect(captures.length).toBeGreaterThan(1000);
  const unreadable = [];
  for (const one of captures)
    await collection
      .record(one)
      .then((record) => record.block.bytes())
      .catch(({ code }) => unreadable.push(code));
  expect(unreadable.filter((code) => code !== "incomplete-segments")).toEqual([]);
  store.close();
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

test("ingesting again restores a spoilt copy, and a ledger entry that was deleted", async () => {
  const store = newStore();
  const path = warcFile([capture("http://a.test/1")]);
  await store.ingest("c", path);
  const [copy, entry] = ["files/a.warc.gz", "ledger/a.warc.gz.json"].map((name) =>
    join(store.location, "c", name),
  );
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
