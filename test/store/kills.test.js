// Kills a command before each of its changes to a local store in turn, and does the same work again.
import { readdirSync, statSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { expect, test } from "vitest";
import { capture, newStore } from "../support/replay.js";
import { BIN, run } from "../support/system.js";
import { expectCollection, KILL_CASES, twoFiles } from "./kill-cases.js";

const require = createRequire(import.meta.url);
const PRELOAD = require.resolve("../support/kill-at-step.cjs");

const LOCAL_CASES = [
  {
    name: "reindex",
    prepare: (store, files) => store.ingest("c", files),
    command: () => ["reindex", "c"],
    again: (store) => store.reindex("c"),
    urls: ["http://a.test/", "http://b.test/"],
  },
  {
    name: "ingest --in-place of a changed file",
    async prepare(store, [path]) {
      await store.ingest("c", path, { inPlace: true });
      writeFileSync(path, capture("http://changed.test/", "tide"));
    },
    command: ([path]) => ["ingest", "--in-place", "--name", "c", path],
    again: (store, [path]) => store.ingest("c", path, { inPlace: true }),
    urls: ["http://changed.test/"],
    copies: 0,
  },
];

/** The store's files that hold data, without their generations. SQLite's shared memory holds none. */
function dataFilesIn({ location }) {
  const holdsData = (path) => {
    const stats = statSync(join(location, path));
    return stats.isFile() && stats.size > 0 && !path.endsWith("-shm");
  };
  const paths = readdirSync(location, { recursive: true }).filter(holdsData);
  return paths
    .map((path) => path.replace(/-\d+\.sqlite/, ".sqlite").replace(/(?<=\/(?:files|ledger)\/).*/, "FILE"))
    .sort();
}

function expectedFiles({ urls, copies = urls.length }) {
  if (urls.length === 0) return [];
  const archives = [...Array(copies).fill("c/files/FILE"), ...urls.map(() => "c/ledger/FILE")];
  return ["c/collection.json", "c/index.sqlite", "c/text.sqlite", ...archives].sort();
}

test.for([...KILL_CASES, ...LOCAL_CASES])(
  "$name is finished by a second run, and leaves nothing behind",
  { timeout: 180_000 },
  async (work) => {
    let kills = 0;
    for (;;) {
      const store = newStore();
      const files = twoFiles();
      await work.prepare(store, files);
      const args = ["--require", PRELOAD, BIN, ...work.command(files), "--store", store.location];
      const { status } = await run(process.execPath, args, {
        env: { ...process.env, KILL_AT_STEP: kills + 1 },
      });
      if (status === null) await work.again(store, files);
      expect(dataFilesIn(store), `step ${kills + 1}`).toEqual(expectedFiles(work));
      await expectCollection(store, work.urls, `step ${kills + 1}`);
      if (status !== null) break;
      kills++;
    }
    expect(kills).toBeGreaterThanOrEqual(work.name === "drop" ? 2 : 10);
  },
);
