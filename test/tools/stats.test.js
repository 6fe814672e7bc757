import { expect, test } from "vitest";
import { warcStats } from "warcsmith";
import { gzip, httpBlock, join, page, request, response } from "../support/archives.js";
import { BIN, file, need, onPath, run, warcsmith } from "../support/system.js";

const ok = gzip(response(httpBlock("a", ["Content-Type: Text/HTML; charset=x"])));
const notFound = gzip(
  response(httpBlock("b", ["Content-Type: text/html"], "HTTP/1.1 404 No"), {
    url: "https://me@EXAMPLE.com:8443/",
  }),
);
const get = gzip(request("GET / HTTP/1.1\r\n\r\n"));
const resource = gzip(page("", "c", { url: "http://\x1b[2J/" }));
const ARCHIVE = join(ok, notFound, get, resource);

const responsesSize = ok.length + notFound.length;
const STATS = {
  records: 4,
  size: ARCHIVE.length,
  types: [
    { key: "response", count: 2, size: responsesSize },
    { key: "request", count: 1, size: get.length },
    { key: "resource", count: 1, size: resource.length },
  ],
  statuses: [
    { key: "200", count: 1, size: ok.length },
    { key: "404", count: 1, size: notFound.length },
  ],
  mediaTypes: [
    { key: "text/html", count: 2, size: responsesSize },
    { key: "text/plain", count: 1, size: resource.length },
  ],
  hosts: [
    { key: "example.com", count: 2, size: responsesSize },
    { key: "\x1b[2j", count: 1, size: resource.length },
  ],
};

test("records are counted by type, status, media type and host", async () => {
  expect(await warcStats(ARCHIVE)).toEqual(STATS);
});

test("--json prints what the function returns", async () => {
  const { stdout } = await warcsmith(["stats", "--json", file(ARCHIVE)]);
  expect(JSON.parse(stdout)).toEqual(STATS);
});

test.each(["cdx", "cdxj"])("the captures in an index made by %s are counted", async (command) => {
  const { stdout: index } = await warcsmith([command, file(ARCHIVE)]);
  expect(await warcStats(file(index))).toMatchObject({ records: 3, mediaTypes: STATS.mediaTypes });
});

test("in a pipe the table has no bars, and --top sums up the other rows", async () => {
  const { lines } = await warcsmith(["stats", "-h", "--top", "1", file(ARCHIVE)]);
  expect(lines[0]).toMatch(/^RECORD +COUNT +TOTSIZE +AVGSIZE$/);
  expect(lines[1]).toMatch(/^response +2 +\d+ B +\d+ B$/);
  expect(lines[2]).toMatch(/^\(2 more\) +2 /);
});

test("on a terminal the table has bars, and its keys are escaped", async (context) => {
  need(context, process.platform === "linux" && onPath("script"), "script");
  const command = `"${process.execPath}" "${BIN}" stats "${file(ARCHIVE)}"`;
  const { stdout } = await run("script", ["-qec", command, "/dev/null"]);
  expect(stdout).toContain("█");
  expect(stdout).toContain("%1B[2j");
  expect(stdout).not.toContain("\x1b[2j");
});
