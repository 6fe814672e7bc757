// The properties of records: WARC fields, digests, media types and custom record classes.
import { createHash } from "node:crypto";
import { describe, expect, test } from "vitest";
import { Digest, MediaType, readWarc, TargetRecord } from "warcsmith";
import { join, page, record } from "../support/archives.js";
import { collect, read, text } from "../support/read.js";

const firstRecord = async (bytes, inspect) => (await read(bytes, {}, inspect)).records[0];
const withFields = async (type, fields) => (await firstRecord(record({ type, fields }))).record;

describe("fields", () => {
  test("every record has the common fields", async () => {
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

  test("each type has its own fields", async () => {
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
    const { fields } = await firstRecord(record({ type, block }), async (parsed) => ({
      fields: await parsed.fields(),
    }));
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
    { written: "<http://example.com/>", url: "http://example.com/", codes: ["bracketed-uri"] },
    { written: "http://example.com/a b", url: "http://example.com/a b", codes: ["malformed-uri"] },
    { written: "http://example.com/\xc3\xbc", url: "http://example.com/ü", codes: [] },
    ...["urn:x:y", "dns:example.com", "example.com:443"].map((url) => ({ written: url, url, codes: [] })),
  ])("the target $written is read as $url", async ({ written, url, codes }) => {
    expect(await read(record({ url: written }))).toMatchObject({ records: [{ url }], codes });
  });

  test.each([
    "http://netpreserve.org/warc/1.0/revisit/identical-payload-digest",
    "<http://netpreserve.org/warc/1.1/revisit/identical-payload-digest>",
    "http://netpreserve.org/warc/1.0/identical-payload-digest",
  ])("the profile %s is recognised", async (written) => {
    const found = await withFields("revisit", { "WARC-Profile": written });
    expect(found.profile).toEqual(written.replace(/[<>]/g, ""));
    expect(found.profileName).toBe("identical-payload-digest");
  });

  test.each([
    { written: "2019", iso: "2019-01-01T00:00:00.000Z", codes: [] },
    { written: "2019-08-15T01:02", iso: "2019-08-15T01:02:00.000Z", codes: [] },
    { written: "2019-08-15T01:02:03.123456789Z", iso: "2019-08-15T01:02:03.123Z", codes: [] },
    { written: "2019-08-15T01:02:03-07:30", iso: "2019-08-15T08:32:03.000Z", codes: [] },
    { written: "2020-02-29T00:00:00Z", iso: "2020-02-29T00:00:00.000Z", codes: [] },
    { written: "2009-03-65T08:43:19-0800", iso: "2009-03-06T16:43:19.000Z", codes: ["bad-date"] },
    { written: "2019-02-29T00:00:00Z", iso: undefined, codes: ["bad-date"] },
    { written: "2019-04-31T00:00:00Z", iso: undefined, codes: ["bad-date"] },
    { written: "yesterday", iso: undefined, codes: ["bad-date"] },
  ])("the date $written is read as $iso", async ({ written, iso, codes }) => {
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
  expect(MediaType.parse("text/html charset=x").essence).toBe("text/html");
  expect(MediaType.parse("text/html,text/html").essence).toBe("text/html");
  expect(MediaType.parse("nonsense").essence).toBe("nonsense");
});

test("a custom type gets its own class, and other types are unknown", async () => {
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
