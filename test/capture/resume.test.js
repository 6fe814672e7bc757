// A crawl that is interrupted or killed loses nothing when it is resumed.
import { spawn } from "node:child_process";
import { createHash } from "node:crypto";
import { once } from "node:events";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { DatabaseSync } from "@photostructure/sqlite";
import { expect, test } from "vitest";
import { BIN, folder, warcsmith } from "../support/system.js";
import { captured, expectValid, site } from "../support/web.js";

const PAGE_COUNT = 600;
/** Each page has one image. */
const URL_COUNT = 2 * PAGE_COUNT;
const DISTINCT_IMAGES = 40;
/** The frontier is committed by the clock. This latency spreads a run over several commits, but nothing waits on it. */
const LATENCY_MS = 2;
const KILLS = 5;

const noise = (seed) => createHash("shake256", { outputLength: 3000 }).update(String(seed)).digest("base64");

/** Page N links to pages 2N and 2N+1. */
function bodyOf(path) {
  const number = parseInt(path.slice(1));
  if (path.endsWith(".png")) return noise(number % DISTINCT_IMAGES);
  const children = [2 * number, 2 * number + 1].filter((child) => child <= PAGE_COUNT);
  return `${children.map((child) => `<a href=${child}>`).join("")}<img src=${number}.png>${noise(path)}`;
}

/** Serves a binary tree of pages whose images repeat, and returns the ways to crawl it in a new folder. */
async function treeCrawl() {
  let onRequest = () => {};
  const { origin, log } = await site({
    "*": ({ url }, reply) => {
      onRequest();
      setTimeout(() => reply.end(bodyOf(url)), LATENCY_MS);
    },
  });
  const cwd = folder();
  const args = ["crawl", "--mirror", "--ignore-robots", "--delay", "0", "--concurrency", "4", `${origin}/1`];

  /** Starts the crawl, sends it a signal after some requests, and returns its exit status. */
  async function interrupt({ flags, signal, afterRequests }) {
    const child = spawn(process.execPath, [BIN, ...args, ...flags], { cwd, stdio: "ignore" });
    const lastRequest = log.length + afterRequests;
    onRequest = () => {
      if (log.length === lastRequest) child.kill(signal);
    };
    const [status] = await once(child, "exit");
    return status;
  }
  return { cwd, interrupt, runCrawl: (flags) => warcsmith([...args, ...flags], { cwd }) };
}

/** Checks that archives hold every URL, a request for each response, and the original of each revisit. */
async function expectWholeSite(paths) {
  const { responses, requests, urls } = await captured(paths);
  expect(new Set(urls).size).toBe(URL_COUNT);
  expect(requests).toHaveLength(responses.length);
  const originals = responses.filter(({ type }) => type === "response");
  const originalIds = new Set(originals.map(({ record }) => `<${record.id}>`));
  const referredIds = responses.flatMap(({ record }) => record.headers.all("WARC-Refers-To"));
  expect(referredIds.length).toBeGreaterThan(PAGE_COUNT / 2);
  expect(referredIds.filter((id) => !originalIds.has(id))).toEqual([]);
  return urls;
}

/** Kills a crawl at moments that `seed` chooses, resumes it to its end, and returns the paths of its archives. */
async function killAndResume(seed, outputFlags) {
  const { cwd, interrupt, runCrawl } = await treeCrawl();
  const flags = [...outputFlags, "--resume"];
  for (const randomByte of createHash("md5").update(seed).digest().subarray(0, KILLS))
    await interrupt({ flags, signal: "SIGKILL", afterRequests: 1 + 2 * randomByte });
  const { status, stderr } = await runCrawl(flags);
  expect(status, stderr).toBe(0);
  expect((await runCrawl(flags)).stderr).toContain("already complete");
  const names = readdirSync(cwd);
  expect(names.filter((name) => !/\.(?:warc\.gz|wacz)$/.test(name))).toEqual([]);
  return names.map((name) => join(cwd, name));
}

test("a crawl to one file that is killed and resumed has each URL exactly once", async (context) => {
  const paths = await killAndResume("one file", []);
  expect(paths).toHaveLength(1);
  const urls = await expectWholeSite(paths);
  expect(urls).toHaveLength(URL_COUNT);
  await expectValid(context, ...paths);
});

test("a crawl to rotated files that is killed and resumed loses nothing", async (context) => {
  const paths = await killAndResume("rotated files", ["--max-file-size", "200k"]);
  expect(paths.length).toBeGreaterThan(1);
  await expectWholeSite(paths);
  await expectValid(context, ...paths);
});

test("a crawl to a WACZ that is killed and resumed loses nothing", async () => {
  const paths = await killAndResume("a WACZ", ["-o", "out.wacz"]);
  expect(paths).toHaveLength(1);
  await expectWholeSite(paths);
});

test("after Ctrl-C a crawl needs --resume, the same rotation, and a frontier that is not too new", async () => {
  const { cwd, interrupt, runCrawl } = await treeCrawl();
  const setFrontierVersion = (version) => {
    const database = new DatabaseSync(join(cwd, "out.warc.gz.frontier"));
    database.exec(`PRAGMA user_version = ${version}`);
    database.close();
  };
  expect(await interrupt({ flags: [], signal: "SIGINT", afterRequests: 300 })).toBe(130);
  expect((await runCrawl([])).stderr).toContain("add --resume");

  const rotated = await runCrawl(["--resume", "--max-file-size", "1m"]);
  expect(rotated.stderr).toContain("the same way; use --max-file-size");

  setFrontierVersion(3);
  expect((await runCrawl(["--resume"])).stderr).toContain("needs a newer warcsmith");

  setFrontierVersion(2);
  expect((await runCrawl(["--resume"])).status).toBe(0);
  await expectWholeSite(join(cwd, "out.warc.gz"));
});
