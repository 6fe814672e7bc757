// The calls of the JSON API that list, search and inspect captures.
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { ask, capture, serveCommand, servingApi, warcFile } from "../support/replay.js";
import { ROOT } from "../support/system.js";

const SAMPLE = join(ROOT, "samples/harbour.warc.gz");

test("each count of a summary is the number of captures that its filter lists", async () => {
  const { api } = await servingApi([SAMPLE]);
  const summary = await api("summary");
  for (const { counts, filterFor } of [
    { counts: summary.days, filterFor: (day) => ({ from: day, to: day }) },
    { counts: summary.hosts, filterFor: (host) => ({ host }) },
    { counts: summary.mimes, filterFor: (mime) => ({ mime }) },
    { counts: summary.statuses, filterFor: (status) => ({ status }) },
  ]) {
    let total = 0;
    for (const [value, count] of counts) {
      const { captures } = await api("captures", { ...filterFor(value), limit: 1000 });
      expect(captures, value).toHaveLength(count);
      total += count;
    }
    expect(total).toBe(summary.captures);
  }
});

test("a long list comes in bounded pages that give every capture once", async () => {
  const records = Array.from({ length: 25_000 }, (_, i) =>
    capture(`http://a.org/${i}`, "", { type: "image/gif", status: i % 12_000 === 0 ? 500 : 200 }),
  );
  const { api } = await servingApi([warcFile(records, "a.warc")]);
  async function listAll(parameters) {
    const pages = [await api("captures", parameters)];
    while (pages.at(-1).next) pages.push(await api("captures", { ...parameters, after: pages.at(-1).next }));
    return { pageCount: pages.length, urls: pages.flatMap(({ captures }) => captures.map(({ url }) => url)) };
  }
  expect(await listAll({ status: 500 })).toEqual({
    pageCount: 2,
    urls: ["http://a.org/0", "http://a.org/12000", "http://a.org/24000"],
  });
  const { pageCount, urls } = await listAll({ url: "*.a.org", limit: 1000 });
  expect(pageCount).toBe(25);
  expect(urls).toHaveLength(25_000);
  expect(new Set(urls).size).toBe(25_000);
});

test("a list can be narrowed by a path within a domain, and by a host that is an IPv6 address", async () => {
  const urls = ["http://a.org/x/1", "http://b.a.org/x/2", "http://a.org/xy", "http://[2001:db8::1]/"];
  const { api } = await servingApi([urls.map((url) => capture(url))]);
  const listedUrls = async (parameters) => (await api("captures", parameters)).captures.map(({ url }) => url);
  expect(await listedUrls({ url: "*.a.org/x/*" })).toEqual(["http://a.org/x/1", "http://b.a.org/x/2"]);
  expect(await listedUrls({ url: "*.a.org/xy" })).toEqual(["http://a.org/xy"]);
  const [address] = (await api("summary")).hosts.find(([host]) => host.includes(":"));
  expect(await listedUrls({ host: address })).toEqual(["http://[2001:db8::1]/"]);
});

test("a search result says whether a permanent link replays each of its captures", async () => {
  const urls = ["http://a.org/x/1", "http://b.a.org/x/2", "http://a.org/xy", "http://[2001:db8::1]/"];
  // The last capture has the same URL and second as the first, so a link cannot choose it.
  const { api } = await servingApi([
    [...urls.map((url) => capture(url, "first")), capture(urls[0], "second")],
  ]);
  const capturesWith = async (q) => (await api("search", { q })).hits[0].captures;
  expect(await capturesWith("first")).toMatchObject(urls.map(() => ({ hasLink: true })));
  expect(await capturesWith("second")).toMatchObject([{ hasLink: false }]);
});

test("typed text is resolved to a URL, a pattern or words", async () => {
  const urls = ["https://www.a.org/", "https://www.a.org/news/1", "http://x.xn--bcher-kva.org:81/"];
  const { api } = await servingApi([urls.map((url) => capture(url))]);
  for (const { q, ...expected } of [
    { q: " A.org ", kind: "history", url: "http://A.org" },
    { q: "http://a.org/news/1#top", kind: "history", url: "http://a.org/news/1#top" },
    { q: "a.org/File:absent", kind: "history", url: "http://a.org/File:absent" },
    { q: "site:a.org", kind: "captures", url: "*.a.org" },
    { q: "x.bücher.org:81", kind: "history", url: "http://x.bücher.org:81" },
    { q: "a.org/news", kind: "captures", url: "a.org/news*" },
    { q: "a.org/*", kind: "captures", url: "a.org/*" },
    { q: "*.org", kind: "captures", url: "*.org" },
  ])
    expect(await api("resolve", { q }), q).toEqual(expected);
  for (const q of ["node.js", "3.14", "harb*", "a.org news", "tide site:a.org", '"a.org"', "and/or"])
    expect(await api("resolve", { q }), q).toEqual({ kind: "text" });
});

test("the inspector shows a revisit's original, and checks the payload digest against it", async () => {
  const { api, idsOf } = await servingApi([SAMPLE]);
  const [originalId, revisitId] = await idsOf("saltmere.example/visit");
  expect(await api("record", { id: revisitId })).toMatchObject({
    original: { id: originalId },
    preview: { text: expect.stringContaining("Môle") },
  });
  expect((await api("digests", { id: revisitId })).checks).toMatchObject([
    { of: "block", verdict: "matches" },
    { of: "payload", verdict: "matches" },
  ]);
});

test("the inspector reports a wrong digest, and offers the record and a harmless payload for download", async () => {
  const svg = "<svg xmlns='http://www.w3.org/2000/svg'><script>alert(1)</script></svg>";
  const record = capture('http://a.org/"x\\.svg', svg, {
    type: "image/svg+xml",
    fields: { "WARC-Payload-Digest": `sha1:${"A".repeat(32)}` },
  });
  const { api, call } = await servingApi([[record]]);
  const [{ id }] = (await api("captures", { host: "a.org" })).captures;
  expect((await api("digests", { id })).checks).toMatchObject([
    { of: "block", verdict: "unchecked" },
    { of: "payload", verdict: "differs" },
  ]);
  expect((await call("record.warc", { id })).bytes).toEqual(record);
  expect(await call("payload", { id })).toMatchObject({
    text: svg,
    headers: {
      "content-disposition": 'attachment; filename="x_.svg"',
      "content-security-policy": expect.stringMatching(/^sandbox/),
    },
  });
});

test("an invalid call gets a status and a message, and is not logged as a fault", async () => {
  const { call, errors } = await servingApi([SAMPLE]);
  const idOutsideCollection = btoa('["http://a/","20240101000000","../../x",0]');
  for (const { name, parameters, status, message } of [
    { name: "search", parameters: {}, status: 400, message: "q is missing" },
    {
      name: "search",
      parameters: { q: "a", from: "yesterday" },
      status: 400,
      message: "starts with its year",
    },
    { name: "search", parameters: { q: "a".repeat(1001) }, status: 400, message: "at most 1000" },
    { name: "captures", parameters: { limit: 5000 }, status: 400, message: "from 1 to 1000" },
    { name: "record", parameters: { id: "x" }, status: 400, message: "not one that this server gave" },
    { name: "record", parameters: { id: idOutsideCollection }, status: 404, message: "no such capture" },
    { name: "export", parameters: { url: "absent.example/*" }, status: 404, message: "nothing to export" },
    { name: "constructor", parameters: {}, status: 404, message: "no such call" },
  ]) {
    const reply = await call(name, parameters);
    expect(reply.status, message).toBe(status);
    expect(JSON.parse(reply.text).message).toContain(message);
  }
  expect(errors).toEqual([]);
});

test("serve FILE builds the text index in the background", async () => {
  const { url } = await serveCommand([SAMPLE]);
  await vi.waitFor(async () => {
    const { total } = JSON.parse((await ask(url, "/_/api/files/search?q=herring")).text);
    expect(total).toBeGreaterThan(0);
  }, 60_000);
});
