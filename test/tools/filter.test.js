// The command `filter`, and the flag `--filter` of other commands.
import { readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { gzip, httpBlock, join, page, record, request, response, revisit } from "../support/archives.js";
import { file, warcsmith } from "../support/system.js";

const ok = response(httpBlock("hello"));
const notFound = response(httpBlock("", ["Content-Type: image/png"], "HTTP/1.1 404 No"));
const records = [
  record({ type: "warcinfo" }),
  request("GET / HTTP/1.1\r\n\r\n"),
  ok,
  notFound,
  revisit(httpBlock()),
  page("a"),
];
const ARCHIVE = join(records);

test("filter copies the matching records from a pipe byte for byte", async () => {
  const result = await warcsmith(["filter", ":status > 0"], { input: ARCHIVE });
  expect(result).toMatchObject({ status: 0, bytes: join(ok, notFound) });
});

test("filter copies gzip members without compressing them again", async () => {
  const atLevelZero = (bytes) => gzip(bytes, 0);
  const path = file(join(records.map(atLevelZero)));
  await warcsmith(["filter", ":status > 0", path, "-o", `${path}.gz`]);
  expect(readFileSync(`${path}.gz`)).toEqual(join(atLevelZero(ok), atLevelZero(notFound)));
});

test.each(["filter", "ls --filter", "validate --filter"])(
  "a syntax error after %s is shown with a caret, and exits with 2",
  async (command) => {
    expect(await warcsmith([...command.split(" "), "a == 1 &&", file(ARCHIVE)])).toMatchObject({
      status: 2,
      stdout: "",
      stderr: expect.stringMatching(/\n {2}a == 1 &&\n {11}\^\n$/),
    });
  },
);

describe("--filter", () => {
  const filtered = (...args) => warcsmith([...args, "--filter", ":status == 404", file(ARCHIVE)]);

  test.each(["ls", "cdxj"])("limits what %s lists", async (command) => {
    expect((await filtered(command)).lines).toHaveLength(1);
  });

  test("limits what stats counts", async () => {
    const { stdout } = await filtered("stats", "--json");
    expect(JSON.parse(stdout)).toMatchObject({ records: 1 });
  });

  test("limits what convert copies", async () => {
    expect((await filtered("convert", "-o", "-")).bytes).toEqual(notFound);
  });
});
