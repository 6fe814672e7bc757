// Reading records that are too large to buffer.
import { closeSync, openSync, writeFileSync, writeSync } from "node:fs";
import { constants, crc32, deflateRawSync } from "node:zlib";
import { describe, expect, test } from "vitest";
import { readRecord, readWarc } from "warcsmith";
import {
  extentsOf,
  flipped,
  gzip,
  httpBlock,
  inPieces,
  join,
  noise,
  offsetsOf,
  page,
  PLAIN_AND_GZIP,
  response,
} from "../support/archives.js";
import { collect, read } from "../support/read.js";
import { file, PEAK_MB, ranges, script, serve } from "../support/system.js";

const MIB = 1 << 20;
const body = join(noise(1000), Buffer.alloc(20 * MIB, "large"));
const plain = [page("a"), response(httpBlock(body), { url: "http://example.com/b" }), page("c")];

describe.each(PLAIN_AND_GZIP)("a $format record over 16 MiB", ({ pack }) => {
  const parts = pack(plain);
  const bytes = join(parts);
  const [, offset, end] = offsetsOf(parts);

  test("in a file has its length at once, and can be read twice", async () => {
    // `read` has already read each block once when it calls this.
    const readAgain = async (record) => ({ hasBody: body.equals(await record.payload.bytes()) });
    const { records } = await read(file(bytes), {}, readAgain);
    expect(records).toMatchObject(extentsOf(parts));
    expect(records[1].hasBody).toBe(true);
  });

  test("in a stream has its length once finished, and can be read once", async () => {
    const reader = readWarc(inPieces(bytes, [70_000]));
    await reader.next();
    const { value: large } = await reader.next();
    expect(large.length).toBeUndefined();
    expect((await large.http()).status).toBe(200);
    expect(body.equals(await large.payload.bytes())).toBe(true);
    expect(large.length).toBe(parts[1].length);
    await expect(large.block.bytes()).rejects.toMatchObject({ code: "body-unavailable" });
    expect((await collect(reader)).map((record) => record.offset)).toEqual([end]);
  });

  test("can be read alone, from a file or a URL", async () => {
    for (const source of [file(bytes), await serve(ranges(bytes))]) {
      const large = await readRecord(source, { offset, length: end - offset });
      expect(large.length).toEqual(end - offset);
      expect(body.equals(await large.payload.bytes())).toBe(true);
    }
  });

  test("that is damaged at its end is withheld in a file, and fails its body in a stream", async () => {
    const damaged = flipped(bytes, end - 3);
    expect(await read(file(damaged))).toMatchObject({ names: ["a", "c"], damage: [{ offset, end }] });
    const outcomes = [];
    const damage = [];
    for await (const record of readWarc(inPieces(damaged, [70_000]), {
      onDamage: (range) => damage.push(range),
    })) {
      outcomes.push(
        await record.block.bytes().then(
          () => "read",
          () => "failed",
        ),
      );
    }
    expect(outcomes).toEqual(["read", "failed", "read"]);
    expect(damage).toMatchObject([{ offset, end }]);
  });
});

test("a length that is far too large loses at most its own record, however much follows", async () => {
  const parts = [page("a"), page("b", "x", { fields: { "Content-Length": 9e9 } }), ...plain];
  expect(await read(file(join(parts)))).toMatchObject({ names: ["a", "a", "b", "c"], damage: [{}] });

  // An intact gzip member shows the real length, so there nothing is lost.
  const compressed = await read(file(join(parts.map((part) => gzip(part)))));
  expect(compressed.names).toEqual(["a", "b", "a", "b", "c"]);
  expect(compressed.damage).toEqual([]);
  expect(compressed.codes).toEqual(["wrong-length"]);
});

describe("a 5 GB record streams in under 300 MB", () => {
  const SIZE = 5000 * MIB;
  const head = page("huge", "", { fields: { "Content-Length": SIZE }, trailer: "" });

  async function measure(path, source = "process.env.FILE") {
    const { stdout, stderr } = await script(
      `import { createReadStream } from "node:fs";
       import { readWarc } from "warcsmith";
       const records = [];
       for await (const record of readWarc(${source})) {
         let size = 0;
         for await (const chunk of record.block) size += chunk.length;
         records.push({ offset: record.offset, size });
       }
       console.log(JSON.stringify({ records, megabytes: ${PEAK_MB} }));`,
      { FILE: path },
    );
    expect(stderr).toBe("");
    const { records, megabytes } = JSON.parse(stdout);
    expect(megabytes).toBeLessThan(300);
    return records;
  }

  test("from a plain file, with an offset past 4 GB after it", async () => {
    const path = file(head);
    const descriptor = openSync(path, "r+");
    writeSync(descriptor, join("!\r\n\r\n", page("after", "small")), 0, undefined, head.length + SIZE - 1);
    closeSync(descriptor);
    const offset = head.length + SIZE + 4;
    expect(await measure(path)).toEqual([
      { offset: 0, size: SIZE },
      { offset, size: "small".length },
    ]);
    expect(await (await readRecord(path, { offset })).block.text()).toBe("small");
  });

  test("from one gzip member, whose size field wraps around", async () => {
    const zeros = Buffer.alloc(10 * MIB);
    const pieces = [head, ...Array(SIZE / zeros.length).fill(zeros), join("\r\n\r\n")];
    const deflateChunk = (bytes) => deflateRawSync(bytes, { finishFlush: constants.Z_FULL_FLUSH });
    const packedZeros = deflateChunk(zeros);
    const crcAndSize = Uint32Array.of(
      pieces.reduce((crc, piece) => crc32(piece, crc), 0),
      head.length + SIZE + 4,
    );
    const member = join(
      "\x1f\x8b\x08\0\0\0\0\0\0\x03",
      pieces.map((piece) => (piece === zeros ? packedZeros : deflateChunk(piece))),
      "\x03\0",
      Buffer.from(crcAndSize.buffer),
    );
    const path = file("");
    writeFileSync(path, join(member, gzip(page("after", "small"))));
    expect(await measure(path, "createReadStream(process.env.FILE)")).toEqual([
      { offset: 0, size: SIZE },
      { offset: member.length, size: "small".length },
    ]);
  });
});
