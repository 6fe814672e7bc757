// The chunked transfer coding of archived HTTP bodies.
import fc from "fast-check";
import { expect, test } from "vitest";
import { ChunkDecoder } from "../../src/http/chunked.js";
import { chunked, httpBlock, response } from "../support/archives.js";
import { readHttp, text } from "../support/read.js";

const readChunkedResponse = (body) => readHttp(response(httpBlock(body, ["Transfer-Encoding: chunked"])));

test.each([
  "a\r\n0123456789\r\n0\r\n\r\n",
  "A  \r\n0123456789\r\n000\r\n\r\n",
  "0000000a;name=value\r\n0123456789\r\n0\r\nTrailer: x\r\n\r\n",
  "4\n0123\n6\n456789\n0\n\n",
  "a\r\n0123456789\r\n0\r\n",
])("the body %j decodes to its ten digits", async (body) => {
  expect(await readChunkedResponse(body)).toMatchObject({ payload: "0123456789", codes: [] });
});

test.each([
  "<!doctype html><p>hello, hello, hello</p>",
  "cafe\nis hexadecimal",
  "2\r\nis not followed by two bytes",
])("the body %j is kept as it is, although the header says chunked", async (body) => {
  expect(await readChunkedResponse(body)).toMatchObject({ payload: body, codes: ["stale-coding"] });
});

test("a truncated body gives the data that is there, with a warning", async () => {
  expect(await readChunkedResponse("3\r\nabc\r\n9\r\nde")).toMatchObject({
    payload: "abcde",
    codes: ["http-truncated"],
  });
});

test("a corrupt chunk size throws", async () => {
  await expect(readChunkedResponse("3\r\nabc\r\nxyz\r\n")).rejects.toMatchObject({
    code: "bad-chunking",
    offset: 0,
  });
});

test("the decoder gives the same bytes wherever its input is split or truncated", () => {
  const property = fc.property(
    fc.uint8Array({ maxLength: 60 }),
    fc.integer({ min: 1, max: 20 }),
    (body, chunkSize) => {
      const encoded = chunked(body, chunkSize);
      const finalBlankLineStart = encoded.length - "\r\n".length;
      for (let split = 0; split <= encoded.length; split++) {
        const decoder = new ChunkDecoder();
        let decoded = "";
        const onData = (data) => {
          decoded += text(data);
        };

        decoder.push(encoded.subarray(0, split), onData);
        expect(decoded).toBe(text(body).slice(0, decoded.length));
        expect(decoder.complete).toBe(split >= finalBlankLineStart);

        decoder.push(encoded.subarray(split), onData);
        expect(decoded).toBe(text(body));
      }
    },
  );
  fc.assert(property, { numRuns: 40 });
});
