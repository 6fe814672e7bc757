import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { runJob } from "warcsmith/analysis";
import { flipped, gzip, join as joinBytes, noise } from "../support/archives.js";
import { capture, warcFile } from "../support/replay.js";
import { generatedSite } from "../support/site.js";
import { file, folder, warcsmith } from "../support/system.js";

const job = (code) => file(code, "job.mjs");
const input = () =>
  warcFile([capture("http://a/1", "=one", { date: "2020" }), capture("http://a/2", "two", { status: 404 })]);

test("a job's rows become JSON Lines, or a table with all their columns", async () => {
  const rows = job(`export default async function* (record) {
    const http = await record.http();
    yield { text: await http.content.text(), size: 3n };
    if (http.status === 404) yield { size: 0.5, when: record.date, list: [1], ok: false };
  }`);
  expect((await warcsmith(["run", rows, input(), "--to", "2021"])).stdout).toBe('{"text":"=one","size":3}\n');
  const out = join(folder(), "rows.csv");
  expect((await warcsmith(["run", rows, input(), "-o", out])).stderr).toBe(`wrote 3 rows to ${out}\n`);
  expect(readFileSync(out, "utf8")).toBe(
    "text,size,when,list,ok\n'=one,3,,,\ntwo,3,,,\n,0.5,2024-01-01T00:00:00.000Z,[1],false\n",
  );
});

test("a job may return a row, and runs on threads in the records' order", async () => {
  const { pages, records } = generatedSite(700, 30_000);
  const { lines } = await warcsmith([
    "run",
    job("export default ({ url }) => (console.log(1), { url });"),
    warcFile(records),
    "-j",
    3,
  ]);
  expect(lines.map((line) => JSON.parse(line).url)).toEqual(pages.map(({ url }) => url));
});

test("a damaged record gives no rows, and the exit status is 1", async () => {
  const bad = capture("http://a/bad", flipped(gzip(noise(500)), 12), { headers: ["Content-Encoding: gzip"] });
  const reading = job(
    "export default async function* (record) { yield { url: record.url }; await record.content.bytes(); }",
  );
  expect(await warcsmith(["run", reading, file(joinBytes(bad, capture("http://a/good")))])).toMatchObject({
    status: 1,
    lines: ['{"url":"http://a/good"}'],
  });
});

test.for([
  {
    fault: "throws",
    code: 'export default () => { throw new Error("no luck"); };',
    status: 1,
    message: /a\.warc\.gz: offset 0: the job failed: no luck/,
  },
  {
    fault: "returns a number as a row",
    code: "export default () => [1];",
    status: 1,
    message: /a row must be an object/,
  },
  {
    fault: "never settles",
    code: "export default () => new Promise(() => {});",
    status: 1,
    message: /never settled/,
  },
  {
    fault: "ends the process",
    code: "export default () => process.exit(0);",
    status: 1,
    message: /process\.exit/,
  },
  {
    fault: "leaves a rejection unhandled",
    code: 'export default () => { Promise.reject(new Error("stray")); return new Promise(() => {}); };',
    status: 1,
    message: /^error: the job failed: stray\n$/,
  },
  {
    fault: "has no default export",
    code: "export const other = 1;",
    status: 2,
    message: /must export, by default/,
  },
  { fault: "has a syntax error", code: "export default (", status: 2, message: /cannot load the job/ },
])("a job that $fault fails with a clear message, and writes nothing", async ({ code, status, message }) => {
  const out = folder();
  const result = await warcsmith(["run", job(code), input(), "-o", join(out, "rows.jsonl")]);
  expect(result.status).toBe(status);
  expect(result.stderr).toMatch(message);
  expect(readdirSync(out)).toEqual([]);
});

test("a program gets the code job-failed when its job throws", async () => {
  const failing = job('export default () => { throw new Error("no luck"); };');
  await expect(runJob(failing, input(), () => {})).rejects.toMatchObject({ code: "job-failed" });
});
