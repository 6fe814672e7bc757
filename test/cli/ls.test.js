import { mkdirSync, symlinkSync, writeFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { flipped, join, page, record } from "../support/archives.js";
import { file, folder, ranges, serve, warcsmith } from "../support/system.js";
import { ARCHIVE, RECORDS } from "./sample.js";

const lineOf = ({ offset }, rest) => `${String(offset).padStart(10)} ${rest}`;
const LINES = {
  warcinfo: lineOf(RECORDS.warcinfo, "warcinfo   -    -"),
  response: lineOf(RECORDS.response, "response   200  http://example.com/"),
  request: lineOf(RECORDS.request, "request    GET  http://example.com/"),
  resource: lineOf(RECORDS.resource, "resource   -    http://example.com/a"),
};
const LISTING = Object.values(LINES);

test.each([
  { source: "a file", makeArgs: () => [file(ARCHIVE)] },
  { source: "standard input when the file is -", makeArgs: () => ["-"] },
  { source: "standard input when no file is named", makeArgs: () => [] },
  { source: "a URL", makeArgs: async () => [await serve(ranges(ARCHIVE))] },
])("ls lists the records of $source", async ({ makeArgs }) => {
  const result = await warcsmith(["ls", ...(await makeArgs())], { input: ARCHIVE });
  expect(result).toMatchObject({ status: 0, lines: LISTING, stderr: "" });
});

test("ls finds the archives in a folder by their content, and names the files that it skips", async () => {
  const root = folder({ "notes.txt": "not an archive" });
  mkdirSync(`${root}/deep`);
  writeFileSync(`${root}/deep/misnamed`, ARCHIVE);
  symlinkSync(root, `${root}/loop`);
  expect(await warcsmith(["ls", root])).toMatchObject({
    status: 0,
    lines: LISTING,
    stderr: expect.stringContaining("notes.txt"),
  });
});

test("ls --json prints numbers as numbers, and missing values as null", async () => {
  const path = file(ARCHIVE);
  const { lines } = await warcsmith(["ls", "--json", path]);
  expect(JSON.parse(lines[0])).toMatchObject({ url: null, status: null });
  expect(JSON.parse(lines[1])).toMatchObject({
    file: path,
    offset: RECORDS.response.offset,
    length: RECORDS.response.length,
    type: "response",
    url: "http://example.com/",
    date: "2024-05-06T07:08:09Z",
    status: 200,
  });
});

test("ls carries on after a missing file, a file that is no archive, and damage, and exits with 1", async () => {
  const responseChecksum = RECORDS.request.offset - 6;
  const damaged = file(flipped(ARCHIVE, responseChecksum));
  const { status, lines, stderr } = await warcsmith(["ls", "missing", file("<html>"), damaged]);
  expect(status).toBe(1);
  expect(lines).toEqual([LINES.warcinfo, LINES.request, LINES.resource]);
  expect(stderr.split("\n")).toEqual([
    "error: missing: cannot read: no such file or directory [unreadable]",
    expect.stringContaining("looks like an HTML page"),
    expect.stringContaining(
      `skipped bytes ${RECORDS.response.offset} to ${RECORDS.request.offset} [bad-checksum]`,
    ),
    "",
  ]);
});

describe("a problem that occurs 50 times", () => {
  const quirky = () => file(join(Array(50).fill(record({ url: "<http://example.com/>" }))));

  test("is shown once if it is a warning, and then counted", async () => {
    expect(await warcsmith(["ls", quirky()])).toMatchObject({
      status: 0,
      stderr: expect.stringMatching(/^warning: .*\nwarning: 49 more of \[bracketed-uri\]\n$/),
    });
  });

  test("is not shown with --quiet if it is a warning", async () => {
    expect(await warcsmith(["ls", "-q", quirky()])).toMatchObject({ status: 0, stderr: "" });
  });

  test("stops the listing with --strict", async () => {
    expect(await warcsmith(["ls", "--strict", quirky()])).toMatchObject({ status: 1, lines: [] });
  });

  test("is shown ten times if it is an error, and then counted", async () => {
    const damaged = file(join(Array(50).fill(join(page("a"), "junk\r\n"))));
    const { lines, stderr } = await warcsmith(["ls", damaged]);
    expect(lines).toHaveLength(50);
    expect(stderr).toMatch(/^(?:error: .*\n){10}error: 40 more of \[[a-z-]+\]\n$/);
  });
});

test.each([
  { format: "text", flags: [] },
  { format: "JSON", flags: ["--json"] },
])("ls escapes an archive's control characters in $format", async ({ flags }) => {
  const path = file(record({ type: "\x1b[31m", url: "http://example.com/\x1b]0;x\x07\xc2\x9b" }));
  const { stdout, stderr } = await warcsmith(["ls", ...flags, path]);
  expect(stdout).toMatch(/^[ -~\n]+$/);
  expect(stderr).toMatch(/^[ -~\n]*$/);
});
