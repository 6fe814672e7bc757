import { expect, test } from "vitest";
import { warcStats } from "warcsmith";
import { gzip, httpBlock, join, page, request, response } from "../support/archives.js";
import { BIN, file, need, onPath, run, warcsmith } from "../support/system.js";

const parts = [
  response(httpBlock("a", ["Content-Type: Text/HTML; charset=x"])),
  response(httpBlock("b", ["Content-Type: text/html"], "HTTP/1.1 404 No"), {
    url: "https://me@EXAMPLE.com:8443/",
  }),
  request("GET / HTTP/1.1\r\n\r\n"),
  page("", "c", { url: "http://\x1b[2J/" }),
].map((part) => gzip(part));
const size = (...indexes) => indexes.reduce((sum, i) => sum + parts[i].length, 0);

test("records are counted by type, status, media type and host", async () => {
  const expected = {
    records: 4,
    size: size(0, 1, 2, 3),
    types: [
      { key: "response", count: 2, size: size(0, 1) },
      { key: "request", count: 1, size: size(2) },
      { key: "resource", count: 1, size: size(3) },
    ],
    statuses: [
      { key: "200", count: 1, size: size(0) },
      { key: "404", count: 1, size: size(1) },
    ],
    mediaTypes: [
      { key: "text/html", count: 2, size: size(0, 1) },
      { key: "text/plain", count: 1, size: size(3) },
    ],
    hosts: [
      { key: "example.com", count: 2, size: size(0, 1) },
      { key: "\x1b[2j", count: 1, size: size(3) },
    ],
  };
  expect(await warcStats(join(parts))).toEqual(expected);
  const path = file(join(parts));
  expect(JSON.parse((await warcsmith(["stats", "--json", path])).stdout)).toEqual(expected);
  for (const command of ["cdx", "cdxj"]) {
    expect(await warcStats(file((await warcsmith([command, path])).stdout))).toMatchObject({
      records: 3,
      mediaTypes: expected.mediaTypes,
    });
  }
});

test("the table has bars on a terminal only, and escapes its keys", async (context) => {
  const path = file(join(parts));
  const piped = await warcsmith(["stats", "-h", "--top", "1", path]);
  expect(piped.stdout).toMatch(/^RECORD +COUNT +TOTSIZE +AVGSIZE\nresponse +2 +\d+ B +\d+ B\n\(2 more\) +2 /);
  need(context, process.platform === "linux" && onPath("script"), "script");
  const { stdout } = await run("script", [
    "-qec",
    `"${process.execPath}" "${BIN}" stats "${path}"`,
    "/dev/null",
  ]);
  expect(stdout.includes("█")).toBe(true);
  expect(stdout.includes("%1B[2j")).toBe(true);
  expect(stdout.includes("\x1b[2j")).toBe(false);
});
