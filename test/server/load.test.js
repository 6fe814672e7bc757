// Clients that go away or stall, and long work that must not hold up replay.
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { get as httpGet } from "node:http";
import { connect } from "node:net";
import { expect, test, vi } from "vitest";
import { audit } from "warcsmith/replay";
import { Slots } from "../../src/runtime/slots.js";
import { gzip, join } from "../support/archives.js";
import { collect } from "../support/read.js";
import { capture, newStore, replaying, servingApi, warcFile } from "../support/replay.js";
import { file } from "../support/system.js";
import { measuredServer, MIB, requestText, stalledClient } from "./load-support.js";

const SMALL_EXPORT = "/_/api/c/export?url=a.test/small";
const PATIENTLY = { timeout: 60_000 };

/** Its export is larger than a connection's buffers. */
function largeFile() {
  const records = Array.from({ length: 12 }, (_, i) =>
    capture(`http://a.test/${i}`, randomBytes(MIB), { type: "image/png" }),
  );
  records.push(capture("http://a.test/small"));
  return file(join(...records.map((record) => gzip(record, 0))), "a.warc.gz");
}

const fourTimes = (start) => Promise.all([start(), start(), start(), start()]);
const statusOf = async (server, path) => (await server.get(path)).status;

test("cancelled exports free their slots, descriptors and temporary files", async (context) => {
  const server = await measuredServer(context, [largeFile()]);
  await server.get(`${SMALL_EXPORT}&format=wacz`);
  await expect.poll(server.temporaryFiles, PATIENTLY).toEqual([]);
  for (const format of ["warc", "wacz"]) {
    const clients = await fourTimes(() =>
      stalledClient(server.url, requestText(`/_/api/c/export?format=${format}`)),
    );
    expect(await statusOf(server, SMALL_EXPORT)).toBe(503);
    for (const client of clients) client.destroy();
    await expect.poll(() => statusOf(server, SMALL_EXPORT), PATIENTLY).toBe(200);
    await expect.poll(server.temporaryFiles, PATIENTLY).toEqual([]);
  }
});

test("a client may go away before its export starts, or while that waits behind another request", async () => {
  const server = await replaying([largeFile()]);
  const exportText = requestText("/_/api/c/export");
  await fourTimes(async () => {
    const socket = connect(server.port, "127.0.0.1").end(exportText).resume();
    await once(socket, "close");
  });
  const pipelining = await stalledClient(server.url, exportText.repeat(5));
  pipelining.destroy();
  // Four exports can be under way at once only if every slot is free.
  const countStarted = async () => {
    const clients = await fourTimes(() => stalledClient(server.url, exportText));
    const started = clients.filter((client) => client.read(12).toString() === "HTTP/1.1 200");
    for (const client of clients) client.destroy();
    return started.length;
  };
  await expect.poll(countStarted, { ...PATIENTLY, interval: 500 }).toBe(4);
  expect(server.errors).toEqual([]);
});

test("pipelined requests are answered in order", async () => {
  const { port } = await replaying([[capture("http://a.test/1", "one"), capture("http://a.test/2", "two")]]);
  const socket = connect(port, "127.0.0.1");
  const last = requestText("/c/id_/http://a.test/2", "localhost\r\nConnection: close");
  socket.write(requestText("/c/id_/http://a.test/1") + last);
  expect(Buffer.concat(await socket.toArray()).toString()).toMatch(/\r\n\r\noneHTTP.*\r\n\r\ntwo$/s);
});

test("a client that stalls for good is disconnected, and one that waits for the server is not", async () => {
  const server = await replaying([largeFile()], { stallTimeout: 200 });
  await fourTimes(() => stalledClient(server.url, requestText("/_/api/c/export")));
  await expect.poll(() => statusOf(server, SMALL_EXPORT), PATIENTLY).toBe(200);

  const { index } = await server.store.collection("c");
  const page = index.page.bind(index);
  vi.spyOn(index, "page").mockImplementationOnce(async (query) => {
    await new Promise((resolve) => setTimeout(resolve, 600));
    return page(query);
  });
  expect(await statusOf(server, "/c/id_/http://a.test/small")).toBe(200);
  expect(server.errors).toEqual([]);
});

test("work that is cancelled while it waits for a slot leaves the queue, and is never done", async () => {
  const slots = new Slots(1);
  const cancellation = new AbortController();
  const work = vi.fn(async () => "done");
  slots.tryTake();
  const cancelled = slots.run(work, cancellation.signal);
  const patient = slots.run(work);
  cancellation.abort(new Error("gone"));
  await expect(cancelled).rejects.toThrow("gone");
  expect(slots.waiting).toBe(1);
  slots.release();
  expect(await patient).toBe("done");
  expect(work).toHaveBeenCalledOnce();
});

/** Ingests records, and counts the rows that are read from the index from then on. */
async function countingRows(records) {
  const store = newStore();
  await store.ingest("c", warcFile(records, "a.warc"), { text: false });
  const collection = await store.collection("c");
  const page = collection.index.page.bind(collection.index);
  const counts = { rows: 0 };
  collection.index.page = async (query) => {
    const captures = await page(query);
    counts.rows += captures.length;
    return captures;
  };
  return { store, collection, counts };
}

test.for([
  "/c/timemap/link/http://a.test/",
  "/c/timemap/json/http://a.test/",
  "/c/cdx?url=a.test/*&filter=status:999",
  "/c/cdx/search/cdx?url=a.test/*&closest=2024",
  "/_/api/c/history?url=a.test/&limit=5000",
  "/_/api/c/captures?url=*.a.test/none",
])("a hundred requests for %s do not hold up replay, and stop when their clients go", async (path) => {
  const records = Array.from({ length: 3000 }, (_, i) =>
    capture("http://a.test/", "", { date: new Date(i * 1000).toISOString() }),
  );
  const { store, counts } = await countingRows([...records, capture("http://b.test/")]);
  const { url, get, errors } = await replaying(store);
  const requests = Array.from({ length: 100 }, () =>
    httpGet(url + path, { agent: false }, (response) => response.resume()).on("error", () => undefined),
  );
  await expect.poll(() => counts.rows, { ...PATIENTLY, interval: 1 }).toBeGreaterThan(30_000);
  const beforeReplay = counts.rows;
  expect((await get("/c/id_/http://b.test/")).status).toBe(200);
  expect(counts.rows - beforeReplay).toBeLessThan(10_000);

  for (const request of requests) request.destroy();
  const beforeLeaving = counts.rows;
  // This takes its turns after all the others, which it could not finish before if they went on.
  await get("/c/timemap/link/http://a.test/");
  expect(counts.rows - beforeLeaving).toBeLessThan(20_000);
  expect(errors).toEqual([]);
});

test.for([
  { name: "plain", suffix: () => "" },
  { name: "cache-busted", suffix: (i) => `&cb=${i}` },
])("audit reads the index in linear time when $name images share a path", async ({ suffix }) => {
  const count = 300;
  const records = Array.from({ length: count }, (_, i) => [
    capture(`http://a.test/p${i}`, `<img src="/t.php?id=${i}&_=1"><img src="/t.php?id=${i}&x=2">`),
    capture(`http://a.test/t.php?id=${i}${suffix(i)}`, "GIF89a", { type: "image/gif" }),
  ]);
  const { collection, counts } = await countingRows(records);
  const missing = (await collect(audit(collection))).map(({ url }) => url);
  expect(missing).toHaveLength(count);
  expect(missing.every((url) => url.endsWith("&x=2"))).toBe(true);
  expect(counts.rows).toBeLessThan(10 * count);
});

test("the needs call reads the index in linear time when a page's images share a path", async () => {
  const ids = Array.from({ length: 300 }, (_, i) => i);
  const { store, counts } = await countingRows([
    capture("http://a.test/", ids.map((id) => `<img src="/t.php?id=${id}&x=2">`).join("")),
    ...ids.map((id) => capture(`http://a.test/t.php?id=${id}`, "GIF89a", { type: "image/gif" })),
  ]);
  const { api, idsOf } = await servingApi(store);
  const [id] = await idsOf("http://a.test/");
  const { needs } = await api("needs", { id });
  expect(needs.filter(({ state }) => state === "missing")).toHaveLength(ids.length);
  expect(counts.rows).toBeLessThan(10 * ids.length);
});

test("a loose match among many finds the closest capture, and sees a later ingest", async () => {
  const image = (id, year) =>
    capture(`http://a.test/t.php?id=${id}&cb=${year}`, `${id} ${year}`, {
      type: "image/gif",
      date: `${year}`,
    });
  const { get, store } = await replaying([Array.from({ length: 120 }, (_, i) => image(1, 1971 + i))]);
  expect((await get("/c/19750101im_/http://a.test/t.php?id=1")).text).toBe("1 1975");
  expect((await get("/c/2024im_/http://a.test/t.php?id=2")).status).toBe(404);
  await store.ingest("c", warcFile([image(2, 2024)], "b.warc"));
  expect((await get("/c/2024im_/http://a.test/t.php?id=2")).text).toBe("2 2024");
});
