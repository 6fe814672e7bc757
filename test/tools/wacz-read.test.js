import { readFileSync } from "node:fs";
import { join as joinPath } from "node:path";
import { expect, test } from "vitest";
import { validateWarc } from "warcsmith";
import { flipped, inPieces, page } from "../support/archives.js";
import { collect, failure, read } from "../support/read.js";
import { corpus, file, ranges, serve, warcsmith } from "../support/system.js";
import { samplePackage, zipOf } from "./wacz-support.js";

/** The sample's records. The one without a name is the warcinfo that stands for the ARC file's header. */
const NAMES = ["a", "b", "c", "d", "e", undefined, "f"];

const sampleBytes = async () => readFileSync(await samplePackage());

test.each([
  { source: "a file with any name", open: (bytes) => file(bytes, "misnamed") },
  { source: "bytes", open: (bytes) => bytes },
  { source: "a Blob", open: (bytes) => new Blob([bytes]) },
  { source: "a stream", open: (bytes) => inPieces(bytes, [999]) },
  { source: "a URL", open: (bytes) => serve(ranges(bytes)) },
])("a package is read from $source", async ({ open }) => {
  const source = await open(await sampleBytes());
  expect(await read(source)).toMatchObject({ names: NAMES, warnings: [], damage: [] });
});

test("one record of a package at a URL is fetched with a few Range requests", async () => {
  const rangeHeaders = [];
  const origin = await serve(ranges(await sampleBytes(), rangeHeaders));
  const { stdout } = await warcsmith(["extract", "--payload", `${origin}/a.wacz#archive/plain.warc`, 0]);
  expect(stdout).toBe("the page called c");
  expect(rangeHeaders.length).toBeLessThan(8);
  expect(rangeHeaders).not.toContain(undefined);
});

test("an offset into a package of several archives has to name its archive", async () => {
  expect(await warcsmith(["extract", await samplePackage(), 0])).toMatchObject({
    status: 1,
    stderr: expect.stringContaining("#archive/my-crawl.warc.gz"),
  });
});

test("ls lists the records of a package up to its last archive", async () => {
  expect((await warcsmith(["ls", await samplePackage()])).stdout).toContain("http://example.com/f");
});

test("a deflated archive is read, but validation reports it and the parts that are missing", async () => {
  const bytes = await zipOf({ "archive/a.warc": page("a") }, { compress: true });
  expect((await read(bytes)).names).toEqual(["a"]);
  expect((await collect(validateWarc(bytes))).map(({ detail }) => detail)).toEqual([
    "there is no index under indexes/",
    "there is no datapackage.json",
    "there is no pages/pages.jsonl",
    '"archive/a.warc" is deflated, so replay cannot seek in it',
  ]);
});

test("a package that is cut short is refused as bad-wacz", async () => {
  const bytes = await sampleBytes();
  expect(await failure(bytes.subarray(0, -200))).toMatchObject({ code: "bad-wacz" });
});

test("a ZIP file of another kind is refused as not-an-archive", async () => {
  const bytes = await zipOf({ "a.txt": page("a") }, { compress: false });
  expect(await failure(bytes)).toMatchObject({ code: "not-an-archive" });
});

test("damage inside a package names its archive, and costs only its record", async () => {
  const withDamageInB = flipped(await sampleBytes(), 5000);
  expect(await read(withDamageInB, { name: "x" })).toMatchObject({
    names: NAMES.filter((name) => name !== "b"),
    damage: [{ file: "x#archive/my-crawl.warc.gz" }],
  });
});

test.for(["valid_example_1.wacz", "valid_signed_example_1.wacz"])(
  "py-wacz's own %s is read, and is a valid package",
  async (name, context) => {
    const path = joinPath(corpus(context), "webrecorder+py-wacz", name);
    expect((await read(path)).records.length).toBeGreaterThan(1);
    const codes = (await collect(validateWarc(path))).map(({ code }) => code);
    expect(codes).not.toContain("bad-wacz");
  },
);
