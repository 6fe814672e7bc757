import { createHash } from "node:crypto";
import { readdirSync } from "node:fs";
import { expect, test, vi } from "vitest";
import { readWarc } from "warcsmith";
import { loadLibdeflate } from "../../src/codecs/node/libdeflate.js";
import { flipped, gzip, join, noise, offsetsOf, page } from "../support/archives.js";
import { read } from "../support/read.js";
import { file, need, script, tool } from "../support/system.js";

/** Some 40 MB of members: small, large, highly compressible, and full of other members. */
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

async function summary(path, threads) {
  const records = [];
  const damage = [];
  for await (const record of readWarc(path, {
    threads,
    onDamage: (d) => damage.push([d.code, d.offset, d.end]),
  })) {
    const hash = createHash("md5").update(await record.block.bytes());
    records.push([record.url, record.offset, record.length, hash.digest("hex")]);
  }
  return { records, damage };
}

test.for(["libdeflate", "zlib"])(
  "any number of threads gives the same records with %s",
  async (inflater, context) => {
    if (inflater === "zlib") vi.stubEnv("WARCSMITH_LIBDEFLATE", "off");
    else need(context, loadLibdeflate(), "libdeflate");
    context.onTestFinished(() => vi.unstubAllEnvs());

    const path = file(join(members));
    const alone = await summary(path, 1);
    const offsets = offsetsOf(members);
    expect(alone.records.map((r) => r.slice(0, 3))).toEqual(
      members.map((m, i) => [`http://example.com/${i}`, offsets[i], m.length]),
    );
    for (const threads of [2, 5]) expect(await summary(path, threads)).toEqual(alone);

    const hit = [150, 400, 401, 650, 944, 1250, 1499];
    const damaged = file(
      hit.reduce(
        (bytes, i) => flipped(bytes, offsets[i] + (i % 4 === 2 ? 1 : members[i].length - 7)),
        join(members),
      ),
    );
    const salvaged = await summary(damaged, 1);
    expect(salvaged.records).toEqual(alone.records.filter((_, i) => !hit.includes(i)));
    for (const threads of [2, 5]) expect(await summary(damaged, threads)).toEqual(salvaged);
  },
);

test("zstd frames are shared out too", async (context) => {
  const zstd = tool(context, "zstd");
  const frames = [0, 1, 2, 3, 4, 5, 6].map((i) =>
    zstd(["-c"], page(`${i}`, noise(9000 * (i + 1), i).toString("hex"))),
  );
  const path = file(join(Array(100).fill(frames).flat()));
  const alone = await summary(path, 1);
  expect(alone.records).toHaveLength(700);
  expect(await summary(path, 3)).toEqual(alone);
});

test("threads start for a large file only, and end with the loop, as does the file", async () => {
  const { stdout, stderr } = await script(
    `import { readWarc } from "warcsmith";
     let [started, running] = [0, 0];
     process.on("worker", (worker) => (started++, running++, worker.on("exit", () => running--)));
     for await (const record of readWarc(process.env.SMALL, { threads: 3 }));
     console.log(started);
     for await (const record of readWarc(process.env.LARGE, { threads: 3 })) if (record.url.endsWith("/700")) break;
     console.log(started, running);
     const abandoned = readWarc(process.env.LARGE, { threads: 3 });
     for (let i = 0; i < 700; i++) await abandoned.next();`,
    { SMALL: file(join(members.slice(0, 40))), LARGE: file(join(members)) },
  );
  expect(stderr + stdout).toBe("0\n2 0\n");
});

test.runIf(process.platform === "linux")("no way out of a loop leaves a file open", async () => {
  const sound = file(join(members.slice(0, 3)));
  const bad = file("not an archive");
  const before = readdirSync("/proc/self/fd").length;
  for await (const record of readWarc(sound)) if (record) break;
  const reader = readWarc(sound);
  await reader.next();
  await reader.close();
  expect(await reader.next()).toEqual({ done: true, value: undefined });
  await expect(read(bad)).rejects.toThrow("not a WARC");
  await expect(read(sound, {}, () => Promise.reject(new Error("mine")))).rejects.toThrow("mine");
  expect(readdirSync("/proc/self/fd").length).toBe(before);
});

test("a long read lets timers run", async () => {
  let ticks = 0;
  const timer = setInterval(() => ticks++, 1);
  for await (const record of readWarc(file(join(Array(200_000).fill(page("a")))))) if (!record) break;
  clearInterval(timer);
  expect(ticks).toBeGreaterThan(0);
});
