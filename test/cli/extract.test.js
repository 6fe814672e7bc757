import { expect, test } from "vitest";
import { join, page } from "../support/archives.js";
import { BIN, file, need, onPath, run, warcsmith } from "../support/system.js";
import { ARCHIVE, RECORDS } from "./sample.js";

const { request, resource, response } = RECORDS;
const extract = (...args) => warcsmith(["extract", file(ARCHIVE), ...args]);

test("extract prints records byte for byte, in the order of the offsets given", async () => {
  const { bytes } = await extract(resource.offset, response.offset);
  expect(bytes).toEqual(join(resource.bytes, response.bytes));
});

test("--concurrent also prints the rest of the exchange", async () => {
  const { bytes } = await extract("--concurrent", response.offset);
  expect(bytes).toEqual(join(response.bytes, request.bytes));
});

test("--headers prints the WARC header and the HTTP header", async () => {
  const endOfHeaders = "chunked\r\n\r\n";
  const headers = response.bytes.subarray(0, response.bytes.indexOf(endOfHeaders) + endOfHeaders.length);
  const { bytes } = await extract("--headers", response.offset);
  expect(bytes).toEqual(headers);
});

test("--payload prints each payload decoded", async () => {
  const { stdout } = await extract("--payload", response.offset, resource.offset);
  expect(stdout).toBe("hellothe page called a");
});

test("a payload that expands beyond --max-decoded-size is refused", async () => {
  const result = await extract("--payload", "--max-decoded-size", 3, response.offset);
  expect(result).toMatchObject({ status: 1, stdout: "" });
});

test.each([
  { where: "inside a record", offset: response.offset + 20 },
  { where: "at the end of the file", offset: ARCHIVE.length },
  { where: "far beyond the file", offset: 1e12 },
])("an offset $where fails, and no other record is printed instead", async ({ offset }) => {
  expect(await extract(offset)).toMatchObject({
    status: 1,
    stdout: "",
    stderr: expect.stringContaining("[bad-offset]"),
  });
});

test("a payload's control characters are escaped on a terminal", async (context) => {
  need(context, process.platform === "linux" && onPath("script"), "script");
  const path = file(page("a", "one\x1b[2J\ntwo"));
  const command = `"${process.execPath}" "${BIN}" extract --payload "${path}" 0`;
  const { stdout } = await run("script", ["-qec", command, "/dev/null"]);
  expect(stdout).toBe("one%1B[2J\r\ntwo");
});
