import { readdirSync, readFileSync } from "node:fs";
import { buffer } from "node:stream/consumers";
import { gunzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { createWacz, readRecord, validateWarc } from "warcsmith";
import { fromBufferPromise } from "yauzl";
import { join, page, record } from "../support/archives.js";
import { collect } from "../support/read.js";
import { file, folder, pythonPeer, warcsmith } from "../support/system.js";
import { samplePackage, SEEKABLE_GZIP, zipOf } from "./wacz-support.js";

/** Returns a ZIP file's `files` by their paths, and the paths of those that are stored without compression. */
async function unzip(path) {
  const zip = await fromBufferPromise(readFileSync(path));
  const files = {};
  const storedPaths = [];
  for await (const entry of zip.eachEntry()) {
    files[entry.fileName] = await buffer(await zip.openReadStreamPromise(entry));
    if (entry.compressionMethod === 0) storedPaths.push(entry.fileName);
  }
  return { files, storedPaths };
}

const linesOf = (bytes) => bytes.toString().trim().split("\n");

/** Splits a line of a CDXJ index, or of its summary, into the text before the JSON and the JSON's fields. */
function parseIndexLine(line) {
  const jsonStart = line.indexOf("{");
  return { key: line.slice(0, jsonStart), ...JSON.parse(line.slice(jsonStart)) };
}

test("the archives and the index are stored without compression, and a seekable archive is unchanged", async () => {
  const { files, storedPaths } = await unzip(await samplePackage());
  expect(storedPaths).toEqual([
    "archive/my-crawl.warc.gz",
    "archive/plain.warc",
    "archive/plain.warc.gz",
    "archive/old.warc.gz",
    "indexes/index.cdx.gz",
  ]);
  expect(files["archive/my-crawl.warc.gz"].toString("hex")).toBe(SEEKABLE_GZIP.toString("hex"));
});

test("the index is what cdxj prints, and each line leads to its record", async () => {
  const path = await samplePackage();
  const index = gunzipSync((await unzip(path)).files["indexes/index.cdx.gz"]);
  expect(index.toString()).toBe((await warcsmith(["cdxj", path])).stdout);
  for (const { url, filename, offset, length } of linesOf(index).map(parseIndexLine)) {
    const found = await readRecord(`${path}#archive/${filename}`, {
      offset: Number(offset),
      length: Number(length),
    });
    expect(found.url).toBe(url);
  }
});

test("the list of pages has each page's decoded title", async () => {
  const { files } = await unzip(await samplePackage());
  const [header, firstPage] = linesOf(files["pages/pages.jsonl"]).map((line) => JSON.parse(line));
  expect(header).toMatchObject({ format: "json-pages-1.0" });
  expect(firstPage).toMatchObject({
    url: "http://example.com/a",
    ts: "2024-05-06T07:08:09Z",
    title: "Café & bar",
  });
});

test("the manifest has the title and the main page, and the package is valid", async () => {
  const path = await samplePackage();
  const { files } = await unzip(path);
  expect(JSON.parse(files["datapackage.json"])).toMatchObject({
    profile: "data-package",
    wacz_version: "1.1.1",
    title: "T",
    mainPageUrl: "http://example.com/a",
  });
  expect(await collect(validateWarc(path))).toEqual([]);
});

test("py-wacz accepts the package", async (context) => {
  const wacz = pythonPeer(context, "wacz");
  expect(await wacz(["validate", "-f", await samplePackage()])).toMatchObject({
    status: 0,
    stdout: expect.stringContaining("Validation succeeded"),
  });
});

test("py-wacz and validateWarc both refuse a package with a changed file", async (context) => {
  const wacz = pythonPeer(context, "wacz");
  const { files } = await unzip(await samplePackage());
  const changed = file(
    await zipOf({ ...files, "archive/plain.warc": page("other") }, { compress: false }),
    "a.wacz",
  );
  expect(await wacz(["validate", "-f", changed])).toMatchObject({ status: 1 });
  expect(await collect(validateWarc(changed))).toMatchObject([
    { code: "bad-wacz", detail: expect.stringContaining("does not match its hash") },
  ]);
});

test("a large index is in blocks of 3,000 lines, which the .idx file locates", async () => {
  const path = `${folder()}/a.wacz`;
  await createWacz(join(Array.from({ length: 7000 }, (_, index) => page(index))), path);
  const { files } = await unzip(path);
  const [, ...summaryLines] = linesOf(files["indexes/index.idx"]);
  const lineCounts = [];
  for (const { key, offset, length } of summaryLines.map(parseIndexLine)) {
    const lines = linesOf(gunzipSync(files["indexes/index.cdx.gz"].subarray(offset, offset + length)));
    expect(parseIndexLine(lines[0]).key).toBe(key);
    lineCounts.push(lines.length);
  }
  expect(lineCounts).toEqual([3000, 3000, 1000]);
});

test("the index of an archive without captures is a gzip file of no lines", async () => {
  const path = `${folder()}/a.wacz`;
  await createWacz(record({ type: "warcinfo" }), path);
  const index = (await unzip(path)).files["indexes/index.cdx.gz"];
  expect(index.length).toBeGreaterThan(0);
  expect(gunzipSync(index).toString()).toBe("");
});

test("an input that cannot be read leaves no package", async () => {
  const cwd = folder({ "a.warc": page("a") });
  expect(await warcsmith(["wacz", "a.warc", "missing", "-o", "a.wacz"], { cwd })).toMatchObject({
    status: 1,
  });
  expect(readdirSync(cwd)).toEqual(["a.warc"]);
});
