// Other WARC tools must accept what the writer makes.
import { readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { chunked, gzip, httpBlock, noise } from "../support/archives.js";
import { read } from "../support/read.js";
import { file, jwarc, pythonPeer, tool } from "../support/system.js";
import { dictionary, EVERY_TYPE, written } from "../support/write.js";

const url = "http://example.com/";
// jwarc's validator wants a segment's origin id to be a number, and so refuses every continuation.
const records = [
  ...EVERY_TYPE.filter((record) => !record.segmentNumber),
  {
    type: "response",
    url,
    http: { status: 200, headers: { "Content-Encoding": "gzip" } },
    body: gzip("hello"),
  },
  { type: "response", url, http: { status: 200 }, body: noise(3_000_000).toString("hex") },
];
const withChunking = [
  ...records,
  { type: "response", url, body: httpBlock(chunked("hello"), ["Transfer-Encoding: chunked"]) },
];

const FASTWARC = `
import sys
from fastwarc.warc import ArchiveIterator
print(sum(record.verify_block_digest() for record in ArchiveIterator(sys.argv[1], parse_http=False)))`;

describe.each([
  { name: "a.warc", options: {} },
  { name: "a.warc.gz", options: {} },
  { name: "a.warc.gz", options: { version: "1.0", digest: "sha256" } },
])("$name with the options $options", ({ name, options }) => {
  test("passes jwarc validate", async (context) => {
    expect(await jwarc(context)(["validate", await written(withChunking, name, options)])).toMatchObject({
      status: 0,
      stderr: "",
    });
  });

  test("passes warcio check", async (context) => {
    const { status, stdout } = await pythonPeer(
      context,
      "warcio",
    )(["check", "-v", await written(records, name, options)]);
    expect(status).toBe(0);
    expect(stdout).not.toContain("failed");
    expect(stdout.match(/digest pass/g)).toHaveLength(records.length - 1);
  });

  test("is read and verified by FastWARC", async (context) => {
    const { stdout, stderr } = await pythonPeer(context)([
      "-c",
      FASTWARC,
      await written(withChunking, name, options),
    ]);
    expect(stderr).toBe("");
    expect(stdout).toBe(`${withChunking.length}\n`);
  });
});

test("the peers notice a changed byte, so their approval means something", async (context) => {
  const bytes = readFileSync(await written(records, "a.warc"));
  const path = file(bytes.fill("j", bytes.indexOf("hello"), bytes.indexOf("hello") + 1));
  expect((await jwarc(context)(["validate", path])).status).toBe(1);
  expect((await pythonPeer(context, "warcio")(["check", path])).status).toBe(1);
  expect((await pythonPeer(context)(["-c", FASTWARC, path])).stdout).toBe(`${records.length - 1}\n`);
});

test("zstd frames have the content size, checksum and dictionary id that warc-zstd requires", async (context) => {
  const zstd = tool(context, "zstd");
  const trained = dictionary(context);
  const path = await written(records, "a.warc.zst", { dictionary: trained });
  const bytes = readFileSync(path);
  const found = (await read(path)).records;
  expect(bytes.subarray(0, found[0].offset)).toEqual(
    Buffer.concat([
      Buffer.from("5d2a4d18", "hex"),
      Buffer.from(Uint32Array.of(trained.length).buffer),
      trained,
    ]),
  );
  for (const { offset } of found) {
    const descriptor = bytes[offset + 4];
    expect(descriptor & 0xe0, "the content size flags").not.toBe(0);
    expect(descriptor & 0x04, "the checksum flag").not.toBe(0);
    expect(descriptor & 0x03, "the dictionary id flags").not.toBe(0);
  }
  expect((await read(zstd(["-dc", "-D", file(trained), path]))).records.map(({ block }) => block)).toEqual(
    found.map(({ block }) => block),
  );
  const plain = await written(records, "a.warc.zst");
  expect((await pythonPeer(context)(["-c", FASTWARC, plain])).stdout).toBe(`${records.length}\n`);
});
