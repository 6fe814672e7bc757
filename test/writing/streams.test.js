// Writing to streams, and writing a body that is a large stream.
import { createWriteStream, readFileSync } from "node:fs";
import { Writable } from "node:stream";
import { gunzipSync } from "node:zlib";
import { describe, expect, test } from "vitest";
import { createWarc } from "warcsmith";
import { readHttp, text } from "../support/read.js";
import { folder, PEAK_MB, script } from "../support/system.js";
import { resource, URL } from "./records.js";

describe("streams", () => {
  test("Node and web streams get the records, and are ended", async () => {
    for (const wrap of [(stream) => stream, (stream) => Writable.toWeb(stream)]) {
      const path = `${folder()}/out`;
      const stream = createWriteStream(path);
      const writer = createWarc(wrap(stream), { compression: "gzip" });
      await writer.write({ type: "response", url: URL, http: { status: 200 }, body: "hi" });
      await writer.close();
      expect(stream.writableFinished).toBe(true);
      expect(text(gunzipSync(readFileSync(path)))).toMatch(/^WARC\/1\.1\r\n/);
      expect((await readHttp(path)).payload).toBe("hi");
    }
  });

  test("a stream's failure reaches every later call", async () => {
    const writer = createWarc(
      new Writable({ write: (_chunk, _encoding, done) => done(new Error("broken")) }),
    );
    for (const call of [
      () => writer.write(resource("a")),
      () => writer.write(resource("b")),
      () => writer.close(),
    ]) {
      await expect(call()).rejects.toMatchObject({ code: "unwritable", cause: { message: "broken" } });
    }
  });
});

test("a stream of 600 MB is written in under 300 MB", async () => {
  const { stdout, stderr } = await script(
    `import { createWarc } from "warcsmith";
     const writer = createWarc(process.env.FILE, { level: 1, threads: 2 });
     await writer.write({ type: "resource", url: "urn:x:1", body: (async function* () { for (let i = 0; i < 600; i++) yield Buffer.alloc(1e6, i); })() });
     await writer.close();
     console.log(${PEAK_MB});`,
    { FILE: `${folder()}/a.warc.gz` },
  );
  expect(stderr).toBe("");
  expect(Number(stdout)).toBeLessThan(300);
});
