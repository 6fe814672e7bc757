// An archive inside a payload must never pass for records of the outer file, however that file is damaged.
import { describe, expect, test } from "vitest";
import {
  arcHeader,
  arcRecord,
  chunked,
  flipped,
  gzip,
  httpBlock,
  inPieces,
  join,
  noise,
  offsetsOf,
  page,
  response,
} from "../support/archives.js";
import { read } from "../support/read.js";
import { tool } from "../support/system.js";

const inner = (size = 40) => [1, 2, 3].map((i) => page(`inner${i}`, noise(size, i)));
const holder = (payload, headers = []) =>
  response(httpBlock(payload, headers), { url: "http://example.com/b" });
const around = (middle) => [page("a"), middle, page("c"), page("d")];
const same = (bytes) => bytes;
const zstd = (context) => (bytes) => tool(context, "zstd")(["-c"], bytes);
const lz4 = (context) => (bytes) => tool(context, "lz4")(["-c"], bytes);

const files = {
  "plain, as a resource": () => around(page("b", join(inner()))),
  "plain, as a response": () => around(holder(join(inner()))),
  "plain, after other bytes": () =>
    around(holder(join("preface\0\0", inner(), "\0\0"), ["Content-Type: application/x-tar"])),
  "plain in gzip": () => around(holder(join(inner()))).map((part) => gzip(part)),
  "gzip in stored gzip": () =>
    around(holder(join(inner().map((part) => gzip(part))))).map((part) => gzip(part, 0)),
  "gzip in gzip, over several blocks": () =>
    around(holder(join(Array.from({ length: 40 }, (_, i) => gzip(page(`inner${i}`, noise(5000, i))))))).map(
      (part) => gzip(part),
    ),
  "zstd in zstd": (context) => around(holder(join(inner(3000).map(zstd(context))))).map(zstd(context)),
  "LZ4 in LZ4": (context) => around(holder(join(inner(3000).map(lz4(context))))).map(lz4(context)),
};

/** Every position in a small range. In a large one, both ends and a spread between. */
function positions(from, to) {
  const all = Array.from({ length: to - from }, (_, i) => from + i);
  const stride = Math.ceil(all.length / 300);
  return all.length < 2000 ? all : all.filter((at) => at < from + 500 || at > to - 50 || at % stride === 0);
}

describe.each(Object.keys(files))("%s", (name) => {
  test("is only a payload while the file is sound", async (context) => {
    expect(await read(join(files[name](context)))).toMatchObject({ names: ["a", "b", "c", "d"], damage: [] });
  });

  test.for([
    ["a file", same],
    ["a stream", (bytes) => inPieces(bytes, [1000])],
  ])("stays one when %s is cut anywhere", async ([, open], context) => {
    const parts = files[name](context);
    const [, from, to] = offsetsOf(parts);
    for (const end of positions(from + 1, to - 4)) {
      const { names, damage } = await read(open(join(parts).subarray(0, end)));
      expect(names, `cut at ${end}`).toEqual(["a"]);
      expect(
        damage.map((d) => [d.offset, d.end]),
        `cut at ${end}`,
      ).toEqual([[from, end]]);
    }
  });

  test.for([0xff, 0x01, 0x08])("stays one when any byte is changed by %i", async (mask, context) => {
    const parts = files[name](context);
    const [, from, to] = offsetsOf(parts);
    for (const at of positions(from, to)) {
      const { records } = await read(flipped(join(parts), at, mask));
      const others = records.filter((r) => r.offset !== from).map((r) => r.url);
      expect(others, `byte ${at - from}`).toEqual(["a", "c", "d"].map((one) => `http://example.com/${one}`));
    }
  });
});

test("a chunked inner archive does not show through a cut", async () => {
  const bytes = join(page("a"), holder(chunked(join(inner(), inner()), 700), ["Transfer-Encoding: chunked"]));
  for (let end = page("a").length + 1; end < bytes.length - 4; end += 3) {
    expect((await read(bytes.subarray(0, end))).names, `cut at ${end}`).toEqual(["a"]);
  }
});

test("an ARC in an ARC does not show through a cut", async () => {
  const payload = join(
    arcHeader(),
    [1, 2].map((i) => arcRecord(`http://example.com/inner${i}`, "text")),
  );
  const start = join(arcHeader(), arcRecord("http://example.com/a", "text"));
  const bytes = join(start, arcRecord("http://example.com/b", httpBlock(payload)));
  for (let end = start.length + 1; end < bytes.length - 1; end++) {
    expect((await read(bytes.subarray(0, end))).names, `cut at ${end}`).toEqual([undefined, "a"]);
  }
});

test("a record without a length ends after the archive that it holds", async () => {
  const { names } = await read(
    join(page("b", join(inner()), { fields: { "Content-Length": null } }), page("c")),
  );
  expect(names).toEqual(["b", "c"]);
});

test.each([
  ["plain", same],
  ["gzip", (part) => gzip(part)],
])("a length that stops where the inner archive starts is damage, %s", async (_, pack) => {
  const stopping = (block, length) => page("b", block, { fields: { "Content-Length": length } });
  for (const middle of [stopping(join(inner()), 0), stopping(httpBlock(join(inner())), httpBlock().length)]) {
    expect(await read(join(around(middle).map(pack)))).toMatchObject({
      names: ["a", "c", "d"],
      damage: [{ code: "bad-length" }],
    });
  }
});

test("an archive in an ARC does not show through a ruined header line", async () => {
  const arc = (name, block) => arcRecord(`http://example.com/${name}`, httpBlock(block));
  for (const payload of [join(arcHeader(), arc("inner1", "x"), arc("inner2", "x")), join(inner())]) {
    const parts = [arcHeader(), arc("a", "x"), arc("b", payload), arc("c", "x")];
    expect((await read(flipped(join(parts), offsetsOf(parts)[2]))).names).toEqual([undefined, "a", "c"]);
    expect((await read(flipped(join(parts), 0))).names).toEqual(["a", "b", "c"]);
  }
});
