// A WACZ whose archives lie far apart, so that no one read of the ZIP file covers two of their headers.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { createWacz } from "warcsmith";
import { readZipDirectory } from "../../src/storage/node/zip-directory.js";
import { bytesSource } from "../../src/storage/source.js";
import { noise } from "../support/archives.js";
import { capture, warcFile } from "../support/replay.js";
import { folder, warcsmith } from "../support/system.js";

async function largeWacz() {
  const archives = [1, 2, 3, 4].map((number) =>
    warcFile([capture(`http://example.com/${number}`, noise(200_000, number).toString("hex"))]),
  );
  const path = join(folder(), "large.wacz");
  await createWacz(archives, path);
  return path;
}

test("ingest takes a WACZ of several large archives", async () => {
  const collection = ["--store", folder(), "--name", "c"];
  const { status, stderr } = await warcsmith(["ingest", "--create", ...collection, await largeWacz()]);
  expect(stderr).toContain("added 4 captures");
  expect(status).toBe(0);
});

test("entries that are located at the same time get their own positions", async () => {
  const entries = await readZipDirectory(bytesSource(readFileSync(await largeWacz())));
  const oneByOne = [];
  for (const entry of entries) oneByOne.push(await entry.extent());
  expect(await Promise.all(entries.map((entry) => entry.extent()))).toEqual(oneByOne);
});
