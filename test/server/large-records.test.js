// What large records cost the server, and that damage in them is never hidden.
import { randomBytes } from "node:crypto";
import { readFileSync, statSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { createWarc, readWarc } from "warcsmith";
import { createWacz } from "warcsmith";
import { arcHeader, arcRecord, chunked, flipped, gzip, join as joinBytes } from "../support/archives.js";
import { capture, newStore, replaying, warcFile } from "../support/replay.js";
import { meddling, newBucket } from "../support/services.js";
import { file, folder } from "../support/system.js";
import { measuredServer, MIB, requestText, stalledClient } from "./load-support.js";

const URL = "http://a.test/v";
const RAW = `/c/2024id_/${URL}`;
const VIDEO = randomBytes(15 * MIB);
const video = (body = VIDEO, options) => capture(URL, body, { type: "video/mp4", ...options });
const gzipFile = (...records) => file(joinBytes(...records.map((record) => gzip(record, 0))), "a.warc.gz");

async function zstdFile(record) {
  const path = join(folder(), "a.warc.zst");
  const writer = createWarc(path);
  await writer.writeAll(readWarc(record));
  await writer.close();
  return path;
}

async function waczFile(record) {
  const path = join(folder(), "a.wacz");
  await createWacz(gzipFile(record), path);
  return path;
}

/** Asks for a range, checks its bytes, and returns how many MiB the server read for it. */
async function costOfRange(server, start, end, path = RAW) {
  const before = server.bytesRead();
  const { bytes, headers } = await server.get(path, { headers: { Range: `bytes=${start}-${end - 1}` } });
  expect(bytes.equals(VIDEO.subarray(start, end))).toBe(true);
  expect(headers["content-range"]).toBe(`bytes ${start}-${end - 1}/${VIDEO.length}`);
  return (server.bytesRead() - before) / MIB;
}

async function expectSlowClientsToHoldLittle(server, texts) {
  const clients = await Promise.all(
    Array.from({ length: 40 }, (_, i) => stalledClient(server.url, texts[i % texts.length])),
  );
  for (const client of clients) expect(client.read(12).toString()).toBe("HTTP/1.1 200");
  // This is answered after the work for the slow clients, and shows that the body is still right.
  const { bytes } = await server.get(RAW);
  expect(server.residentMib()).toBeLessThan(300);
  const whileHeld = server.descriptors();
  for (const client of clients) client.destroy();
  // Each client had a socket, and nearly each had a file.
  await expect.poll(server.descriptors, { timeout: 60_000 }).toBeLessThan(whileHeld - 60);
  return bytes;
}

describe.for([
  { name: "plain", make: (record) => warcFile([record], "a.warc"), seeks: true },
  { name: "gzip", make: gzipFile },
  { name: "zstd", make: zstdFile },
  { name: "WACZ", make: waczFile },
])("in a $name file", ({ make, seeks }) => {
  test("ranges read a record at most once, and slow clients hold little", async (context) => {
    const server = await measuredServer(context, [await make(video())]);
    // The first request loads some code, and checks a compressed record to its end.
    expect(await costOfRange(server, 0, 2)).toBeLessThan(seeks ? 2 : 17);
    expect(await costOfRange(server, 0, 100)).toBeLessThan(1);
    expect(await costOfRange(server, 3 * MIB, 3 * MIB + 100)).toBeLessThan(seeks ? 1 : 5);
    expect(await costOfRange(server, VIDEO.length - 100, VIDEO.length)).toBeLessThan(seeks ? 1 : 17);

    const [{ id }] = JSON.parse((await server.get("/_/api/c/captures")).text).captures;
    const targets = [RAW, `/c/2024/${URL}`, `/_/api/c/payload?id=${id}`, `/_/api/c/record.warc?id=${id}`];
    const texts = [...targets.map((target) => requestText(target)), requestText(URL, "a.test")];
    expect((await expectSlowClientsToHoldLittle(server, texts)).equals(VIDEO)).toBe(true);
  });
});

test("slow clients of a large rewritten body hold little", async (context) => {
  const style = `a{background:url(http://a.test/i.png)}/*${"x".repeat(10 * MIB)}*/`;
  const server = await measuredServer(context, [gzipFile(capture(URL, style, { type: "text/css" }))]);
  await expectSlowClientsToHoldLittle(server, [requestText(`/c/2024/${URL}`)]);
});

test("bodies that wait in temporary files arrive whole", async () => {
  const style = `a{background:url("http://a.test/i.png")}/*${"x".repeat(34 * MIB)}*/`;
  const { get, url } = await replaying([gzipFile(capture(URL, style, { type: "text/css" }))]);
  const { text } = await get(`/c/2024/${URL}`);
  expect(text === style.replace("http:", `${url}/c/2024/http:`)).toBe(true);
});

test.for([
  { name: "chunked", body: () => chunked(VIDEO, 50_000), headers: ["Transfer-Encoding: chunked"] },
  { name: "content-encoded", body: () => gzip(VIDEO, 0), headers: ["Content-Encoding: gzip"] },
])(
  "a range of a $name body reads it once, and later ranges know its size",
  async ({ body, headers }, context) => {
    const server = await measuredServer(context, [gzipFile(video(body(), { headers }))]);
    const path = `/c/2024/${URL}`;
    expect(await costOfRange(server, 14 * MIB, 15 * MIB, path)).toBeLessThan(18);
    expect(await costOfRange(server, 0, 100, path)).toBeLessThan(1);
  },
);

test("a range of a video that states no type reads it once", async (context) => {
  const server = await measuredServer(context, [gzipFile(video(VIDEO, { type: null }))]);
  expect(await costOfRange(server, 0, 100, `/c/2024/${URL}`)).toBeLessThan(18);
  expect(await costOfRange(server, 0, 100, `/c/2024/${URL}`)).toBeLessThan(2);
});

test("the first bytes of a record that fails its checksum are not served as a whole answer", async () => {
  const member = gzip(video(), 0);
  const path = file(member, "a.warc.gz");
  const store = newStore();
  await store.ingest("c", path, { text: false });
  const [copy] = await (await store.collection("c")).filePaths();
  // The stamp of a file is its size and time, so this is damage that the store has not noticed.
  const { atime, mtimeMs } = statSync(copy);
  writeFileSync(copy, flipped(member, 2000));
  utimesSync(copy, atime, mtimeMs / 1000);
  const { get } = await replaying(store);
  const status = await get(RAW, { headers: { Range: "bytes=0-9999" } }).then(
    (answer) => answer.status,
    () => "broken off",
  );
  expect(status).toBeOneOf([502, "broken off"]);
});

test("a range of a file that was captured in parts reads only the parts that it needs", async (context) => {
  const parts = Array.from({ length: 15 }, (_, i) => {
    const headers = [`Content-Range: bytes ${i * MIB}-${(i + 1) * MIB - 1}/${VIDEO.length}`];
    return video(VIDEO.subarray(i * MIB, (i + 1) * MIB), { status: 206, headers });
  });
  const server = await measuredServer(context, [gzipFile(...parts)]);
  expect(await costOfRange(server, 0, 100)).toBeLessThan(7);
  expect(await costOfRange(server, 5 * MIB - 50, 5 * MIB + 50)).toBeLessThan(4);
});

test("a large record in S3 is requested only as far as it is needed", async (context) => {
  const bucket = await newBucket(context);
  const object = await bucket.put("a.warc.gz", gzip(video(), 0));
  const requests = await meddling();
  const store = newStore();
  await store.ingest("c", object, { inPlace: true, text: false });
  const { get } = await replaying(store);
  const requestedMib = () =>
    requests.splice(0).reduce((sum, { headers }) => {
      const [first, last] = headers.range.match(/\d+/g);
      return sum + (last - first + 1) / MIB;
    }, 0);
  requests.length = 0;
  await get(RAW, { headers: { Range: "bytes=0-99" } });
  expect(requestedMib()).toBeLessThan(16);
  expect((await get(RAW, { headers: { Range: "bytes=0-99" } })).bytes).toEqual(VIDEO.subarray(0, 100));
  expect(requestedMib()).toBeLessThan(1);
  expect((await get(RAW)).bytes.equals(VIDEO)).toBe(true);
  expect(requestedMib()).toBeLessThan(16);
});

test("slow clients of a record in S3 hold little", async (context) => {
  const bucket = await newBucket(context);
  const server = await measuredServer(context, [await bucket.put("a.warc.gz", gzip(video(), 0))]);
  expect((await expectSlowClientsToHoldLittle(server, [requestText(RAW)])).equals(VIDEO)).toBe(true);
});

test("large records with unusual framing or long headers are served whole", async () => {
  const body = VIDEO.subarray(0, 3 * MIB);
  const longHeaders = Array.from({ length: 200 }, (_, i) => `Content-Note-${i}: ${"x".repeat(1000)}`);
  const split = capture(`${URL}/split`, body);
  const { get } = await replaying([
    gzipFile(joinBytes(capture(`${URL}/padded`, body), "\r\n\r\n\0\0")),
    gzipFile(capture(`${URL}/bare`, body).subarray(0, -4)),
    gzipFile(split.subarray(0, MIB), split.subarray(MIB)),
    gzipFile(capture(`${URL}/long`, body, { headers: longHeaders })),
    file(
      joinBytes(arcHeader(), arcRecord(`${URL}/arc`, joinBytes("HTTP/1.0 200 OK\r\n\r\n", body))),
      "a.arc",
    ),
  ]);
  for (const name of ["padded", "bare", "split", "long", "arc"]) {
    const { bytes } = await get(`${RAW}/${name}`, { headers: {}, maxHeaderSize: MIB });
    expect(bytes.equals(body), name).toBe(true);
  }
});

test.for([
  { name: "gzip", make: gzipFile },
  { name: "zstd", make: zstdFile },
])("no answer that includes damage in a large $name record is complete", async ({ make }) => {
  const path = await make(video(VIDEO.subarray(0, 5 * MIB)));
  const store = newStore();
  // The modification time is kept, so that the store does not notice the damage before replay meets it.
  utimesSync(path, 1, 1);
  await store.ingest("c", path, { inPlace: true, text: false });
  writeFileSync(path, flipped(readFileSync(path), 3 * MIB));
  utimesSync(path, 1, 1);

  const { get, errors } = await replaying(store);
  const [{ id }] = JSON.parse((await get("/_/api/c/captures")).text).captures;
  const requests = [
    { path: RAW },
    { path: URL },
    { path: RAW, range: "0-" },
    { path: RAW, range: "-10" },
    { path: RAW, range: `${2 * MIB}-${4 * MIB}` },
    { path: `/_/api/c/payload?id=${id}` },
    { path: `/_/api/c/record.warc?id=${id}` },
    { path: "/_/api/c/export?format=warc" },
    { path: "/_/api/c/export?format=wacz" },
  ];
  for (const { path: target, range } of requests) {
    const headers = range ? { Range: `bytes=${range}` } : {};
    const outcome = await get(target, { headers }).then(
      ({ status }) => status,
      (error) => error.code,
    );
    expect(outcome, `${target} ${range}`).toBeOneOf([502, "ECONNRESET"]);
  }
  expect(errors).toHaveLength(requests.length);
});
