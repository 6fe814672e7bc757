import { spawn } from "node:child_process";
import { createHash } from "node:crypto";
import { once } from "node:events";
import {
  createReadStream,
  createWriteStream,
  existsSync,
  readdirSync,
  readFileSync,
  statSync,
} from "node:fs";
import { basename } from "node:path";
import { Readable, Writable } from "node:stream";
import { gunzipSync } from "node:zlib";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { createWarc, readRecord, readWarc, validateWarc } from "warcsmith";
import { chunked, gzip, httpBlock, inPieces, join, noise, page } from "../support/archives.js";
import { collect, read, readHttp, text } from "../support/read.js";
import { file, folder, PEAK_MB, ROOT, run, script } from "../support/system.js";
import { dictionary, EVERY_TYPE, written } from "../support/write.js";

const URL = "http://example.com/";
const resource = (body, more) => ({ type: "resource", url: URL, body, ...more });
const fieldsOf = async (record, options) =>
  (await read(await written([record], "a.warc", options))).records[0].record;

describe.each(["a.warc", "a.warc.gz", "a.warc.zst", "dictionary.warc.zst"])("%s", (name) => {
  const optionsFor = (context) => (name.startsWith("dictionary") ? { dictionary: dictionary(context) } : {});

  test("any records come back as they were written, at the offsets that were returned", async (context) => {
    const options = optionsFor(context);
    const value = fc
      .string({ unit: fc.constantFrom("a", " ", ":", "é", "😀", "WARC/1.1"), maxLength: 9 })
      .map((s) => s.trim());
    const body = fc.oneof(
      fc.uint8Array({ maxLength: 3000 }),
      fc.constantFrom(join("\r\n\r\n"), page("inner"), gzip(page("inner"))),
    );
    const records = fc.array(fc.record({ body, note: value, streamed: fc.boolean() }), { maxLength: 8 });
    const path = `${folder()}/${name}`;
    const property = fc.asyncProperty(records, async (given) => {
      const writer = createWarc(path, { ...options, overwrite: true });
      const places = await Promise.all(
        given.map((r) =>
          writer.write(
            resource(r.streamed ? inPieces(r.body, [100]) : r.body, { headers: { Note: r.note } }),
          ),
        ),
      );
      await writer.close();
      expect(writer.position).toBe(statSync(path).size);
      const found = await read(path);
      expect(
        found.records.map(({ record, offset, length, block }) => [
          { id: record.id, file: path, offset, length },
          block,
          record.headers.first("note"),
        ]),
      ).toEqual(given.map((r, i) => [places[i], text(r.body), r.note]));
      expect(found.damage).toEqual([]);
      expect(found.codes).toEqual(given.length > 0 ? [] : ["empty-file"]);
    });
    await fc.assert(property, { numRuns: 30 });
  });

  test.for(["1.1", "1.0"])("every type is valid as WARC %s", async (version, context) => {
    const path = await written(EVERY_TYPE, name, { version, ...optionsFor(context) });
    expect(await collect(validateWarc(path))).toEqual([]);
    expect(
      (await read(path)).records.map(({ record }) => [record.version, record.headers.first("WARC-Type")]),
    ).toEqual(EVERY_TYPE.map(({ type }) => [`WARC/${version}`, type]));
  });

  test("many threads keep the order, with large records among small", async (context) => {
    const bodies = Array.from({ length: 600 }, (_, i) =>
      noise(i % 250 === 100 ? 5_000_000 : 10_000, i).toString("hex"),
    );
    const path = await written(
      bodies.map((body, i) => resource(i % 3 === 1 ? Readable.from([body]) : body)),
      name,
      { threads: 3, ...optionsFor(context) },
    );
    const { records, warnings, damage } = await read(path);
    expect(records).toHaveLength(600);
    expect(records.every((r, i) => r.block === bodies[i])).toBe(true);
    expect(warnings).toEqual([]);
    expect(damage).toEqual([]);
  });
});

describe("what is filled in", () => {
  test.each(["sha1", "sha256", "sha512", "md5"])(
    "%s digests cover the block, and the de-chunked payload",
    async (digest) => {
      const block = httpBlock(chunked(gzip("hello"), 3), [
        "Transfer-Encoding: chunked",
        "Content-Encoding: gzip",
      ]);
      for (const body of [block, inPieces(block, [5])]) {
        const record = await fieldsOf({ type: "response", url: URL, body }, { digest });
        const hex = (bytes) => createHash(digest).update(bytes).digest("hex");
        expect(record.blockDigest.hex).toEqual(hex(block));
        expect(record.payloadDigest.hex).toEqual(hex(gzip("hello")));
        expect(record.contentLength).toEqual(block.length);
        expect(record.blockDigest.raw).toMatch(digest === "sha1" ? /^sha1:[A-Z2-7]{32}$/ : /^\w+:[\da-f]+$/);
      }
    },
  );

  test("ids, dates and types", async () => {
    const record = await fieldsOf(resource("é"));
    expect(record.id).toMatch(/^urn:uuid:[\da-f-]{36}$/);
    expect(record.contentType.raw).toBe("text/plain; charset=utf-8");
    expect(record.contentLength).toBe(2);
    expect(Math.abs(record.date - Date.now())).toBeLessThan(60_000);
    const dated = async (date, version) =>
      (await fieldsOf(resource("", { date }), { version })).headers.first("WARC-Date");
    expect(await dated("2020-01-02T03:04:05.123456Z", "1.1")).toBe("2020-01-02T03:04:05.123456Z");
    expect(await dated(new Date("2020-01-02T03:04:05.678Z"), "1.0")).toBe("2020-01-02T03:04:05Z");
  });

  test("targets have no brackets or spaces, and addresses one spelling", async () => {
    const record = await fieldsOf(
      resource("", { url: "<http://example.com/a b>", ipAddress: "2001:0DB8:0:0:0:0:0:1" }),
    );
    expect(record.headers.first("WARC-Target-URI")).toBe("http://example.com/a%20b");
    expect(record.ipAddress).toBe("2001:db8::1");
    expect((await fieldsOf(resource("", { ipAddress: "::FFFF:C000:201" }))).ipAddress).toBe(
      "::ffff:192.0.2.1",
    );
  });

  test.each(["1.0", "1.1"])(
    "a revisit gets the profile of WARC %s, and always a URL to refer to",
    async (version) => {
      const record = await fieldsOf(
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
    expect(await fieldsOf({ type: "response", url: URL, body })).toMatchObject({
      contentLength: body.length,
      payloadDigest: undefined,
    });
  });

  test("one call writes a linked response and request", async () => {
    const path = `${folder()}/a.warc`;
    const writer = createWarc(path);
    const places = await writer.writeExchange({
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
      id: places.response.id,
      concurrentTo: [places.request.id],
      date: request.record.date,
      ipAddress: "192.0.2.1",
    });
    expect(request.record).toMatchObject({
      offset: places.request.offset,
      concurrentTo: [places.response.id],
    });
  });
});

test.each([
  [resource("", { url: "http://a/\r\nX: 1" }), "invalid-field"],
  [resource("", { headers: { Note: "a\nb" } }), "invalid-field"],
  [resource("", { headers: { "No te": "a" } }), "invalid-field"],
  [resource("", { contentType: "a/b\r" }), "invalid-field"],
  [resource("", { id: "not a uri" }), "invalid-field"],
  [resource("", { date: new Date(NaN) }), "invalid-field"],
  [resource("", { ipAddress: "localhost" }), "invalid-field"],
  [resource("", { headers: { "Content-Length": 5 } }), "invalid-field"],
  [resource("", { id: "urn:x:1", headers: { "WARC-Record-ID": "<urn:x:2>" } }), "repeated-field"],
  [{ type: "response", url: URL, http: { status: 200, headers: { A: "1\r\nB: 2" } } }, "invalid-field"],
  [{ type: "response", url: URL, http: { status: 200, reason: "\n" } }, "invalid-field"],
  [{ type: "warcinfo", fields: { a: "1\n" } }, "invalid-field"],
  [{ type: "a\r\nb" }, "invalid-field"],
  [{ type: "warcinfo", url: URL }, "forbidden-field"],
  [{ type: "response" }, "missing-field"],
  [{ type: "revisit", url: URL }, "missing-field"],
  [{ type: "continuation", url: URL }, "missing-field"],
  [{ url: URL }, "missing-field"],
])("%j is refused before a byte is written", async (bad, code) => {
  const path = `${folder()}/a.warc`;
  const writer = createWarc(path);
  await expect(writer.write(bad)).rejects.toMatchObject({ name: "WarcError", code, file: path });
  await expect(
    writer.writeExchange({
      url: URL,
      response: { http: { status: 200 } },
      request: { ...bad, type: bad.type, url: bad.url },
    }),
  ).rejects.toMatchObject({ name: "WarcError" });
  expect((await writer.write(resource("fine"))).offset).toBe(0);
  await writer.close();
});

test("a refused record's stream is ended, and text may be split anywhere", async () => {
  const stream = createReadStream("no-such-file");
  await expect(written([{ type: "resource", body: stream }])).rejects.toMatchObject({
    code: "missing-field",
  });
  expect(stream.destroyed).toBe(true);
  expect((await fieldsOf(resource(Readable.from("😀".split(""))))).contentLength).toBe(4);
});

test("a body that fails costs only its own record", async () => {
  async function* failing(size) {
    yield noise(size);
    throw new Error("unplugged");
  }
  const path = `${folder()}/a.warc.gz`;
  const writer = createWarc(path);
  const results = await Promise.allSettled(
    ["a", failing(10), failing(9e6), 42, "b"].map((body) => writer.write(resource(body))),
  );
  await writer.close();
  expect(results.map((r) => r.reason?.message)).toEqual([
    undefined,
    "unplugged",
    "unplugged",
    expect.stringContaining("a body must be"),
    undefined,
  ]);
  expect(await read(path)).toMatchObject({ records: [{ block: "a" }, { block: "b" }], damage: [] });
});

describe("a record that was read", () => {
  const odd = [
    page("a", "x", { eol: "\n", version: "WARC/0.18" }),
    page("b", noise(18 << 20), { fields: { "x-note": "\xff\r\n folded" } }),
    page("c", noise(5 << 20)),
    page("d"),
  ];

  test.each([
    ["a plain file", () => file(join(odd))],
    ["a gzip file", () => file(join(odd.map((part) => gzip(part, 1))))],
    ["a stream", () => inPieces(gzip(join(odd), 1), [65_536])],
  ])("from %s is written back byte for byte", async (_, open) => {
    expect(readFileSync(await written(readWarc(open()), "a.warc")).equals(join(odd))).toBe(true);
    expect(gunzipSync(readFileSync(await written(readWarc(open()), "a.warc.gz"))).equals(join(odd))).toBe(
      true,
    );
  });

  test("keeps its gzip member, unless a level is given", async () => {
    const stored = join(odd.map((part) => gzip(part, 0)));
    expect(readFileSync(await written(readWarc(file(stored)), "a.warc.gz")).equals(stored)).toBe(true);
    expect(
      readFileSync(await written(readWarc(file(stored)), "a.warc.gz", { level: 1 })).equals(stored),
    ).toBe(false);
  });

  test("gets a length if it had none, and is refused once its reader has moved on", async () => {
    const path = await written(
      [await readRecord(page("a", "body", { fields: { "Content-Length": null } }), { offset: 0 })],
      "a.warc",
    );
    expect(await read(path)).toMatchObject({ records: [{ block: "body" }], warnings: [] });
    await expect(written(await collect(readWarc(file(gzip(page("a"))))), "a.warc.gz")).rejects.toMatchObject({
      code: "body-unavailable",
    });
  });
});

describe("files", () => {
  test("one is NAME.open until it is closed, and replaces nothing unasked", async () => {
    const where = folder();
    const path = `${where}/a.warc`;
    const writer = createWarc(path, { sync: true });
    const { length } = await writer.write(resource("first"));
    expect(readdirSync(where)).toEqual(["a.warc.open"]);
    expect(statSync(`${path}.open`).size).toEqual(length);
    expect(() => createWarc(path)).toThrow("a.warc.open exists");
    await writer.close();
    await expect(writer.write(resource("late"))).rejects.toThrow("closed");
    expect(() => createWarc(path)).toThrow("already exists");
    const second = createWarc(path, { overwrite: true });
    await second.write(resource("second"));
    await second.abort();
    expect((await read(path)).records[0].block).toBe("first");
    expect((await read(`${path}.open`)).records[0].block).toBe("second");
  });

  test("rotation starts each with a warcinfo, and keeps exchanges together", async (context) => {
    const where = folder();
    const options = {
      maxFileSize: 12_000,
      crawlHost: "host",
      warcinfo: { operator: "tests" },
      dictionary: dictionary(context),
    };
    const writer = createWarc(`${where}/crawl.warc.zst`, options);
    const exchange = (i) =>
      writer.writeExchange({
        url: URL + i,
        response: { http: { status: 200 }, body: noise(i === 7 ? 20_000 : 2500, i) },
      });
    const places = await Promise.all(Array.from({ length: 12 }, (_, i) => exchange(i)));
    await writer.close();
    expect(readdirSync(where).sort()).toEqual(writer.files.map((path) => basename(path)));
    expect(writer.files.length).toBeGreaterThan(3);
    for (const [serial, path] of writer.files.entries()) {
      expect(basename(path)).toMatch(new RegExp(`^crawl-\\d{14}-0000${serial}-host\\.warc\\.zst$`));
      const [info, ...rest] = (await read(path)).records;
      expect(info.record.filename).toEqual(basename(path));
      expect(info.block).toContain("operator: tests");
      expect(statSync(path).size <= 12_000 || rest.length === 2).toBe(true);
    }
    for (const [i, { request, response }] of places.entries()) {
      expect(request.file).toEqual(response.file);
      expect((await readRecord(response.file, response)).url).toEqual(URL + i);
    }
  });

  test("a huge record is cut into segments over several files", async () => {
    const writer = createWarc(`${folder()}/a.warc.gz`, { maxFileSize: 3_000_000, segmentSize: 2_500_000 });
    const block = httpBlock(noise(6_000_000));
    await writer.write({ type: "response", url: URL, body: inPieces(block, [1e6]) });
    await writer.close();
    const segments = await Promise.all(writer.files.map(async (path) => (await read(path)).records[1]));
    expect(
      segments.map(({ record }) => [record.type, record.segmentNumber, record.segmentTotalLength]),
    ).toEqual([
      ["response", 1, undefined],
      ["continuation", 2, undefined],
      ["continuation", 3, block.length],
    ]);
    expect(segments.map((s) => s.block).join("") === text(block)).toBe(true);
    expect(await collect(validateWarc(writer.files.toReversed()))).toEqual([]);
  });

  test.each([
    ["a.warc.xz", {}],
    ["a.wacz", {}],
    ["a.warc", { level: 3 }],
    ["a.warc.gz", { digest: "crc" }],
    ["a.warc.zst", { dictionary: noise(99) }],
  ])("%s with %j is refused, and no file is made", (name, options) => {
    const where = folder();
    expect(() => createWarc(`${where}/${name}`, options)).toThrow(RangeError);
    expect(readdirSync(where)).toEqual([]);
  });
});

describe("streams", () => {
  test("Node and web streams get the records, and are ended", async () => {
    for (const wrap of [(stream) => stream, (stream) => Writable.toWeb(stream)]) {
      const path = `${folder()}/out`;
      const stream = createWriteStream(path);
      const writer = createWarc(wrap(stream), { compression: "gzip" });
      await writer.write({ type: "response", url: URL, http: { status: 200 }, body: "hi" });
      await writer.close();
      expect(stream.writableFinished).toBe(true);
      expect(readFileSync(path)[0]).toEqual(0x1f);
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

describe("every record whose write had resolved survives", () => {
  const PROGRAM = `
    import { randomBytes } from "node:crypto";
    import { writeSync } from "node:fs";
    import { createWarc } from "warcsmith";
    process.on("SIGXFSZ", () => {});
    const writer = createWarc(process.env.FILE);
    let failure;
    for (let i = 0; i < 50000 && !failure; i++) {
      writer.write({ type: "resource", url: "urn:x:" + i, body: randomBytes(3000) }).then(({ id }) => writeSync(1, id + "\\n"), (error) => (failure = error));
      await (i % 50 ? writer.ready : writer.idle);
    }
    await writer.close().catch((error) => console.error(error.code, error.cause.code, error === failure));`;
  const idsIn = async (path) => (await read(path)).records.map(({ record }) => record.id);

  test("kill -9", async () => {
    const path = `${folder()}/a.warc.gz`;
    const child = spawn(process.execPath, ["--input-type=module", "-e", PROGRAM], {
      cwd: ROOT,
      env: { ...process.env, FILE: path },
    });
    let output = "";
    child.stdout.on("data", (chunk) => (output += chunk).length > 20_000 && child.kill("SIGKILL"));
    await once(child, "close");
    const resolved = output.split("\n").slice(0, -1);
    expect(existsSync(path)).toBe(false);
    expect((await idsIn(`${path}.open`)).slice(0, resolved.length)).toEqual(resolved);
  });

  test("a full disk", async () => {
    const path = `${folder()}/a.warc.gz`;
    const limited = [
      'ulimit -f 1000; exec "$@"',
      "-",
      process.execPath,
      "--input-type=module",
      "-e",
      PROGRAM,
    ];
    const { lines, stderr } = await run("sh", ["-c", ...limited], {
      cwd: ROOT,
      env: { ...process.env, FILE: path },
    });
    expect(lines.length).toBeGreaterThan(50);
    expect(stderr).toBe("unwritable EFBIG true\n");
    expect(await idsIn(`${path}.open`)).toEqual(lines);
    expect((await read(`${path}.open`)).damage).toEqual([]);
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
  expect(Number(stdout) < 300).toBe(true);
});
