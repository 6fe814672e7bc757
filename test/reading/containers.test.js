// Reading each compression format, intact and damaged.
import { writeFileSync } from "node:fs";
import { crc32, deflateRawSync } from "node:zlib";
import { describe, expect, test } from "vitest";
import { readRecord } from "warcsmith";
import { extentsOf, flipped, gzip, inPieces, join, noise, offsetsOf, page } from "../support/archives.js";
import { failure, read } from "../support/read.js";
import { file, tool } from "../support/system.js";
import { dictionary } from "../support/write.js";

const records = ["a", "b", "c"].map((name) => page(name, `${name} `.repeat(200)));
const names = ["a", "b", "c"];
const uint32 = (value) => Buffer.from(Uint32Array.of(value).buffer);
const blocksOf = (result) => result.records.map(({ block }) => block);

const compressors = {
  gzip: () => (bytes) => gzip(bytes),
  zstd: (context) => (bytes) => tool(context, "zstd")(["-c", `--stream-size=${bytes.length}`], bytes),
  lz4: (context) => (bytes) => tool(context, "lz4")(["-c", "-BD", "-B4"], bytes),
  xz: (context) => (bytes) => tool(context, "xz")(["-c", "-1"], bytes),
};

describe.each(Object.keys(compressors))("%s", (format) => {
  test("a member for each record gives offsets, whatever the file is named and however a stream is split", async (context) => {
    const parts = records.map(compressors[format](context));
    const bytes = join(parts);
    for (const source of [
      file(bytes, "misnamed.warc"),
      ...[1, 2, 7, parts[0].length].map((size) => inPieces(bytes, [size])),
    ]) {
      expect(await read(source)).toMatchObject({
        names,
        records: extentsOf(parts),
        warnings: [],
        damage: [],
      });
    }
    expect((await readRecord(bytes, extentsOf(parts)[1])).url).toBe("http://example.com/b");
  });

  test("one member for the whole file is read, and has no offsets", async (context) => {
    const large = page("d", join(noise(200_000).toString("hex"), "=".repeat(3_000_000)));
    const result = await read(compressors[format](context)(join(records, large)));
    expect(result).toMatchObject({ names: [...names, "d"], codes: ["not-seekable"], damage: [] });
    const notSeekable = { offset: undefined, length: undefined };
    expect(result.records).toMatchObject([
      { offset: 0, length: undefined },
      notSeekable,
      notSeekable,
      notSeekable,
    ]);
    expect(large.toString("latin1")).toContain(result.records[3].block);
  });

  test("a cut member fails at its offset, after the records before it", async (context) => {
    const parts = records.map(compressors[format](context));
    const from = offsetsOf(parts)[2];
    for (let end = from + 1; end < join(parts).length; end += format === "xz" ? 9 : 1) {
      expect(await read(join(parts).subarray(0, end))).toMatchObject({
        names: ["a", "b"],
        damage: [{ code: "truncated", offset: from, end }],
      });
    }
  });

  test("a changed byte never alters a record, and loses at most the one that it is in", async (context) => {
    const parts = records.map(compressors[format](context));
    const offsets = offsetsOf(parts);
    const intactBlocks = blocksOf(await read(join(parts)));
    for (let at = 0; at < join(parts).length; at += format === "xz" ? 11 : 1) {
      const damagedIndex = offsets.findLastIndex((offset) => offset <= at);
      const result = await read(flipped(join(parts), at));
      // Some bytes, such as gzip's time stamp, are not checked and do not affect the content.
      const isDamaged = result.damage.length > 0;
      expect(blocksOf(result), `byte ${at}`).toEqual(
        intactBlocks.filter((_, i) => !isDamaged || i !== damagedIndex),
      );
      if (isDamaged)
        expect(result.damage).toMatchObject([
          { offset: offsets[damagedIndex], end: offsets[damagedIndex] + parts[damagedIndex].length },
        ]);
    }
  });

  test("zeros between members are padding, and other bytes are damage", async (context) => {
    const [a, b, c] = records.map(compressors[format](context));
    const zeros = Buffer.alloc(512);
    const padded = await read(join(zeros, a, zeros, b, c, zeros));
    expect(padded).toMatchObject({ names, codes: ["padding"], damage: [] });
    expect(padded.records[1]).toMatchObject({ offset: 1024 + a.length, length: b.length });
    const littered = await read(join(a, "junk", b, "junk", c, "junk"));
    expect(littered.names).toEqual(names);
    const skipped = littered.damage.map(({ code, offset, end }) => ({ code, size: end - offset }));
    expect(skipped).toEqual(Array(3).fill({ code: "garbage", size: "junk".length }));
  });

  test("members that were appended after a truncated one are read", async (context) => {
    const [a, b, c] = records.map(compressors[format](context));
    const half = b.subarray(0, b.length >> 1);
    const result = await read(join(a, half, c, c));
    expect(result).toMatchObject({
      names: ["a", "c", "c"],
      damage: [{ offset: a.length, end: a.length + half.length }],
    });
  });
});

test("gzip members may be split anywhere", async () => {
  const whole = join(records);
  for (let at = 1; at < whole.length; at++) {
    const result = await read(join(gzip(whole.subarray(0, at)), gzip(whole.subarray(at))));
    expect(result, `split at ${at}`).toMatchObject({ names, damage: [] });
    expect(result.codes.filter((code) => code !== "not-seekable")).toEqual([]);
  }
  const bytewise = join([...whole].map((byte) => gzip(Buffer.of(byte))));
  expect(await read(bytewise)).toMatchObject({ names, codes: ["split-record"], damage: [] });
});

test("a bad CRC or size is damage, and the record is withheld", async () => {
  const parts = records.map((part) => gzip(part));
  const [, from, to] = offsetsOf(parts);
  for (const at of [to - 8, to - 4]) {
    expect(await failure(flipped(join(parts), at))).toMatchObject({ code: "bad-checksum", offset: from });
    expect(await read(flipped(join(parts), at))).toMatchObject({
      names: ["a", "c"],
      damage: [{ code: "bad-checksum", offset: from, end: to }],
    });
  }
});

test("a whole-file gzip gives its records up to a cut, and warns of a bad CRC after them", async () => {
  const bytes = gzip(join(["a", "b", "c"].map((name) => page(name, noise(3000, name).toString("hex")))));
  expect(await read(bytes.subarray(0, -1000))).toMatchObject({
    names: ["a", "b"],
    damage: [{ code: "truncated" }],
  });
  expect((await failure(flipped(bytes, bytes.length - 8))).message).toContain("may be altered");
});

test("gzip's extra field, name, comment and header CRC count towards offsets", async () => {
  const head = join("\x1f\x8b\x08\x1e\0\0\0\0\0\x03", "\x0c\0sl\x08\0abcd\0\0\0\0", "name\0comment\0");
  const member = (bytes) =>
    join(
      head,
      uint32(crc32(head)).subarray(0, 2),
      deflateRawSync(bytes),
      uint32(crc32(bytes)),
      uint32(bytes.length),
    );
  const parts = records.map(member);
  for (const source of [join(parts), inPieces(join(parts), [1])]) {
    expect(await read(source)).toMatchObject({ records: extentsOf(parts), warnings: [], damage: [] });
  }
});

describe("warc-zstd", () => {
  const dictionaryFrame = (bytes) => join("\x5d\x2a\x4d\x18", uint32(bytes.length), bytes);

  test.for(["raw", "compressed"])("a %s dictionary is loaded, also before seeking", async (form, context) => {
    const zstd = tool(context, "zstd");
    const trained = dictionary(context);
    const path = file(trained);
    const large = page("d", "large ".repeat(4_000_000));
    const frames = [...records, large].map((part) => zstd(["-c", "-D", path], part));
    const parts = [dictionaryFrame(form === "raw" ? trained : zstd(["-c"], trained)), ...frames];
    for (const source of [join(parts), inPieces(join(parts), [5])]) {
      expect(await read(source)).toMatchObject({
        records: extentsOf(parts).slice(1),
        warnings: [],
        damage: [],
      });
    }
    expect((await readRecord(file(join(parts)), extentsOf(parts)[2])).url).toBe("http://example.com/b");
    expect((await failure(join(frames))).message).toContain("needs a dictionary");
  });

  test("a record may span frames, and other skippable frames are skipped", async (context) => {
    const zstd = compressors.zstd(context);
    const spanning = join(zstd(records[1].subarray(0, 100)), zstd(records[1].subarray(100)));
    const skippable = join("\x50\x2a\x4d\x18", uint32(3), "abc");
    const parts = [skippable, zstd(records[0]), spanning, skippable, zstd(records[2])];
    const expected = extentsOf(parts).filter((_, i) => parts[i] !== skippable);
    expect(await read(join(parts))).toMatchObject({ records: expected, warnings: [], damage: [] });
  });

  test("a large window is read in a small frame, and refused in a large one", async (context) => {
    const zstd = tool(context, "zstd");
    expect((await read(inPieces(zstd(["-c", "--long=27"], records[0]), [50]))).names).toEqual(["a"]);
    const path = file("");
    writeFileSync(path, zstd(["-c", "--long=27"], page("a", Buffer.alloc(70 << 20))));
    for (const source of [path, zstd(["-c", "--long=31"], records[0])]) {
      expect(await failure(source)).toMatchObject({ code: "limit-exceeded", offset: 0 });
    }
  });
});

test("two xz files can be read at once", async (context) => {
  const bytes = compressors.xz(context)(join(records));
  const result = await read(bytes, {}, async () => ({ inner: (await read(bytes)).names }));
  expect(result.records.map(({ inner }) => inner)).toEqual([names, names, names]);
});
