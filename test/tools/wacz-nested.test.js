// Reads multi-WACZ files, which are what Browsertrix gives for the download of a crawl or a collection.
import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { createWacz, readRecord, validateWarc } from "warcsmith";
import { gzip } from "../support/archives.js";
import { collect, failure, read } from "../support/read.js";
import { capture, newStore, replaying } from "../support/replay.js";
import { newBucket } from "../support/services.js";
import { file, folder, ranges, serve, warcsmith } from "../support/system.js";
import { revisitOf, zipOf } from "./wacz-support.js";

const urlOf = (name) => `http://example.com/${name}`;
const URLS = [urlOf("a"), urlOf("b")];

/** A package whose only archive is `data.warc.gz`, whatever it holds. */
async function innerPackage(record) {
  const path = `${folder()}/inner.wacz`;
  await createWacz(gzip(record), path);
  return readFileSync(path);
}
const packageOf = (name) => innerPackage(capture(urlOf(name), `the page ${name}`));

function multiWacz(packages, { compress = false, label = "sha256:" } = {}) {
  const resources = Object.entries(packages).map(([path, bytes]) => ({
    path,
    hash: label + createHash("sha256").update(bytes).digest("hex"),
  }));
  const manifest = Buffer.from(JSON.stringify({ profile: "multi-wacz-package", resources }));
  return zipOf({ ...packages, "datapackage.json": manifest }, { compress });
}

const download = async (options) =>
  multiWacz({ "a.wacz": await packageOf("a"), "b.wacz": await packageOf("b") }, options);
const urlsIn = async (source) => (await read(source)).records.map(({ url }) => url);

const PLACES = {
  "a file": (bytes) => file(bytes, "all.wacz"),
  "a URL": async (bytes) => `${await serve(ranges(bytes))}/all.wacz`,
  S3: async (bytes, context) => (await newBucket(context)).put("all.wacz", bytes),
};

describe.for(Object.keys(PLACES))("a multi-WACZ in %s", (place) => {
  const stored = async (context) => PLACES[place](await download(), context);

  test("gives each record a file name by which it can be read again", async (context) => {
    const source = await stored(context);
    const { records } = await read(source);
    expect(records.map(({ url }) => url)).toEqual(URLS);
    expect(records[1].record.file).toBe(`${source}#archive/b.wacz/data.warc.gz`);
    expect((await readRecord(records[1].record.file, { offset: 0 })).url).toBe(urlOf("b"));
    expect(await urlsIn(`${source}#b.wacz`)).toEqual([urlOf("b")]);
  });

  test("is valid", async (context) => {
    expect(await collect(validateWarc(await stored(context)))).toEqual([]);
  });

  test("is ingested and replayed", async (context) => {
    const store = newStore();
    await store.ingest("c", await stored(context), { inPlace: place !== "a URL" });
    const { get } = await replaying(store);
    for (const name of ["a", "b"])
      expect((await get(`/c/2024id_/${urlOf(name)}`)).text).toBe(`the page ${name}`);
  });
});

test("the commands read it, and its index tells the inner archives apart", async () => {
  const cwd = folder({ "all.wacz": await download() });
  const { lines } = await warcsmith(["cdx", "all.wacz"], { cwd });
  const filenames = lines.slice(1).map((line) => line.split(" ").at(-1));
  expect(filenames).toEqual(["a.wacz/data.warc.gz", "b.wacz/data.warc.gz"]);
  const extracted = await warcsmith(["extract", "--payload", `all.wacz#${filenames[1]}`, 0], { cwd });
  expect(extracted.stdout).toBe("the page b");
  const exported = await warcsmith(["export", "captures", "all.wacz"], { cwd });
  expect(exported.stdout.match(/http:\/\/example.com\/\w/g)).toEqual(URLS);
  await warcsmith(["convert", "all.wacz", "-o", "all.warc"], { cwd });
  expect(await urlsIn(`${cwd}/all.warc`)).toEqual(URLS);
});

test("it is read from a stream", async () => {
  expect(await urlsIn(new Blob([await download()]).stream())).toEqual(URLS);
});

test("deflated inner packages are read and replayed, but are not valid", async () => {
  const path = file(await download({ compress: true }), "all.wacz");
  const { get } = await replaying([path]);
  expect((await get(`/c/2024id_/${urlOf("b")}`)).text).toBe("the page b");
  const details = (await collect(validateWarc(path))).map(({ detail }) => detail);
  expect(details).toContain('"a.wacz" is deflated, so replay cannot seek in it');
});

test("a hash without the name of its algorithm is accepted", async () => {
  expect(await collect(validateWarc(await download({ label: "" })))).toEqual([]);
});

test("an inner package that is cut short is reported, after the others have been read", async () => {
  const bytes = await multiWacz({
    "a.wacz": (await packageOf("a")).subarray(0, 300),
    "b.wacz": await packageOf("b"),
  });
  const { status, stdout, stderr } = await warcsmith(["ls", file(bytes, "all.wacz")]);
  expect(stdout).toContain(urlOf("b"));
  expect(stderr).toMatch(/all\.wacz#archive\/a\.wacz: .*\[bad-wacz\]/);
  expect(status).toBe(1);
});

test("packages may be nested four deep", async () => {
  let bytes = await packageOf("a");
  for (let depth = 0; depth < 4; depth++) bytes = await multiWacz({ "inner.wacz": bytes });
  expect(await urlsIn(bytes)).toEqual([urlOf("a")]);
  expect(await failure(await multiWacz({ "inner.wacz": bytes }))).toMatchObject({ code: "limit-exceeded" });
});

test("a revisit's original may be in another of the packages", async () => {
  const original = { url: urlOf("a"), payload: "the page a", date: "2024-01-01T00:00:00Z" };
  const later = { "later.wacz": await innerPackage(revisitOf(original)) };
  expect(await collect(validateWarc(await multiWacz({ ...later, "a.wacz": await packageOf("a") })))).toEqual(
    [],
  );
  expect(await collect(validateWarc(await multiWacz(later)))).toMatchObject([{ code: "missing-original" }]);
});
