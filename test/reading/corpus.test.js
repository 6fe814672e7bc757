import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { WarcError } from "warcsmith";
import { read } from "../support/read.js";
import { corpus } from "../support/system.js";

const listings = (root) =>
  readFileSync(join(root, "expected.jsonl"), "utf8")
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));

test("every undamaged file gives the listing that the peers agree on", async (context) => {
  const root = corpus(context);
  expect(listings(root)).toHaveLength(59);
  for (const { file, records: expected } of listings(root)) {
    const { records, damage } = await read(join(root, file));
    const found = records.map(({ record, offset, url }, i) => [
      expected[i]?.[0] === null ? null : offset,
      record.headers.first("WARC-Type"),
      url?.replaceAll(" ", "%20") ?? null,
    ]);
    // In one file the peers keep the space that starts a folded value. The standard makes it no part of the value.
    const unfolded = expected.map(([offset, type, url]) => [
      offset,
      type.trim(),
      url?.replace(/^%20/, "") ?? null,
    ]);
    expect(found, file).toEqual(unfolded);
    expect(damage, file).toEqual([]);
  }
});

test("every file ends in records or a clear report, and so does every body", async (context) => {
  const root = corpus(context);
  const files = readdirSync(root, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
  expect(files.length).toBeGreaterThan(130);
  for (const path of files.map((entry) => join(entry.parentPath, entry.name))) {
    const outcome = await read(path, {}, (record) => record.content?.text().then(() => ({}))).catch(
      (error) => error,
    );
    if (outcome instanceof Error) {
      expect(outcome).toBeInstanceOf(WarcError);
      expect(outcome.message).toContain(path);
    } else {
      expect(
        outcome.records.length + outcome.damage.length > 0 || outcome.codes.includes("empty-file"),
        path,
      ).toBe(true);
    }
  }
});
