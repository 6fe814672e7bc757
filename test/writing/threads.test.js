// Compressing records on several threads.
import { Readable } from "node:stream";
import { expect, onTestFinished, test } from "vitest";
import { watchThreads } from "../packaging/watch-threads.js";
import { noise } from "../support/archives.js";
import { read } from "../support/read.js";
import { dictionary, written } from "../support/write.js";
import { resource } from "./records.js";
import { takeThreadDeaths } from "../support/thread-deaths.js";

/** Small bodies with two of 10 MB among them, which are compressed in chunks. */
const BODIES = Array.from({ length: 600 }, (_, i) =>
  noise(i % 250 === 100 ? 5_000_000 : 10_000, i).toString("hex"),
);

/** Writes the bodies, a third of them as streams, and returns the file's path and what the threads did. */
async function writeBodies(name, options, watchOptions) {
  const threads = watchThreads(watchOptions);
  onTestFinished(threads.stop);
  async function* records() {
    for (const [i, body] of BODIES.entries()) {
      await threads.untilReady();
      yield resource(i % 3 === 1 ? Readable.from([body]) : body);
    }
  }
  const path = await written(records(), name, options);
  threads.stop();
  return { path, threads };
}

async function expectAllBodiesInOrder(path) {
  const { records, warnings, damage } = await read(path);
  expect(records).toHaveLength(BODIES.length);
  const wrongIndexes = [...BODIES.keys()].filter((i) => records[i].block !== BODIES[i]);
  expect(wrongIndexes).toEqual([]);
  expect(warnings).toEqual([]);
  expect(damage).toEqual([]);
}

test("an uncompressed file keeps the order of large and small records, and needs no threads", async () => {
  const { path, threads } = await writeBodies("a.warc", { threads: 3 });
  expect(threads.started).toBe(0);
  await expectAllBodiesInOrder(path);
});

test.for([
  { name: "a.warc.gz", hasDictionary: false },
  { name: "a.warc.zst", hasDictionary: false },
  { name: "dictionary.warc.zst", hasDictionary: true },
])(
  "threads compress $name, and keep the order of large and small records",
  async ({ name, hasDictionary }, context) => {
    const options = { threads: 3, dictionary: hasDictionary ? dictionary(context) : undefined };
    const { path, threads } = await writeBodies(name, options);
    expect(threads.answers).toBeGreaterThan(0);
    expect(threads).toMatchObject({ started: 2, running: 0, warningCodes: [] });
    await expectAllBodiesInOrder(path);
  },
);

test.each(["a.warc.gz", "a.warc.zst"])(
  "a thread that dies is reported, and %s still has every record",
  async (name) => {
    const { path, threads } = await writeBodies(name, { threads: 2 }, { killAtRequest: 2 });
    expect(threads.warningCodes).toEqual(["thread-died"]);
    expect(takeThreadDeaths()).toEqual([expect.stringContaining("a worker thread exited")]);
    await expectAllBodiesInOrder(path);
  },
);
