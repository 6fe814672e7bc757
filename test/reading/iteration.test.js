// Iterating over records and responses, and how long their bodies stay readable.
import { describe, expect, test } from "vitest";
import { readResponses, readWarc, readWarcinfo } from "warcsmith";
import { gzip, httpBlock, join, page, record, request, response, revisit } from "../support/archives.js";
import { collect, read, text } from "../support/read.js";
import { file } from "../support/system.js";

const firstRecord = async (bytes, inspect) => (await read(bytes, {}, inspect)).records[0];

describe("bodies", () => {
  const bytes = join(["a", "b", "c"].map((name) => gzip(response(httpBlock(name.repeat(5))))));

  test("can be read in every way, again and again", async () => {
    const result = await firstRecord(bytes, async ({ payload }) => ({
      asBytes: text(await payload.bytes()),
      asText: await payload.text(),
      asStream: await new Response(payload.stream()).text(),
      asIterable: text(join(await collect(payload))),
    }));
    expect(result).toMatchObject({
      asBytes: "aaaaa",
      asText: "aaaaa",
      asStream: "aaaaa",
      asIterable: "aaaaa",
    });
  });

  test("throw once the loop has moved on, while fields stay readable", async () => {
    for (const found of await collect(readWarc(bytes))) {
      expect(found.url).toBe("http://example.com/");
      for (const attempt of [
        () => found.block.bytes(),
        () => found.content.text(),
        () => collect(found.payload),
        () => found.http(),
        () => found.block.stream().getReader().read(),
      ]) {
        await expect(attempt()).rejects.toMatchObject({ code: "body-unavailable", offset: found.offset });
      }
    }
  });

  test("that are asked for in time are complete, even if not awaited", async () => {
    const texts = [];
    for await (const found of readWarc(bytes)) texts.push(found.content.text());
    expect(await Promise.all(texts)).toEqual(["aaaaa", "bbbbb", "ccccc"]);
  });
});

test("concurrent calls of next() get the records in order", async () => {
  const reader = readWarc(join(["a", "b", "c"].map((name) => page(name))));
  const results = await Promise.all([1, 2, 3, 4].map(() => reader.next()));
  expect(results.map(({ value }) => value?.url.at(-1))).toEqual(["a", "b", "c", undefined]);
});

test("readResponses yields only HTTP responses, and readWarcinfo only a leading warcinfo record", async () => {
  const info = record({ type: "warcinfo", block: "software: test\r\n" });
  const dns = record({ type: "response", url: "dns:example.com", block: "x" });
  const bytes = join(
    info,
    dns,
    request("GET / HTTP/1.1\r\n\r\n"),
    response(httpBlock("hi")),
    revisit(httpBlock()),
    info,
  );
  const seen = [];
  for await (const { url, status, contentType, payload } of readResponses(bytes))
    seen.push({ url, status, type: contentType.essence, body: await payload.text() });
  expect(seen).toEqual([{ url: "http://example.com/", status: 200, type: "text/html", body: "hi" }]);
  expect((await (await readWarcinfo(bytes)).fields()).first("software")).toBe("test");
  expect(await readWarcinfo(dns)).toBeUndefined();
});

test("a long read of a local file lets other callbacks run", async () => {
  const COUNT = 200_000;
  let count = 0;
  let countAtCallback;
  for await (const _ of readWarc(file(join(Array(COUNT).fill(page("a")))))) {
    count++;
    if (count === 1)
      setImmediate(() => {
        countAtCallback = count;
      });
  }
  expect(countAtCallback).toBeLessThan(COUNT);
});
