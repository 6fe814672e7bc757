// The header fields and the HTTP headers that the writer builds.
import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { createWarc } from "warcsmith";
import { chunked, gzip, httpBlock, inPieces } from "../support/archives.js";
import { read, text } from "../support/read.js";
import { folder } from "../support/system.js";
import { written } from "../support/write.js";
import { resource, URL, writeAndRead } from "./records.js";

describe("the fields that the writer fills in", () => {
  test.each(["sha1", "sha256", "sha512", "md5"])(
    "%s digests cover the block, and the de-chunked payload",
    async (digest) => {
      const block = httpBlock(chunked(gzip("hello"), 3), [
        "Transfer-Encoding: chunked",
        "Content-Encoding: gzip",
      ]);
      for (const body of [block, inPieces(block, [5])]) {
        const record = await writeAndRead({ type: "response", url: URL, body }, { digest });
        const hex = (bytes) => createHash(digest).update(bytes).digest("hex");
        expect(record.blockDigest.hex).toEqual(hex(block));
        expect(record.payloadDigest.hex).toEqual(hex(gzip("hello")));
        expect(record.contentLength).toEqual(block.length);
        expect(record.blockDigest.raw).toMatch(digest === "sha1" ? /^sha1:[A-Z2-7]{32}$/ : /^\w+:[\da-f]+$/);
      }
    },
  );

  test("a record gets an id, a date and a content type, and a date keeps the precision that its version allows", async () => {
    const record = await writeAndRead(resource("é"));
    expect(record.id).toMatch(/^urn:uuid:[\da-f-]{36}$/);
    expect(record.contentType.raw).toBe("text/plain; charset=utf-8");
    expect(record.contentLength).toBe(2);
    expect(Math.abs(record.date - Date.now())).toBeLessThan(60_000);
    const dated = async (date, version) =>
      (await writeAndRead(resource("", { date }), { version })).headers.first("WARC-Date");
    expect(await dated("2020-01-02T03:04:05.123456Z", "1.1")).toBe("2020-01-02T03:04:05.123456Z");
    expect(await dated(new Date("2020-01-02T03:04:05.678Z"), "1.0")).toBe("2020-01-02T03:04:05Z");
  });

  test("targets have no brackets or spaces, and IPv6 addresses are canonical", async () => {
    const record = await writeAndRead(
      resource("", { url: "<http://example.com/a b>", ipAddress: "2001:0DB8:0:0:0:0:0:1" }),
    );
    expect(record.headers.first("WARC-Target-URI")).toBe("http://example.com/a%20b");
    expect(record.ipAddress).toBe("2001:db8::1");
    expect((await writeAndRead(resource("", { ipAddress: "::FFFF:C000:201" }))).ipAddress).toBe(
      "::ffff:192.0.2.1",
    );
  });

  test.each(["1.0", "1.1"])(
    "a revisit gets the profile of WARC %s, and always a URL to refer to",
    async (version) => {
      const record = await writeAndRead(
        { type: "revisit", url: URL, payloadDigest: `sha1:${"A".repeat(32)}` },
        { version },
      );
      expect(record.profile).toBe(`http://netpreserve.org/warc/${version}/revisit/identical-payload-digest`);
      expect(record.headers.first("WARC-Refers-To-Target-URI")).toEqual(URL);
    },
  );

  test("an empty block has its blank line and trailer", async () => {
    expect(text(readFileSync(await written([resource()], "a.warc")))).toMatch(
      /Content-Length: 0\r\n\r\n\r\n\r\n$/,
    );
  });

  test("broken chunking is stored as it is", async () => {
    const body = httpBlock("3\r\nabc\r\nxyz\r\n", ["Transfer-Encoding: chunked"]);
    expect(await writeAndRead({ type: "response", url: URL, body })).toMatchObject({
      contentLength: body.length,
      payloadDigest: undefined,
    });
  });

  test("one call writes a linked response and request", async () => {
    const path = `${folder()}/a.warc`;
    const writer = createWarc(path);
    const locations = await writer.writeExchange({
      url: `${URL}a?b`,
      ipAddress: "192.0.2.1",
      request: { http: { method: "POST" }, body: "x=1" },
      response: {
        http: { status: 404, reason: "Gone", headers: { "Set-Cookie": ["a", "b"] } },
        body: new Blob(["no"]),
      },
    });
    await writer.close();
    const [response, request] = (await read(path)).records;
    expect(response.block).toBe("HTTP/1.1 404 Gone\r\nSet-Cookie: a\r\nSet-Cookie: b\r\n\r\nno");
    expect(request.block).toBe("POST /a?b HTTP/1.1\r\nHost: example.com\r\nContent-Length: 3\r\n\r\nx=1");
    expect(response.record).toMatchObject({
      id: locations.response.id,
      concurrentTo: [locations.request.id],
      date: request.record.date,
      ipAddress: "192.0.2.1",
    });
    expect(request.record).toMatchObject({
      offset: locations.request.offset,
      concurrentTo: [locations.response.id],
    });
  });
});
