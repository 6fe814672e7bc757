// Finding where WARC records start and end, in files with quirks and with damage.
import { describe, expect, test } from "vitest";
import {
  extentsOf,
  gzip,
  httpBlock,
  join,
  offsetsOf,
  page,
  PLAIN_AND_GZIP,
  record,
  response,
} from "../support/archives.js";
import { failure, read, readHttp } from "../support/read.js";
import { file } from "../support/system.js";

const a = page("a");
const c = page("c");
const withLength = (length, block = "0123456789") =>
  page("b", block, { fields: { "Content-Length": length } });

describe.each(PLAIN_AND_GZIP)("in a $format file", ({ format, pack }) => {
  test.each([
    { quirk: "WARC/0.17", bytes: page("b", "x", { version: "WARC/0.17" }), code: "nonstandard-version" },
    { quirk: "WARC/0.18", bytes: page("b", "x", { version: "WARC/0.18" }), code: "nonstandard-version" },
    { quirk: "LF line ends", bytes: page("b", "x", { eol: "\n" }), code: "line-ends" },
    { quirk: "CR CR LF line ends", bytes: page("b", "x", { eol: "\r\r\n" }), code: "line-ends" },
    {
      quirk: "no Content-Length",
      bytes: page("b", "x", { fields: { "Content-Length": null } }),
      code: "missing-length",
    },
    {
      quirk: "a repeated Content-Length",
      bytes: page("b", "x", { fields: { "Content-Length": [1, 1] } }),
      code: "repeated-field",
    },
    { quirk: "no date", bytes: page("b", "x", { fields: { "WARC-Date": null } }), code: "missing-field" },
    {
      quirk: "a line without a colon",
      bytes: page("b", "x", { fields: { Note: "1\r\nstray" } }),
      code: "malformed-field",
    },
    { quirk: "no trailer", bytes: page("b", "x", { trailer: "" }), code: "bad-trailer" },
    { quirk: "a 2-byte trailer", bytes: page("b", "x", { trailer: "\r\n" }), code: "bad-trailer" },
    { quirk: "a 5-byte trailer", bytes: page("b", "x", { trailer: "\n\r\n\r\n" }), code: "bad-trailer" },
    {
      quirk: "a NUL after the trailer",
      bytes: page("b", "x", { trailer: "\r\n\r\n\0" }),
      code: "bad-trailer",
    },
  ])("a record with $quirk is read with a warning, and refused when strict", async ({ bytes, code }) => {
    const parts = pack([a, bytes, c]);
    const offsets = offsetsOf(parts);
    const { records, warnings, damage } = await read(join(parts), { name: "f" });
    expect(records).toMatchObject(extentsOf(parts));
    expect(records[1].block).toBe("x");
    expect(warnings).toMatchObject([{ code, file: "f", offset: offsets[1] }]);
    expect(damage).toEqual([]);
    expect(await failure(join(parts), { strict: true })).toMatchObject({
      name: "WarcError",
      code,
      offset: offsets[1],
    });
  });

  const WRONG_LENGTHS = [
    { fault: "a length too small", bytes: withLength(4), code: "bad-length" },
    { fault: "a length too large", bytes: withLength(30), code: "bad-length" },
    { fault: "a length past the end", bytes: withLength(9999), code: "truncated" },
    {
      fault: "a length of terabytes",
      bytes: withLength(1e13),
      code: expect.stringMatching(/truncated|bad-length/),
    },
    { fault: "a length that is no number", bytes: withLength("ten"), code: "bad-length" },
    { fault: "a negative length", bytes: withLength(-1), code: "bad-length" },
    {
      fault: "a length that leaves out the block's last zeros",
      bytes: withLength(2, "ab\0\0"),
      code: "bad-length",
    },
  ];

  // A gzip member shows a record's real length, so there these lose nothing. wrong-length.test.js has those cases.
  test.each([
    ...(format === "gzip" ? [] : WRONG_LENGTHS),
    { fault: "garbage", bytes: join("this is not a record\r\n"), code: "garbage" },
    { fault: "a header cut short", bytes: page("b").subarray(0, 60), code: "truncated" },
    { fault: "a block cut short", bytes: page("b", "z".repeat(100)).subarray(0, -50), code: "bad-length" },
    {
      fault: "a false header in a payload",
      bytes: withLength(1, "see WARC/1.0\r\nand WARC/1.1 too"),
      code: "bad-length",
    },
  ])("$fault throws, or is skipped and reported", async ({ bytes, code }) => {
    const parts = pack([a, bytes, c]);
    const [, from, to] = offsetsOf(parts);
    const path = file(join(parts));
    const error = await failure(path);
    expect(error).toMatchObject({ code, file: path, offset: from });
    expect(error.message).toContain(`${path}: offset ${from}`);
    expect(await read(path)).toMatchObject({ names: ["a", "c"], damage: [{ code, offset: from, end: to }] });
  });

  test("blocks are framed by length, whatever blank lines and headers they hold", async () => {
    const block = join("one\r\n\r\n\r\n\r\n", page("inner"), "two");
    const result = await read(join(pack([page("b", block), c])));
    expect(result).toMatchObject({ names: ["b", "c"], warnings: [], damage: [] });
    expect(result.records[0].block).toBe(block.toString("latin1"));
  });

  test("an empty block is read with its trailer whole or halved", async () => {
    const result = await read(join(pack([page("a", ""), page("b", "", { trailer: "\r\n" }), c])));
    expect(result).toMatchObject({ names: ["a", "b", "c"], codes: ["bad-trailer"], damage: [] });
  });

  test("several damaged records each get a report", async () => {
    const damaged = withLength(1, "see WARC/1.0\r\nand more");
    const parts = pack([damaged, a, damaged, c, damaged]);
    const extents = extentsOf(parts);
    const damage = [extents[0], extents[2], extents[4]].map(({ offset, length }) => ({
      code: "bad-length",
      offset,
      end: offset + length,
    }));
    expect(await read(join(parts))).toMatchObject({ names: ["a", "c"], damage });
  });
});

test("a URL keeps its control bytes, bad UTF-8 and line breaks", async () => {
  const { records, codes } = await read(join(record({ url: "http://example.com/\x01\xe9\nrest" }), c));
  expect(records.map(({ url }) => url)).toEqual(["http://example.com/\x01%E9\nrest", "http://example.com/c"]);
  expect(records[0].record.headers.rawValue("WARC-Target-URI").at(-1)).toBe(0xe9);
  expect(codes).toEqual(expect.arrayContaining(["field-encoding", "malformed-uri"]));
});

test("a response of bare HTML is all body", async () => {
  const { http, payload, codes } = await readHttp(response("<html>\r\n\r\nhi"));
  expect(http.version).toBe("HTTP/0.9");
  expect(http.status).toBe(200);
  expect(payload).toBe("<html>\r\n\r\nhi");
  expect(codes).toEqual(["http-no-start-line"]);
});

test("zeros in place of a file's end are damage, but zeros after its end are padding", async () => {
  const b = response(httpBlock("x".repeat(100)));
  const zeroed = join(a, b.subarray(0, -50), Buffer.alloc(4000));
  expect(await read(zeroed)).toMatchObject({
    names: ["a"],
    damage: [{ code: "bad-length", offset: a.length, end: zeroed.length }],
  });
  expect(await read(join(a, Buffer.alloc(300_000), c))).toMatchObject({ names: ["a", "c"], damage: [] });
});

test("a byte order mark is skipped", async () => {
  const { records, codes } = await read(join("\xef\xbb\xbf", a));
  expect(records[0].offset).toBe(3);
  expect(codes).toEqual(["byte-order-mark"]);
});

test("an empty file has no records, and says so", async () => {
  for (const bytes of [join(""), gzip("")])
    expect(await read(bytes)).toMatchObject({ records: [], codes: ["empty-file"] });
});

test.each([
  { bytes: "<!DOCTYPE html><title>404</title>", kind: "an HTML page" },
  { bytes: '<?xml version="1.0"?><Error>', kind: "XML" },
  { bytes: "%PDF-1.7\n", kind: "a PDF" },
  { bytes: "\x89PNG\r\n\x1a\n", kind: "an image" },
  { bytes: "BZh91AY", kind: "bzip2" },
  { bytes: '{"a": 1}', kind: "JSON" },
  { bytes: " CDX N b a\n", kind: "a CDX index" },
  { bytes: "version https://git-lfs.github.com/spec/v1\n", kind: "Git LFS" },
  { bytes: "http://example.com/\nhttp://example.org/\n", kind: "text that starts" },
  { bytes: "shopping list", kind: "text that starts" },
  { bytes: Buffer.from("\ufeffWARC/1.1\r\n", "utf16le"), kind: "UTF-16" },
  { bytes: gzip("<html>hello</html>"), kind: "an HTML page" },
  { bytes: gzip(gzip(a)), kind: "gzip data inside" },
  { bytes: join("a.warc".padEnd(257, "\0"), "ustar".padEnd(255, "\0"), a), kind: "a tar file" },
  { bytes: Buffer.alloc(5000), kind: "only padding" },
])("the error for a file that is not an archive says $kind (%#)", async ({ bytes, kind }) => {
  for (const onDamage of [undefined, () => {}]) {
    const error = await failure(join(bytes), { onDamage });
    expect(error.code).toBe("not-an-archive");
    expect(error.message).toContain(kind);
  }
});

test("zeros from one header into a later one do not give the first the later one's block", async () => {
  const parts = ["a", "b", "c", "d"].map((name) => page(name));
  const [, second, third, fourth] = offsetsOf(parts);
  const bytes = join(parts).fill(0, second + 150, third + 150);
  expect(await read(bytes)).toMatchObject({
    names: ["a", "d"],
    damage: [{ code: "bad-header", offset: second, end: fourth }],
  });
});

test("text full of version lines is searched in one pass", async () => {
  const result = await read(join(withLength(1, "see WARC/1.0\n".repeat(200_000)), c));
  expect(result).toMatchObject({ names: ["c"], damage: [{ offset: 0 }] });
});
