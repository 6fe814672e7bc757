// A record whose stated length is wrong, in an intact member of its own.
import { join as joinPath } from "node:path";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { readRecord } from "warcsmith";
import {
  arcHeader,
  arcRecord,
  flipped,
  gzip,
  httpBlock,
  inPieces,
  join,
  noise,
  offsetsOf,
  page,
} from "../support/archives.js";
import { failure, read, text } from "../support/read.js";
import { file, folder, warcsmith } from "../support/system.js";

const BLOCK = httpBlock("<p>The pier is open.\nThe tide is out.</p>");
const URL = "http://example.com/";

const FORMATS = [
  {
    format: "WARC",
    first: page("before"),
    make: (name, block, length = block.length) => page(name, block, { fields: { "Content-Length": length } }),
  },
  {
    format: "ARC",
    first: arcHeader(),
    make: (name, block, length) => arcRecord(URL + name, block, undefined, length),
  },
];

describe.each(FORMATS)("in a $format file", ({ first, make }) => {
  const membersWith = (length, block = BLOCK) =>
    [first, make("odd", block, length), make("after", BLOCK)].map((part) => gzip(part, 1));

  test.for([
    { fault: "two bytes too small", length: BLOCK.length - 2 },
    { fault: "too small, ending before a line feed", length: BLOCK.indexOf("\nThe tide") },
    { fault: "zero", length: 0 },
    { fault: "a little too large", length: BLOCK.length + 20 },
    { fault: "larger than the file", length: 1e9 },
    { fault: "negative", length: -1 },
    { fault: "not a number", length: "unknown" },
  ])("a length that is $fault is measured and reported", async ({ length }) => {
    const members = membersWith(length);
    const bytes = join(members);
    for (const source of [bytes, file(bytes), inPieces(bytes, [7])]) {
      const { records, warnings, damage } = await read(source);
      expect(damage).toEqual([]);
      expect(records).toHaveLength(3);
      const offset = offsetsOf(members)[1];
      expect(records[1]).toMatchObject({ block: text(BLOCK), offset, length: members[1].length });
      expect(warnings).toMatchObject([{ code: "wrong-length", offset }]);
    }
    const alone = await readRecord(bytes, { offset: offsetsOf(members)[1], length: members[1].length });
    expect(text(await alone.block.bytes())).toBe(text(BLOCK));
    expect((await failure(bytes, { strict: true })).code).toBe("wrong-length");
  });

  test("any length that is too small gives the whole block, or at least a report", async () => {
    await fc.assert(
      fc.asyncProperty(fc.nat(BLOCK.length - 1), async (length) => {
        const { records, damage, names } = await read(join(membersWith(length)));
        expect(names.at(-1)).toBe("after");
        if (damage.length === 0) expect(records[1].block).toBe(text(BLOCK));
      }),
    );
  });

  test.for([
    { body: "<p>Open.\n", missing: 1 },
    { body: "<p>Open.\r\n", missing: 2 },
    { body: "<p>Open.\r\n\r\n", missing: 4 },
    { body: "Open.", missing: "\r\n\r\nOpen.".length },
    { body: `It starts\nWARC/1.0\r\n${URL} 192.0.2.1 20010203040506 text/html 5\nand so on`, missing: 3 },
  ])("HTTP's own length shows that $missing more bytes belong to $body", async ({ body, missing }) => {
    const block = join(`HTTP/1.1 200 OK\r\nContent-Length: ${body.length}\r\n\r\n${body}`);
    const bytes = join(membersWith(block.length - missing, block));
    for (const source of [bytes, file(bytes), inPieces(bytes, [7])]) {
      const { records, codes } = await read(source);
      expect(records[1].block).toBe(text(block));
      expect(codes).toEqual(["wrong-length"]);
    }
  });

  test("a line end after a complete HTTP message is not added to it", async () => {
    const block = join("HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\nhi");
    const { records, codes } = await read(join(membersWith(block.length, join(block, "\n"))));
    expect(records[1].block).toBe(text(block));
    expect(codes).toEqual(["bad-trailer"]);
  });

  test("a record that is too large to buffer is measured too", async () => {
    const block = join(BLOCK, Buffer.alloc(20_000_000, "x"), noise(100));
    for (const length of [block.length - 2, 10, block.length + 50]) {
      const { records, codes } = await read(file(join(membersWith(length, block))), {}, async (record) => ({
        block: record.contentLength,
      }));
      expect(records[1].block).toBe(block.length);
      expect(records).toHaveLength(3);
      expect(codes).toEqual(["wrong-length"]);
    }
  });

  test("a member that fails its checksum proves nothing", async () => {
    const members = membersWith(BLOCK.length - 2);
    members[1] = flipped(members[1], members[1].length - 6);
    const { names, damage } = await read(join(members));
    expect(names).not.toContain("odd");
    expect(damage).toMatchObject([{ code: "bad-checksum" }]);
  });

  test("a record does not swallow another in its member", async () => {
    const shared = gzip(join(make("odd", BLOCK, BLOCK.length - 2), make("second", BLOCK)));
    const { names, damage } = await read(join(gzip(first), shared));
    expect(names).not.toContain("odd");
    expect(damage).toMatchObject([{ code: "bad-length" }]);
  });

  test("a block that was cut off is still damage", async () => {
    const cut = gzip(make("odd", BLOCK).subarray(0, -10));
    const { names, damage } = await read(join(gzip(first), cut, gzip(make("after", BLOCK))));
    expect(names.slice(1)).toEqual(["after"]);
    expect(damage).toHaveLength(1);
  });

  test.for(["convert", "repair"])(
    "%s writes the real length, and validate reports the wrong one",
    async (command) => {
      const input = file(join(membersWith(BLOCK.length - 2)), "a.gz");
      const output = joinPath(folder(), "out.warc.gz");
      expect(await warcsmith([command, input, "-o", output])).toMatchObject({ status: 0 });
      const { records, codes } = await read(output);
      expect(codes).toEqual([]);
      expect(records.find(({ url }) => url === `${URL}odd`).block).toBe(text(BLOCK));
      const { status, stdout, stderr } = await warcsmith(["validate", input]);
      expect(stdout + stderr).toContain("[wrong-length]");
      expect(status).toBe(1);
    },
  );
});
