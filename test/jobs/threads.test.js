// A user's job can tell which thread it is on, so these tests can prove who did the work, and can make a thread fail.
import { readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { join, page } from "../support/archives.js";
import { folder, script, warcsmith } from "../support/system.js";

const MIB = 2 ** 20;
/** With records of just over 1 MiB, each range of 8 MiB has this many. The calling thread does the first range. */
const RECORDS_PER_RANGE = 8;
const URLS = Array.from({ length: 4 * RECORDS_PER_RANGE }, (_, index) => `http://example.com/${index}`);
/** A record in the middle of the third range. */
const MIDDLE_URL = URLS[20];

/** Makes a folder with `a.warc`, and `job.mjs`, which runs `statement` for each record and yields its URL and thread. */
function workspace(statement = "", block = Buffer.alloc(MIB, "x")) {
  const job = `import { isMainThread, threadId } from "node:worker_threads";
    export default ({ url }) => { ${statement}; return { url, threadId }; };`;
  return folder({ "job.mjs": job, "a.warc": join(URLS.map((_, index) => page(index, block))) });
}

async function runJobIn(cwd, ...flags) {
  const { status, lines, stderr } = await warcsmith(["run", "job.mjs", "a.warc", ...flags], {
    cwd,
    threadsMayDie: true,
  });
  const rows = lines.map((line) => JSON.parse(line));
  const urlsOnMainThread = rows.filter(({ threadId }) => threadId === 0).map(({ url }) => url);
  return { status, stderr, rows, urls: rows.map(({ url }) => url), urlsOnMainThread };
}

test("worker threads do every range but the first, and the rows keep the records' order", async () => {
  const result = await runJobIn(workspace(), "-j", 2);
  expect(result).toMatchObject({ status: 0, stderr: "", urls: URLS });
  expect(result.urlsOnMainThread).toEqual(URLS.slice(0, RECORDS_PER_RANGE));
  const workerIds = new Set(result.rows.slice(RECORDS_PER_RANGE).map(({ threadId }) => threadId));
  expect(workerIds.size).toBe(2);
});

test("with one thread, the calling thread does everything", async () => {
  expect(await runJobIn(workspace(), "-j", 1)).toMatchObject({ status: 0, urlsOnMainThread: URLS });
});

describe("when a thread dies in the middle of a range", () => {
  const EXIT_IN_WORKER = `if (!isMainThread && url === "${MIDDLE_URL}") process.exit(7)`;

  test("the command prints one plain warning, and the calling thread redoes the range", async () => {
    const result = await runJobIn(workspace(EXIT_IN_WORKER), "-j", 2);
    expect(result.stderr).toBe("warning: a worker thread exited with status 7 [thread-died]\n");
    expect(result.status).toBe(0);
    expect(result.urls).toEqual(URLS);
    expect(result.urlsOnMainThread).toContain(MIDDLE_URL);
  });

  test("--quiet leaves the warning out", async () => {
    const result = await runJobIn(workspace(EXIT_IN_WORKER), "-j", 2, "--quiet");
    expect(result).toMatchObject({ status: 0, stderr: "", urls: URLS });
  });

  test("a program gets a process warning with the code thread-died, and every row", async () => {
    const WORKSPACE = workspace(EXIT_IN_WORKER);
    const program = `import { runJob } from "warcsmith/analysis";
      const path = (name) => process.env.WORKSPACE + "/" + name;
      process.on("warning", ({ code }) => console.log(code));
      await runJob(path("job.mjs"), path("a.warc"), path("rows.jsonl"), { threads: 2 });`;
    expect(await script(program, { WORKSPACE }, { threadsMayDie: true })).toMatchObject({
      status: 0,
      lines: ["thread-died"],
    });
    const lines = readFileSync(`${WORKSPACE}/rows.jsonl`, "utf8").trim().split("\n");
    expect(lines.map((line) => JSON.parse(line).url)).toEqual(URLS);
  });
});

test("an error that only threads have is reported once, and the result is whole", async () => {
  const result = await runJobIn(workspace('if (!isMainThread) throw new Error("not in a worker")'), "-j", 2);
  expect(result.stderr).toMatch(/^warning: a worker thread failed, .*not in a worker \[job-failed\]\n$/);
  expect(result).toMatchObject({ status: 0, urlsOnMainThread: URLS });
});

test("an error that every thread has fails the command, and is printed once", async () => {
  const result = await runJobIn(
    workspace(`if (url === "${MIDDLE_URL}") throw new Error("bad record")`),
    "-j",
    2,
  );
  expect(result.stderr).toMatch(/^error: a\.warc: offset \d+: the job failed: bad record\n$/);
  expect(result.status).toBe(1);
});

test("an error on a payload that a thread mistook for a record is not reported", async () => {
  const archiveAsPayload = join(Array(64).fill(page("inner", Buffer.alloc(MIB / 64, "x"))));
  const cwd = workspace('if (url.endsWith("/inner")) throw new Error("not a real record")', archiveAsPayload);
  expect(await runJobIn(cwd, "-j", 2)).toMatchObject({ status: 0, stderr: "", urls: URLS });
});

test("the command leaves other process warnings to Node", async () => {
  const cwd = workspace(`if (url === "${URLS[0]}") process.emitWarning("from the job")`, "");
  expect((await runJobIn(cwd)).stderr).toMatch(/^\(node:\d+\) Warning: from the job\n/);
});
