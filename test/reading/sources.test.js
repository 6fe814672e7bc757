// Reading from each kind of source: files, bytes, streams and URLs.
import { createReadStream } from "node:fs";
import { Readable } from "node:stream";
import { pathToFileURL } from "node:url";
import { expect, test } from "vitest";
import { readRecord } from "warcsmith";
import { gzip, inPieces, join, noise, offsetsOf, page } from "../support/archives.js";
import { failure, read } from "../support/read.js";
import { file, folder, ranges, serve } from "../support/system.js";

const plain = ["a", "b", "c"].map((name) => page(name));
const members = plain.map((part) => gzip(part));

const sources = {
  path: (bytes) => file(bytes),
  "file URL": (bytes) => pathToFileURL(file(bytes)),
  Buffer: (bytes) => bytes,
  ArrayBuffer: (bytes) => Uint8Array.from(bytes).buffer,
  Blob: (bytes) => new Blob([bytes]),
  Response: (bytes) => new Response(bytes),
  "Node stream": (bytes) => createReadStream(file(bytes), { highWaterMark: 100 }),
  "web stream": (bytes) => ReadableStream.from(inPieces(bytes, [33])),
  "stream that reuses its buffer": async function* (bytes) {
    const buffer = Buffer.alloc(10);
    for (let at = 0; at < bytes.length; at += 10) yield buffer.subarray(0, bytes.copy(buffer, 0, at));
  },
  URL: async (bytes) => `${await serve(ranges(bytes))}/file`,
  "URL without Range": (bytes) => serve((_, reply) => reply.end(bytes)),
};

test.each(Object.keys(sources))(
  "a %s is read whole, from an offset, and a record at a time",
  async (kind) => {
    for (const parts of [plain, members]) {
      const open = () => sources[kind](join(parts));
      const [, offset, third] = offsetsOf(parts);
      expect(await read(await open())).toMatchObject({ names: ["a", "b", "c"], warnings: [], damage: [] });
      expect(await read(await open(), { offset })).toMatchObject({
        names: ["b", "c"],
        records: [{ offset }, { offset: third }],
      });
      expect(await read(await open(), { offset, length: parts[1].length })).toMatchObject({
        names: ["b"],
        warnings: [],
        damage: [],
      });
      const single = await readRecord(await open(), { offset });
      expect(single.length).toEqual(parts[1].length);
      expect(await single.block.text()).toBe("the page called b");
      expect(await single.block.text()).toBe("the page called b");

      expect(await failure(await open(), { offset: offset + 5 })).toMatchObject({
        code: "bad-offset",
        offset: offset + 5,
      });
      expect(await read(await open(), { offset: offset + 5 })).toMatchObject({
        names: ["c"],
        damage: [{ code: "bad-offset", offset: offset + 5, end: third }],
      });
      await expect(readRecord(await open(), { offset: 99_999 })).rejects.toMatchObject({
        code: "bad-offset",
      });
      await expect(readRecord(await open(), { offset, length: 50 })).rejects.toMatchObject({
        code: "truncated",
      });
    }
  },
);

test("reading one record takes one request, for its bytes alone", async () => {
  const requestedRanges = [];
  const offset = members[0].length;
  const length = members[1].length;
  await readRecord(await serve(ranges(join(members), requestedRanges)), { offset, length });
  expect(requestedRanges).toEqual([`bytes=${offset}-${offset + length - 1}`]);
});

test("a server's Content-Encoding does not change offsets", async () => {
  const url = await serve((_, reply) =>
    reply.writeHead(200, { "Content-Encoding": "gzip" }).end(join(members)),
  );
  expect((await read(url)).records.map(({ offset }) => offset)).toEqual(offsetsOf(members));
});

test("a broken connection is resumed, unless the file has changed", async () => {
  const bytes = join(["a", "b", "c"].map((name) => page(name, noise(50_000))));
  const breaking = (tag) => (request, reply) => {
    if (request.headers.range) return ranges(bytes)(request, reply);
    return reply
      .writeHead(200, { ETag: tag, "Content-Length": bytes.length })
      .write(bytes.subarray(0, 70_000), () => reply.socket.end());
  };
  expect(await read(await serve(breaking('"1"')))).toMatchObject({ names: ["a", "b", "c"], damage: [] });
  await expect(read(await serve(breaking('"0"')))).rejects.toThrow("changed on the server");
});

test("credentials reach neither another origin nor an error message", async () => {
  const authorizations = [];
  const other = await serve((request, reply) => {
    authorizations.push(request.headers.authorization);
    reply.writeHead(404).end();
  });
  const first = await serve((request, reply) => {
    authorizations.push(request.headers.authorization);
    reply.writeHead(302, { Location: other }).end();
  });
  const error = await failure(`${first.replace("//", "//me:secret@")}/x?token=secret`, {
    headers: { Authorization: "secret" },
  });
  expect(authorizations).toEqual(["secret", undefined]);
  expect(error.code).toBe("unreadable");
  expect(error.message).toBe(`${first}/x: cannot read: the server answered 404 [unreadable]`);
});

test("a source that cannot be read says why", async () => {
  expect((await failure("no-such.warc")).message).toBe(
    "no-such.warc: cannot read: no such file or directory [unreadable]",
  );
  expect((await failure(folder())).message).toContain("it is a folder");
  expect(await failure(Readable.from(["text"]))).toBeInstanceOf(TypeError);
  expect(await failure(42)).toBeInstanceOf(TypeError);
  async function* breaking() {
    yield join(plain);
    throw new Error("unplugged");
  }
  await expect(read(breaking())).rejects.toMatchObject({
    code: "unreadable",
    offset: join(plain).length,
    cause: { message: "unplugged" },
  });
});

test("a server may cap the size of its ranges", async () => {
  const bytes = join(members);
  const url = await serve((request, reply) => {
    const start = Number(/\d+/.exec(request.headers.range)[0]);
    const piece = bytes.subarray(start, start + 100);
    reply
      .writeHead(206, { "Content-Range": `bytes ${start}-${start + piece.length - 1}/${bytes.length}` })
      .end(piece);
  });
  expect(await read(url, { offset: members[0].length })).toMatchObject({ names: ["b", "c"], damage: [] });
});
