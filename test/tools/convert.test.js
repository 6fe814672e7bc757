import { readdirSync, readFileSync, statSync } from "node:fs";
import { join as joinPath } from "node:path";
import { expect, test } from "vitest";
import { convertWarc, validateWarc } from "warcsmith";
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
import { collect, read } from "../support/read.js";
import { corpus, file, folder, jwarc, warcsmith } from "../support/system.js";

const records = ["a", "b", "c", "d"].map((name) => page(name, noise(2000, name)));

test("any chain of containers ends in the same bytes, and a whole-file gzip becomes seekable", async () => {
  const cwd = folder({ "whole.gz": gzip(join(records)) });
  for (const [from, to] of [
    ["whole.gz", "1.warc.gz"],
    ["1.warc.gz", "2.warc.zst"],
    ["2.warc.zst", "3.warc"],
  ]) {
    expect((await warcsmith(["convert", from, "-o", to], { cwd })).status).toBe(0);
    expect(await read(`${cwd}/${to}`)).toMatchObject({ warnings: [], damage: [] });
  }
  expect(readFileSync(`${cwd}/3.warc`)).toEqual(join(records));
});

test("files are merged in order, and split by size", async () => {
  const cwd = folder({
    one: join(records.slice(0, 2)),
    two: join(records.slice(2).map((part) => gzip(part))),
  });
  expect((await warcsmith(["convert", "one", "two", "-o", "-"], { cwd })).bytes).toEqual(join(records));
  await warcsmith(["convert", "one", "two", "-o", "part.warc", "--max-size", "5kB"], { cwd });
  const parts = readdirSync(cwd)
    .filter((name) => name.startsWith("part-"))
    .map((name) => `${cwd}/${name}`);
  expect(await Promise.all(parts.map(async (path) => (await read(path)).names))).toEqual([
    [undefined, "a", "b"],
    [undefined, "c", "d"],
  ]);
  expect(Math.max(...parts.map((path) => statSync(path).size))).toBeLessThanOrEqual(5000);
});

test("odd ARC records become valid WARC, and keep their header line", async () => {
  const odd = arcRecord(
    "http://example.com/a b\xe9",
    httpBlock("hi"),
    "host null no-type".replace("host", "192.0.2.1"),
  );
  const path = `${folder()}/a.warc`;
  await convertWarc(join(arcHeader(), odd, arcRecord("dns:example.com", noise(5 << 20))), path);
  expect(await collect(validateWarc(path))).toEqual([]);
  const { record, url } = (await read(path)).records[1];
  expect(url).toBe("http://example.com/a%20b%E9");
  expect(record.headers.first("ARC-Header-Line")).toContain("null no-type");
  expect(record.payloadDigest.algorithm).toBe("sha1");
});

test("a real ARC becomes a WARC that jwarc accepts, with the same blocks", async (context) => {
  const arc = joinPath(corpus(context), "netarchivesuite+jwat/IAH-20080430204825-00000-blackbook.arc.gz");
  const path = `${folder()}/a.warc.gz`;
  expect((await convertWarc(arc, path)).records).toBe(300);
  expect(await jwarc(context)(["validate", path])).toMatchObject({ status: 0, stderr: "" });
  const contents = async (source) =>
    (await read(source)).records.map(({ url, block, record }) => [url, record.date, block]);
  expect(await contents(path)).toEqual(await contents(arc));
});

test("segments are joined from files in any order, and incomplete ones are kept and reported", async () => {
  const where = folder();
  const original = response(httpBlock(noise(10_000)), { fields: { Note: "kept" } });
  const { files } = await convertWarc(original, `${where}/part.warc.gz`, {
    segmentSize: 4000,
    maxFileSize: 5000,
  });
  expect(files).toHaveLength(3);
  await convertWarc(files.toReversed(), `${where}/joined.warc`, {
    joinSegments: true,
    types: ["response", "continuation"],
  });
  const [before] = (await read(original)).records;
  const after = (await read(`${where}/joined.warc`)).records;
  expect(
    after.map(({ record, block }) => [record.id, record.segmentNumber, record.headers.first("Note"), block]),
  ).toEqual([[before.record.id, undefined, "kept", before.block]]);
  expect(await collect(validateWarc(`${where}/joined.warc`))).toEqual([]);

  const partial = await warcsmith(["convert", "--join-segments", files[0], files[2], "-o", "-"]);
  expect(partial.status).toBe(1);
  expect(partial.stderr).toContain("segment 2 is missing");
  expect((await read(partial.bytes)).records.map(({ record }) => record.segmentNumber)).toEqual([
    undefined,
    undefined,
    1,
    3,
  ]);
});

test("nothing of a large damaged record in a stream reaches the output", async () => {
  const large = gzip(page("large", Buffer.alloc(17 << 20)));
  const path = `${folder()}/a.warc`;
  const damage = [];
  await convertWarc(inPieces(join(flipped(large, large.length - 6), gzip(records[0])), [4096]), path, {
    onDamage: (d) => damage.push(d.code),
  });
  expect(readFileSync(path)).toEqual(records[0]);
  expect(damage).toEqual(["bad-checksum"]);
});

test("a failure leaves no output, and an input is never the output", async () => {
  const cwd = folder({ "in.warc": join(records) });
  expect((await warcsmith(["convert", "missing", "-o", "out.warc"], { cwd })).status).toBe(1);
  for (const args of [["-o", "in.warc", "--force"], ["-o", "out.warc.xz"], []])
    expect((await warcsmith(["convert", "in.warc", ...args], { cwd })).status).toBe(2);
  await expect(convertWarc(file(join(records).subarray(0, -99)), `${cwd}/out.warc`)).rejects.toMatchObject({
    code: "truncated",
  });
  expect(readdirSync(cwd)).toEqual(["in.warc"]);
  const earlier = file("precious");
  expect((await warcsmith(["convert", "in.warc", "missing", "-o", earlier, "--force"], { cwd })).status).toBe(
    1,
  );
  expect(readFileSync(earlier, "utf8")).toBe("precious");
});
