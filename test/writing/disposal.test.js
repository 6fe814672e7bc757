// What happens to a writer at the end of an `await using` block.
import { readdirSync } from "node:fs";
import { Writable } from "node:stream";
import { expect, test } from "vitest";
import { createWarc } from "warcsmith";
import { read } from "../support/read.js";
import { folder } from "../support/system.js";
import { resource } from "./records.js";

test("without close(), the file stays NAME.open with the records that were written", async () => {
  const directory = folder();
  const writer = createWarc(`${directory}/a.warc.gz`);
  await writer.write(resource("kept"));
  await writer[Symbol.asyncDispose]();
  expect(readdirSync(directory)).toEqual(["a.warc.gz.open"]);
  expect(await read(`${directory}/a.warc.gz.open`)).toMatchObject({
    records: [{ block: "kept" }],
    damage: [],
  });
  await expect(writer.write(resource("late"))).rejects.toMatchObject({ code: "aborted" });
});

test("without close(), a stream is destroyed and not finished", async () => {
  const stream = new Writable({ write: (_chunk, _encoding, done) => done() });
  const writer = createWarc(stream);
  await writer.write(resource("a"));
  await writer[Symbol.asyncDispose]();
  expect(stream).toMatchObject({ destroyed: true, writableFinished: false });
});

test("after close(), the finished file is left alone", async () => {
  const directory = folder();
  const writer = createWarc(`${directory}/a.warc.gz`);
  await writer.write(resource("a"));
  await writer.close();
  await writer[Symbol.asyncDispose]();
  expect(readdirSync(directory)).toEqual(["a.warc.gz"]);
});

test("a close() that is still running is awaited", async () => {
  const path = `${folder()}/a.warc.gz`;
  const writer = createWarc(path);
  void writer.write(resource("a"));
  void writer.close();
  await writer[Symbol.asyncDispose]();
  expect((await read(path)).records).toMatchObject([{ block: "a" }]);
});

test("the error of a failed close() is not thrown a second time", async () => {
  const writer = createWarc(new Writable({ final: (done) => done(new Error("broken")) }));
  await expect(writer.close()).rejects.toThrow("broken");
  await expect(writer[Symbol.asyncDispose]()).resolves.toBeUndefined();
});
