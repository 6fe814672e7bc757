import { existsSync, readdirSync, readFileSync, symlinkSync } from "node:fs";
import { expect, test } from "vitest";
import { file, folder, serve, warcsmith } from "../support/system.js";
import { ARCHIVE } from "./sample.js";

/** A folder with an archive, and an earlier output called `out`. */
const workspace = () => folder({ "in.warc.gz": ARCHIVE, out: "precious" });

test("an existing output is refused, and the message names --force", async () => {
  const cwd = workspace();
  const result = await warcsmith(["cdx", "in.warc.gz", "-o", "out"], { cwd });
  expect(result).toMatchObject({ status: 2, stderr: expect.stringContaining("--force") });
  expect(readFileSync(`${cwd}/out`, "utf8")).toBe("precious");
  expect(readdirSync(cwd)).toEqual(["in.warc.gz", "out"]);
});

test("--force replaces an existing output, and leaves no temporary file", async () => {
  const cwd = workspace();
  expect(await warcsmith(["cdx", "in.warc.gz", "-o", "out", "--force"], { cwd })).toMatchObject({
    status: 0,
  });
  expect(readFileSync(`${cwd}/out`, "utf8")).toMatch(/^ CDX/);
  expect(readdirSync(cwd)).toEqual(["in.warc.gz", "out"]);
});

test("--force keeps the existing output if an input cannot be read", async () => {
  const cwd = workspace();
  expect(await warcsmith(["cdx", "missing", "-o", "out", "--force"], { cwd })).toMatchObject({ status: 1 });
  expect(readFileSync(`${cwd}/out`, "utf8")).toBe("precious");
  expect(readdirSync(cwd)).toEqual(["in.warc.gz", "out"]);
});

test("--force does not overwrite an input through a link", async () => {
  const cwd = workspace();
  symlinkSync("in.warc.gz", `${cwd}/alias`);
  expect(await warcsmith(["cdx", "in.warc.gz", "-o", "alias", "--force"], { cwd })).toMatchObject({
    status: 2,
  });
  expect(readFileSync(`${cwd}/in.warc.gz`)).toEqual(ARCHIVE);
  expect(readdirSync(cwd)).toEqual(["alias", "in.warc.gz", "out"]);
});

test.runIf(existsSync("/dev/full"))("a full disk is reported", async () => {
  expect(await warcsmith(["ls", file(ARCHIVE), "-o", "/dev/full"])).toMatchObject({
    status: 1,
    stderr: expect.stringContaining("no space left"),
  });
});

test.for([
  { input: "a job", args: ["run", "out", "in.warc.gz", "--format", "jsonl"] },
  { input: "a list of URLs", args: ["crawl", "--url-file", "out"] },
  { input: "an index", args: ["dedupe", "in.warc.gz", "--cdx", "out"] },
  { input: "a dictionary", args: ["convert", "in.warc.gz", "--dictionary", "out"] },
])("--force does not overwrite $input that the command reads", async ({ args }) => {
  const cwd = folder({ "in.warc.gz": ARCHIVE, out: "# precious" });
  const result = await warcsmith([...args, "-o", "out", "--force"], { cwd });
  expect(result).toMatchObject({ status: 2, stderr: expect.stringContaining("out is also an input") });
  expect(readFileSync(`${cwd}/out`, "utf8")).toBe("# precious");
});

test("fetch --force keeps an archive rather than replace it with an error page", async () => {
  const origin = await serve((_, reply) => reply.writeHead(503).end("down for maintenance"));
  const cwd = folder({ "out.warc.gz": ARCHIVE });
  expect(await warcsmith(["fetch", origin, "-o", "out.warc.gz", "--force"], { cwd })).toMatchObject({
    status: 1,
  });
  expect(readFileSync(`${cwd}/out.warc.gz`)).toEqual(ARCHIVE);
  expect(readdirSync(cwd)).toEqual(["out.partial.warc.gz", "out.warc.gz"]);
});
