import { describe, expect, test } from "vitest";
import { gzip, httpBlock, join, offsetsOf, page, record, response } from "../support/archives.js";
import { failure, read, readHttp } from "../support/read.js";
import { file } from "../support/system.js";

const a = page("a");
const c = page("c");
const withLength = (length, block = "0123456789") =>
  page("b", block, { fields: { "Content-Length": length } });

describe.each([
  ["plain", (parts) => parts],
  ["gzip", (parts) => parts.map((part) => gzip(part))],
])("%s", (_, pack) => {
  test.each([
    ["WARC/0.17", page("b", "x", { version: "WARC/0.17" }), "nonstandard-version"],
    ["WARC/0.18", page("b", "x", { version: "WARC/0.18" }), "nonstandard-version"],
    ["LF line ends", page("b", "x", { eol: "\n" }), "line-ends"],
    ["CR CR LF line ends", page("b", "x", { eol: "\r\r\n" }), "line-ends"],
    ["no Content-Length", page("b", "x", { fields: { "Content-Length": null } }), "missing-length"],
    ["a repeated Content-Length", page("b", "x", { fields: { "Content-Length": [1, 1] } }), "repeated-field"],
    ["no date", page("b", "x", { fields: { "WARC-Date": null } }), "missing-field"],
    ["a line without a colon", page("b", "x", { fields: { Note: "1\r\nstray" } }), "malformed-field"],
    ["no trailer", page("b", "x", { trailer: "" }), "bad-trailer"],
    ["a 2-byte trailer", page("b", "x", { trailer: "\r\n" }), "bad-trailer"],
    ["a 5-byte trailer", page("b", "x", { trailer: "\n\r\n\r\n" }), "bad-trailer"],
    ["a NUL after the trailer", page("b", "x", { trailer: "\r\n\r\n\0" }), "bad-trailer"],
  ])("%s is read with a warning, and refused when strict", async (_name, odd, code) => {
    const parts = pack([a, odd, c]);
    const offsets = offsetsOf(parts);
    const { records, warnings, damage } = await read(join(parts), { name: "f" });
    expect(records.map((r) => [r.offset, r.length])).toEqual(
      offsets.map((offset, i) => [offset, parts[i].length]),
    );
    expect(records[1].block).toBe("x");
    expect(warnings).toMatchObject([{ code, file: "f", offset: offsets[1] }]);
    expect(damage).toEqual([]);
    expect(await failure(join(parts), { strict: true })).toMatchObject({
      name: "WarcError",
      code,
      offset: offsets[1],
    });
  });

  test.each([
    ["a length too small", withLength(4), "bad-length"],
    ["a length too large", withLength(30), "bad-length"],
    ["a length past the end", withLength(9999), "truncated"],
    ["a length of terabytes", withLength(1e13), expect.stringMatching(/truncated|bad-length/)],
    ["a length that is no number", withLength("ten"), "bad-length"],
    ["a negative length", withLength(-1), "bad-length"],
    ["a length that leaves out the block's last zeros", withLength(2, "ab\0\0"), "bad-length"],
    ["garbage", join("this is not a record\r\n"), "garbage"],
    ["a header cut short", page("b").subarray(0, 60), "truncated"],
    ["a block cut short", page("b", "z".repeat(100)).subarray(0, -50), "bad-length"],
    ["a false header in a payload", withLength(1, "see WARC/1.0\r\nand WARC/1.1 too"), "bad-length"],
  ])("%s throws, or is skipped and reported", async (_name, bad, code) => {
    const parts = pack([a, bad, c]);
    const [, from, to] = offsetsOf(parts);
    const path = file(join(parts));
    const error = await failure(path);
    expect(error).toMatchObject({ code, file: path, offset: from });
    expect(error.message).toContain(`${path}: offset ${from}`);
    expect(await read(path)).toMatchObject({ names: ["a", "c"], losses: [[code, from, to]] });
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
    const parts = pack([withLength(3), a, withLength(3), c, withLength(3)]);
    const at = [...offsetsOf(parts), join(parts).length];
    const losses = [0, 2, 4].map((i) => ["bad-length", at[i], at[i + 1]]);
    expect(await read(join(parts))).toMatchObject({ names: ["a", "c"], losses });
  });
});

test("a URL keeps its control bytes, bad UTF-8 and line breaks", async () => {
  const { records, codes } = await read(join(record({ url: "http://example.com/\x01\xe9\nrest" }), c));
  expect(records.map((r) => r.url)).toEqual(["http://example.com/\x01%E9\nrest", "http://example.com/c"]);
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
    losses: [["bad-length", a.length, zeroed.length]],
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
  ["<!DOCTYPE html><title>404</title>", "an HTML page"],
  ['<?xml version="1.0"?><Error>', "XML"],
  ["%PDF-1.7\n", "a PDF"],
  ["\x89PNG\r\n\x1a\n", "an image"],
  ["BZh91AY", "bzip2"],
  ['{"a": 1}', "JSON"],
  [" CDX N b a\n", "a CDX index"],
  ["version https://git-lfs.github.com/spec/v1\n", "Git LFS"],
  ["http://example.com/\nhttp://example.org/\n", "text that starts"],
  ["shopping list", "text that starts"],
  [Buffer.from("\ufeffWARC/1.1\r\n", "utf16le"), "UTF-16"],
  [gzip("<html>hello</html>"), "an HTML page"],
  [gzip(gzip(a)), "gzip data inside"],
  [join("a.warc".padEnd(257, "\0"), "ustar".padEnd(255, "\0"), a), "a tar file"],
  [Buffer.alloc(5000), "only padding"],
])("a file that is no archive says what it is (%#)", async (bytes, kind) => {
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
  expect(await read(bytes)).toMatchObject({ names: ["a", "d"], losses: [["bad-header", second, fourth]] });
});

test("text full of version lines is searched in one pass", async () => {
  const result = await read(join(withLength(1, "see WARC/1.0\n".repeat(200_000)), c));
  expect(result).toMatchObject({ names: ["c"], damage: [{ offset: 0 }] });
});
