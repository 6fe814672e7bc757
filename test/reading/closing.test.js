// The ways in which a reader ends, and what each of them releases.
import { readdirSync } from "node:fs";
import { Readable } from "node:stream";
import { describe, expect, test } from "vitest";
import { readResponses, readWarc } from "warcsmith";
import { gzip, httpBlock, inPieces, join, response } from "../support/archives.js";
import { read } from "../support/read.js";
import { file, script, serve } from "../support/system.js";

const parts = ["a", "b", "c"].map((body) => response(httpBlock(body)));
const bytes = join(parts);
const DONE = { done: true, value: undefined };

/** Each of these makes a source that never ends. It calls `onStall` when the reader is waiting for it. */
const STALLING_SOURCES = {
  server: (onStall) => serve((_, reply) => reply.write(bytes, onStall)),
  "Node stream": (onStall) => new Readable({ read: onStall }),
  "web stream": (onStall) => new ReadableStream({ pull: () => onStall() }, { highWaterMark: 0 }),
};

test("leaving the loop closes a stream", async () => {
  const stream = Readable.from(inPieces(bytes, [10]));
  for await (const _ of readWarc(stream)) break;
  expect(stream.destroyed).toBe(true);
});

test("a signal stops the loop", async () => {
  const controller = new AbortController();
  const reading = read(bytes, { signal: controller.signal }, () => controller.abort());
  await expect(reading).rejects.toMatchObject({ name: "AbortError" });
});

test.each(Object.keys(STALLING_SOURCES))(
  "a signal stops a reader that is waiting for a stalled %s",
  async (kind) => {
    const controller = new AbortController();
    const reason = new Error("gave up");
    const source = await STALLING_SOURCES[kind](() => setImmediate(() => controller.abort(reason)));
    await expect(read(source, { signal: controller.signal })).rejects.toBe(reason);
  },
);

describe.each([
  { name: "readWarc", open: readWarc },
  { name: "readResponses", open: readResponses },
])("$name", ({ open }) => {
  test("close() ends a call that is waiting for a stalled stream", async () => {
    let stream;
    const stalled = new Promise((resolve) => {
      stream = new Readable({ read: resolve });
    });
    const reader = open(stream);
    const pending = reader.next();
    await stalled;
    await reader.close();
    expect(stream.destroyed).toBe(true);
    expect(await pending).toEqual(DONE);
  });

  test("close() closes a stream that was never read", async () => {
    const stream = new Readable({ read() {} });
    await open(stream).close();
    expect(stream.destroyed).toBe(true);
  });

  test("disposing of the reader closes it", async () => {
    const stream = Readable.from(inPieces(bytes, [10]));
    const reader = open(stream);
    await reader.next();
    await reader[Symbol.asyncDispose]();
    expect(stream.destroyed).toBe(true);
    expect(await reader.next()).toEqual(DONE);
  });
});

test.runIf(process.platform === "linux")("no way out of a loop leaves a file open", async () => {
  const openFiles = () => readdirSync("/proc/self/fd");
  const archive = file(join(parts.map((part) => gzip(part))));
  const notAnArchive = file("not an archive");
  const countBefore = openFiles().length;

  for await (const _ of readWarc(archive)) break;
  const reader = readWarc(archive);
  await reader.next();
  await reader.close();
  expect(await reader.next()).toEqual(DONE);
  await expect(read(notAnArchive)).rejects.toThrow("not a WARC");
  await expect(read(archive, {}, () => Promise.reject(new Error("mine")))).rejects.toThrow("mine");

  expect(openFiles()).toHaveLength(countBefore);
});

// CI runs this folder on Node 24 too.
test.runIf(parseInt(process.versions.node) >= 24)("readers and writers work with `await using`", async () => {
  const path = file(bytes);
  const { stdout, stderr } = await script(
    `import { existsSync } from "node:fs";
     import { createWarc, readWarc } from "warcsmith";
     const copy = process.env.FILE + ".copy";
     const opened = readWarc(process.env.FILE);
     try {
       await using reader = opened;
       await using writer = createWarc(copy);
       await writer.write((await reader.next()).value);
       throw new Error("mine");
     } catch (error) {
       const readerClosed = (await opened.next()).done;
       console.log(JSON.stringify({ error: error.message, readerClosed, finished: existsSync(copy) }));
     }`,
    { FILE: path },
  );
  expect(stderr).toBe("");
  expect(JSON.parse(stdout)).toEqual({ error: "mine", readerClosed: true, finished: false });
  expect((await read(`${path}.copy.open`)).records).toHaveLength(1);
});
