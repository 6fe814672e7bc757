import { createHash } from "node:crypto";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { readWarc } from "warcsmith";
import { audit } from "warcsmith/replay";
import { flipped, httpBlock, noise, request, response, revisit } from "../support/archives.js";
import { collect, read } from "../support/read.js";
import { ask, capture, replaying, serveCommand, warcFile } from "../support/replay.js";
import { file, folder, ROOT, serve, warcsmith } from "../support/system.js";

const SAMPLE = join(ROOT, "samples/harbour.warc.gz");

async function calling(files) {
  const served = await replaying(files);
  const raw = (call, params) => served.get(`/_/api/c/${call}?${new URLSearchParams(params)}`);
  const api = async (call, params) => JSON.parse((await raw(call, params)).bytes);
  const idsOf = async (url) => (await api("history", { url })).captures.map(({ id }) => id);
  return { ...served, raw, api, idsOf };
}

test("every bar of the charts leads to just as many captures", async () => {
  const { api } = await calling([SAMPLE]);
  const { captures, days, hosts, mimes, statuses } = await api("summary");
  const filters = [
    days.map(([day]) => ({ from: day, to: day })),
    ...Object.entries({ host: hosts, mime: mimes, status: statuses }).map(([name, counts]) =>
      counts.map(([value]) => ({ [name]: value })),
    ),
  ];
  for (const [i, counts] of [days, hosts, mimes, statuses].entries()) {
    const listed = await Promise.all(
      filters[i].map(async (filter) => (await api("captures", { ...filter, limit: 1000 })).captures.length),
    );
    expect(listed).toEqual(counts.map(([, count]) => count));
    expect(listed.reduce((a, b) => a + b)).toBe(captures);
  }
});

test("a long listing comes in bounded steps that give every capture once", async () => {
  const records = Array.from({ length: 25_000 }, (_, i) =>
    capture(`http://a.org/${i}`, "", { type: "image/gif", status: i % 12_000 ? 200 : 500 }),
  );
  const { api } = await calling([warcFile(records, "a.warc")]);
  const all = async (params) => {
    const steps = [await api("captures", params)];
    while (steps.at(-1).next) steps.push(await api("captures", { ...params, after: steps.at(-1).next }));
    return [steps.length, steps.flatMap(({ captures }) => captures.map(({ url }) => url))];
  };
  expect(await all({ status: 500 })).toEqual([2, ["0", "12000", "24000"].map((i) => `http://a.org/${i}`)]);
  const [steps, urls] = await all({ url: "*.a.org", limit: 1000 });
  expect(steps).toBe(25);
  expect(urls.length).toBe(25_000);
  expect(new Set(urls).size).toBe(25_000);
});

test("what is typed is taken for a URL or for words", async () => {
  const { api } = await calling([
    [
      capture("https://www.a.org/"),
      capture("https://www.a.org/news/1"),
      capture("http://x.xn--bcher-kva.org:81/"),
    ],
  ]);
  for (const [q, kind, url = q] of [
    [" A.org ", "history", "http://A.org"],
    ["http://a.org/news/1#top", "history"],
    ["a.org/File:absent", "history", "http://a.org/File:absent"],
    ["site:a.org", "captures", "*.a.org"],
    ["x.bücher.org:81", "history", "http://x.bücher.org:81"],
    ["a.org/news", "captures", "a.org/news*"],
    ["a.org/*", "captures"],
    ["*.org", "captures"],
    ...["node.js", "3.14", "harb*", "a.org news", "tide site:a.org", '"a.org"', "and/or"].map((words) => [
      words,
      "text",
      null,
    ]),
  ])
    expect(await api("resolve", { q }), q).toEqual({ kind, ...(url && { url }) });
});

test("a history marks changes, also across its pages, and a diff shows them", async () => {
  const version = (date, words) =>
    capture("http://a.org/", `<title>T</title><p>Same<p class=${date}>The pier is ${words} today`, { date });
  const { api, idsOf } = await calling([
    [version("2020", "open"), version("2020", "open"), version("2022", "shut"), version("2023", "shut")],
  ]);
  const first = await api("history", { url: "a.org", limit: 1 });
  const rest = await api("history", { url: "a.org", after: first.next });
  expect([...first.captures, ...rest.captures].map(({ change }) => change)).toEqual([
    "first",
    "same",
    "changed",
    "changed",
  ]);
  const ids = await idsOf("a.org");
  expect((await api("diff", { a: ids[0], b: ids[2] })).changes).toEqual([
    { kind: "same", parts: ["T\nSame"] },
    { kind: "removed", parts: ["The pier is ", "open", " today"] },
    { kind: "added", parts: ["The pier is ", "shut", " today"] },
  ]);
  const kinds = async (more) =>
    (await api("diff", { a: ids[2], b: ids[3], ...more })).changes.map(({ kind }) => kind);
  expect(await kinds()).toEqual(["same"]);
  expect(await kinds({ source: 1 })).toEqual(["removed", "added"]);
});

test("replay answers while a slow query runs", async () => {
  const lines = (seed) => noise(6e6, seed).toString("hex").replace(/.{40}/g, "$&\n");
  const texts = [1, 2].map((seed) =>
    capture("http://a.org/big", lines(seed), { type: "text/css", date: `202${seed}` }),
  );
  const { api, idsOf, get } = await calling([warcFile([...texts, capture("http://a.org/")], "a.warc")]);
  const [a, b] = await idsOf("a.org/big");
  let diff = undefined;
  let replays = 0;
  void api("diff", { a, b }).then((answer) => (diff = answer));
  for (; !diff; replays++) expect((await get("/c/2024id_/http://a.org/")).status).toBe(200);
  expect(diff.isCoarse).toBe(true);
  expect(replays > 20).toBe(true);
});

test("the inspector checks digests, and gives the payload and the record", async () => {
  const svg = "<svg xmlns='http://www.w3.org/2000/svg'><script>alert(1)</script></svg>";
  const wrong = capture('http://a.org/"x\\.svg', svg, {
    type: "image/svg+xml",
    fields: { "WARC-Payload-Digest": `sha1:${"A".repeat(32)}` },
  });
  const { api, raw, idsOf } = await calling([SAMPLE, [wrong]]);
  const verdicts = async (id) => (await api("digests", { id })).checks.map(({ verdict }) => verdict);
  const [original, again] = await idsOf("saltmere.example/visit");
  expect(await api("record", { id: again })).toMatchObject({
    original: { id: original },
    preview: { text: expect.stringContaining("Môle") },
  });
  expect(await verdicts(again)).toEqual(["matches", "matches"]);

  const [{ id }] = (await api("captures", { host: "a.org" })).captures;
  expect(await verdicts(id)).toEqual(["unchecked", "differs"]);
  expect((await raw("record.warc", { id })).bytes).toEqual(wrong);
  expect(await raw("payload", { id })).toMatchObject({
    text: svg,
    headers: {
      "content-disposition": 'attachment; filename="x_.svg"',
      "content-security-policy": expect.stringMatching(/^sandbox/),
    },
  });
});

test("audit lists what pages lack, and crawl takes the list", async () => {
  const origin = await serve((_, reply) => reply.writeHead(200, { "Content-Type": "image/gif" }).end("GIF"));
  const at = (path) => `${origin}/${path}`;
  const html =
    "<link rel=stylesheet href=a.css><img src=had srcset='big 2x'><img src=moved><img src=gone><img src=busy><a href=page>";
  const { store, api, idsOf } = await calling([
    [
      capture(at(""), html),
      capture(at("second"), "<img src=big#part>"),
      capture(at("a.css"), "p { background: url(from-css) }", { type: "text/css" }),
      capture(at("had"), "", { type: "image/gif" }),
      capture(at("moved"), "", { status: 302, headers: ["Location: /target"] }),
      capture(at("gone"), "<img src=of-an-error-page>", { status: 404 }),
      capture(at("busy"), "", { status: 503 }),
    ],
  ]);
  const { needs } = await api("needs", { id: (await idsOf(at("")))[0] });
  expect(needs.map(({ url, state }) => `${url.slice(origin.length)} ${state}`).join()).toBe(
    "/a.css archived,/had archived,/big missing,/target missing,/gone gone,/busy failed,/from-css missing",
  );
  const [list, patch] = ["missing.txt", "patch.warc.gz"].map((name) => join(folder(), name));
  const inStore = (...args) => warcsmith([...args, "--store", store.location, "--name", "c"]);
  expect((await inStore("audit")).lines).toEqual(["big", "target", "busy", "from-css"].map(at));
  await inStore("audit", "-o", list);
  const crawled = await warcsmith(["crawl", "--url-file", list, "-o", patch, "--delay", "0"]);
  expect(crawled.status, crawled.stderr).toBe(0);
  await inStore("ingest", patch);
  expect((await inStore("audit")).lines).toEqual([]);
});

test.for(["warc", "wacz"])("an export as %s has all that replaying it takes", async (format) => {
  const digest = { "WARC-Payload-Digest": `sha1:${"B".repeat(32)}` };
  const post = request("POST /ask HTTP/1.1\r\nContent-Type: text/plain\r\nContent-Length: 1\r\n\r\nq", {
    url: "http://b.org/ask",
    fields: { "WARC-Record-ID": "<urn:q>" },
  });
  const { raw } = await calling([
    [capture("http://a.org/", "the tide", { fields: digest }), capture("http://a.org/other", "other")],
    [
      ...["1", "2"].map((path) =>
        revisit(httpBlock(), {
          url: `http://b.org/${path}`,
          fields: { ...digest, "WARC-Refers-To-Target-URI": "http://a.org/" },
        }),
      ),
      post,
      response(httpBlock("a tide answer"), {
        url: "http://b.org/ask",
        fields: { "WARC-Concurrent-To": "<urn:q>" },
      }),
    ],
  ]);
  for (const params of [{ url: "b.org/*" }, { q: "tide", host: "b.org" }]) {
    const path = file((await raw("export", { ...params, format })).bytes, `out.${format}`);
    expect((await read(path)).records.map(({ type }) => type).sort()).toEqual([
      "request",
      "response",
      "response",
      "revisit",
      "revisit",
      "warcinfo",
    ]);
    const { get } = await replaying([path]);
    expect((await get("/c/2024id_/http://b.org/2")).text).toBe("the tide");
    expect(
      (
        await get("/c/2024id_/http://b.org/ask", {
          method: "POST",
          headers: { "Content-Type": "text/plain" },
          body: "q",
        })
      ).text,
    ).toBe("a tide answer");
  }
});

test("an export that meets a damaged record does not look complete", async () => {
  const records = [1, 2].map((n) => capture(`http://a.org/${n}`, noise(3e5, n), { type: "image/gif" }));
  const { raw, store, errors } = await calling([records]);
  const stored = join(store.location, "c/files/a.warc.gz");
  expect(await collect(readWarc((await raw("export")).bytes))).toHaveLength(3);
  writeFileSync(stored, flipped(readFileSync(stored), 4e5));
  expect(
    await raw("export").then(
      ({ status }) => String(status),
      ({ code }) => code,
    ),
  ).toMatch(/ECONNRESET|502/);
  expect(errors).toHaveLength(1);
});

test("wrong calls get a status and a message", async () => {
  const { raw, get, errors } = await calling([SAMPLE]);
  for (const [call, params, status, message] of [
    ["search", {}, 400, "q is missing"],
    ["search", { q: "a", from: "yesterday" }, 400, "starts with its year"],
    ["search", { q: "a".repeat(1001) }, 400, "at most 1000"],
    ["captures", { limit: 5000 }, 400, "from 1 to 1000"],
    ["record", { id: "x" }, 400, "not one that this server gave"],
    ["record", { id: btoa('["http://a/","20240101000000","../../x",0]') }, 404, "no such capture"],
    ["export", { url: "absent.example/*" }, 404, "nothing to export"],
    ["constructor", {}, 404, "no such call"],
  ]) {
    const reply = await raw(call, params);
    expect(reply.status).toEqual(status);
    expect(JSON.parse(reply.text).message).toContain(message);
  }
  expect((await get("/_/api/collections", { method: "POST" })).status).toBe(405);
  expect((await get("/_/api/collections", { headers: { "Sec-Fetch-Site": "same-site" } })).status).toBe(403);
  expect(errors).toEqual([]);
});

test("serve FILE builds the text index behind replay", async () => {
  const { url } = await serveCommand([SAMPLE]);
  await vi.waitFor(
    async () =>
      expect(JSON.parse((await ask(url, "/_/api/files/search?q=herring")).text).total).toBeGreaterThan(0),
    60_000,
  );
});

test("a history compares across spellings and digest algorithms, and takes a 304 for the capture before it", async () => {
  const sha256 = { "WARC-Payload-Digest": `sha256:${createHash("sha256").update("one").digest("hex")}` };
  const { api, raw } = await calling([
    [
      capture("http://a.org/", "one", { date: "2020" }),
      capture("http://a.org/", "one", { date: "2021", fields: sha256 }),
      capture("http://a.org/", "", { date: "2022", status: 301, headers: ["Location: https://a.org/"] }),
      capture("https://a.org/", "two", { date: "2023" }),
      capture("https://a.org/", "", { date: "2024", status: 304 }),
    ],
  ]);
  const { captures } = await api("history", { url: "a.org" });
  expect(captures.map(({ change }) => change)).toEqual(["first", "same", "first", "changed", "same"]);
  expect(captures[3].previous).toBe(captures[1].id);
  expect((await api("diff", { a: captures[3].id, b: captures[4].id })).changes).toEqual([
    { kind: "same", parts: ["two"] },
  ]);
  const exported = await replaying([file((await raw("export", { from: "2024" })).bytes)]);
  expect((await exported.get("/c/2024id_/https://a.org/")).text).toBe("two");
});

test("a domain's path narrows a list, an address is a host, and a hit that no link shows says so", async () => {
  const urls = ["http://a.org/x/1", "http://b.a.org/x/2", "http://a.org/xy", "http://[2001:db8::1]/"];
  const { api } = await calling([[...urls.map((url) => capture(url, "first")), capture(urls[0], "second")]]);
  const listed = async (params) => [
    ...new Set((await api("captures", params)).captures.map(({ url }) => url)),
  ];
  expect(await listed({ url: "*.a.org/x/*" })).toEqual(urls.slice(0, 2));
  expect(await listed({ url: "*.a.org/xy" })).toEqual([urls[2]]);
  expect(
    await listed({ host: (await api("summary")).hosts.find(([host]) => host.includes(":"))[0] }),
  ).toEqual([urls[3]]);
  const links = async (q) => (await api("search", { q })).hits[0].captures.map(({ hasLink }) => hasLink);
  expect(await links("first")).toEqual([true, true, true, true]);
  expect(await links("second")).toEqual([false]);
});

test("audit looks into each version of a stylesheet", async () => {
  const version = (date, css) => [
    capture("http://a/", "<link rel=stylesheet href=s.css>", { date }),
    capture("http://a/s.css", css, { date, type: "text/css" }),
  ];
  const { store } = await replaying([
    [version("2020", "p { background: url(old) }"), version("2021", "p { background: url(old), url(new) }")],
  ]);
  expect((await collect(audit(await store.collection("c")))).map(({ url }) => url)).toEqual([
    "http://a/old",
    "http://a/new",
  ]);
});
