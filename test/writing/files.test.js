// Writing to files: their names, rotation and segments.
import { readdirSync, statSync } from "node:fs";
import { basename } from "node:path";
import { describe, expect, test } from "vitest";
import { createWarc, readRecord, validateWarc } from "warcsmith";
import { httpBlock, inPieces, join, noise } from "../support/archives.js";
import { collect, read } from "../support/read.js";
import { folder } from "../support/system.js";
import { dictionary } from "../support/write.js";
import { resource, URL } from "./records.js";

describe("files", () => {
  test("a file is NAME.open until it is closed, and replaces another only with overwrite", async () => {
    const directory = folder();
    const path = `${directory}/a.warc`;
    const writer = createWarc(path, { sync: true });
    const { length } = await writer.write(resource("first"));
    expect(readdirSync(directory)).toEqual(["a.warc.open"]);
    expect(statSync(`${path}.open`).size).toEqual(length);
    expect(() => createWarc(path)).toThrow("a.warc.open exists");
    await writer.close();
    await expect(writer.write(resource("late"))).rejects.toMatchObject({
      code: "closed",
      message: "the writer is closed",
    });
    expect(() => createWarc(path)).toThrow("already exists");
    const second = createWarc(path, { overwrite: true });
    await second.write(resource("second"));
    await second.abort();
    expect((await read(path)).records[0].block).toBe("first");
    expect((await read(`${path}.open`)).records[0].block).toBe("second");
  });

  test("rotation starts each file with a warcinfo, and keeps exchanges together", async (context) => {
    const directory = folder();
    const options = {
      maxFileSize: 12_000,
      crawlHost: "host",
      warcinfo: { operator: "tests" },
      dictionary: dictionary(context),
    };
    const writer = createWarc(`${directory}/crawl.warc.zst`, options);
    const exchange = (i) =>
      writer.writeExchange({
        url: URL + i,
        response: { http: { status: 200 }, body: noise(i === 7 ? 20_000 : 2500, i) },
      });
    const locations = await Promise.all(Array.from({ length: 12 }, (_, i) => exchange(i)));
    await writer.close();
    expect(readdirSync(directory).sort()).toEqual(writer.files.map((path) => basename(path)));
    expect(writer.files.length).toBeGreaterThan(3);
    for (const [serial, path] of writer.files.entries()) {
      expect(basename(path)).toMatch(new RegExp(`^crawl-\\d{14}-0000${serial}-host\\.warc\\.zst$`));
      const [info, ...rest] = (await read(path)).records;
      expect(info.record.filename).toEqual(basename(path));
      expect(info.block).toContain("operator: tests");
      const holdsOneExchange = rest.length === 2;
      if (!holdsOneExchange) expect(statSync(path).size).toBeLessThanOrEqual(options.maxFileSize);
    }
    for (const [i, { request, response }] of locations.entries()) {
      expect(request.file).toEqual(response.file);
      expect((await readRecord(response.file, response)).url).toEqual(URL + i);
    }
  });

  test("a huge record is cut into segments over several files", async () => {
    const writer = createWarc(`${folder()}/a.warc.gz`, { maxFileSize: 3_000_000, segmentSize: 2_500_000 });
    const block = httpBlock(noise(6_000_000));
    await writer.write({ type: "response", url: URL, body: inPieces(block, [1e6]) });
    await writer.close();
    const segments = await Promise.all(writer.files.map(async (path) => (await read(path)).records[1]));
    expect(
      segments.map(({ record }) => ({
        type: record.type,
        number: record.segmentNumber,
        totalLength: record.segmentTotalLength,
      })),
    ).toEqual([
      { type: "response", number: 1, totalLength: undefined },
      { type: "continuation", number: 2, totalLength: undefined },
      { type: "continuation", number: 3, totalLength: block.length },
    ]);
    expect(join(segments.map((segment) => segment.block)).equals(block)).toBe(true);
    expect(await collect(validateWarc(writer.files.toReversed()))).toEqual([]);
  });

  test.each([
    { name: "a.warc.xz", options: {} },
    { name: "a.wacz", options: {} },
    { name: "a.warc", options: { level: 3 } },
    { name: "a.warc.gz", options: { digest: "crc" } },
    { name: "a.warc.zst", options: { dictionary: noise(99) } },
  ])("$name with the options $options is refused, and no file is made", ({ name, options }) => {
    const directory = folder();
    expect(() => createWarc(`${directory}/${name}`, options)).toThrow(RangeError);
    expect(readdirSync(directory)).toEqual([]);
  });
});
