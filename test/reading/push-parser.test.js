// WarcParser, the synchronous parser that does no I/O.
import { describe, expect, test } from "vitest";
import { WarcParser } from "warcsmith";
import { arcHeader, arcRecord, httpBlock, join, offsetsOf, page, response } from "../support/archives.js";
import { read, text } from "../support/read.js";

/** Pushes all the chunks through a parser, and returns the records and the error, if there is one. */
function pushAll(chunks, options) {
  const parser = new WarcParser(options);
  const records = [];
  const handle = (events) => {
    for (const event of events) {
      if (event.type === "start") records.push({ offset: event.offset, length: undefined, block: "" });
      else if (event.type === "data") records.at(-1).block += text(event.bytes);
      else records.at(-1).length = event.length;
    }
  };
  try {
    for (const chunk of chunks) handle(parser.push(chunk));
    handle(parser.end());
    return { records };
  } catch (error) {
    return { records, error };
  }
}

describe.each([
  { format: "WARC", trailerSize: 4, parts: [page("a"), response(httpBlock("hello")), page("c", "")] },
  {
    format: "ARC",
    trailerSize: 1,
    parts: [
      arcHeader(),
      arcRecord("http://example.com/", httpBlock("hello")),
      arcRecord("dns:example.com", "x"),
    ],
  },
])("with $format input", ({ parts, trailerSize }) => {
  const bytes = join(parts);

  test("the parser agrees with the reader wherever the input is split", async () => {
    const records = (await read(bytes)).records.map(({ offset, length, block }) => ({
      offset,
      length,
      block,
    }));
    for (let at = 0; at <= bytes.length; at++)
      expect(pushAll([bytes.subarray(0, at), bytes.subarray(at)], { strict: true })).toEqual({ records });
    expect(pushAll([...bytes].map((byte) => Uint8Array.of(byte)))).toEqual({ records });
  });

  test("the parser throws wherever the input is cut, except in a trailer", () => {
    const ends = offsetsOf([...parts, ""]);
    for (let at = 0; at <= bytes.length; at++) {
      const isInTrailer = ends.some((end) => at <= end && at >= end - trailerSize);
      const { error } = pushAll([bytes.subarray(0, at)]);
      expect(error?.code, `cut at ${at}`).toBe(isInTrailer ? undefined : "truncated");
    }
  });
});

test("the parser reports quirks, and returns the events that came before damage", () => {
  const codes = [];
  const bytes = join(
    page("a", "x", { eol: "\n", trailer: "\n" }),
    page("b", "xyz", { fields: { "Content-Length": 1 } }),
  );
  const { records, error } = pushAll([bytes], {
    name: "in",
    offset: 100,
    onWarning: ({ code }) => codes.push(code),
  });
  expect(codes).toEqual(["line-ends", "bad-trailer"]);
  expect(error).toMatchObject({ code: "bad-length", file: "in", offset: 100 + records[0].length });
});
