import { readdirSync, readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { repairWarc, validateWarc } from "warcsmith";
import { flipped, gzip, join, noise, offsetsOf, page } from "../support/archives.js";
import { collect, read } from "../support/read.js";
import { folder, warcsmith } from "../support/system.js";
import { written } from "../support/write.js";

/** Repairs some bytes, checks that the result is undamaged, and returns its records and what was lost. */
async function repair(bytes, options) {
  const chunks = [];
  const target = new WritableStream({
    write(chunk) {
      chunks.push(chunk);
    },
  });
  const { lost } = await repairWarc(bytes, target, options);
  const { records, damage } = await read(join(chunks));
  expect(damage).toEqual([]);
  return { lost, records };
}

/** Returns an archive with a resource record for each body. The name chooses the compression. */
async function archiveOf(bodies, name = "a.warc") {
  const records = bodies.map((body, index) => ({
    type: "resource",
    url: `urn:x:${index}`,
    id: `urn:id:${index}`,
    date: new Date(0),
    body,
  }));
  return readFileSync(await written(records, name));
}

const headerAndBlock = ({ record, block }) => Buffer.from(record.headers.raw).toString("latin1") + block;

// An uncompressed record is complete without the four bytes of its trailer.
describe.each([
  { name: "a.warc", optionalBytes: 4 },
  { name: "a.warc.gz", optionalBytes: 0 },
  { name: "a.warc.zst", optionalBytes: 0 },
])("in $name", ({ name, optionalBytes }) => {
  async function sample() {
    // Two of the bodies are archives themselves, and must not be taken for records.
    const bodies = ["first ".repeat(20), join(page("inner")), gzip(page("inner", noise(300))), ""];
    const bytes = await archiveOf(bodies, name);
    return { bytes, originals: (await read(bytes)).records };
  }

  test.each([
    { change: "every bit", mask: 0xff },
    { change: "one bit", mask: 0x04 },
  ])("after $change of any byte is flipped, all other records are kept unaltered", async ({ mask }) => {
    const { bytes, originals } = await sample();
    for (let position = 0; position < bytes.length; position++) {
      const hitIndex = originals.findIndex(
        ({ offset, length }) => position >= offset && position < offset + length,
      );
      const { offset, length } = originals[hitIndex];
      const { records, lost } = await repair(flipped(bytes, position, mask));
      // Some changes, such as one to a header's text, leave the record readable.
      const isHitRecordKept = records.length === originals.length;
      const others = isHitRecordKept ? records.toSpliced(hitIndex, 1) : records;
      const expected = originals.toSpliced(hitIndex, 1);
      expect(others.map(headerAndBlock), `byte ${position}`).toEqual(expected.map(headerAndBlock));
      if (!isHitRecordKept)
        expect(lost, `byte ${position}`).toMatchObject([{ offset, end: offset + length }]);
    }
  });

  test("after a cut anywhere, every complete record is kept, and the rest is listed as lost", async () => {
    const { bytes, originals } = await sample();
    for (let cut = 1; cut < bytes.length; cut++) {
      const complete = originals.filter(({ offset, length }) => offset + length - optionalBytes <= cut);
      const restOffset = originals[complete.length]?.offset ?? cut;
      const { records, lost } = await repair(bytes.subarray(0, cut));
      expect(records.map(headerAndBlock), `cut at ${cut}`).toEqual(complete.map(headerAndBlock));
      expect(lost, `cut at ${cut}`).toMatchObject(restOffset < cut ? [{ offset: restOffset, end: cut }] : []);
    }
  });
});

describe("a record that does not match its block digest", () => {
  async function withChangedFirstBody() {
    const bytes = await archiveOf(["hello", "world"]);
    return flipped(bytes, bytes.indexOf("hello"));
  }

  test("is listed as lost", async () => {
    expect(await repair(await withChangedFirstBody())).toMatchObject({
      records: [{ block: "world" }],
      lost: [{ code: "block-digest", offset: 0 }],
    });
  });

  test("is kept with keepMismatched", async () => {
    const { records } = await repair(await withChangedFirstBody(), { keepMismatched: true });
    expect(records).toHaveLength(2);
  });

  test("is kept if its gzip checksum shows that it was written that way", async () => {
    const bytes = await withChangedFirstBody();
    const secondOffset = bytes.lastIndexOf("WARC/1.1");
    const { records, lost } = await repair(
      join(gzip(bytes.subarray(0, secondOffset)), gzip(bytes.subarray(secondOffset))),
    );
    expect(records).toHaveLength(2);
    expect(lost).toEqual([]);
  });
});

test("a record that a corrupt length covers is recovered", async () => {
  const bytes = await archiveOf(["x".repeat(100), "b", "c"]);
  const second = (await read(bytes)).records[1];
  const corrupt = bytes
    .toString("latin1")
    .replace("Content-Length: 100", `Content-Length: ${100 + second.length}`);
  expect(await repair(join(corrupt))).toMatchObject({
    records: [{ block: "b" }, { block: "c" }],
    lost: [{ offset: 0, end: second.offset }],
  });
});

describe("the command", () => {
  const members = ["a", "b", "c"].map((name) => gzip(page(name)));

  test("saves an .open file under its final name, lists what is lost, and leaves the input alone", async () => {
    const unfinished = join(members).subarray(0, -9);
    const cwd = folder({ "a.warc.gz.open": unfinished });
    const { status, stdout, stderr } = await warcsmith(["repair", "a.warc.gz.open", "-o", "a.warc.gz"], {
      cwd,
    });
    expect(status).toBe(1);
    expect(stdout).toContain(`lost bytes ${offsetsOf(members)[2]} to ${unfinished.length}`);
    expect(stderr).toContain("saved 2 records");
    expect(readdirSync(cwd)).toEqual(["a.warc.gz", "a.warc.gz.open"]);
    expect(readFileSync(`${cwd}/a.warc.gz.open`)).toEqual(unfinished);
    expect(readFileSync(`${cwd}/a.warc.gz`)).toEqual(join(members.slice(0, 2)));
    expect(await collect(validateWarc(`${cwd}/a.warc.gz`))).toEqual([]);
  });

  test("lists nothing for a sound archive, and exits with 0", async () => {
    const cwd = folder({ sound: join(members) });
    expect(await warcsmith(["repair", "sound", "-o", "b.warc"], { cwd })).toMatchObject({
      status: 0,
      stdout: "",
    });
  });
});
