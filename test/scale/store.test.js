// A store in S3, against a real S3 server.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { openStore } from "warcsmith/archive";
import { format1Files, REVISIT_BY_DIGEST, REVISIT_BY_ID, urlsFoundBySearch } from "../store/format-1.js";
import { ORIGINAL_URL, wordFoundByReplay } from "../store/revisit-cases.js";
import { storeSuite } from "../store/suite.js";
import { flipped } from "../support/archives.js";
import { collect } from "../support/read.js";
import { ask, capture, newStore, replaying, serveCommand, warcFile } from "../support/replay.js";
import { meddling, newBucket } from "../support/services.js";
import { BIN, folder, pythonPeer, ROOT, warcsmith } from "../support/system.js";

const SAMPLE = join(ROOT, "samples/harbour.warc.gz");

/** Opens a store for the length of the test. Each has its own caches, as another process would. */
function openForTest(location) {
  const store = openStore(location);
  onTestFinished(() => store.close());
  return store;
}

async function s3Store(context) {
  const bucket = await newBucket(context);
  const location = `${bucket.url}/store`;
  const manifest = async () => JSON.parse(await bucket.get((await bucket.keys("store/c/manifests/"))[0]));
  return {
    bucket,
    location,
    manifest,
    store: openForTest(location),
    run: (...args) => warcsmith([...args, "--store", location]),
  };
}

const urlsOf = async (store) =>
  (await collect((await store.collection("c")).captures())).map(({ url }) => url);
/** A file with some captures that have no text. */
const imageFile = (count, host = "a.org") =>
  warcFile(
    Array.from({ length: count }, (_, i) => capture(`http://${host}/${i}`, "", { type: "image/gif" })),
    "a.warc",
  );

storeSuite(async (context) => (await s3Store(context)).store);

test("the UI, the CDX API and text search answer as they do for a local store", async (context) => {
  const { store } = await s3Store(context);
  const local = newStore();
  const servers = [];
  for (const each of [store, local]) {
    await each.ingest("c", SAMPLE);
    await each.ingest("c", warcFile([capture("http://a.org/", "<title>Later</title>storm")]));
    servers.push(await replaying(each));
  }
  const calls = [
    "summary",
    "pages",
    "graph",
    "search?q=storm",
    "captures?status=404",
    "history?url=tides.example",
  ];
  for (const path of [
    ...calls.map((call) => `/_/api/c/${call}`),
    "/c/cdx?url=*.example&output=json",
    "/c/2024id_/https://saltmere.example/visit",
  ]) {
    const [ours, expected] = await Promise.all(servers.map(({ get }) => get(path)));
    expect(ours.status, path).toBe(200);
    expect(ours.text, path).toEqual(expected.text);
  }
  await store.dropFile("c", "a.warc.gz");
  expect(JSON.parse((await servers[0].get("/_/api/c/search?q=later")).text).total).toBe(0);
});

test("files are indexed in place, and changes to them and to copies are noticed", async (context) => {
  const { bucket, store, run } = await s3Store(context);
  const archive = readFileSync(SAMPLE);
  await bucket.put("in/a.warc.gz", archive);
  expect((await run("ingest", "-n", "c", "--in-place", SAMPLE)).status).toBe(2);
  expect((await run("ingest", "-n", "c", "--in-place", `${bucket.url}/in/`)).stderr).toContain(
    "added 59 captures",
  );
  await run("ingest", "-n", "copy", `${bucket.url}/in/`);
  const local = newStore();
  await local.ingest("c", `${bucket.url}/in/`, { inPlace: true });
  const s3Server = await replaying(store);
  const localServer = await replaying(local);
  const statusFrom = async ({ get }) => (await get("/c/2024id_/https://tides.example/")).status;
  expect(await statusFrom(s3Server)).toBe(200);
  expect(await statusFrom(localServer)).toBe(200);
  expect((await run("verify", "c")).status).toBe(0);

  const copies = (await bucket.keys("store/")).filter((key) => key.includes("/files/"));
  expect(copies).toEqual([expect.stringContaining("store/copy/")]);
  for (const key of ["in/a.warc.gz", copies[0]]) await bucket.put(key, flipped(archive, 9));
  expect(await statusFrom(s3Server)).toBe(502);
  expect(await statusFrom(localServer)).toBe(502);
  expect((await run("verify", "c")).status).toBe(1);
  expect((await run("verify", "copy")).status).toBe(1);
  await run("ingest", "-n", "copy", SAMPLE);
  expect((await run("verify", "copy")).status).toBe(0);

  for (const name of ["c", "copy"]) await run("drop", "--yes", name);
  expect((await bucket.keys()).filter((key) => !key.includes("/manifests/"))).toEqual(["in/a.warc.gz"]);
  expect((await run("ingest", "-n", "c", "--create", SAMPLE)).status).toBe(0);
});

test("two servers replay one store while several processes ingest into it", async (context) => {
  const { location, run, store } = await s3Store(context);
  const page = (n) => warcFile([capture(`http://a.org/${n}`, `word ${n}`)]);
  await run("ingest", "-n", "c", page(0));
  const servers = await Promise.all([1, 2].map(() => serveCommand(["--store", location])));
  const texts = (n) =>
    Promise.all(servers.map(async ({ url }) => (await ask(url, `/c/2024id_/http://a.org/${n}`)).text));
  const twice = page(3);
  let isIngesting = true;
  const ingests = Promise.all(
    [page(1), page(2), twice, twice].map((path) => run("ingest", "-n", "c", path)),
  ).finally(() => {
    isIngesting = false;
  });
  while (isIngesting) expect(await texts(0)).toEqual(["word 0", "word 0"]);
  for (const { status, stderr } of await ingests) expect(status, stderr).toBe(0);
  for (const n of [1, 2, 3])
    await expect.poll(() => texts(n), { timeout: 60_000 }).toEqual([`word ${n}`, `word ${n}`]);
  expect(await urlsOf(store)).toHaveLength(4);
  expect(await (await store.collection("c")).search("word")).toMatchObject({ total: 4, unindexed: 0 });
  expect(await store.verify("c")).toMatchObject({ files: 4, problems: [] });
});

test("a killed ingest leaves the collection as it was, and the same command then does the work", async (context) => {
  const { location, run, store, bucket } = await s3Store(context);
  await store.ingest("c", imageFile(1, "first.org"));
  const files = [imageFile(5), imageFile(5, "b.org")];
  let child;
  const requests = await meddling(({ method, url }) => {
    if (!child || method !== "PUT" || !url.includes("/manifests/")) return undefined;
    child.kill("SIGKILL");
    return { status: 500 };
  });
  child = spawn(process.execPath, [BIN, "ingest", "-n", "c", "--store", location, ...files]);
  await once(child, "close");
  expect(child.signalCode).toBe("SIGKILL");
  child = undefined;
  expect(await urlsOf(openForTest(location))).toEqual(["http://first.org/0"]);
  expect((await run("ingest", "-n", "c", ...files)).stderr).toContain("added 10 captures");
  expect(requests.filter(({ method, url }) => method === "PUT" && url.includes("/files/"))).toHaveLength(2);
  expect((await bucket.keys()).filter((key) => key.includes("/files/"))).toHaveLength(3);
});

test("an ingest does not bring back a collection that was dropped meanwhile", async (context) => {
  const { store, location } = await s3Store(context);
  await store.ingest("c", imageFile(1), { text: false });
  let dropped;
  await meddling(({ method, url }) => {
    if (method !== "PUT" || !url.includes("/files/")) return undefined;
    dropped ??= openForTest(location).drop("c");
    return dropped;
  });
  await expect(store.ingest("c", imageFile(2))).rejects.toThrow("dropped meanwhile");
  expect(await store.names()).toEqual([]);
});

test("appends are merged, and a cold look-up costs two range reads of each run", async (context) => {
  const { store, location, manifest } = await s3Store(context);
  await store.ingest("c", imageFile(50_000), { text: false });
  const requests = await meddling();
  const cold = await openForTest(location).collection("c");
  expect(await collect(cold.captures("a.org/4711"))).toHaveLength(1);
  expect(requests.filter(({ headers }) => headers.range).map(({ url }) => url.split("/").at(-1))).toEqual([
    "cluster.idx",
    "cdx-00000.gz",
  ]);

  for (let n = 0; n < 110; n++) await store.ingest("c", imageFile(1, `h${n}.org`), { text: false });
  const { runs, files } = await manifest();
  const capturesIn = (run) =>
    files.filter(({ index }) => index.run === run.id).reduce((sum, { index }) => sum + index.captures, 0);
  expect(runs.map(capturesIn)).toEqual([50_000, 110]);
  const collection = await store.collection("c");
  const urls = await urlsOf(store);
  expect(urls).toHaveLength(50_110);
  expect(new Set(urls).size).toBe(50_110);
  const span = { from: ["org,a)/", "0"], to: ["org,a)/~", "9"] };
  expect(
    (await collection.index.page({ ...span, reverse: true, skip: 45_000, limit: 2 })).map(({ url }) => url),
  ).toEqual([urls[4999], urls[4998]]);
}, 300_000);

test("reindex replaces a ruined index, and a newer manifest is refused", async (context) => {
  const { bucket, run, manifest, location } = await s3Store(context);
  await run("ingest", "-n", "c", SAMPLE);
  await bucket.put(`store/c/${(await manifest()).runs[0].id}cdx-00000.gz`, Buffer.alloc(9000));
  await expect(urlsOf(openForTest(location))).rejects.toThrow("reindex rebuilds it");
  await run("reindex", "c");
  expect(await urlsOf(openForTest(location))).toHaveLength(59);
  await bucket.put("store/c/manifests/0000000001.json", '{"format":3}');
  expect(await run("ingest", "-n", "c", SAMPLE)).toMatchObject({
    status: 1,
    stderr: expect.stringContaining("needs a newer warcsmith"),
  });
});

test("a store of format 1 finds originals by record id and by digest, and its text index is migrated", async (context) => {
  const { bucket, store } = await s3Store(context);
  for (const { path, bytes } of format1Files("s3")) await bucket.put(path, bytes);
  const keysBefore = await bucket.keys();
  const { get } = await replaying(store);
  expect(await wordFoundByReplay(get, { url: REVISIT_BY_ID })).toBe("right");
  expect(await wordFoundByReplay(get, { url: REVISIT_BY_DIGEST })).toBe("right");
  expect(await urlsFoundBySearch(store)).toEqual([ORIGINAL_URL, REVISIT_BY_DIGEST]);
  expect(await bucket.keys()).toEqual(keysBefore);
  await store.indexText("c");
  expect(await urlsFoundBySearch(store)).toEqual([ORIGINAL_URL, REVISIT_BY_ID, REVISIT_BY_DIGEST]);
});

test("pywb reads the ZipNum index", async (context) => {
  const python = pythonPeer(context);
  const { bucket, store, manifest } = await s3Store(context);
  await store.ingest("c", [SAMPLE, imageFile(2000), warcFile([capture('http://a.org/é"\\ x')], "ü.warc")], {
    text: false,
  });
  const copy = folder();
  const prefix = `store/c/${(await manifest()).runs[0].id}`;
  for (const key of await bucket.keys(prefix))
    writeFileSync(join(copy, key.slice(prefix.length)), await bucket.get(key));
  const program = `import json, sys
from pywb.warcserver.index.aggregator import SimpleAggregator
from pywb.warcserver.index.zipnum import ZipNumIndexSource
found, errors = SimpleAggregator({"ours": ZipNumIndexSource("./cluster.idx")})({"url": sys.argv[1]})
assert not errors, errors
print(json.dumps([dict(url=row["url"], timestamp=row["timestamp"], file=row["filename"], offset=int(row["offset"]), length=int(row["length"])) for row in found]))`;
  const collection = await store.collection("c");
  for (const pattern of ["a.org/*", "http://a.org/1500", "*.saltmere.example", "https://tides.example/"]) {
    const captures = await collect(collection.captures(pattern));
    const ours = captures.map(({ url, timestamp, file, offset, length }) => ({
      url,
      timestamp,
      file,
      offset,
      length,
    }));
    const { stdout, stderr } = await python(["-c", program, pattern], { cwd: copy });
    expect(ours, pattern).not.toHaveLength(0);
    expect(stdout && JSON.parse(stdout), stderr).toEqual(ours);
  }
});

test("a prefix that includes the store can be indexed in place, and a moved file's new location is written down for pywb", async (context) => {
  const { bucket, store, manifest } = await s3Store(context);
  await store.ingest("c", SAMPLE, { text: false });
  const moved = capture("http://a.org/");
  await bucket.put("old.warc", moved);
  await store.ingest("c", `${bucket.url}/`, { inPlace: true, text: false });
  await bucket.remove("old.warc");
  await store.ingest("c", await bucket.put("new.warc", moved), { inPlace: true, text: false });
  expect(await store.verify("c")).toMatchObject({ files: 2, problems: [] });
  expect(String(await bucket.get(`store/c/${(await manifest()).runs[0].id}paths.txt`))).toContain(
    `old.warc\t${bucket.url}/new.warc\n`,
  );
});

/** Runs `slow`, and holds it back just before it publishes, until `quick` has run from start to end. */
async function overtaken(slow, quick) {
  let hasOvertaken = false;
  await meddling(async ({ method, url }) => {
    if (hasOvertaken || method !== "PUT" || !url.includes("/runs/")) return;
    hasOvertaken = true;
    await quick();
  });
  return slow().finally(() => expect(hasOvertaken).toBe(true));
}

test.for(["reindex", "ingest"])("a copy that is made during a slow %s is kept", async (work, context) => {
  const { bucket, store, location } = await s3Store(context);
  const url = await bucket.put("a.warc.gz", readFileSync(SAMPLE));
  const options = { text: false };
  const inPlace = (to) => to.ingest("c", url, { ...options, inPlace: true });
  const copy = (to) => to.ingest("c", url, options);
  const other = openForTest(location);
  if (work === "reindex") {
    await inPlace(store);
    await overtaken(
      () => store.reindex("c", options),
      () => copy(other),
    );
  } else {
    await overtaken(
      () => copy(store),
      () => inPlace(other),
    );
  }
  await bucket.remove("a.warc.gz");
  expect(await store.verify("c")).toMatchObject({ files: 1, problems: [] });
  expect(await urlsOf(store)).toHaveLength(59);
});

test("a file that is dropped and added again during a reindex stays", async (context) => {
  const { store, location } = await s3Store(context);
  const other = openForTest(location);
  const options = { text: false };
  await store.ingest("c", [SAMPLE, imageFile(1)], options);
  await overtaken(
    () => store.reindex("c", options),
    () => other.dropFile("c", "harbour.warc.gz").then(() => other.ingest("c", SAMPLE, options)),
  );
  expect(await store.verify("c")).toMatchObject({ files: 2, problems: [] });
  expect(await urlsOf(store)).toHaveLength(60);
});

test("of two ingests that create one collection, the later is refused, and drop clears what a failed one left", async (context) => {
  const { store, location, bucket } = await s3Store(context);
  const create = (to, count) => to.ingest("c", imageFile(count), { mode: "create", text: false });
  await expect(
    overtaken(
      () => create(store, 1),
      () => create(openForTest(location), 2),
    ),
  ).rejects.toThrow("made the collection meanwhile");
  expect(await urlsOf(store)).toHaveLength(2);
  await expect(store.ingest("never", [SAMPLE, "absent.warc"], { threads: 1 })).rejects.toThrow("absent.warc");
  for (const name of ["c", "never"]) await store.drop(name);
  expect((await bucket.keys()).filter((key) => !key.includes("/manifests/"))).toEqual([]);
});
