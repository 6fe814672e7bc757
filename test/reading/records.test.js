import { createHash } from "node:crypto";
import { describe, expect, test } from "vitest";
import { Digest, MediaType, readResponses, readWarc, readWarcinfo, TargetRecord } from "warcsmith";
import { gzip, httpBlock, join, page, record, request, response, revisit } from "../support/archives.js";
import { collect, failure, read, text } from "../support/read.js";

const only = async (bytes, each) => (await read(bytes, {}, each)).records[0];
const withFields = async (type, fields) => (await only(record({ type, fields }))).record;

describe("fields", () => {
  test("every record has the common ones", async () => {
    const fields = {
      "WARC-Record-ID": "<urn:x:1>",
      "Content-Type": "Text/Plain; Charset=UTF-8",
      "WARC-Block-Digest": "sha1:3I42H3S6NNFQ2MSVX7XZKYAYSCX5QBYJ",
      "WARC-Truncated": "time",
      "WARC-Segment-Number": 1,
    };
    expect(await withFields("resource", fields)).toMatchObject({
      type: "resource",
      id: "urn:x:1",
      version: "WARC/1.1",
      date: new Date("2024-05-06T07:08:09Z"),
      contentType: { essence: "text/plain", charset: "UTF-8" },
      contentLength: 0,
      blockDigest: { algorithm: "sha1", hex: "da39a3ee5e6b4b0d3255bfef95601890afd80709" },
      truncated: "time",
      segmentNumber: 1,
    });
  });

  test("each type has its own", async () => {
    const capture = {
      "WARC-Concurrent-To": ["<urn:x:1>", "<urn:x:2>"],
      "WARC-IP-Address": "2001:db8::1",
      "WARC-Warcinfo-ID": "<urn:x:3>",
      "WARC-Identified-Payload-Type": "image/png",
      "WARC-Payload-Digest": "md5:d41d8cd98f00b204e9800998ecf8427e",
      "WARC-Protocol": ["h2, tls/1.3", "quic/1"],
    };
    expect(await withFields("response", capture)).toMatchObject({
      concurrentTo: ["urn:x:1", "urn:x:2"],
      ipAddress: "2001:db8::1",
      warcinfoId: "urn:x:3",
      identifiedPayloadType: { subtype: "png" },
      payloadDigest: { algorithm: "md5" },
      protocols: ["h2", "tls/1.3", "quic/1"],
    });
    const earlier = {
      "WARC-Refers-To": "<urn:x:4>",
      "WARC-Refers-To-Target-URI": "http://old/",
      "WARC-Refers-To-Date": "2001-02-03",
    };
    expect(await withFields("revisit", earlier)).toMatchObject({
      refersTo: "urn:x:4",
      refersToUrl: "http://old/",
      refersToDate: new Date("2001-02-03"),
    });
    expect((await withFields("revisit", {})).refersToUrl).toBe("http://example.com/");
    expect((await withFields("conversion", earlier)).refersTo).toBe("urn:x:4");
    const segment = { "WARC-Segment-Origin-ID": "<urn:x:5>", "WARC-Segment-Total-Length": 5_000_000_000 };
    expect(await withFields("continuation", segment)).toMatchObject({
      segmentOriginId: "urn:x:5",
      segmentTotalLength: 5e9,
    });
    expect((await withFields("warcinfo", { "WARC-Filename": "caf\xc3\xa9.warc" })).filename).toBe(
      "café.warc",
    );
  });

  test.each(["warcinfo", "metadata"])("%s has fields in its block", async (type) => {
    const block = "software: a\r\n  b\r\n\r\noutlink: http://x/\noutlink: http://y/";
    const { fields } = await only(record({ type, block }), async (r) => ({ fields: await r.fields() }));
    expect([...fields]).toEqual([
      ["software", "a b"],
      ["outlink", "http://x/"],
      ["outlink", "http://y/"],
    ]);
  });

  test("headers are ordered, repeatable, folded and of any case", async () => {
    const bytes = record({
      type: "RESPONSE",
      fields: { "x-list": ["a, B", "c"], "X-Folded": "\r\n one\r\n\ttwo", "X-Empty": "" },
    });
    const { records, warnings } = await read(bytes);
    const { headers, type } = records[0].record;
    expect(type).toBe("response");
    expect(warnings).toEqual([]);
    expect(headers.first("X-LIST")).toBe("a, B");
    expect(headers.all("x-List")).toEqual(["a, B", "c"]);
    expect(headers.first("x-folded")).toBe("one two");
    expect(headers.sole("x-empty")).toBe("");
    expect(headers.contains("x-list", "b")).toBe(true);
    expect(headers.contains("x-list", "a, b")).toBe(false);
    expect(headers.has("x-lis")).toBe(false);
    expect(headers.sole("none")).toBeUndefined();
    expect(() => headers.sole("x-list")).toThrow(
      expect.objectContaining({ code: "repeated-field", offset: 0 }),
    );
    expect([...headers].slice(-4).map(([name]) => name)).toEqual(["x-list", "x-list", "X-Folded", "X-Empty"]);
    expect(text(headers.raw)).toBe(text(bytes.subarray(0, -4)));
  });

  test.each([
    ["<http://example.com/>", "http://example.com/", ["bracketed-uri"]],
    ["http://example.com/a b", "http://example.com/a b", ["malformed-uri"]],
    ["http://example.com/\xc3\xbc", "http://example.com/ü", []],
    ...["urn:x:y", "dns:example.com", "example.com:443"].map((url) => [url, url, []]),
  ])("the target %s", async (written, url, codes) => {
    expect(await read(record({ url: written }))).toMatchObject({ records: [{ url }], codes });
  });

  test.each([
    "http://netpreserve.org/warc/1.0/revisit/identical-payload-digest",
    "<http://netpreserve.org/warc/1.1/revisit/identical-payload-digest>",
    "http://netpreserve.org/warc/1.0/identical-payload-digest",
  ])("the profile %s", async (written) => {
    const found = await withFields("revisit", { "WARC-Profile": written });
    expect(found.profile).toEqual(written.replace(/[<>]/g, ""));
    expect(found.profileName).toBe("identical-payload-digest");
  });

  test.each([
    ["2019", "2019-01-01T00:00:00.000Z", []],
    ["2019-08-15T01:02", "2019-08-15T01:02:00.000Z", []],
    ["2019-08-15T01:02:03.123456789Z", "2019-08-15T01:02:03.123Z", []],
    ["2019-08-15T01:02:03-07:30", "2019-08-15T08:32:03.000Z", []],
    ["2020-02-29T00:00:00Z", "2020-02-29T00:00:00.000Z", []],
    ["2009-03-65T08:43:19-0800", "2009-03-06T16:43:19.000Z", ["bad-date"]],
    ["2019-02-29T00:00:00Z", undefined, ["bad-date"]],
    ["2019-04-31T00:00:00Z", undefined, ["bad-date"]],
    ["yesterday", undefined, ["bad-date"]],
  ])("the date %s", async (written, iso, codes) => {
    const result = await read(record({ version: "WARC/1.0", fields: { "WARC-Date": written } }));
    const { date, headers } = result.records[0].record;
    expect(date?.toISOString()).toEqual(iso);
    expect(headers.first("WARC-Date")).toEqual(written);
    expect(result.codes).toEqual(codes);
  });
});

test.each(["md5", "sha1", "sha256", "sha512"])("a %s digest is the same in every encoding", (algorithm) => {
  const bytes = createHash(algorithm).update("x").digest();
  const digest = Digest.of(algorithm, bytes);
  const values = ["hex", "base64", "base64url"].map((encoding) => bytes.toString(encoding));
  for (const value of [
    ...values,
    values[0].toUpperCase(),
    digest.base32,
    digest.base32.toLowerCase().replaceAll("=", ""),
  ]) {
    for (const label of [algorithm, algorithm.toUpperCase().replace("SHA", "SHA-")]) {
      expect(Digest.parse(`${label}:${value}`).hex, value).toBe(values[0]);
      expect(Digest.parse(`${label}:${value}`).equals(digest)).toBe(true);
    }
  }
  expect(Digest.parse(`${algorithm}:${values[0].slice(3)}`).bytes).toBeUndefined();
  expect(Digest.of(algorithm, createHash(algorithm).digest()).equals(digest)).toBe(false);
});

test("media types are parsed leniently", () => {
  expect([...MediaType.parse('a/b ; X = "q;\\"r" ;y=1; x=2;;').parameters]).toEqual([
    ["x", 'q;"r'],
    ["y", "1"],
  ]);
  expect(
    ["text/html charset=x", "text/html,text/html", "nonsense"].map((v) => MediaType.parse(v).essence),
  ).toEqual(["text/html", "text/html", "nonsense"]);
});

test("a type of one's own gets its class, and others are unknown", async () => {
  class Screenshot extends TargetRecord {
    type = "screenshot";
    get width() {
      return this.integer("Width");
    }
  }
  const bytes = join(
    record({ type: "Screenshot", fields: { Width: 800 } }),
    record({ type: "constructor" }),
    page("a"),
  );
  const records = await collect(readWarc(bytes, { recordTypes: { screenshot: Screenshot } }));
  expect(records).toMatchObject([
    { type: "screenshot", width: 800 },
    { type: "unknown", typeName: "constructor" },
    { type: "resource" },
  ]);
  expect(await collect(readWarc(bytes, { types: ["screenshot", "resource"] }))).toHaveLength(2);
});

describe("bodies", () => {
  const bytes = join(["a", "b", "c"].map((name) => gzip(response(httpBlock(name.repeat(5))))));

  test("can be read in every way, again and again", async () => {
    const { all } = await only(bytes, async ({ payload }) => ({
      all: [
        text(await payload.bytes()),
        await payload.text(),
        await new Response(payload.stream()).text(),
        text(join(await collect(payload))),
      ],
    }));
    expect(all).toEqual(Array(4).fill("aaaaa"));
  });

  test("throw once the loop has moved on, while fields stay", async () => {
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

test("calls of next() take turns", async () => {
  const reader = readWarc(join(["a", "b", "c"].map((name) => page(name))));
  const results = await Promise.all([1, 2, 3, 4].map(() => reader.next()));
  expect(results.map(({ value }) => value?.url.at(-1))).toEqual(["a", "b", "c", undefined]);
});

test("the short ways give responses and the warcinfo", async () => {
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
    seen.push([url, status, contentType.essence, await payload.text()]);
  expect(seen).toEqual([["http://example.com/", 200, "text/html", "hi"]]);
  expect((await (await readWarcinfo(bytes)).fields()).first("software")).toBe("test");
  expect(await readWarcinfo(dns)).toBeUndefined();
});

describe("limits", () => {
  const many = (count) => ({ X: Array(count).fill("1") });

  test("a header may be large, but not endless", async () => {
    expect((await read(record({ fields: { X: "x".repeat(900_000) } }))).records).toHaveLength(1);
    expect((await read(record({ fields: many(9000) }))).records).toHaveLength(1);
    for (const fields of [{ X: "x".repeat(1 << 20) }, many(10_000)]) {
      expect(await read(join(record({ fields }), page("a")))).toMatchObject({
        names: ["a"],
        damage: [{ code: "limit-exceeded" }],
      });
    }
    async function* endless() {
      for (yield join("WARC/1.1\r\n"); ;) yield join("x".repeat(1000));
    }
    expect((await failure(endless())).code).toBe("limit-exceeded");
  });

  test("an HTTP header over a limit spoils only http()", async () => {
    for (const headers of [[`X: ${"x".repeat(1 << 20)}`], Array(10_001).fill("X: 1")]) {
      const { got } = await only(response(httpBlock("", headers)), async (r) => ({
        got: await r.http().catch((error) => error.code),
      }));
      expect(got).toBe("limit-exceeded");
      const damage = [];
      const rest = await collect(
        readResponses(join(response(httpBlock("", headers)), response(httpBlock())), {
          onDamage: (d) => damage.push(d.code),
        }),
      );
      expect(rest).toHaveLength(1);
      expect(damage).toEqual(["limit-exceeded"]);
    }
  });

  test("a body over the limit cannot be gathered, but streams", async () => {
    for await (const found of readWarc(page("a", "x".repeat(100)), { limits: { bufferedBytes: 99 } })) {
      await expect(found.block.bytes()).rejects.toThrow("limits.bufferedBytes");
      expect(join(await collect(found.block))).toHaveLength(100);
    }
    expect.assertions(2);
  });

  test.each([{ offset: -1 }, { length: 1.5 }, { threads: 0 }, { limits: { fieldCount: 0 } }])(
    "%j is refused",
    (options) => {
      expect(() => readWarc("any", options)).toThrow(RangeError);
    },
  );
});
