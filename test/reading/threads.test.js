// Decompressing a large file on several threads.
import { createHash } from "node:crypto";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { readWarc } from "warcsmith";
import { loadLibdeflate } from "../../src/codecs/node/libdeflate.js";
import { watchThreads } from "../packaging/watch-threads.js";
import { extentsOf, flipped, gzip, join, noise, offsetsOf, page } from "../support/archives.js";
import { file, need, script, tool } from "../support/system.js";
import { takeThreadDeaths } from "../support/thread-deaths.js";

/** About 40 MB of gzip members: small ones, large ones, highly compressible ones, and ones that hold other members. */
function mixedMembers() {
  const nested = (seed) =>
    join(Array.from({ length: 300 }, (_, i) => gzip(page("inner", noise(3000, `${seed} ${i}`)))));
  return Array.from({ length: 1500 }, (_, i) => {
    if (i % 100 === 50) return gzip(page(`${i}`, nested(i)), 0);
    if (i % 500 === 333) return gzip(page(`${i}`, Buffer.alloc(14 << 20, "compressible")));
    if (i % 500 === 444) return gzip(page(`${i}`, noise(3 << 20, i)));
    return gzip(page(`${i}`, noise(1 + ((i * 7919) % 20_000), i).toString("hex")));
  });
}
const members = mixedMembers();

/** Reads a file, and returns what was read and what the threads did. */
async function readWith(path, threadCount, watchOptions) {
  const threads = watchThreads(watchOptions);
  const result = { records: [], damage: [] };
  const onDamage = ({ code, offset, end }) => result.damage.push({ code, offset, end });
  try {
    for await (const record of readWarc(path, { threads: threadCount, onDamage })) {
      await threads.untilReady();
      const { url, offset, length } = record;
      const md5 = createHash("md5")
        .update(await record.block.bytes())
        .digest("hex");
      result.records.push({ url, offset, length, md5 });
    }
  } finally {
    threads.stop();
  }
  return { result, threads };
}

/** Checks that worker threads do some of the work, that none fails, and that the result is the expected one. */
async function expectSameWithThreads(path, threadCount, expected) {
  const { result, threads } = await readWith(path, threadCount);
  expect(result).toEqual(expected);
  expect(threads.answers).toBeGreaterThan(0);
  expect(threads.warningCodes).toEqual([]);
}

/** The file with some of its members damaged: a few in the magic bytes, and the others in the CRC. */
function withDamagedMembers(indexes) {
  const offsets = offsetsOf(members);
  let bytes = join(members);
  for (const i of indexes) {
    const inMagic = offsets[i] + 1;
    const inCrc = offsets[i] + members[i].length - 7;
    bytes = flipped(bytes, i % 4 === 2 ? inMagic : inCrc);
  }
  return bytes;
}

test.for(["libdeflate", "zlib"])(
  "any number of threads gives the same records with %s",
  async (inflater, context) => {
    if (inflater === "zlib") vi.stubEnv("WARCSMITH_LIBDEFLATE", "off");
    else need(context, loadLibdeflate(), "libdeflate");
    onTestFinished(() => vi.unstubAllEnvs());

    const path = file(join(members));
    const { result: intact } = await readWith(path, 1);
    expect(intact.records).toMatchObject(
      extentsOf(members).map((extent, i) => ({ ...extent, url: `http://example.com/${i}` })),
    );
    for (const threadCount of [2, 5]) await expectSameWithThreads(path, threadCount, intact);

    const damagedIndexes = [150, 400, 401, 650, 944, 1250, 1499];
    const damagedPath = file(withDamagedMembers(damagedIndexes));
    const { result: salvaged } = await readWith(damagedPath, 1);
    expect(salvaged.records).toEqual(intact.records.filter((_, i) => !damagedIndexes.includes(i)));
    for (const threadCount of [2, 5]) await expectSameWithThreads(damagedPath, threadCount, salvaged);
  },
);

test("threads also decompress zstd frames", async (context) => {
  const zstd = tool(context, "zstd");
  const frames = Array.from({ length: 7 }, (_, i) =>
    zstd(["-c"], page(`${i}`, noise(9000 * (i + 1), i).toString("hex"))),
  );
  const path = file(join(Array(100).fill(frames).flat()));
  const { result } = await readWith(path, 1);
  expect(result.records).toHaveLength(700);
  await expectSameWithThreads(path, 3, result);
});

test("a thread that dies is reported, and every record is still read", async () => {
  const path = file(join(members));
  const { result: expected } = await readWith(path, 1);
  const { result, threads } = await readWith(path, 2, { killAtRequest: 5 });
  expect(threads.answers).toBeGreaterThan(0);
  expect(threads.warningCodes).toEqual(["thread-died"]);
  expect(takeThreadDeaths()).toEqual([expect.stringContaining("a worker thread exited")]);
  expect(result).toEqual(expected);
});

describe("the lifetime of threads", () => {
  test("none starts for a small file", async () => {
    const { threads } = await readWith(file(join(members.slice(0, 40))), 3);
    expect(threads.started).toBe(0);
  });

  test("they end when the loop is left", async () => {
    const threads = watchThreads();
    onTestFinished(threads.stop);
    for await (const record of readWarc(file(join(members)), { threads: 3 })) {
      if (record.url.endsWith("/700")) break;
    }
    expect(threads).toMatchObject({ started: 2, running: 0, warningCodes: [] });
  });

  test("those of an abandoned reader do not keep the process alive", async () => {
    const outcome = await script(
      `import { readWarc } from "warcsmith";
       const abandoned = readWarc(process.env.FILE, { threads: 3 });
       for (let i = 0; i < 700; i++) await abandoned.next();`,
      { FILE: file(join(members)) },
    );
    expect(outcome).toMatchObject({ status: 0, stderr: "" });
  });
});
