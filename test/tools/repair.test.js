import { readdirSync, readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { repairWarc, validateWarc } from "warcsmith";
import { flipped, gzip, join, noise, offsetsOf, page } from "../support/archives.js";
import { collect, read } from "../support/read.js";
import { folder, warcsmith } from "../support/system.js";
import { written } from "../support/write.js";

async function repaired(bytes, options) {
  const chunks = [];
  const { lost } = await repairWarc(
    bytes,
    new WritableStream({ write: (chunk) => void chunks.push(chunk) }),
    options,
  );
  const { records, damage } = await read(join(chunks));
  expect(damage).toEqual([]);
  return { lost, records };
}

const bodies = ["first ".repeat(20), join(page("inner")), gzip(page("inner", noise(300))), ""];
const resources = (list) =>
  list.map((body, i) => ({
    type: "resource",
    url: `urn:x:${i}`,
    id: `urn:id:${i}`,
    date: new Date(0),
    body,
  }));
const whole = ({ record, block }) => Buffer.from(record.headers.raw).toString("latin1") + block;

describe.each(["a.warc", "a.warc.gz", "a.warc.zst"])("%s", (name) => {
  async function sample() {
    const bytes = readFileSync(await written(resources(bodies), name));
    return { bytes, sound: (await read(bytes)).records };
  }

  test.each([0xff, 0x04])(
    "after changing any byte by %i, every untouched record is kept, and no block is altered",
    async (mask) => {
      const { bytes, sound } = await sample();
      for (let at = 0; at < bytes.length; at++) {
        const hit = sound.find(({ offset, length }) => at >= offset && at < offset + length);
        const { records, lost } = await repaired(flipped(bytes, at, mask));
        const kept = records.length === sound.length ? records.filter((_, i) => sound[i] !== hit) : records;
        expect(kept.map(whole), `byte ${at}`).toEqual(sound.filter((r) => r !== hit).map(whole));
        if (records.length < sound.length)
          expect(lost, `byte ${at}`).toMatchObject([{ offset: hit.offset, end: hit.offset + hit.length }]);
      }
    },
  );

  test("after a cut anywhere, every whole record is kept, and the rest is listed", async () => {
    const { bytes, sound } = await sample();
    const slack = name === "a.warc" ? 4 : 0;
    for (let cut = 1; cut < bytes.length; cut++) {
      const expected = sound.filter(({ offset, length }) => offset + length - slack <= cut);
      const from = sound[expected.length]?.offset ?? cut;
      const { records, lost } = await repaired(bytes.subarray(0, cut));
      expect(records.map(whole), `cut at ${cut}`).toEqual(expected.map(whole));
      expect(
        lost.map((d) => [d.offset, d.end]),
        `cut at ${cut}`,
      ).toEqual(from < cut ? [[from, cut]] : []);
    }
  });
});

test("a changed body is lost unless asked for, but a writer's wrong digest under a good CRC is kept", async () => {
  const bytes = readFileSync(await written(resources(["hello", "world"]), "a.warc"));
  const changed = flipped(bytes, bytes.indexOf("hello"));
  expect(await repaired(changed)).toMatchObject({
    records: [{ block: "world" }],
    lost: [{ code: "block-digest", offset: 0 }],
  });
  expect((await repaired(changed, { keepMismatched: true })).records).toHaveLength(2);
  const end = bytes.lastIndexOf("WARC/1.1");
  expect(await repaired(join(gzip(changed.subarray(0, end)), gzip(changed.subarray(end))))).toMatchObject({
    records: [{}, {}],
    lost: [],
  });
});

test("a changed length that swallows later records gives them up", async () => {
  const bytes = readFileSync(await written(resources(["x".repeat(100), "b", "c"]), "a.warc"));
  const [, second] = (await read(bytes)).records;
  const swallowing = join(
    bytes.toString("latin1").replace("Content-Length: 100", `Content-Length: ${100 + second.length}`),
  );
  expect(await repaired(swallowing)).toMatchObject({
    records: [{ block: "b" }, { block: "c" }],
    lost: [{ offset: 0, end: second.offset }],
  });
});

test("the command gives an .open file its name, lists what is lost, and leaves the input alone", async () => {
  const parts = ["a", "b", "c"].map((name) => gzip(page(name)));
  const bytes = join(parts).subarray(0, -9);
  const cwd = folder({ "a.warc.gz.open": bytes, sound: join(parts) });
  const { status, stdout, stderr } = await warcsmith(["repair", "a.warc.gz.open", "-o", "a.warc.gz"], {
    cwd,
  });
  expect(status).toBe(1);
  expect(stdout).toContain(`lost bytes ${offsetsOf(parts)[2]} to ${bytes.length}`);
  expect(stderr).toContain("saved 2 records");
  expect(readFileSync(`${cwd}/a.warc.gz.open`)).toEqual(bytes);
  expect(readFileSync(`${cwd}/a.warc.gz`)).toEqual(join(parts.slice(0, 2)));
  expect(readdirSync(cwd)).toHaveLength(3);
  expect(await collect(validateWarc(`${cwd}/a.warc.gz`))).toEqual([]);
  expect(await warcsmith(["repair", "sound", "-o", "b.warc"], { cwd })).toMatchObject({
    status: 0,
    stdout: "",
  });
});
