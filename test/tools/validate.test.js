import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { join as joinPath } from "node:path";
import { expect, test } from "vitest";
import { validateWarc } from "warcsmith";
import {
  arcHeader,
  arcRecord,
  chunked,
  flipped,
  gzip,
  httpBlock,
  inPieces,
  join,
  noise,
  offsetsOf,
  page,
  record,
  response,
  revisit,
} from "../support/archives.js";
import { collect } from "../support/read.js";
import { corpus, file, jwarc, warcsmith } from "../support/system.js";
import { written } from "../support/write.js";

const digest = (bytes, algorithm = "sha1", encoding = "hex") =>
  `${algorithm}:${createHash(algorithm.replace("-", "")).update(bytes).digest(encoding)}`;
const found = async (source, options) =>
  (await collect(validateWarc(source, options))).map(({ severity, code }) => `${severity} ${code}`);
const withFields = (fields, more) => page("a", "hello", { fields, ...more });
const wire = chunked("hello", 2);
const chunkedWith = (stated) =>
  response(httpBlock(wire, ["Transfer-Encoding: chunked"]), { fields: { "WARC-Payload-Digest": stated } });

test.each([
  ["a sound record", page("a"), []],
  ...["hex", "base64", "base64url"].map((encoding) => [
    `a digest in ${encoding}`,
    withFields({
      "WARC-Block-Digest": digest("hello", "SHA-256", encoding),
      "WARC-Payload-Digest": digest("hello", "md5", encoding),
    }),
    [],
  ]),
  ["a wrong block digest", withFields({ "WARC-Block-Digest": digest("jello") }), ["error block-digest"]],
  ["a wrong payload digest", chunkedWith(digest("jello")), ["error payload-digest"]],
  ["a digest of the de-chunked payload", chunkedWith(digest("hello")), []],
  ["a digest of the chunked bytes", chunkedWith(digest(wire)), ["warning chunked-payload-digest"]],
  ["an unknown algorithm", withFields({ "WARC-Block-Digest": "future:abc" }), ["warning unchecked-digest"]],
  ["a malformed digest", withFields({ "WARC-Block-Digest": "sha1:abc" }), ["error invalid-field"]],
  [
    "a revisit's payload digest",
    revisit(httpBlock("", ["Content-Length: 5"]), {
      fields: { "WARC-Profile": "urn:x:p", "WARC-Payload-Digest": digest("hello") },
    }),
    [],
  ],
  ["a short HTTP body", response(httpBlock("hello", ["Content-Length: 9"])), ["error http-truncated"]],
  ["a long HTTP body", response(httpBlock("hello", ["Content-Length: 1"])), ["error http-length"]],
  [
    "a cut chunked body",
    response(httpBlock(wire.subarray(0, 9), ["Transfer-Encoding: chunked"])),
    ["error http-truncated"],
  ],
  [
    "a short body that is marked",
    response(httpBlock("hello", ["Content-Length: 9"]), { fields: { "WARC-Truncated": "time" } }),
    [],
  ],
  ["a server's odd status line", response(httpBlock("", [], "HTTP/2 200")), ["warning http-start-line"]],
  ["LF line ends", page("a", "", { eol: "\n" }), ["error line-ends"]],
  ["a bad trailer", page("a", "", { trailer: "\r\n" }), ["error bad-trailer"]],
  ["no id", withFields({ "WARC-Record-ID": null }), ["error missing-field"]],
  ["no target", withFields({ "WARC-Target-URI": null }), ["error missing-field"]],
  ["no profile", revisit(httpBlock()), ["error missing-field"]],
  ["two dates", withFields({ "WARC-Date": ["2020", "2021"] }), ["error repeated-field"]],
  ["a field of another type", withFields({ "WARC-Filename": "a" }), ["error forbidden-field"]],
  ["a control character", withFields({ Note: "a\x01b" }), ["error invalid-field"]],
  ...["WARC-Date", "WARC-Record-ID", "WARC-IP-Address", "Content-Type"].map((name) => [
    `a malformed ${name}`,
    withFields({ [name]: "what" }),
    ["error invalid-field"],
  ]),
  ["a fraction in 1.1", withFields({ "WARC-Date": "2020-01-02T03:04:05.6Z" }), []],
  [
    "a fraction in 1.0",
    withFields({ "WARC-Date": "2020-01-02T03:04:05.6Z" }, { version: "WARC/1.0" }),
    ["warning date-precision"],
  ],
  ["brackets in 1.0", record({ url: "<http://a/>", version: "WARC/1.0" }), []],
  ["brackets in 1.1", record({ url: "<http://a/>" }), ["warning bracketed-uri"]],
  ["a lone first segment", withFields({ "WARC-Segment-Number": 1 }), ["error incomplete-segments"]],
  ["a whole-file gzip", gzip(join(page("a"), page("b"))), ["warning not-seekable"]],
  ["a bad CRC", flipped(gzip(page("a")), gzip(page("a")).length - 6), [expect.stringMatching(/^error bad-/)]],
  ["an ARC", join(arcHeader(), arcRecord("http://a/", httpBlock())), []],
  ["no archive", join("<html>"), ["error not-an-archive"]],
  ["an empty file", join(""), ["error empty-file"]],
])("%s", async (_, bytes, expected) => expect(await found(bytes)).toEqual(expected));

test("jwarc's flags", async () => {
  const run = async (bytes, ...flags) =>
    (await warcsmith(["validate", "--json", ...flags, file(bytes)])).lines.map(
      (line) => JSON.parse(line).code,
    );
  const extended = withFields({ Note: "x", "WARC-Truncated": "bored" }, { type: "custom" });
  expect(await run(extended)).toEqual([]);
  expect(await run(extended, "--forbid-extensions", "-j", "2")).toEqual(Array(3).fill("extension"));
  expect(await run(withFields({ "WARC-Date": null }), "--no-header-validation")).toEqual([]);
  expect(await run(gzip(join(page("a"), page("b"))), "--no-gzip-validation")).toEqual([]);
  expect((await warcsmith(["validate", "-v", file(page("a"))])).stdout).toContain(
    "offset 0: resource http://example.com/a",
  );
});

test("the command gives codes and offsets, and exits 1 only for errors", async () => {
  const parts = [chunkedWith(digest(wire)), withFields({ "WARC-Block-Digest": digest("") })];
  const path = file(join(parts));
  const { status, lines, stderr } = await warcsmith(["validate", path]);
  expect(status).toBe(1);
  expect(stderr).toBe("not valid: 2 records, 1 error, 1 warning\n");
  expect(lines[1]).toMatch(new RegExp(`^error: ${path}: offset ${parts[0].length}: .*\\[block-digest\\]$`));
  expect(JSON.parse((await warcsmith(["validate", "--json", path])).lines[1])).toEqual({
    severity: "error",
    code: "block-digest",
    file: path,
    offset: parts[0].length,
    detail: expect.any(String),
  });
  expect((await warcsmith(["validate", file(parts[0])])).status).toBe(0);
  expect((await warcsmith(["validate", "--strict", file(parts[0])])).status).toBe(1);
});

test("segments are checked as a whole", async () => {
  const bytes = readFileSync(
    await written([{ type: "resource", url: "urn:x:1", body: "aaaabbbbcc" }], "a.warc", { segmentSize: 4 }),
  );
  const parts = bytes.toString("latin1").split(/(?=WARC\/1\.1)/);
  expect(await found([join(parts[2]), join(parts[0], parts[1])])).toEqual([]);
  expect((await collect(validateWarc(join(parts[0], parts[2]))))[0].detail).toContain("segment 2 is missing");
  expect(
    await found(join(parts[0], parts[1].replace(/WARC-Block.*\r\n/, "").replace("bbbb", "BBBB"), parts[2])),
  ).toEqual(["error payload-digest"]);
});

test("a large record in a stream has both digests checked", async () => {
  const block = httpBlock(noise(17 << 20));
  const fields = { "WARC-Block-Digest": digest(block), "WARC-Payload-Digest": digest("") };
  expect(await found(inPieces(response(block, { fields }), [1 << 16]))).toEqual(["error payload-digest"]);
});

test.each(["plain", "gzip"])(
  "any number of threads finds the same in a %s file full of other archives",
  async (form) => {
    const pack = form === "gzip" ? (bytes) => gzip(bytes, 0) : (bytes) => bytes;
    const inner = join(
      Array.from({ length: 100 }, (_, i) =>
        pack(page("inner", noise(9000, i), { fields: { "WARC-Block-Digest": digest("wrong") } })),
      ),
    );
    const parts = Array.from({ length: 400 }, (_, i) => {
      const block = i === 200 ? join(Array(11).fill(inner)) : i % 10 === 0 ? inner : noise(1000, i);
      return pack(
        page(`${i}`, block, {
          fields: { "WARC-Block-Digest": digest(i % 7 === 3 ? "wrong" : block) },
          trailer: i % 10 === 1 ? "\r\n" : "\r\n\r\n",
        }),
      );
    });
    const offsets = offsetsOf(parts);
    const path = file(flipped(join(parts), offsets[305] + 1));
    const run = async (threads) => {
      let records;
      return [await collect(validateWarc(path, { threads, onCount: (count) => (records = count) })), records];
    };
    const [findings, records] = await run(1);
    expect(records).toBe(399);
    expect(findings.filter((f) => f.code === "block-digest").map((f) => f.offset)).toEqual(
      offsets.filter((_, i) => i % 7 === 3),
    );
    expect(findings.filter((f) => f.code === "bad-trailer")).toHaveLength(40);
    for (const threads of [2, 4]) expect(await run(threads)).toEqual([findings, records]);
  },
);

test.for([
  ["netarchivesuite+jwat/IAH-20080430204825-00000-blackbook.warc.gz", 0],
  ["commoncrawl+whirlwind-python/whirlwind.warc.gz", 0],
  ["webrecorder+warcio/example.warc.gz", 0],
  ["webrecorder+warcio/example-digest.warc", 1],
  ["webrecorder+warcio/example-trunc.warc", 1],
  ["netarchivesuite+jwat/invalid-warcfile-lonely-revisit.warc", 1],
])("jwarc comes to the same verdict on %s", async ([name, status], context) => {
  const path = joinPath(corpus(context), name);
  expect((await warcsmith(["validate", path])).status).toEqual(status);
  expect((await jwarc(context)(["validate", path])).status).toEqual(status);
});
