// Reading the public test files of other WARC projects.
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
    .map((line) => JSON.parse(line))
    .map(({ file, records }) => ({
      file,
      records: records.map(([offset, type, url]) => ({ offset, type, url })),
    }));

test("every undamaged file gives the listing that the peers agree on", async (context) => {
  const root = corpus(context);
  expect(listings(root)).toHaveLength(59);
  for (const { file, records: expected } of listings(root)) {
    const { records, damage } = await read(join(root, file));
    const found = records.map(({ record, offset, url }, i) => ({
      // The listing has no offset where the peers disagree.
      offset: expected[i]?.offset === null ? null : offset,
      type: record.headers.first("WARC-Type"),
      url: url?.replaceAll(" ", "%20") ?? null,
    }));
    // In one file the peers keep the space that starts a folded value. The standard makes it no part of the value.
    const unfolded = expected.map(({ offset, type, url }) => ({
      offset,
      type: type.trim(),
      url: url?.replace(/^%20/, "") ?? null,
    }));
    expect(found, file).toEqual(unfolded);
    expect(damage, file).toEqual([]);
  }
});

test("every file and every body is either read or clearly reported", async (context) => {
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
    } else if (outcome.records.length === 0 && outcome.damage.length === 0) {
      expect(outcome.codes, path).toContain("empty-file");
    }
  }
});
