import fc from "fast-check";
import { expect, test } from "vitest";
import { WarcError, WarcParser } from "warcsmith";
import {
  arcHeader,
  arcRecord,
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

const tricky = fc.constantFrom(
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
  fc.array(tricky, { maxLength: 12 }).map((parts) => parts.join("")),
  { minLength: 1, maxLength: 5 },
);
const sizes = fc.array(fc.integer({ min: 1, max: 300 }), { minLength: 1 });
const pack = fc.constantFrom(
  (parts) => parts,
  (parts) => parts.map((part) => gzip(part)),
);
const outcome = ({ records, losses, warnings }) => [
  records.map((r) => [r.offset, r.length, r.block]),
  losses,
  warnings.map((w) => [w.code, w.offset]),
];

function pushAll(pieces, options) {
  const parser = new WarcParser(options);
  const records = [];
  const take = (events) => {
    for (const event of events) {
      if (event.type === "start") records.push([event.offset, undefined, ""]);
      else if (event.type === "data") records.at(-1)[2] += text(event.bytes);
      else records.at(-1)[1] = event.length;
    }
  };
  try {
    for (const piece of pieces) take(parser.push(piece));
    take(parser.end());
    return { records };
  } catch (error) {
    return { records, error };
  }
}

test("any blocks come back exactly, however the stream is split", () =>
  fc.assert(
    fc.asyncProperty(blocks, pack, sizes, async (bodies, packed, split) => {
      const parts = packed(bodies.map((body, i) => page(`${i}`, body)));
      const expected = [offsetsOf(parts).map((offset, i) => [offset, parts[i].length, bodies[i]]), [], []];
      expect(outcome(await read(join(parts)))).toEqual(expected);
      expect(outcome(await read(inPieces(join(parts), split)))).toEqual(expected);
    }),
  ));

test("a mangled file gives the same records and reports, from a file or a stream, and every byte is accounted for", () => {
  const edits = fc.array(fc.tuple(fc.nat(), fc.nat(40), fc.array(tricky, { maxLength: 3 })), {
    minLength: 1,
    maxLength: 3,
  });
  const property = fc.asyncProperty(blocks, pack, edits, sizes, async (bodies, packed, changes, split) => {
    let bytes = join(packed([page("first"), ...bodies.map((body, i) => page(`${i}`, body))]));
    for (const [where, removed, added] of changes) {
      const at = 12 + (where % bytes.length);
      bytes = join(bytes.subarray(0, at), added, bytes.subarray(at + removed));
    }
    const attempt = (source) =>
      read(source).then(outcome, (error) =>
        error instanceof WarcError ? error.code : Promise.reject(error),
      );
    const whole = await attempt(bytes);
    const streamed = await attempt(inPieces(bytes, split));
    if (typeof whole === "string") return streamed === whole;
    const ranges = ([records, losses]) => [records, losses.map((loss) => loss.slice(1))];
    expect(ranges(streamed)).toEqual(ranges(whole));
    const rest = Buffer.from(bytes);
    for (const [offset, length] of whole[0]) rest.fill(0, offset, offset + length);
    for (const [, offset, end] of whole[1]) rest.fill(0, offset, end);
    return /^[\0\r\n]*$/.test(text(rest));
  });
  return fc.assert(property, { numRuns: 1500 });
});

const sample = [page("a"), response(httpBlock("hello")), page("c", "")];

test("every cut of a plain file keeps the records before it, and reports the rest", async () => {
  const ends = offsetsOf([...sample, ""]).slice(1);
  for (let cut = 1; cut <= ends.at(-1); cut++) {
    const { records, losses } = await read(join(sample).subarray(0, cut));
    const whole = ends.filter((end) => end - 4 <= cut).length;
    const from = ends[whole - 1] ?? 0;
    expect(records.length, `cut at ${cut}`).toEqual(whole);
    expect(losses, `cut at ${cut}`).toEqual(cut > from ? [["truncated", from, cut]] : []);
  }
});

test("every changed byte of a plain file leaves the other records readable", async () => {
  const offsets = offsetsOf(sample);
  for (const mask of [0xff, 0x01, 0x20]) {
    for (let at = 0; at < join(sample).length; at++) {
      const hit = offsets.findLastIndex((offset) => offset <= at);
      const { records } = await read(flipped(join(sample), at, mask));
      const others = (list) => list.filter((offset) => offset !== offsets[hit]);
      expect(others(records.map((r) => r.offset)), `byte ${at} by ${mask}`).toEqual(others(offsets));
    }
  }
});

test.each([
  ["WARC", sample],
  [
    "ARC",
    [arcHeader(), arcRecord("http://example.com/", httpBlock("hello")), arcRecord("dns:example.com", "x")],
  ],
])(
  "the push parser agrees with the reader at every split of %s, and fails at every cut",
  async (format, parts) => {
    const bytes = join(parts);
    const [expected] = outcome(await read(bytes));
    const ends = offsetsOf([...parts, ""]);
    for (let at = 0; at <= bytes.length; at++) {
      expect(pushAll([bytes.subarray(0, at), bytes.subarray(at)], { strict: true })).toEqual({
        records: expected,
      });
      const inTrailer = ends.some((end) => at <= end && at >= end - (format === "ARC" ? 1 : 4));
      expect(pushAll([bytes.subarray(0, at)]).error?.code, `cut at ${at}`).toBe(
        inTrailer ? undefined : "truncated",
      );
    }
    expect(pushAll([...bytes].map((byte) => Uint8Array.of(byte)))).toEqual({ records: expected });
  },
);

test("the push parser reports quirks, and returns what came before damage", () => {
  const warnings = [];
  const bytes = join(
    page("a", "x", { eol: "\n", trailer: "\n" }),
    page("b", "xyz", { fields: { "Content-Length": 1 } }),
  );
  const { records, error } = pushAll([bytes], {
    name: "in",
    offset: 100,
    onWarning: (w) => warnings.push(w.code),
  });
  expect(warnings).toEqual(["line-ends", "bad-trailer"]);
  expect(error).toMatchObject({ code: "bad-length", file: "in", offset: 100 + records[0][1] });
});
