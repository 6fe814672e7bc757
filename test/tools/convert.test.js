import { readdirSync, readFileSync, statSync } from "node:fs";
import { join as joinPath } from "node:path";
import { describe, expect, test } from "vitest";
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

const MIB = 2 ** 20;
const records = ["a", "b", "c", "d"].map((name) => page(name, noise(2000, name)));

test("a chain of conversions ends in the original bytes, and a whole-file gzip becomes seekable", async () => {
  const cwd = folder({ "whole.gz": gzip(join(records)) });
  let input = "whole.gz";
  for (const output of ["1.warc.gz", "2.warc.zst", "3.warc"]) {
    expect(await warcsmith(["convert", input, "-o", output], { cwd })).toMatchObject({ status: 0 });
    expect(await read(`${cwd}/${output}`)).toMatchObject({ warnings: [], damage: [] });
    input = output;
  }
  expect(readFileSync(`${cwd}/3.warc`)).toEqual(join(records));
});

describe("several inputs", () => {
  const twoFiles = () =>
    folder({ one: join(records.slice(0, 2)), two: join(records.slice(2).map((bytes) => gzip(bytes))) });

  test("are merged in order", async () => {
    const { bytes } = await warcsmith(["convert", "one", "two", "-o", "-"], { cwd: twoFiles() });
    expect(bytes).toEqual(join(records));
  });

  test("are split by --max-size into files that each start with a warcinfo", async () => {
    const cwd = twoFiles();
    await warcsmith(["convert", "one", "two", "-o", "part.warc", "--max-size", "5kB"], { cwd });
    const parts = readdirSync(cwd).filter((name) => name.startsWith("part-"));
    expect(parts).toHaveLength(2);
    expect((await read(`${cwd}/${parts[0]}`)).records).toMatchObject([
      { type: "warcinfo" },
      { url: "http://example.com/a" },
      { url: "http://example.com/b" },
    ]);
    expect((await read(`${cwd}/${parts[1]}`)).records).toMatchObject([
      { type: "warcinfo" },
      { url: "http://example.com/c" },
      { url: "http://example.com/d" },
    ]);
    for (const part of parts) expect(statSync(`${cwd}/${part}`).size).toBeLessThanOrEqual(5000);
  });
});

describe("ARC", () => {
  test("records with odd fields become valid WARC, and keep their header line", async () => {
    const odd = arcRecord("http://example.com/a b\xe9", httpBlock("hi"), "192.0.2.1 null no-type");
    const large = arcRecord("dns:example.com", noise(5 * MIB));
    const path = `${folder()}/a.warc`;
    await convertWarc(join(arcHeader(), odd, large), path);
    expect(await collect(validateWarc(path))).toEqual([]);
    const { record, url } = (await read(path)).records[1];
    expect(url).toBe("http://example.com/a%20b%E9");
    expect(record.headers.first("ARC-Header-Line")).toContain("null no-type");
    expect(record.payloadDigest.algorithm).toBe("sha1");
  });

  test("from a real crawl becomes a WARC that jwarc accepts, with the same URLs, dates and blocks", async (context) => {
    const arc = joinPath(corpus(context), "netarchivesuite+jwat/IAH-20080430204825-00000-blackbook.arc.gz");
    const path = `${folder()}/a.warc.gz`;
    expect(await convertWarc(arc, path)).toMatchObject({ records: 300 });
    expect(await jwarc(context)(["validate", path])).toMatchObject({ status: 0, stderr: "" });
    const contentsOf = async (source) =>
      (await read(source)).records.map(({ url, block, record }) => ({ url, date: record.date, block }));
    expect(await contentsOf(path)).toEqual(await contentsOf(arc));
  });
});

describe("segments", () => {
  const original = response(httpBlock(noise(10_000)), { fields: { Note: "kept" } });

  /** Returns the paths of three files, each with one segment of `original`. */
  async function segmentFiles() {
    const options = { segmentSize: 4000, maxFileSize: 5000 };
    const { files } = await convertWarc(original, `${folder()}/part.warc.gz`, options);
    expect(files).toHaveLength(3);
    return files;
  }

  test("are joined from files in any order", async () => {
    const path = `${folder()}/joined.warc`;
    const files = await segmentFiles();
    await convertWarc(files.toReversed(), path, { joinSegments: true, types: ["response", "continuation"] });
    const [before] = (await read(original)).records;
    const after = (await read(path)).records;
    expect(after).toHaveLength(1);
    const [{ record, block }] = after;
    expect(record.id).toBe(before.record.id);
    expect(record.segmentNumber).toBeUndefined();
    expect(record.headers.first("Note")).toBe("kept");
    expect(block).toBe(before.block);
    expect(await collect(validateWarc(path))).toEqual([]);
  });

  test("of an incomplete set are copied as they are, and reported", async () => {
    const [first, , third] = await segmentFiles();
    const { status, stderr, bytes } = await warcsmith([
      "convert",
      "--join-segments",
      first,
      third,
      "-o",
      "-",
    ]);
    expect(status).toBe(1);
    expect(stderr).toContain("segment 2 is missing");
    const copied = (await read(bytes)).records.map(({ type, record }) => ({
      type,
      segment: record.segmentNumber,
    }));
    expect(copied).toEqual([
      { type: "warcinfo" },
      { type: "warcinfo" },
      { type: "response", segment: 1 },
      { type: "continuation", segment: 3 },
    ]);
  });
});

test("no part of a large damaged record in a stream reaches the output", async () => {
  const large = gzip(page("large", Buffer.alloc(17 * MIB)));
  const withBadChecksum = flipped(large, large.length - 6);
  const path = `${folder()}/a.warc`;
  const damage = [];
  const stream = inPieces(join(withBadChecksum, gzip(records[0])), [4096]);
  await convertWarc(stream, path, { onDamage: (report) => damage.push(report) });
  expect(readFileSync(path)).toEqual(records[0]);
  expect(damage).toMatchObject([{ code: "bad-checksum" }]);
});

describe("a conversion that fails", () => {
  test.each([
    { cause: "a missing input", args: ["missing", "-o", "out.warc"], status: 1 },
    { cause: "an output that is the input", args: ["in.warc", "-o", "in.warc", "--force"], status: 2 },
    { cause: "a compression that cannot be written", args: ["in.warc", "-o", "out.warc.xz"], status: 2 },
    { cause: "a missing -o", args: ["in.warc"], status: 2 },
  ])("because of $cause exits with $status and leaves no output", async ({ args, status }) => {
    const cwd = folder({ "in.warc": join(records) });
    expect(await warcsmith(["convert", ...args], { cwd })).toMatchObject({ status });
    expect(readdirSync(cwd)).toEqual(["in.warc"]);
  });

  test("because of a truncated input throws, and leaves no output", async () => {
    const outputFolder = folder();
    const truncated = file(join(records).subarray(0, -99));
    await expect(convertWarc(truncated, `${outputFolder}/out.warc`)).rejects.toMatchObject({
      code: "truncated",
    });
    expect(readdirSync(outputFolder)).toEqual([]);
  });

  test("on one of its inputs does not replace an earlier output", async () => {
    const earlier = file("precious");
    const result = await warcsmith(["convert", file(join(records)), "missing", "-o", earlier, "--force"]);
    expect(result.status).toBe(1);
    expect(readFileSync(earlier, "utf8")).toBe("precious");
  });
});
