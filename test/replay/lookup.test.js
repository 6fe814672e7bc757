import { createHash } from "node:crypto";
import { readFileSync, statSync, utimesSync, writeFileSync } from "node:fs";
import { connect } from "node:net";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { chunked, flipped, gzip, httpBlock, noise, record, request, revisit } from "../support/archives.js";
import { ask, capture, newStore, replaying, serveCommand, warcFile } from "../support/replay.js";
import { folder, onPath, need, run } from "../support/system.js";

const HOME = "http://example.com/";
const raw = (url, time = "2024") => `/c/${time}id_/${url}`;
const moved = (from, to, options) =>
  capture(from, "", { status: 301, headers: [`Location: ${to}`], ...options });
const sha1 = (body) => `sha1:${createHash("sha1").update(body).digest("hex")}`;

test("the closest capture in time is served, among few or many", async () => {
  const years = Array.from({ length: 40 }, (_, i) => 1980 + i);
  const { get } = await replaying([
    years.map((year) => capture(HOME, `${year}`, { date: `${year}` })),
    [2001, 2011].map((year) => capture(`${HOME}few`, `${year}`, { date: `${year}` })),
  ]);
  const texts = (url, times) => Promise.all(times.map(async (time) => (await get(raw(url, time))).text));
  expect(await texts(HOME, ["1", "1900", "199906", "199908", "2005", "20070101000000", "3"])).toEqual([
    "2000",
    "1980",
    "1999",
    "2000",
    "2006",
    "2007",
    "2019",
  ]);
  expect(await texts(`${HOME}few`, ["2004", "2006", ""])).toEqual(["2001", "2011", "2011"]);
});

test("the exact URL comes before others with its key", async () => {
  const { get } = await replaying([
    [
      capture(`${HOME}Page`, "upper", { date: "2000" }),
      capture(`${HOME}page`, "lower"),
      capture("https://www.example.com/Page", "www"),
    ],
  ]);
  expect((await get(raw(`${HOME}Page`))).text).toBe("upper");
  expect(await get(raw("https://example.com/Page"))).toMatchObject({
    text: "www",
    headers: { "x-warcsmith-match": "key" },
  });
});

test("redirects among http, https and www never loop", async () => {
  const urls = [
    "http://example.com/a",
    "https://example.com/a",
    "https://www.example.com/a",
    "https://example.com/a/",
  ];
  const step = fc.tuple(fc.nat(3), fc.option(fc.nat(3), { freq: 4 }), fc.integer({ min: 2020, max: 2024 }));
  const store = newStore();
  const { get } = await replaying(store);
  let serial = 0;
  await fc.assert(
    fc.asyncProperty(fc.array(step, { minLength: 1, maxLength: 7 }), async (steps) => {
      const name = `c${serial++}`;
      await store.ingest(
        name,
        warcFile(
          steps.map(([from, to, year]) =>
            to === null
              ? capture(urls[from], "page", { date: `${year}` })
              : moved(urls[from], urls[to], { date: `${year}` }),
          ),
        ),
      );
      for (const start of urls) {
        const browse = (url) =>
          get(url, {
            headers: {
              "Sec-Fetch-Dest": "document",
              "Accept-Datetime": "2022",
              "Proxy-Authorization": `Basic ${btoa(`${name}:`)}`,
            },
          });
        let answer = await browse(start);
        for (let hops = 0; answer.headers.location; answer = await browse(answer.headers.location))
          expect(++hops).toBeLessThan(6);
        expect(answer.status).toBe(steps.some(([, to]) => to === null) ? 200 : 404);
      }
    }),
    { numRuns: 60 },
  );
});

test("revisits are resolved across files, by URL, by digest alone, and after 304", async () => {
  const again = (url, fields, block = httpBlock("", ["Content-Type: text/html", "X-Visit: second"])) =>
    revisit(block, { url, fields: { "WARC-Payload-Digest": sha1("body"), ...fields } });
  const zipped = gzip("body");
  const { get } = await replaying([
    [
      again(HOME),
      again("http://other.example/", { "WARC-Refers-To-Target-URI": HOME }),
      again(`${HOME}unnamed`),
      again(`${HOME}headless`, { "WARC-Refers-To-Target-URI": HOME }, ""),
      again(
        `${HOME}304`,
        {
          "WARC-Payload-Digest": null,
          "WARC-Profile": "http://netpreserve.org/warc/1.1/revisits/server-not-modified",
        },
        httpBlock("", [], "HTTP/1.1 304 Not Modified"),
      ),
      again(`${HOME}orphan`, { "WARC-Payload-Digest": sha1("lost") }),
    ],
    [
      capture(HOME, "body", { date: "2001" }),
      capture(HOME, "other", { date: "2002" }),
      capture(`${HOME}304`, zipped, { date: "2001", headers: ["Content-Encoding: gzip"] }),
    ],
  ]);
  for (const url of [HOME, "http://other.example/", `${HOME}unnamed`, `${HOME}headless`, `${HOME}304`])
    expect(await get(url), url).toMatchObject({
      status: 200,
      text: "body",
      headers: { "content-type": "text/html", "memento-datetime": "Mon, 06 May 2024 07:08:09 GMT" },
    });
  expect((await get(HOME)).headers["x-visit"]).toBe("second");
  expect((await get(`${HOME}orphan`)).status).toBe(404);
});

test("a POST is matched by its body", async () => {
  const post = (body, answer) => [
    capture(HOME, answer),
    request(httpBlock(body, ["Content-Type: application/json"], "POST / HTTP/1.1"), { url: HOME }),
  ];
  const bodies = ['{"q":"a"}', '{"q":"A"}', "[1]", "[2]"];
  const { get } = await replaying([bodies.map((body) => post(body, `to ${body}`))]);
  const send = (body) => get(HOME, { method: "POST", body, headers: { "Content-Type": "application/json" } });
  for (const body of bodies) expect((await send(body)).text).toBe(`to ${body}`);
  for (const body of ['{"q":"b"}', "[3]", "garbage"]) expect((await send(body)).status, body).toBe(404);
  expect((await get(HOME)).status).toBe(404);
  expect((await send('{ "q": "a" }')).headers["x-warcsmith-match"]).toBe("key");
  expect(JSON.parse((await get(`/_/neighbours/c/2024/${HOME}`)).text).current.url).toBe(HOME);
});

test("a redirect that sets a cookie and comes back gives way to the page", async () => {
  const { get } = await replaying([
    [
      moved(HOME, `${HOME}set`),
      moved(`${HOME}set`, HOME),
      capture(HOME, "page", { date: "2024-01-01T00:00:02" }),
    ],
  ]);
  expect((await get(raw(HOME, "2023"))).text).toBe("page");
  expect((await get(raw(`${HOME}set`, "2023"))).status).toBe(301);
});

test("a URL without a scheme stands for both", async () => {
  const { get } = await replaying([
    [capture(HOME, "old", { date: "2005" }), capture("https://example.com/", "new")],
  ]);
  expect((await get(raw("example.com/"))).text).toBe("new");
  expect((await get(raw("example.com", "2006"))).text).toBe("old");
  expect((await get("/c/example.com/")).headers.location).toMatch(/2024\d+\/https:/);
});

test("cache-busters are ignored for a page's parts, and never for pages", async () => {
  const urls = [
    "app.js?v=1",
    "api?id=1&_=1700000000000",
    "thread?t=1",
    "thumb.jpg?id=1",
    "film.mp4?q=1",
    "maps?api_key=masked",
  ];
  const { get } = await replaying([urls.map((url) => capture(HOME + url, url))]);
  const as = async (destination, url) =>
    (await get(HOME + url, { headers: { "Sec-Fetch-Dest": destination } })).status;
  for (const url of ["app.js?v=2", "app.js", "api?_=1800000000000&id=1", "api?id=1"]) {
    expect(await as("empty", url), url).toBe(200);
    expect(await as("document", url), url).toBe(404);
    expect(await as("iframe", url), url).toBe(404);
  }
  for (const url of ["api?id=2&_=1700000000000", "thread?t=2", "thumb.jpg?id=2", "thumb.jpg", "film.mp4?q=2"])
    expect(await as("video", url), url).toBe(404);
  expect(await as("video", "film.mp4?q=1&player=x")).toBe(200);
  expect(await as("script", "maps?api_key=abc")).toBe(200);
});

test("ranges are served from whole bodies, from large ones and from pieces", async () => {
  const small = noise(1000);
  const large = noise(17_000_000);
  const piece = (url, from, to, stored = to) =>
    capture(url, small.subarray(from, stored), {
      status: 206,
      headers: [`Content-Range: bytes ${from}-${to - 1}/1000`],
    });
  const { get } = await replaying([
    [
      capture(`${HOME}plain`, small),
      capture(`${HOME}chunked`, chunked(small), { headers: ["Transfer-Encoding: chunked"] }),
      piece(`${HOME}pieces`, 600, 1000),
      piece(`${HOME}pieces`, 0, 1000, 400),
      piece(`${HOME}pieces`, 300, 700),
      piece(`${HOME}gap`, 100, 200),
    ],
    warcFile(
      [
        capture(`${HOME}large`, large),
        capture(`${HOME}large-chunked`, chunked(large, 1 << 20), { headers: ["Transfer-Encoding: chunked"] }),
      ],
      "large.warc",
    ),
  ]);
  const range = (name, text) => get(raw(HOME + name), { headers: { Range: `bytes=${text}` } });
  for (const name of ["plain", "chunked", "pieces", "large", "large-chunked"]) {
    const body = name.startsWith("large") ? large : small;
    expect((await get(raw(HOME + name))).bytes.equals(body), name).toBe(true);
    for (const [text, from, to] of [
      ["350-649", 350, 650],
      ["-10", body.length - 10, body.length],
      [`${body.length - 5}-`, body.length - 5, body.length],
    ])
      expect(await range(name, text)).toMatchObject({
        status: 206,
        bytes: body.subarray(from, to),
        headers: { "content-range": `bytes ${from}-${to - 1}/${body.length}` },
      });
    expect((await range(name, `${body.length}-`)).status).toBe(416);
  }
  expect((await range("gap", "150-")).bytes).toEqual(small.subarray(150, 200));
  expect((await range("gap", "0-")).status).toBe(404);
  expect((await get(raw(`${HOME}gap`))).status).toBe(404);
});

test("id_ gives the payload as archived, and an archived 404 is told from a missing one", async () => {
  const zipped = gzip('<a href="http://example.com/">');
  const { get, url } = await replaying([
    [
      capture(HOME, chunked(zipped), {
        headers: ["Content-Encoding: gzip", "Transfer-Encoding: chunked", "Set-Cookie: a=b"],
      }),
      capture(`${HOME}stale`, "plain", { headers: ["Content-Encoding: gzip", "Content-Length: 999"] }),
      capture(`${HOME}404`, "their words", { status: 404 }),
      moved(`${HOME}old`, "//other.example/new"),
      record({ url: "urn:screenshot:x", block: "png", fields: { "Content-Type": "image/png" } }),
    ],
  ]);
  const home = await get(raw(HOME));
  expect(home).toMatchObject({
    bytes: zipped,
    headers: { "content-encoding": "gzip", "x-archive-orig-set-cookie": "a=b" },
  });
  expect(home.headers["set-cookie"]).toBeUndefined();
  expect(await (await fetch(url + raw(`${HOME}stale`))).text()).toBe("plain");
  expect((await get(`/c/2024/${HOME}`)).text).toBe(`<a href="${url}/c/2024/${HOME}">`);
  expect(await get(raw(`${HOME}404`))).toMatchObject({
    status: 404,
    text: "their words",
    headers: { "memento-datetime": expect.any(String) },
  });
  expect((await get(raw(`${HOME}none`))).headers["memento-datetime"]).toBeUndefined();
  expect((await get(raw(`${HOME}old`))).headers.location).toBe(url + raw("http://other.example/new"));
  expect(await get(raw("urn:screenshot:x"))).toMatchObject({
    text: "png",
    headers: { "content-type": "image/png" },
  });
  for (const spelling of ["example.com", "http:/example.com/", "http%3A//example.com/"])
    expect((await get(raw(spelling))).bytes).toEqual(zipped);
});

test("a damaged record, an absurd header or a malformed request fails alone", async () => {
  const store = newStore();
  const path = warcFile([
    capture(`${HOME}bad`, noise(500)),
    capture(HOME, "fine", { headers: ["X-Odd: a\0b\rc", "Bad Name: 1", `X-Long: ${"x".repeat(9000)}`] }),
    capture(`${HOME}99`, "", { status: 101 }),
  ]);
  utimesSync(path, 1, 1);
  await store.ingest("c", path, { inPlace: true });
  writeFileSync(path, flipped(readFileSync(path), 300));
  utimesSync(path, 1, 1);
  expect(statSync(path).mtimeMs).toBe(1000);
  const { get, errors, port } = await replaying(store);
  expect(await get(raw(`${HOME}bad`))).toMatchObject({ status: 502, text: expect.not.stringContaining("/") });
  expect(errors).toMatchObject([{ file: path, offset: 0 }]);
  expect((await get(raw(`${HOME}99`))).status).toBe(502);
  for (const target of [
    "/c/2024id_/http://[",
    "/c/%",
    "/%00/",
    "/../c/",
    "http://[/",
    "/_/assets/../../package.json",
    "*",
  ])
    expect(Math.floor((await get(target)).status / 100), target).toBe(4);
  for (const bytes of [
    "\0\0\0",
    "CONNECT nonsense HTTP/1.1\r\n\r\n",
    "CONNECT a:443 HTTP/1.1\r\n\r\n\x16garbage",
    `POST ${HOME} HTTP/1.1\r\nHost: a\r\nContent-Length: 9\r\n\r\nab`,
  ])
    await connect(port, "127.0.0.1")
      .end(bytes)
      [Symbol.asyncIterator]()
      .next()
      .catch(() => {});
  expect((await get(raw(HOME))).text).toBe("fine");
  expect((await get(HOME)).text).toBe("fine");
  expect(errors).toHaveLength(1);
});

test("unknown host names are refused", async () => {
  const { get, port } = await replaying([[capture(HOME)]], { allowedHosts: ["archive.example"] });
  const status = async (host) => (await get(raw(HOME), { headers: { Host: `${host}:${port}` } })).status;
  for (const host of ["localhost", "[::1]", "Archive.Example"]) expect(await status(host), host).toBe(200);
  for (const host of ["evil.example", "localhost.evil.example", "a.localhost", "127.0.0.1.evil.example"])
    expect(await status(host), host).toBe(421);
});

test("curl reads HTTPS through the proxy of serve FILE, at a time", async (context) => {
  need(context, onPath("curl"), "curl");
  const page = (date) =>
    capture("https://example.com/", `<a href="https://example.com/${date}">`, {
      date,
      headers: ["Strict-Transport-Security: max-age=9"],
    });
  const ca = join(folder(), "ca.crt");
  const { url } = await serveCommand([warcFile([page("2020"), page("2024")]), "--save-ca-certificate", ca]);
  const curl = async (...args) =>
    (await run("curl", ["-sSi", "--proxy", url, "--cacert", ca, ...args, "https://example.com/"])).stdout;
  expect(await curl()).toMatch(/X-Archive-Orig-Strict-Transport.*<a href="https:\/\/example.com\/2024">$/s);
  expect(await curl("-H", "Accept-Datetime: Fri, 01 Jan 2021 00:00:00 GMT")).toMatch(
    /Memento-Datetime: Wed, 01 Jan 2020.*2020">$/s,
  );
  expect((await ask(url, "/files/2020id_/https://example.com/")).status).toBe(200);
});

test("the proxy serves one collection at a time", async () => {
  const store = newStore();
  for (const name of ["a", "b"]) await store.ingest(name, warcFile([capture(HOME, name)]));
  const { get } = await replaying(store);
  expect((await get(HOME)).status).toBe(407);
  expect((await get(HOME, { headers: { "Proxy-Authorization": `Basic ${btoa("b:")}` } })).text).toBe("b");
  expect((await (await replaying(store, { proxy: { collection: "a" } })).get(HOME)).text).toBe("a");
});
