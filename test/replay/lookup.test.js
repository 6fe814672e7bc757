// Which capture answers a request.
import { createHash } from "node:crypto";
import fc from "fast-check";
import { expect, test } from "vitest";
import { gzip, httpBlock, request, revisit } from "../support/archives.js";
import { capture, newStore, replaying, warcFile } from "../support/replay.js";

const HOME = "http://example.com/";
const rawPath = (url, timestamp = "2024") => `/c/${timestamp}id_/${url}`;
const redirect = (from, to, options) =>
  capture(from, "", { status: 301, headers: [`Location: ${to}`], ...options });
const sha1 = (body) => `sha1:${createHash("sha1").update(body).digest("hex")}`;

test("the capture that is closest in time is served, among few or many", async () => {
  const many = `${HOME}many`;
  const few = `${HOME}few`;
  const years = Array.from({ length: 40 }, (_, i) => String(1980 + i));
  const { get } = await replaying([
    years.map((year) => capture(many, year, { date: year })),
    ["2001", "2011"].map((year) => capture(few, year, { date: year })),
  ]);
  for (const { url, timestamp, servedYear } of [
    { url: many, timestamp: "1", servedYear: "2000" },
    { url: many, timestamp: "1900", servedYear: "1980" },
    { url: many, timestamp: "199906", servedYear: "1999" },
    { url: many, timestamp: "199908", servedYear: "2000" },
    { url: many, timestamp: "2005", servedYear: "2006" },
    { url: many, timestamp: "20070101000000", servedYear: "2007" },
    { url: many, timestamp: "3", servedYear: "2019" },
    { url: few, timestamp: "2004", servedYear: "2001" },
    { url: few, timestamp: "2006", servedYear: "2011" },
    { url: few, timestamp: "", servedYear: "2011" },
  ]) {
    const path = rawPath(url, timestamp);
    expect((await get(path)).text, path).toBe(servedYear);
  }
});

test("the exact URL is preferred to other spellings with the same key", async () => {
  const { get } = await replaying([
    [
      capture(`${HOME}Page`, "upper", { date: "2000" }),
      capture(`${HOME}page`, "lower"),
      capture("https://www.example.com/Page", "www"),
    ],
  ]);
  expect((await get(rawPath(`${HOME}Page`))).text).toBe("upper");
  expect(await get(rawPath("https://example.com/Page"))).toMatchObject({
    text: "www",
    headers: { "x-warcsmith-match": "key" },
  });
});

test("redirects among http, https and www never loop", async () => {
  const spellings = [
    "http://example.com/a",
    "https://example.com/a",
    "https://www.example.com/a",
    "https://example.com/a/",
  ];
  const anyCapture = fc.record({
    url: fc.constantFrom(...spellings),
    redirectsTo: fc.option(fc.constantFrom(...spellings), { freq: 4 }),
    date: fc.integer({ min: 2020, max: 2024 }).map(String),
  });
  const recordOf = ({ url, redirectsTo, date }) =>
    redirectsTo ? redirect(url, redirectsTo, { date }) : capture(url, "page", { date });
  const store = newStore();
  const { get } = await replaying(store);

  /** Follows redirects through the proxy, as a browser would, and returns the last status. */
  async function navigate(collectionName, url) {
    const headers = {
      "Sec-Fetch-Dest": "document",
      "Accept-Datetime": "2022",
      "Proxy-Authorization": `Basic ${btoa(`${collectionName}:`)}`,
    };
    let reply = await get(url, { headers });
    for (let redirects = 1; reply.headers.location; redirects++) {
      expect(redirects).toBeLessThan(6);
      reply = await get(reply.headers.location, { headers });
    }
    return reply.status;
  }

  let collectionCount = 0;
  await fc.assert(
    fc.asyncProperty(fc.array(anyCapture, { minLength: 1, maxLength: 7 }), async (captures) => {
      collectionCount++;
      const name = `c${collectionCount}`;
      await store.ingest(name, warcFile(captures.map(recordOf)));
      const hasPage = captures.some(({ redirectsTo }) => !redirectsTo);
      for (const url of spellings) expect(await navigate(name, url), url).toBe(hasPage ? 200 : 404);
    }),
    { numRuns: 60 },
  );
});

test("revisits are resolved across files, by URL, by digest alone, and after a 304", async () => {
  const revisitAt = (url, fields, block = httpBlock("", ["Content-Type: text/html", "X-Visit: second"])) =>
    revisit(block, { url, fields: { "WARC-Payload-Digest": sha1("body"), ...fields } });
  const notModifiedFields = {
    "WARC-Payload-Digest": null,
    "WARC-Profile": "http://netpreserve.org/warc/1.1/revisits/server-not-modified",
  };
  const { get } = await replaying([
    [
      revisitAt(HOME),
      revisitAt("http://other.example/", { "WARC-Refers-To-Target-URI": HOME }),
      revisitAt(`${HOME}unnamed`),
      revisitAt(`${HOME}headless`, { "WARC-Refers-To-Target-URI": HOME }, ""),
      revisitAt(`${HOME}304`, notModifiedFields, httpBlock("", [], "HTTP/1.1 304 Not Modified")),
      revisitAt(`${HOME}orphan`, { "WARC-Payload-Digest": sha1("lost") }),
    ],
    [
      capture(HOME, "body", { date: "2001" }),
      capture(HOME, "other", { date: "2002" }),
      capture(`${HOME}304`, gzip("body"), { date: "2001", headers: ["Content-Encoding: gzip"] }),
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
  const capturedPost = (body) => [
    capture(HOME, `the answer to ${body}`),
    request(httpBlock(body, ["Content-Type: application/json"], "POST / HTTP/1.1"), { url: HOME }),
  ];
  const bodies = ['{"q":"a"}', '{"q":"A"}', "[1]", "[2]"];
  const { get } = await replaying([bodies.map(capturedPost)]);
  const post = (body) => get(HOME, { method: "POST", body, headers: { "Content-Type": "application/json" } });
  for (const body of bodies) expect((await post(body)).text).toBe(`the answer to ${body}`);
  for (const body of ['{"q":"b"}', "[3]", "garbage"]) expect((await post(body)).status, body).toBe(404);
  expect((await get(HOME)).status).toBe(404);
  expect((await post('{ "q": "a" }')).headers["x-warcsmith-match"]).toBe("key");
  const neighbours = JSON.parse((await get(`/_/neighbours/c/2024/${HOME}`)).text);
  expect(neighbours.current.url).toBe(HOME);
});

test("a redirect that sets a cookie and leads back is skipped in favour of the page", async () => {
  const { get } = await replaying([
    [
      redirect(HOME, `${HOME}set`),
      redirect(`${HOME}set`, HOME),
      capture(HOME, "page", { date: "2024-01-01T00:00:02" }),
    ],
  ]);
  expect((await get(rawPath(HOME, "2023"))).text).toBe("page");
  expect((await get(rawPath(`${HOME}set`, "2023"))).status).toBe(301);
});

test("a URL without a scheme matches both http and https", async () => {
  const { get } = await replaying([
    [capture(HOME, "old", { date: "2005" }), capture("https://example.com/", "new")],
  ]);
  expect((await get(rawPath("example.com/"))).text).toBe("new");
  expect((await get(rawPath("example.com", "2006"))).text).toBe("old");
  expect((await get("/c/example.com/")).headers.location).toMatch(/2024\d+\/https:/);
});

test("cache-busters are ignored for subresources, and never for pages", async () => {
  const capturedPaths = [
    "app.js?v=1",
    "api?id=1&_=1700000000000",
    "thread?t=1",
    "thumb.jpg?id=1",
    "film.mp4?q=1",
    "maps?api_key=masked",
  ];
  const { get } = await replaying([capturedPaths.map((path) => capture(HOME + path))]);
  const statusOf = async (destination, path) =>
    (await get(HOME + path, { headers: { "Sec-Fetch-Dest": destination } })).status;
  for (const path of ["app.js?v=2", "app.js", "api?_=1800000000000&id=1", "api?id=1"]) {
    expect(await statusOf("empty", path), path).toBe(200);
    expect(await statusOf("document", path), path).toBe(404);
    expect(await statusOf("iframe", path), path).toBe(404);
  }
  for (const path of [
    "api?id=2&_=1700000000000",
    "thread?t=2",
    "thumb.jpg?id=2",
    "thumb.jpg",
    "film.mp4?q=2",
  ])
    expect(await statusOf("video", path), path).toBe(404);
  expect(await statusOf("video", "film.mp4?q=1&player=x")).toBe(200);
  expect(await statusOf("script", "maps?api_key=abc")).toBe(200);
});
