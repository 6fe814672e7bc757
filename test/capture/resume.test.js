import { spawn } from "node:child_process";
import { createHash } from "node:crypto";
import { once } from "node:events";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { DatabaseSync } from "@photostructure/sqlite";
import { expect, test } from "vitest";
import { BIN, folder, ROOT, warcsmith } from "../support/system.js";
import { captured, expectValid, site } from "../support/web.js";

const PAGES = 600;
const noise = (seed) => createHash("shake256", { outputLength: 3000 }).update(String(seed)).digest("base64");

/** A tree of pages whose pictures repeat. `hooks.onRequest` is told how many requests there have been. */
async function tree() {
  const hooks = {};
  const { origin, log } = await site({
    "*": ({ url }, reply) => {
      hooks.onRequest?.(log.length);
      const n = parseInt(url.slice(1));
      const links = [2 * n, 2 * n + 1].filter((child) => child <= PAGES).map((child) => `<a href=${child}>`);
      setTimeout(
        () =>
          reply.end(url.endsWith("png") ? noise(n % 40) : `${links.join("")}<img src=${n}.png>${noise(url)}`),
        2,
      );
    },
  });
  const args = ["crawl", "--mirror", "--ignore-robots", "--delay", "0", "--concurrency", "4", `${origin}/1`];
  /** Runs the crawl, and signals it after some more requests. */
  async function interrupt(cwd, more, signal, after) {
    const child = spawn(process.execPath, [BIN, ...args, ...more], { cwd, stdio: "ignore" });
    const at = log.length + after;
    hooks.onRequest = (count) => count === at && child.kill(signal);
    return (await once(child, "exit"))[0];
  }
  return { args, interrupt };
}

async function expectWhole(paths) {
  const { responses, requests, urls } = await captured(paths);
  expect(new Set(urls).size).toBe(2 * PAGES);
  expect(requests.length).toBe(responses.length);
  const originals = new Set(
    responses.filter(({ type }) => type === "response").map(({ record }) => `<${record.id}>`),
  );
  const referred = responses.flatMap(({ record }) => record.headers.all("WARC-Refers-To"));
  expect(referred.length).toBeGreaterThan(PAGES / 2);
  expect(referred.filter((id) => !originals.has(id))).toEqual([]);
  return urls;
}

test.for([
  ["one file", []],
  ["rotated files", ["--max-file-size", "200k"]],
  ["a WACZ", ["-o", "out.wacz"]],
])("kill -9 at seeded moments and --resume lose nothing: %s", async ([name, more], context) => {
  const { args, interrupt } = await tree();
  const cwd = folder();
  for (const byte of createHash("md5").update(name).digest().subarray(0, 5))
    await interrupt(cwd, [...more, "--resume"], "SIGKILL", 1 + 2 * byte);
  const { status, stderr } = await warcsmith([...args, ...more, "--resume"], { cwd });
  expect(status, stderr).toBe(0);
  expect((await warcsmith([...args, ...more, "--resume"], { cwd })).stderr).toContain("already complete");
  const paths = readdirSync(cwd).map((entry) => join(cwd, entry));
  expect(paths.filter((path) => !/\.(?:warc\.gz|wacz)$/.test(path))).toEqual([]);
  expect(paths.length > 1).toBe(name === "rotated files");
  const urls = await expectWhole(paths);
  if (name === "one file") expect(urls.length).toBe(2 * PAGES);
  if (name !== "a WACZ") await expectValid(context, ...paths);
});

test("after Ctrl-C, only --resume or --force goes on, and a newer frontier is refused", async () => {
  const { args, interrupt } = await tree();
  const cwd = folder();
  expect(await interrupt(cwd, [], "SIGINT", 300)).toBe(130);
  expect((await warcsmith(args, { cwd })).stderr).toContain("add --resume");

  expect((await warcsmith([...args, "--resume", "--max-file-size", "1m"], { cwd })).stderr).toContain(
    "the same way",
  );

  const setVersion = (version) => {
    const database = new DatabaseSync(join(cwd, "out.warc.gz.frontier"));
    database.exec(`PRAGMA user_version = ${version}`);
    database.close();
  };
  setVersion(2);
  expect((await warcsmith([...args, "--resume"], { cwd })).stderr).toContain("needs a newer warcsmith");
  setVersion(1);
  expect((await warcsmith([...args, "--resume"], { cwd })).status).toBe(0);
  await expectWhole(join(cwd, "out.warc.gz"));
});

test("a crawl and an unpacking refuse an output in S3, before they fetch or write anything", async () => {
  const { origin, log } = await site({ "*": (_, reply) => reply.end("page") });
  const cwd = folder();
  for (const args of [
    ["crawl", origin, "-o", "s3://bucket/site.warc.gz"],
    ["unpack", join(ROOT, "samples/sample.warc.gz"), "-o", "s3://bucket/site"],
  ]) {
    const { status, stderr } = await warcsmith(args, { cwd });
    expect(stderr).toContain(`cannot write straight to ${args.at(-1)}; name a local output`);
    expect(status).toBe(2);
  }
  expect(log).toEqual([]);
  expect(readdirSync(cwd)).toEqual([]);
});
