// The content codings (gzip, deflate, br and zstd) of archived HTTP bodies.
import { hash } from "node:crypto";
import { brotliCompressSync, constants, deflateRawSync, deflateSync } from "node:zlib";
import { describe, expect, test } from "vitest";
import { chunked, flipped, gzip, httpBlock, join, noise, response } from "../support/archives.js";
import { read, readHttp, text } from "../support/read.js";
import { tool } from "../support/system.js";

const MIB = 1024 * 1024;
const HTML = "<!doctype html><p>hello, hello, hello</p>";
const LONG_TEXT = noise(1_500_000).toString("hex");

const responseWith = (body, ...headers) => response(httpBlock(body, headers));

/** Stands in for a long text in an assertion, because a diff of megabytes would take minutes to print. */
const fingerprint = (longText) => ({ length: longText.length, sha256: hash("sha256", longText) });

const quickBrotli = (bytes) => brotliCompressSync(bytes, { params: { [constants.BROTLI_PARAM_QUALITY]: 3 } });
const zstd = (bytes, context) => tool(context, "zstd")(["-c"], bytes);

describe.for([
  { coding: "gzip", format: "gzip", compress: (bytes) => gzip(bytes) },
  { coding: "X-Gzip", format: "gzip", compress: (bytes) => gzip(bytes) },
  { coding: "deflate", format: "zlib", compress: (bytes) => deflateSync(bytes) },
  { coding: "deflate", format: "raw deflate", compress: (bytes) => deflateRawSync(bytes) },
  { coding: "br", format: "Brotli", compress: quickBrotli },
  { coding: "zstd", format: "zstd", compress: zstd },
])("a body with the coding $coding in the format $format", ({ coding, compress }) => {
  const header = `Content-Encoding: ${coding}`;

  test("is decompressed in the content, and stays compressed in the payload", async (context) => {
    const fillsOutputBufferExactly = "\0".repeat(MIB / 4);
    for (const body of ["", "x", HTML, text(noise(100)), LONG_TEXT, fillsOutputBufferExactly]) {
      const compressed = compress(join(body), context);
      const result = await readHttp(
        responseWith(chunked(compressed, 1000), header, "Transfer-Encoding: chunked"),
      );
      expect(fingerprint(result.payload)).toEqual(fingerprint(text(compressed)));
      expect(fingerprint(result.content)).toEqual(fingerprint(body));
      expect(result.codes).toEqual([]);
    }
  });

  test("is left as it is if the crawler stored it decoded", async () => {
    const png = "\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0\0\x01";
    for (const body of [HTML, '{"json": [1, 2, 3]}', "var a = 1;\n".repeat(999), png]) {
      expect(await readHttp(responseWith(body, header))).toMatchObject({
        content: body,
        codes: ["stale-coding"],
      });
    }
  });

  test("gives the content that is there if it is truncated", async (context) => {
    const truncated = compress(join(LONG_TEXT), context).subarray(0, 900_000);
    const { content, codes } = await readHttp(responseWith(truncated, header));
    expect(content.length).toBeGreaterThan(1_000_000);
    expect(fingerprint(content)).toEqual(fingerprint(LONG_TEXT.slice(0, content.length)));
    expect(codes).toEqual(["http-truncated"]);
  });

  test("is never taken to be stored decoded if it is corrupt", async (context) => {
    const compressed = compress(join(LONG_TEXT.slice(0, 3000)), context);
    for (let offset = 4; offset < 200; offset += 7) {
      const codes = await readHttp(responseWith(flipped(compressed, offset), header)).then(
        (result) => result.codes,
        (error) => [error.code],
      );
      expect(codes).not.toContain("stale-coding");
    }
  });

  test("is refused if it expands beyond the limit", async (context) => {
    const bomb = responseWith(compress(Buffer.alloc(20 * MIB), context), header);
    await expect(readHttp(bomb, { limits: { decodedBytes: MIB } })).rejects.toMatchObject({
      code: "limit-exceeded",
    });
  });
});

test.each([
  { name: "the coding none", header: "Content-Encoding: none", body: HTML, codes: [] },
  { name: "the coding identity", header: "Content-Encoding: identity", body: HTML, codes: [] },
  {
    name: "a header that a crawler renamed",
    header: "X-Crawler-Content-Encoding: gzip",
    body: HTML,
    codes: [],
  },
  {
    name: "a charset given as the coding",
    header: "Content-Encoding: UTF-8",
    body: HTML,
    codes: ["unknown-coding"],
  },
  {
    name: "two codings",
    header: "Content-Encoding: deflate, br",
    body: brotliCompressSync(deflateSync(HTML)),
    codes: [],
  },
  {
    name: "two gzip members",
    header: "Content-Encoding: gzip",
    body: join(gzip(HTML.slice(0, 9)), gzip(HTML.slice(9))),
    codes: [],
  },
  {
    name: "a byte after the gzip data",
    header: "Content-Encoding: gzip",
    body: join(gzip(HTML), "\n"),
    codes: ["data-after-body"],
  },
  {
    name: "gzip as a transfer coding",
    header: "Transfer-Encoding: gzip, chunked",
    body: chunked(gzip(HTML)),
    codes: [],
  },
])("a body with $name gives its content", async ({ header, body, codes }) => {
  expect(await readHttp(responseWith(body, header))).toMatchObject({ content: HTML, codes });
});

test("a corrupt or unsupported coding throws for that body, and the next record is still read", async () => {
  const compressed = gzip(HTML);
  const badChecksum = flipped(compressed, compressed.length - 6);
  const archive = join(
    responseWith(badChecksum, "Content-Encoding: gzip"),
    responseWith("x", "Content-Encoding: dcb"),
    responseWith(HTML),
  );
  const { records } = await read(archive, {}, (record) =>
    record.content.text().then(
      (content) => ({ content }),
      (error) => ({ errorCode: error.code }),
    ),
  );
  expect(records).toMatchObject([
    { errorCode: "bad-coding" },
    { errorCode: "unsupported" },
    { content: HTML },
  ]);
});
