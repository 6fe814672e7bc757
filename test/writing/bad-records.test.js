// Invalid records and failing bodies leave the file and the writer usable.
import { createReadStream } from "node:fs";
import { Readable } from "node:stream";
import { expect, test } from "vitest";
import { createWarc } from "warcsmith";
import { noise } from "../support/archives.js";
import { read } from "../support/read.js";
import { folder } from "../support/system.js";
import { written } from "../support/write.js";
import { resource, URL, writeAndRead } from "./records.js";

test.each([
  { record: resource("", { url: "http://a/\r\nX: 1" }), code: "invalid-field" },
  { record: resource("", { headers: { Note: "a\nb" } }), code: "invalid-field" },
  { record: resource("", { headers: { "No te": "a" } }), code: "invalid-field" },
  { record: resource("", { contentType: "a/b\r" }), code: "invalid-field" },
  { record: resource("", { id: "not a uri" }), code: "invalid-field" },
  { record: resource("", { date: new Date(NaN) }), code: "invalid-field" },
  { record: resource("", { ipAddress: "localhost" }), code: "invalid-field" },
  { record: resource("", { headers: { "Content-Length": 5 } }), code: "invalid-field" },
  {
    record: resource("", { id: "urn:x:1", headers: { "WARC-Record-ID": "<urn:x:2>" } }),
    code: "repeated-field",
  },
  {
    record: { type: "response", url: URL, http: { status: 200, headers: { A: "1\r\nB: 2" } } },
    code: "invalid-field",
  },
  { record: { type: "response", url: URL, http: { status: 200, reason: "\n" } }, code: "invalid-field" },
  { record: { type: "warcinfo", fields: { a: "1\n" } }, code: "invalid-field" },
  { record: { type: "a\r\nb" }, code: "invalid-field" },
  { record: { type: "warcinfo", url: URL }, code: "forbidden-field" },
  { record: { type: "response" }, code: "missing-field" },
  { record: { type: "revisit", url: URL }, code: "missing-field" },
  { record: { type: "continuation", url: URL }, code: "missing-field" },
  { record: { url: URL }, code: "missing-field" },
])("an invalid record is refused as $code before a byte is written (%#)", async ({ record, code }) => {
  const path = `${folder()}/a.warc`;
  const writer = createWarc(path);
  await expect(writer.write(record)).rejects.toMatchObject({ name: "WarcError", code, file: path });
  await expect(
    writer.writeExchange({
      url: URL,
      response: { http: { status: 200 } },
      request: { ...record, type: record.type, url: record.url },
    }),
  ).rejects.toMatchObject({ name: "WarcError" });
  expect((await writer.write(resource("fine"))).offset).toBe(0);
  await writer.close();
});

test("a refused record's stream is ended", async () => {
  const stream = createReadStream("no-such-file");
  await expect(written([{ type: "resource", body: stream }])).rejects.toMatchObject({
    code: "missing-field",
  });
  expect(stream.destroyed).toBe(true);
});

test("a stream of text may be split inside a character", async () => {
  expect((await writeAndRead(resource(Readable.from("😀".split(""))))).contentLength).toBe(4);
});

test("a body that fails loses only its own record", async () => {
  async function* failing(size) {
    yield noise(size);
    throw new Error("unplugged");
  }
  const path = `${folder()}/a.warc.gz`;
  const writer = createWarc(path);
  const results = await Promise.allSettled(
    ["a", failing(10), failing(9e6), 42, "b"].map((body) => writer.write(resource(body))),
  );
  await writer.close();
  expect(results.map(({ reason }) => reason?.message)).toEqual([
    undefined,
    "unplugged",
    "unplugged",
    expect.stringContaining("a body must be"),
    undefined,
  ]);
  expect(await read(path)).toMatchObject({ records: [{ block: "a" }, { block: "b" }], damage: [] });
});
