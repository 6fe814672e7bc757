// Writing records that came from a reader.
import { readFileSync } from "node:fs";
import { gunzipSync } from "node:zlib";
import { describe, expect, test } from "vitest";
import { readRecord, readWarc } from "warcsmith";
import { gzip, inPieces, join, noise, page } from "../support/archives.js";
import { collect, read } from "../support/read.js";
import { file } from "../support/system.js";
import { written } from "../support/write.js";

describe("a record that was read", () => {
  const unusualRecords = [
    page("a", "x", { eol: "\n", version: "WARC/0.18" }),
    page("b", noise(18 << 20), { fields: { "x-note": "\xff\r\n folded" } }),
    page("c", noise(5 << 20)),
    page("d"),
  ];

  test.each([
    { source: "a plain file", open: () => file(join(unusualRecords)) },
    { source: "a gzip file", open: () => file(join(unusualRecords.map((part) => gzip(part, 1)))) },
    { source: "a stream", open: () => inPieces(gzip(join(unusualRecords), 1), [65_536]) },
  ])("from $source is written back byte for byte", async ({ open }) => {
    expect(readFileSync(await written(readWarc(open()), "a.warc")).equals(join(unusualRecords))).toBe(true);
    expect(
      gunzipSync(readFileSync(await written(readWarc(open()), "a.warc.gz"))).equals(join(unusualRecords)),
    ).toBe(true);
  });

  test("keeps its gzip member, unless a level is given", async () => {
    const stored = join(unusualRecords.map((part) => gzip(part, 0)));
    expect(readFileSync(await written(readWarc(file(stored)), "a.warc.gz")).equals(stored)).toBe(true);
    expect(
      readFileSync(await written(readWarc(file(stored)), "a.warc.gz", { level: 1 })).equals(stored),
    ).toBe(false);
  });

  test("gets a length if it had none, and is refused once its reader has moved on", async () => {
    const path = await written(
      [await readRecord(page("a", "body", { fields: { "Content-Length": null } }), { offset: 0 })],
      "a.warc",
    );
    expect(await read(path)).toMatchObject({ records: [{ block: "body" }], warnings: [] });
    await expect(written(await collect(readWarc(file(gzip(page("a"))))), "a.warc.gz")).rejects.toMatchObject({
      code: "body-unavailable",
    });
  });
});
