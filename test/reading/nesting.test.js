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
  PLAIN_AND_GZIP,
  response,
} from "../support/archives.js";
import { read } from "../support/read.js";
import { tool } from "../support/system.js";

const inner = (size = 40) => [1, 2, 3].map((i) => page(`inner${i}`, noise(size, i)));
const responseHolding = (payload, headers = []) =>
  response(httpBlock(payload, headers), { url: "http://example.com/b" });
const amongPages = (middle) => [page("a"), middle, page("c"), page("d")];
const zstd = (context) => (bytes) => tool(context, "zstd")(["-c"], bytes);
const lz4 = (context) => (bytes) => tool(context, "lz4")(["-c"], bytes);

const files = {
  "plain, as a resource": () => amongPages(page("b", join(inner()))),
  "plain, as a response": () => amongPages(responseHolding(join(inner()))),
  "plain, after other bytes": () =>
    amongPages(responseHolding(join("preface\0\0", inner(), "\0\0"), ["Content-Type: application/x-tar"])),
  "plain in gzip": () => amongPages(responseHolding(join(inner()))).map((part) => gzip(part)),
  "gzip in stored gzip": () =>
    amongPages(responseHolding(join(inner().map((part) => gzip(part))))).map((part) => gzip(part, 0)),
  "gzip in gzip, over several blocks": () =>
    amongPages(
      responseHolding(join(Array.from({ length: 40 }, (_, i) => gzip(page(`inner${i}`, noise(5000, i)))))),
    ).map((part) => gzip(part)),
  "zstd in zstd": (context) =>
    amongPages(responseHolding(join(inner(3000).map(zstd(context))))).map(zstd(context)),
  "LZ4 in LZ4": (context) =>
    amongPages(responseHolding(join(inner(3000).map(lz4(context))))).map(lz4(context)),
};

/** Every position in a small range. For a large range, those near both ends and a sample of the rest. */
function positions(from, to) {
  const all = Array.from({ length: to - from }, (_, i) => from + i);
  const stride = Math.ceil(all.length / 300);
  return all.length < 2000 ? all : all.filter((at) => at < from + 500 || at > to - 50 || at % stride === 0);
}

describe.each(Object.keys(files))("%s", (name) => {
  test("a nested archive is only a payload in an intact file", async (context) => {
    expect(await read(join(files[name](context)))).toMatchObject({ names: ["a", "b", "c", "d"], damage: [] });
  });

  test.for([
    { source: "a file", open: (bytes) => bytes },
    { source: "a stream", open: (bytes) => inPieces(bytes, [1000]) },
  ])("its records stay hidden when $source is cut anywhere", async ({ open }, context) => {
    const parts = files[name](context);
    const [, from, to] = offsetsOf(parts);
    for (const end of positions(from + 1, to - 4)) {
      const { names, damage } = await read(open(join(parts).subarray(0, end)));
      expect(names, `cut at ${end}`).toEqual(["a"]);
      expect(damage, `cut at ${end}`).toMatchObject([{ offset: from, end }]);
    }
  });

  test.for([0xff, 0x01, 0x08])(
    "its records stay hidden when any byte is flipped with the mask %i",
    async (mask, context) => {
      const parts = files[name](context);
      const [, from, to] = offsetsOf(parts);
      for (const at of positions(from, to)) {
        const { records } = await read(flipped(join(parts), at, mask));
        const others = records.filter(({ offset }) => offset !== from).map(({ url }) => url);
        expect(others, `byte ${at - from}`).toEqual(
          ["a", "c", "d"].map((path) => `http://example.com/${path}`),
        );
      }
    },
  );
});

test("a chunked inner archive stays hidden when the file is cut", async () => {
  const bytes = join(
    page("a"),
    responseHolding(chunked(join(inner(), inner()), 700), ["Transfer-Encoding: chunked"]),
  );
  for (let end = page("a").length + 1; end < bytes.length - 4; end += 3) {
    expect((await read(bytes.subarray(0, end))).names, `cut at ${end}`).toEqual(["a"]);
  }
});

test("an ARC in an ARC stays hidden when the file is cut", async () => {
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

test.each(PLAIN_AND_GZIP)(
  "a length that stops where the nested archive starts is damage in a $format file",
  async ({ pack }) => {
    const withLength = (block, length) => page("b", block, { fields: { "Content-Length": length } });
    for (const middle of [
      withLength(join(inner()), 0),
      withLength(httpBlock(join(inner())), httpBlock().length),
    ]) {
      expect(await read(join(pack(amongPages(middle))))).toMatchObject({
        names: ["a", "c", "d"],
        damage: [{ code: "bad-length" }],
      });
    }
  },
);

test("an archive in an ARC stays hidden when a header line is damaged", async () => {
  const arc = (name, block) => arcRecord(`http://example.com/${name}`, httpBlock(block));
  for (const payload of [join(arcHeader(), arc("inner1", "x"), arc("inner2", "x")), join(inner())]) {
    const parts = [arcHeader(), arc("a", "x"), arc("b", payload), arc("c", "x")];
    expect((await read(flipped(join(parts), offsetsOf(parts)[2]))).names).toEqual([undefined, "a", "c"]);
    expect((await read(flipped(join(parts), 0))).names).toEqual(["a", "b", "c"]);
  }
});
