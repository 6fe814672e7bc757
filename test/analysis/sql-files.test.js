// Queries on Parquet, CSV and JSON files, which need no archive.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readFileSync } from "node:fs";
import { expect, onTestFinished, test } from "vitest";
import { exportTable } from "warcsmith/analysis";
import { GOOD } from "../cli/output-commands.js";
import { BIN, folder, warcsmith } from "../support/system.js";

async function exported() {
  const cwd = folder({ "in.warc.gz": GOOD });
  for (const format of ["parquet", "csv", "jsonl"])
    await exportTable("links", GOOD, `${cwd}/links.${format}`);
  return cwd;
}

/** Runs `sql` with a standard input that never ends. */
async function sqlWithOpenInput(args, cwd) {
  const child = spawn(process.execPath, [BIN, "sql", ...args], { cwd });
  onTestFinished(() => child.kill());
  const [stdout, stderr] = await Promise.all([
    child.stdout.toArray(),
    child.stderr.toArray(),
    once(child, "exit"),
  ]);
  expect(stderr.join("")).toBe("");
  return stdout.join("");
}

test.each([
  ["SELECT count(*) AS n FROM 'links.parquet'"],
  ["SELECT count(*) AS n FROM read_csv('links.csv')"],
  ["WITH links AS (FROM 'links.jsonl') SELECT count(*) AS n FROM links"],
  ["CREATE TABLE t AS FROM './links.parquet'; SELECT count(*) AS n FROM t"],
  ["SELECT count(*) AS n FROM links", "links.parquet"],
  ["SELECT count(*) AS n FROM links", "links.csv"],
])("%s does not wait for standard input", async (...args) => {
  expect(await sqlWithOpenInput([...args, "--csv"], await exported())).toBe("n\n6\n");
});

test("a query from one Parquet file to another does not wait for standard input", async () => {
  const cwd = await exported();
  await sqlWithOpenInput(["SELECT src AS pages FROM 'links.parquet'", "-o", "out.parquet"], cwd);
  expect(existsSync(`${cwd}/out.parquet`)).toBe(true);
});

test("a query that also uses a table of archives reads standard input", async () => {
  const query = "SELECT count(*) AS n FROM pages JOIN 'links.parquet' ON url = src";
  const { stdout } = await warcsmith(["sql", query, "--csv"], { cwd: await exported(), input: GOOD });
  expect(stdout).toBe("n\n6\n");
});

test.each([
  { args: ["FROM pages", "links.csv"], message: "the table pages needs an archive" },
  { args: ["FROM links", "links.csv", "in.warc.gz"], message: "rename the file" },
  { args: ["FROM links", "links.csv", "--from", "2030"], message: "use WHERE" },
  { args: ["FROM gone", "gone.csv"], message: "gone.csv: cannot read" },
  { args: ["FROM 'links.csv' LIMIT 1", "-o", "links.csv", "--force"], message: "is also an input" },
])("$args is refused", async ({ args, message }) => {
  const cwd = await exported();
  const before = readFileSync(`${cwd}/links.csv`);
  const { status, stderr } = await warcsmith(["sql", ...args], { cwd });
  expect(stderr).toContain(message);
  expect(status).not.toBe(0);
  expect(readFileSync(`${cwd}/links.csv`)).toEqual(before);
});
