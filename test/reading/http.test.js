import { brotliCompressSync, deflateRawSync, deflateSync } from "node:zlib";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { ChunkDecoder } from "../../src/http/chunked.js";
import {
  chunked,
  flipped,
  gzip,
  httpBlock,
  join,
  noise,
  record,
  request,
  response,
  revisit,
} from "../support/archives.js";
import { failure, read, readHttp, text } from "../support/read.js";
import { tool } from "../support/system.js";

const BODY = "<!doctype html><p>hello, hello, hello</p>";
const sent = (body, ...headers) => response(httpBlock(body, headers));

describe("heads", () => {
  test("a response and a request", async () => {
    const { http, codes } = await readHttp(
      sent("hi", "Set-Cookie: a=1", "set-cookie: b=2", "Content-Type: Text/HTML; charset=x"),
    );
    expect(http).toMatchObject({
      version: "HTTP/1.1",
      status: 200,
      reason: "OK",
      contentType: { essence: "text/html" },
    });
    expect(http.headers.all("SET-COOKIE")).toEqual(["a=1", "b=2"]);
    expect(codes).toEqual([]);
    const asked = await readHttp(request(httpBlock("a=1", [], "POST /form?x HTTP/1.0")));
    expect(asked).toMatchObject({
      http: { method: "POST", target: "/form?x", version: "HTTP/1.0" },
      payload: "a=1",
      codes: [],
    });
  });

  test.each([
    ["HTTP/2 200", "HTTP/2", 200],
    ["HTTP/2.0 404 Not Found", "HTTP/2.0", 404],
    ["HTTP 200 OK", "HTTP/1.0", 200],
    ["HTTP/1.1 0", "HTTP/1.1", 0],
    ["HTTP/1.1 200", "HTTP/1.1", 200],
    ["http/1.0  301  Moved", "HTTP/1.0", 301],
    ["\r\nHTTP/1.1 200 OK", "HTTP/1.1", 200],
    ["ICY 200 OK", "HTTP/1.0", 200],
  ])("the status line %j is a quirk", async (line, version, status) => {
    const bytes = response(httpBlock("hi", ["A: 1"], line));
    expect(await readHttp(bytes)).toMatchObject({
      http: { version, status },
      payload: "hi",
      codes: ["http-start-line"],
    });
    expect((await failure(bytes, { strict: true })).code).toBe("http-start-line");
  });

  test.each([
    ["a folded reason", "HTTP/1.1 200 Quite\r\n fine\r\nA: 1\r\n\r\n", "http-malformed-field"],
    ["space before a colon", "HTTP/1.1 200 OK\r\nA : 1\r\n\r\n", "http-malformed-field"],
    ["no colon", "HTTP/1.1 200 OK\r\nstray\r\nA: 1\r\n\r\n", "http-malformed-field"],
    ["an empty name", "HTTP/1.1 200 OK\r\n: x\r\nA: 1\r\n\r\n", "http-malformed-field"],
    ["LF line ends", "HTTP/1.1 200 OK\nA: 1\n\n", "http-line-ends"],
    ["CR CR LF line ends", "HTTP/1.1 200 OK\r\r\nA: 1\r\r\n\r\r\n", "http-line-ends"],
    ["no final blank line", "HTTP/1.1 200 OK\r\nA: 1\r\n", "http-unterminated-head"],
    ["no final line end", "HTTP/1.1 200 OK\r\nA: 1", "http-unterminated-head"],
  ])("a head with %s is read and kept", async (_, head, code) => {
    const { http, payload, codes } = await readHttp(response(head));
    expect(http.headers.first("a")).toBe("1");
    expect(text(http.headers.raw)).toEqual(head);
    expect(payload).toBe("");
    expect(codes).toEqual([code]);
  });

  test("values keep their control and non-ASCII bytes", async () => {
    const { http } = await readHttp(sent("", "Utf: caf\xc3\xa9", "Latin: caf\xe9", "Control: a\0\x01b"));
    expect(http.headers.first("utf")).toBe("café");
    expect(text(http.headers.rawValue("latin"))).toBe("caf\xe9");
    expect(http.headers.first("control")).toBe("a\0\x01b");
  });

  test("interim responses are passed over, but 101 is final", async () => {
    const block = join(
      "HTTP/1.1 100 Continue\r\n\r\nHTTP/1.1 103 Early Hints\r\nLink: x\r\n\r\n",
      httpBlock("hi"),
    );
    const final = await readHttp(response(block));
    expect(final.http.status).toBe(200);
    expect(final.http.headers.has("link")).toBe(false);
    expect(final.payload).toBe("hi");
    expect(final.block).toEqual(text(block));
    expect((await readHttp(response(httpBlock(httpBlock(), [], "HTTP/1.1 101 Switching")))).http.status).toBe(
      101,
    );
  });

  test.each([
    "application/http;msgtype=response",
    "application/http; msgtype=response",
    "Application/HTTP",
    "message/http",
  ])("%s declares HTTP", async (type) => {
    expect(await readHttp(response(httpBlock("hi"), { fields: { "Content-Type": type } }))).toMatchObject({
      payload: "hi",
      codes: [],
    });
  });

  test("other blocks are not HTTP, and their payload is the block", async () => {
    const dns = await readHttp(
      record({
        type: "response",
        url: "dns:example.com",
        block: "answer",
        fields: { "Content-Type": "text/dns" },
      }),
    );
    expect(dns).toMatchObject({ http: undefined, payload: "answer", content: "answer", codes: [] });
    expect(await readHttp(response(""))).toMatchObject({ http: undefined, payload: "", codes: [] });
    expect((await readHttp(record({ block: httpBlock("hi") }))).http).toBeUndefined();
    const undeclared = await readHttp(response(httpBlock("hi"), { fields: { "Content-Type": null } }));
    expect(undeclared).toMatchObject({ payload: "hi", codes: ["http-undeclared"] });
  });

  test("any block gives a head and a body that add up to it", async () => {
    const pieces = fc.constantFrom(
      "HTTP/1.1 200 OK",
      "HTTP/1.1 100 x",
      "\r\n",
      "\n",
      "\r",
      " ",
      ":",
      "a",
      "\xff",
      "\0",
    );
    const property = fc.asyncProperty(
      fc.array(pieces, { minLength: 1, maxLength: 30, size: "max" }),
      async (parts) => {
        const { http, payload } = await readHttp(response(join(parts)));
        expect(text(http.headers.raw) + payload).toBe(parts.join(""));
      },
    );
    await fc.assert(property, { numRuns: 500 });
  });
});

describe("lengths", () => {
  test.each([
    ["too small", ["Content-Length: 1"], "http-length"],
    ["too small by two", ["Content-Length: 3"], "http-length"],
    ["too large", ["Content-Length: 50"], "http-truncated"],
    ["no number", ["Content-Length: five"], "http-length"],
    ["repeated", ["Content-Length: 5", "Content-Length: 9"], "http-length"],
  ])("the block bounds a body whose Content-Length is %s", async (_, headers, code) => {
    expect(await readHttp(sent("hello", ...headers))).toMatchObject({ payload: "hello", codes: [code] });
  });

  test("a body that is marked as truncated, or a revisit's, may be short", async () => {
    const block = httpBlock("hello", ["Content-Length: 50"]);
    expect((await readHttp(response(block, { fields: { "WARC-Truncated": "length" } }))).codes).toEqual([]);
    const empty = await readHttp(
      revisit(httpBlock("", ["Content-Length: 50", "Content-Encoding: gzip", "Transfer-Encoding: chunked"])),
    );
    expect(empty).toMatchObject({ http: { status: 200 }, payload: "", content: "", codes: [] });
  });

  test("an extra blank line before the body is left out, but a body's own is not", async () => {
    expect(await readHttp(sent("\r\nhello", "Content-Length: 5"))).toMatchObject({
      payload: "hello",
      codes: ["http-extra-line"],
    });
    expect(await readHttp(sent("\r\nhello", "Content-Length: 7"))).toMatchObject({
      payload: "\r\nhello",
      codes: [],
    });
  });
});

describe("chunking", () => {
  const TE = "Transfer-Encoding: chunked";

  test.each([
    "a\r\n0123456789\r\n0\r\n\r\n",
    "A  \r\n0123456789\r\n000\r\n\r\n",
    "0000000a;name=value\r\n0123456789\r\n0\r\nTrailer: x\r\n\r\n",
    "4\n0123\n6\n456789\n0\n\n",
    "a\r\n0123456789\r\n0\r\n",
  ])("%j is ten bytes", async (body) => {
    expect(await readHttp(sent(body, TE))).toMatchObject({ payload: "0123456789", codes: [] });
  });

  test.each([BODY, "cafe\nis hexadecimal", "2\r\nis not followed by two bytes"])(
    "%j is not chunked, whatever the header says",
    async (body) => {
      expect(await readHttp(sent(body, TE))).toMatchObject({ payload: body, codes: ["stale-coding"] });
    },
  );

  test("a cut body gives what there is, and a corrupt one throws", async () => {
    expect(await readHttp(sent("3\r\nabc\r\n9\r\nde", TE))).toMatchObject({
      payload: "abcde",
      codes: ["http-truncated"],
    });
    await expect(readHttp(sent("3\r\nabc\r\nxyz\r\n", TE))).rejects.toMatchObject({
      code: "bad-chunking",
      offset: 0,
    });
  });

  test("the decoder gives the same bytes however its input is split or cut", () => {
    const property = fc.property(
      fc.uint8Array({ maxLength: 60 }),
      fc.integer({ min: 1, max: 20 }),
      (body, size) => {
        const wire = chunked(body, size);
        for (let at = 0; at <= wire.length; at++) {
          const decoder = new ChunkDecoder();
          const pieces = [];
          decoder.push(wire.subarray(0, at), (piece) => pieces.push(piece));
          expect(text(body).startsWith(text(join(pieces)))).toBe(true);
          expect(decoder.complete).toBe(at >= wire.length - 2);
          decoder.push(wire.subarray(at), (piece) => pieces.push(piece));
          expect(text(join(pieces))).toBe(text(body));
        }
      },
    );
    fc.assert(property, { numRuns: 40 });
  });
});

describe.each([
  ["gzip", () => gzip],
  ["X-Gzip", () => gzip],
  ["deflate", () => deflateSync],
  ["deflate", () => deflateRawSync],
  ["br", () => (bytes) => brotliCompressSync(bytes, { params: { 1: 3 } })],
  ["zstd", (context) => (bytes) => tool(context, "zstd")(["-c"], bytes)],
])("the coding %s (%#)", (coding, encoder) => {
  const header = `Content-Encoding: ${coding}`;
  const long = noise(1_500_000).toString("hex");

  test("is undone in the content and kept in the payload", async (context) => {
    for (const body of ["", "x", BODY, text(noise(100)), long, "\0".repeat(1 << 18)]) {
      const encoded = encoder(context)(join(body));
      const result = await readHttp(sent(chunked(encoded, 1000), header, "Transfer-Encoding: chunked"));
      expect(result.payload === text(encoded)).toBe(true);
      expect(result.content === body).toBe(true);
      expect(result.codes).toEqual([]);
    }
  });

  test("is not undone twice when the body is stored decoded", async () => {
    for (const body of [
      BODY,
      '{"json": [1, 2, 3]}',
      "var a = 1;\n".repeat(999),
      "\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0\0\x01",
    ]) {
      expect(await readHttp(sent(body, header))).toMatchObject({ content: body, codes: ["stale-coding"] });
    }
  });

  test("gives what there is of a cut body", async (context) => {
    const { content, codes } = await readHttp(
      sent(encoder(context)(join(long)).subarray(0, 900_000), header),
    );
    expect(content.length > 1_000_000).toBe(true);
    expect(long.startsWith(content)).toBe(true);
    expect(codes).toEqual(["http-truncated"]);
  });

  test("never passes a corrupt body off as stored decoded", async (context) => {
    const encoded = encoder(context)(join(long.slice(0, 3000)));
    for (let at = 4; at < 200; at += 7) {
      const { codes } = await readHttp(sent(flipped(encoded, at), header)).catch((error) => ({
        codes: [error.code],
      }));
      expect(codes).not.toContain("stale-coding");
    }
  });

  test("stops a bomb at the limit", async (context) => {
    const bomb = sent(encoder(context)(Buffer.alloc(20 << 20)), header);
    await expect(readHttp(bomb, { limits: { decodedBytes: 1 << 20 } })).rejects.toMatchObject({
      code: "limit-exceeded",
    });
  });
});

describe("content codings", () => {
  test.each([
    ["Content-Encoding: none", BODY, []],
    ["Content-Encoding: identity", BODY, []],
    ["X-Crawler-Content-Encoding: gzip", BODY, []],
    ["Content-Encoding: UTF-8", BODY, ["unknown-coding"]],
    ["Content-Encoding: deflate, br", brotliCompressSync(deflateSync(BODY)), []],
    ["Content-Encoding: gzip", join(gzip(BODY.slice(0, 9)), gzip(BODY.slice(9))), []],
    ["Content-Encoding: gzip", join(gzip(BODY), "\n"), ["data-after-body"]],
    ["Transfer-Encoding: gzip, chunked", chunked(gzip(BODY)), []],
  ])("%s (%#)", async (header, body, codes) => {
    expect(await readHttp(sent(body, header))).toMatchObject({ content: BODY, codes });
  });

  test("a corrupt or unsupported coding throws, and the next record is unharmed", async () => {
    const corrupt = flipped(gzip(BODY), gzip(BODY).length - 6);
    const bytes = join(
      sent(corrupt, "Content-Encoding: gzip"),
      sent("x", "Content-Encoding: dcb"),
      sent(BODY),
    );
    const { records } = await read(bytes, {}, async (r) => ({
      got: await r.content.text().catch((error) => error.code),
    }));
    expect(records.map((r) => r.got)).toEqual(["bad-coding", "unsupported", BODY]);
  });
});

test.each([
  ["text/plain; charset=windows-1252", "\x80 \x93", "€ “"],
  ['text/plain; charset="Shift_JIS"', "\x93\xfa\x96\x7b", "日本"],
  ["text/html", "<meta charset=koi8-r>\xc4\xc1", "<meta charset=koi8-r>да"],
  ["text/html; charset=utf-8", "<meta charset=koi8-r>\xc3\xa9", "<meta charset=koi8-r>é"],
  ["text/plain; charset=latin1", "\xff\xfeh\0i\0", "hi"],
  ["text/plain; charset=nonsense", "\xc3\xa9", "é"],
  ["text/xml", '<?xml version="1.0" encoding="latin1"?>\xe9', '<?xml version="1.0" encoding="latin1"?>é'],
  ["text/plain; charset=latin1, text/plain", "\xe9", "é"],
  ["application/json", "\xef\xbb\xbf\xc3\xa9", "é"],
])("text() of %s", async (type, body, expected) => {
  const bytes = join(
    sent(body, `Content-Type: ${type}`),
    record({ block: body, fields: { "Content-Type": type } }),
  );
  const { records } = await read(bytes, {}, async (r) => ({ got: await r.content.text() }));
  expect(records.map((r) => r.got)).toEqual([expected, expected]);
});
