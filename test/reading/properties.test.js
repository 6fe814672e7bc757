// Properties of the reader that hold for generated files, and for every cut and every changed byte.
import fc from "fast-check";
import { expect, test } from "vitest";
import { WarcError } from "warcsmith";
import {
  extentsOf,
  flipped,
  gzip,
  httpBlock,
  inPieces,
  join,
  offsetsOf,
  page,
  response,
} from "../support/archives.js";
import { read, text } from "../support/read.js";

const confusingText = fc.constantFrom(
  "\r\n",
  "\n",
  "\0",
  "WARC/1.1",
  "\x1f\x8b\x08",
  "Content-Length: 3",
  "x",
  "\xff",
);
const blocks = fc.array(
  fc.array(confusingText, { maxLength: 12 }).map((parts) => parts.join("")),
  { minLength: 1, maxLength: 5 },
);
const chunkSizes = fc.array(fc.integer({ min: 1, max: 300 }), { minLength: 1 });
const pack = fc.constantFrom(
  (parts) => parts,
  (parts) => parts.map((part) => gzip(part)),
);

/** Reads a source, and keeps what must not depend on how its bytes arrive. The result is `{ errorCode }` if it throws. */
async function readRanges(source) {
  try {
    const { records, damage } = await read(source);
    return {
      records: records.map(({ offset, length, block }) => ({ offset, length, block })),
      damage: damage.map(({ offset, end }) => ({ offset, end })),
    };
  } catch (error) {
    if (error instanceof WarcError) return { errorCode: error.code };
    throw error;
  }
}

test("any blocks are read back exactly, however the stream is split", () =>
  fc.assert(
    fc.asyncProperty(blocks, pack, chunkSizes, async (bodies, packed, sizes) => {
      const parts = packed(bodies.map((body, i) => page(`${i}`, body)));
      const records = extentsOf(parts).map((extent, i) => ({ ...extent, block: bodies[i] }));
      for (const source of [join(parts), inPieces(join(parts), sizes)])
        expect(await read(source)).toMatchObject({ records, damage: [], warnings: [] });
    }),
  ));

test("a mangled file reads the same from memory and from a stream, and every byte is in a record or a report", () => {
  const edit = fc.record({
    where: fc.nat(),
    removed: fc.nat(40),
    added: fc.array(confusingText, { maxLength: 3 }),
  });
  const edits = fc.array(edit, { minLength: 1, maxLength: 3 });
  // The first bytes are left alone, so that the format can be detected.
  const INTACT_PREFIX = 12;
  const property = fc.asyncProperty(
    blocks,
    pack,
    edits,
    chunkSizes,
    async (bodies, packed, changes, sizes) => {
      let bytes = join(packed([page("first"), ...bodies.map((body, i) => page(`${i}`, body))]));
      for (const { where, removed, added } of changes) {
        const at = INTACT_PREFIX + (where % bytes.length);
        bytes = join(bytes.subarray(0, at), added, bytes.subarray(at + removed));
      }
      const fromMemory = await readRanges(bytes);
      expect(await readRanges(inPieces(bytes, sizes))).toEqual(fromMemory);
      if (fromMemory.errorCode) return;

      const unaccounted = Buffer.from(bytes);
      for (const { offset, length } of fromMemory.records) unaccounted.fill(0, offset, offset + length);
      for (const { offset, end } of fromMemory.damage) unaccounted.fill(0, offset, end);
      expect(text(unaccounted)).toMatch(/^[\0\r\n]*$/);
    },
  );
  return fc.assert(property, { numRuns: 1500 });
});

const sample = [page("a"), response(httpBlock("hello")), page("c", "")];

test("every cut of a plain file keeps the records before it, and reports the rest", async () => {
  const ends = offsetsOf([...sample, ""]).slice(1);
  for (let cut = 1; cut <= ends.at(-1); cut++) {
    const { records, damage } = await read(join(sample).subarray(0, cut));
    // A record that lacks only some of its trailer is still whole.
    const whole = ends.filter((end) => end - "\r\n\r\n".length <= cut).length;
    const from = ends[whole - 1] ?? 0;
    expect(records, `cut at ${cut}`).toHaveLength(whole);
    expect(damage, `cut at ${cut}`).toMatchObject(
      cut > from ? [{ code: "truncated", offset: from, end: cut }] : [],
    );
  }
});

test("every changed byte of a plain file leaves the other records readable", async () => {
  const offsets = offsetsOf(sample);
  for (const mask of [0xff, 0x01, 0x20]) {
    for (let at = 0; at < join(sample).length; at++) {
      const damagedIndex = offsets.findLastIndex((offset) => offset <= at);
      const { records } = await read(flipped(join(sample), at, mask));
      const others = (list) => list.filter((offset) => offset !== offsets[damagedIndex]);
      expect(others(records.map(({ offset }) => offset)), `byte ${at} by ${mask}`).toEqual(others(offsets));
    }
  }
});
