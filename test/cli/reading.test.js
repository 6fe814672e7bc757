import { existsSync, mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import {
  chunked,
  flipped,
  gzip,
  httpBlock,
  join,
  offsetsOf,
  page,
  record,
  request,
  response,
} from "../support/archives.js";
import { BIN, file, folder, need, onPath, ranges, run, serve, warcsmith } from "../support/system.js";

const wire = httpBlock(chunked(gzip("hello")), ["Content-Encoding: gzip", "Transfer-Encoding: chunked"]);
const records = [
  record({ type: "warcinfo" }),
  response(wire, { fields: { "WARC-Record-ID": "<urn:x:1>" } }),
  request("GET / HTTP/1.1\r\n\r\n", { fields: { "WARC-Concurrent-To": "<urn:x:1>" } }),
  page("a"),
];
const parts = records.map((part) => gzip(part));
const bytes = join(parts);
const offsets = offsetsOf(parts);

describe("ls", () => {
  const listing = [
    "warcinfo   -    -",
    "response   200  http://example.com/",
    "request    GET  http://example.com/",
    "resource   -    http://example.com/a",
  ].map((rest, i) => `${String(offsets[i]).padStart(10)} ${rest}`);

  test("reads a file, standard input, a URL and a folder", async () => {
    const where = folder({ "notes.txt": "not an archive" });
    mkdirSync(`${where}/deep`);
    writeFileSync(`${where}/deep/misnamed`, bytes);
    symlinkSync(where, `${where}/loop`);
    for (const args of [[file(bytes)], ["-"], [], [await serve(ranges(bytes))], [where]]) {
      const stderr = args[0] === where ? expect.stringContaining("notes.txt") : "";
      expect(await warcsmith(["ls", ...args], { input: bytes })).toMatchObject({
        status: 0,
        lines: listing,
        stderr,
      });
    }
  });

  test("--json has numbers as numbers", async () => {
    const path = file(bytes);
    const [info, first] = (await warcsmith(["ls", "--json", path])).lines.map((line) => JSON.parse(line));
    expect(info).toMatchObject({ url: null, status: null });
    expect(first).toMatchObject({
      file: path,
      offset: offsets[1],
      length: parts[1].length,
      type: "response",
      url: "http://example.com/",
      date: "2024-05-06T07:08:09Z",
      status: 200,
    });
  });

  test("resumes after damage and after a bad file, and exits 1", async () => {
    const { status, lines, stderr } = await warcsmith([
      "ls",
      "missing",
      file("<html>"),
      file(flipped(bytes, offsets[2] - 6)),
    ]);
    expect(status).toBe(1);
    expect(lines).toEqual(listing.toSpliced(1, 1));
    expect(stderr.split("\n")).toEqual([
      "error: missing: cannot read: no such file or directory [unreadable]",
      expect.stringContaining("looks like an HTML page"),
      expect.stringContaining(`skipped bytes ${offsets[1]} to ${offsets[2]} [bad-checksum]`),
      "",
    ]);
  });

  test("sums up repeated problems", async () => {
    const quirky = file(join(Array(50).fill(record({ url: "<http://example.com/>" }))));
    expect(await warcsmith(["ls", quirky])).toMatchObject({
      status: 0,
      stderr: expect.stringMatching(/^warning: .*\nwarning: 49 more of \[bracketed-uri\]\n$/),
    });
    expect(await warcsmith(["ls", "-q", quirky])).toMatchObject({ status: 0, stderr: "" });
    expect(await warcsmith(["ls", "--strict", quirky])).toMatchObject({ status: 1, lines: [] });
    const damaged = await warcsmith(["ls", file(join(Array(50).fill(join(page("a"), "junk\r\n"))))]);
    expect(damaged.lines).toHaveLength(50);
    expect(damaged.stderr.split("\n")).toHaveLength(12);
  });

  test("escapes archived text", async () => {
    const hostile = file(record({ type: "\x1b[31m", url: "http://example.com/\x1b]0;x\x07\xc2\x9b" }));
    for (const flags of [[], ["--json"]]) {
      const { stdout, stderr } = await warcsmith(["ls", ...flags, hostile]);
      expect(stdout + stderr).toMatch(/^[ -~\n]+$/);
    }
  });

  test("ends quietly when its reader does", async () => {
    const path = file(join(Array(20_000).fill(page("a"))));
    const result = await run("bash", [
      "-c",
      'set -o pipefail; "$@" | head -1',
      "-",
      process.execPath,
      BIN,
      "ls",
      path,
    ]);
    expect(result).toMatchObject({ status: 0, stderr: "", lines: [expect.stringContaining("resource")] });
  });
});

describe("extract", () => {
  const extract = (...args) => warcsmith(["extract", file(bytes), ...args]);

  test("prints records byte for byte", async () => {
    expect((await extract(offsets[3], offsets[1])).bytes).toEqual(join(records[3], records[1]));
    expect((await extract("--concurrent", offsets[1])).bytes).toEqual(join(records[1], records[2]));
  });

  test("prints headers, or the decoded payload", async () => {
    const headers = records[1].subarray(0, records[1].indexOf("chunked\r\n\r\n") + 11);
    expect((await extract("--headers", offsets[1])).bytes).toEqual(headers);
    expect((await extract("--payload", offsets[1], offsets[3])).stdout).toBe("hellothe page called a");
    expect(await extract("--payload", "--max-decoded-size", 3, offsets[1])).toMatchObject({
      status: 1,
      stdout: "",
    });
  });

  test("fails at a wrong offset, and prints no other record instead", async () => {
    for (const offset of [offsets[1] + 20, bytes.length, 1e12]) {
      expect(await extract(offset)).toMatchObject({
        status: 1,
        stdout: "",
        stderr: expect.stringContaining("[bad-offset]"),
      });
    }
  });

  test("escapes a payload on a terminal", async (context) => {
    need(context, process.platform === "linux" && onPath("script"), "script");
    const command = `"${process.execPath}" "${BIN}" extract --payload "${file(page("a", "one\x1b[2J\ntwo"))}" 0`;
    expect((await run("script", ["-qec", command, "/dev/null"])).stdout).toBe("one%1B[2J\r\ntwo");
  });
});

describe("every command", () => {
  test.each([
    [["nonsense"]],
    [["ls", "--nonsense"]],
    [["ls", "-j", "0"]],
    [["cdx", "-f", "CDX99", "x"]],
    [["extract", "x"]],
    [["extract", "x", "ten"]],
    [[]],
  ])("%j is wrong usage", async (args) => {
    const { status, stdout, stderr } = await warcsmith(args);
    expect(status).toBe(2);
    expect(stdout).toBe("");
    expect(/^ +at /m.test(stderr)).toBe(false);
    expect(stderr !== "").toBe(true);
  });

  test("has help that ends in an example", async () => {
    const commands = [
      ...(await warcsmith(["--help"])).stdout.split("Commands:")[1].matchAll(/^ {2}(\w+) [[<]/gm),
    ].map(([, name]) => name);
    expect(commands).toContain("extract");
    for (const name of commands.filter((one) => one !== "help")) {
      expect((await warcsmith([name, "--help"])).lines.at(-1)).toMatch(
        new RegExp(`^  warcsmith ${name}( |$)`),
      );
    }
  });

  test("protects an existing output and its inputs", async () => {
    const cwd = folder({ "in.warc.gz": bytes, out: "precious" });
    symlinkSync("in.warc.gz", `${cwd}/alias`);
    expect(await warcsmith(["cdx", "in.warc.gz", "-o", "out"], { cwd })).toMatchObject({
      status: 2,
      stderr: expect.stringContaining("--force"),
    });
    expect(await warcsmith(["cdx", "missing", "-o", "out", "--force"], { cwd })).toMatchObject({ status: 1 });
    expect(await warcsmith(["cdx", "in.warc.gz", "-o", "alias", "--force"], { cwd })).toMatchObject({
      status: 2,
    });
    expect(readFileSync(`${cwd}/out`, "utf8")).toBe("precious");
    expect(readFileSync(`${cwd}/in.warc.gz`)).toEqual(bytes);
    expect(await warcsmith(["cdx", "in.warc.gz", "-o", "out", "--force"], { cwd })).toMatchObject({
      status: 0,
    });
    expect(readFileSync(`${cwd}/out`, "utf8").slice(0, 4)).toBe(" CDX");
    expect(readdirSync(cwd)).toHaveLength(3);
  });

  test.runIf(existsSync("/dev/full"))("reports a full disk", async () => {
    expect(await warcsmith(["ls", file(bytes), "-o", "/dev/full"])).toMatchObject({
      status: 1,
      stderr: expect.stringContaining("no space left"),
    });
  });
});
