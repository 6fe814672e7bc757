import { readdirSync, readFileSync } from "node:fs";
import { join as joinPath } from "node:path";
import { buffer } from "node:stream/consumers";
import { gunzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { createWacz, readRecord, validateWarc } from "warcsmith";
import { fromBufferPromise } from "yauzl";
import { ZipFile } from "yazl";
import {
  arcHeader,
  arcRecord,
  flipped,
  gzip,
  httpBlock,
  inPieces,
  join,
  noise,
  page,
  response,
} from "../support/archives.js";
import { collect, failure, read } from "../support/read.js";
import { corpus, file, folder, pythonPeer, ranges, serve, warcsmith } from "../support/system.js";

const html = (name, title) =>
  response(
    httpBlock(gzip(join(`<!-- <title>no</title> --><title>${title}</title>`)), [
      "Content-Type: text/html; charset=windows-1252",
      "Content-Encoding: gzip",
    ]),
    { url: `http://example.com/${name}` },
  );
const first = join([html("a", "Caf\xe9 &amp;\n bar"), page("b", noise(400_000))].map((part) => gzip(part)));

async function sample() {
  const cwd = folder({
    "My Crawl.warc.gz": first,
    "plain.warc": page("c"),
    "plain.warc.gz": gzip(join(page("d"), html("e", ""))),
    "old.arc": join(arcHeader(), arcRecord("http://example.com/f", httpBlock())),
  });
  const args = [
    "wacz",
    "My Crawl.warc.gz",
    "plain.warc",
    "plain.warc.gz",
    "old.arc",
    "-o",
    "out.wacz",
    "--title",
    "T",
    "--main-page",
    "http://example.com/a",
  ];
  expect(await warcsmith(args, { cwd })).toMatchObject({
    status: 0,
    stderr: expect.stringContaining("6 captures and 3 pages"),
  });
  return `${cwd}/out.wacz`;
}
const NAMES = ["a", "b", "c", "d", "e", undefined, "f"];

async function entriesOf(path) {
  const zip = await fromBufferPromise(readFileSync(path));
  const entries = {};
  for await (const entry of zip.eachEntry())
    entries[entry.fileName] = {
      stored: entry.compressionMethod === 0,
      bytes: await buffer(await zip.openReadStreamPromise(entry)),
    };
  return entries;
}

function zipOf(files, compress) {
  const zip = new ZipFile();
  for (const [name, bytes] of Object.entries(files)) zip.addBuffer(bytes, name, { compress });
  zip.end();
  return buffer(zip.outputStream);
}

test("a package holds seekable archives, a sorted index that leads to their records, and titled pages", async () => {
  const path = await sample();
  const entries = await entriesOf(path);
  expect(Object.keys(entries).filter((name) => entries[name].stored)).toEqual([
    "archive/my-crawl.warc.gz",
    "archive/plain.warc",
    "archive/plain.warc.gz",
    "archive/old.warc.gz",
    "indexes/index.cdx.gz",
  ]);
  expect(entries["archive/my-crawl.warc.gz"].bytes.equals(first)).toBe(true);
  const index = gunzipSync(entries["indexes/index.cdx.gz"].bytes).toString();
  expect(index).toBe((await warcsmith(["cdxj", path])).stdout);
  for (const { url, filename, offset, length } of index
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line.slice(line.indexOf("{"))))) {
    expect(
      (await readRecord(`${path}#archive/${filename}`, { offset: Number(offset), length: Number(length) }))
        .url,
    ).toBe(url);
  }
  const pages = entries["pages/pages.jsonl"].bytes
    .toString()
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
  expect(pages.slice(0, 2)).toMatchObject([
    { format: "json-pages-1.0" },
    { url: "http://example.com/a", ts: "2024-05-06T07:08:09Z", title: "Café & bar" },
  ]);
  expect(JSON.parse(entries["datapackage.json"].bytes)).toMatchObject({
    profile: "data-package",
    wacz_version: "1.1.1",
    title: "T",
    mainPageUrl: "http://example.com/a",
  });
  expect(await collect(validateWarc(path))).toEqual([]);
});

test("wacz validate accepts it, and refuses it with a changed hash", async (context) => {
  const wacz = pythonPeer(context, "wacz");
  const path = await sample();
  expect(await wacz(["validate", "-f", path])).toMatchObject({
    status: 0,
    stdout: expect.stringContaining("Validation succeeded"),
  });
  const files = Object.fromEntries(
    Object.entries(await entriesOf(path)).map(([name, { bytes }]) => [
      name,
      name === "archive/plain.warc" ? page("other") : bytes,
    ]),
  );
  const changed = file(await zipOf(files, false), "a.wacz");
  expect((await wacz(["validate", "-f", changed])).status).toBe(1);
  expect(await collect(validateWarc(changed))).toMatchObject([
    { code: "bad-wacz", detail: expect.stringContaining("does not match its hash") },
  ]);
});

test("a large index is in blocks that the .idx file locates", async () => {
  const path = `${folder()}/a.wacz`;
  await createWacz(join(Array.from({ length: 7000 }, (_, i) => page(`${i}`))), path);
  const entries = await entriesOf(path);
  const blocks = entries["indexes/index.idx"].bytes
    .toString()
    .trim()
    .split("\n")
    .slice(1)
    .map((line) => {
      const { offset, length } = JSON.parse(line.slice(line.indexOf("{")));
      const lines = gunzipSync(entries["indexes/index.cdx.gz"].bytes.subarray(offset, offset + length))
        .toString()
        .trim()
        .split("\n");
      return [lines.length, lines[0].startsWith(line.split("{")[0])];
    });
  expect(blocks).toEqual([
    [3000, true],
    [3000, true],
    [1000, true],
  ]);
});

test("a package is read from any source, under any name", async () => {
  const bytes = readFileSync(await sample());
  for (const source of [
    file(bytes, "misnamed"),
    bytes,
    new Blob([bytes]),
    inPieces(bytes, [999]),
    await serve(ranges(bytes)),
  ]) {
    expect(await read(source)).toMatchObject({ names: NAMES, warnings: [], damage: [] });
  }
});

test("one record is fetched by Range without the rest, and an offset has to say which file it is in", async () => {
  const path = await sample();
  const asked = [];
  const url = `${await serve(ranges(readFileSync(path), asked))}/a.wacz`;
  expect((await warcsmith(["extract", "--payload", `${url}#archive/plain.warc`, 0])).stdout).toBe(
    "the page called c",
  );
  expect(asked.length < 8).toBe(true);
  expect(asked.includes(undefined)).toBe(false);
  expect(await warcsmith(["extract", path, 0])).toMatchObject({
    status: 1,
    stderr: expect.stringContaining("#archive/my-crawl.warc.gz"),
  });
  expect((await warcsmith(["ls", path])).stdout).toContain("http://example.com/f");
});

test("deflated archives are read, and validation objects to them and to missing parts", async () => {
  const bytes = await zipOf({ "archive/a.warc": page("a") }, true);
  expect((await read(bytes)).names).toEqual(["a"]);
  expect((await collect(validateWarc(bytes))).map(({ detail }) => detail).join()).toMatch(
    /no index.*datapackage.*pages.*deflated/,
  );
});

test("a broken package or another kind of ZIP says so, and damage inside names its file", async () => {
  const bytes = readFileSync(await sample());
  expect((await failure(bytes.subarray(0, -200))).code).toBe("bad-wacz");
  expect((await failure(await zipOf({ "a.txt": page("a") }, false))).code).toBe("not-an-archive");
  expect(await read(flipped(bytes, 5000), { name: "x" })).toMatchObject({
    names: NAMES.toSpliced(1, 1),
    damage: [{ file: "x#archive/my-crawl.warc.gz" }],
  });
});

test("a failure leaves no package", async () => {
  const cwd = folder({ "a.warc": page("a") });
  expect((await warcsmith(["wacz", "a.warc", "missing", "-o", "a.wacz"], { cwd })).status).toBe(1);
  expect(readdirSync(cwd)).toEqual(["a.warc"]);
});

test("py-wacz's own packages are read and pass", async (context) => {
  for (const name of ["valid_example_1.wacz", "valid_signed_example_1.wacz"]) {
    const path = joinPath(corpus(context), "webrecorder+py-wacz", name);
    expect((await read(path)).records.length).toBeGreaterThan(1);
    expect((await collect(validateWarc(path))).filter(({ code }) => code === "bad-wacz")).toEqual([]);
  }
});
