// Walks the route table, so that a new route cannot be added without showing that it respects a reader's view.
import { createHash } from "node:crypto";
import { once } from "node:events";
import { request as httpRequest } from "node:http";
import { connect as connectTls } from "node:tls";
import { expect, test } from "vitest";
import { readWarc } from "warcsmith";
import { matchPath } from "../../src/server/router.js";
import { ROUTES } from "../../src/server/routes.js";
import { httpBlock, revisit } from "../support/archives.js";
import { ask, capture, replaying } from "../support/replay.js";
import { file } from "../support/system.js";

const HOME = "http://a.org/";
const COPY = "http://a.org/copy";
const STYLE = "http://b.org/s.css";
const SECRET = "http://secret.example/page";
const SECRET_HTML = '<title>Classified</title><p>The harbour plan<a href="http://spy.example/">contact</a>';
const SECRET_DIGEST = `sha1:${createHash("sha1").update(SECRET_HTML).digest("hex")}`;

const styleOf = (date, options) => capture(STYLE, `/* ${date} */`, { date, type: "text/css", ...options });
const VISIBLE = [
  capture(HOME, `<title>Home</title><p>The harbour<img src="${SECRET}">`, { date: "2020" }),
  revisit(httpBlock(""), {
    url: COPY,
    fields: {
      "WARC-Date": "2022-01-01T00:00:00Z",
      "WARC-Payload-Digest": SECRET_DIGEST,
      "WARC-Refers-To-Target-URI": SECRET,
    },
  }),
  styleOf("2020"),
  styleOf("2022", { status: 304 }),
  styleOf("2023"),
];
// One is the only capture of its host and the original of a revisit. The other is one version among several.
const HIDDEN = [
  capture(SECRET, SECRET_HTML, { date: "2021", fields: { "WARC-Payload-Digest": SECRET_DIGEST } }),
  styleOf("2021"),
];

const RESTRICTED_READER = {
  permissions: ["list", "read"],
  maySee: ({ timestamp }) => !timestamp.startsWith("2021"),
};

const VISIT_HOST = "20210101000000-c.localhost";
const IN_FRAME = { "Sec-Fetch-Dest": "iframe" };

/** A sample request whose answer depends on a hidden capture. */
const revealing = (origin, path, headers) => ({ origin, path, headers, dependsOnHidden: true });
/** A sample request of a route whose answer depends on no capture. */
const neutral = (origin, path, headers) => ({ origin, path, headers, dependsOnHidden: false });
const apiCall = (call) => revealing("management", `/_/api/c/${call}`);

function sampleRequests(ids) {
  return [
    revealing("management", "/_/api/collections"),
    apiCall("summary"),
    apiCall("pages"),
    apiCall("resolve?q=secret.example"),
    apiCall("captures"),
    apiCall("captures?from=2021&to=2021"),
    apiCall(`history?url=${STYLE}`),
    apiCall("history?url=secret.example/similar"),
    apiCall("search?q=classified"),
    apiCall("search?q=harbour"),
    apiCall("search?q=harbour&host=a.org"),
    apiCall("graph"),
    apiCall(`record?id=${ids.secret}`),
    apiCall(`record?id=${ids.copy}`),
    apiCall(`digests?id=${ids.copy}`),
    apiCall(`needs?id=${ids.home}`),
    apiCall(`diff?a=${ids.home}&b=${ids.secret}`),
    apiCall(`payload?id=${ids.copy}`),
    apiCall(`payload?id=${ids.notModified}`),
    apiCall(`record.warc?id=${ids.secret}`),
    apiCall("export?url=a.org/*"),
    apiCall("export?url=b.org/*&from=2022"),
    apiCall("export?q=harbour"),
    neutral("management", "/_/api/c/unknown"),
    revealing("management", "/c/cdx?url=*"),
    revealing("management", `/c/cdx?url=${COPY}&resolveRevisits=true`),
    revealing("management", "/c/cdx?url=*.secret.example&showNumPages=true"),
    neutral("management", "/"),
    neutral("management", "/_/assets/ui.css"),
    neutral("management", "/c/"),
    neutral("management", "/c/_/search?q=classified"),
    neutral("management", `/c/*/${SECRET}`),
    revealing("management", `/c/cdx/search/cdx?url=${STYLE}&closest=2021&limit=2`),
    revealing("management", `/c/timemap/link/${STYLE}`),
    revealing("management", `/c/timemap/json/${STYLE}`),
    revealing("management", `/c/timemap/cdxj/${SECRET}`),
    revealing("management", `/_/neighbours/c/20200101/${STYLE}`),
    revealing("management", `/c/2021/${SECRET}`),
    revealing("management", `/c/2021/${SECRET}`, { "Sec-Fetch-Dest": "document" }),
    revealing("management", `/c/2021cs_/${STYLE}?_=1`),
    revealing("management", `/c/id_/${COPY}`),
    revealing("management", `/c/${SECRET}`),
    neutral("content", "/c/2021mp_/__warcsmith/banner.css"),
    revealing("content", `/c/2021mp_/${SECRET}`, IN_FRAME),
    revealing("content", "/c/2021mp_/http://secret.example/similar", IN_FRAME),
    neutral("content", "/"),
    neutral("visit", "/__warcsmith/ping"),
    revealing("visit", `/__warcsmith/neighbours/${SECRET}`),
    neutral("visit", "/__warcsmith/banner.css"),
    neutral("visit", `/${SECRET}`),
    neutral("site", "/__warcsmith/banner.css"),
    revealing("site", "/page", IN_FRAME),
    revealing("proxy", SECRET),
    revealing("proxy", COPY),
  ];
}

/** Serves the files, and returns a function that sends a sample request to the right origin. */
async function sampling(files, options) {
  const served = await replaying(files, options);
  const banner = await served.get(`/c/2020/${HOME}`, { headers: { "Sec-Fetch-Dest": "document" } });
  const [contentOrigin] = banner.headers["content-security-policy"].match(/(?<=frame-src )http:\/\/[^/]+/);
  const hosts = { visit: VISIT_HOST, site: `secret.example.h.${VISIT_HOST}` };
  const send = ({ origin, path, headers }) =>
    ask(origin === "content" ? contentOrigin : served.url, path, {
      headers: origin in hosts ? { ...headers, Host: hosts[origin] } : headers,
    });
  return { ...served, send };
}

async function idsIn({ get }) {
  const { captures } = JSON.parse((await get("/_/api/c/captures")).text);
  const idOf = (url) => captures.find((item) => item.url === url).id;
  const notModified = captures.find(({ status }) => status === 304).id;
  return { home: idOf(HOME), copy: idOf(COPY), secret: idOf(SECRET), notModified };
}

/** An answer without what differs between two servers anyway: ports, the file's size and an export's own header. */
async function comparable({ status, headers, bytes, text }) {
  const normalize = (value) => value?.replace(/(?<=(?:127\.0\.0\.1|localhost):)\d+|(?<="size":)\d+/g, "N");
  if (headers["content-type"] !== "application/gzip")
    return {
      status,
      location: normalize(headers.location),
      link: normalize(headers.link),
      text: normalize(text),
    };
  const records = [];
  for await (const { type, url, date } of readWarc(bytes)) {
    if (type !== "warcinfo") records.push({ type, url, date });
  }
  return { status, records };
}

test("there is a sample request for every row of the route table", () => {
  const rows = Object.entries(ROUTES).flatMap(([origin, routes]) =>
    routes.map(({ path }) => `${origin} ${path}`),
  );
  const sampledRows = sampleRequests({}).map(
    ({ origin, path }) => `${origin} ${matchPath(origin, path).routes[0].path}`,
  );
  expect(new Set(sampledRows)).toEqual(new Set(rows));
});

test("on every route, a hidden capture looks as if it had never been ingested", async () => {
  // The hidden records come last, so the others have the same offsets and ids in both collections.
  const owner = await sampling([[...VISIBLE, ...HIDDEN]]);
  const restricted = await sampling(owner.store, { identify: () => RESTRICTED_READER });
  const neverIngested = await sampling([VISIBLE]);
  for (const sample of sampleRequests(await idsIn(owner))) {
    const label = `${sample.origin} ${sample.path}`;
    const expected = await comparable(await neverIngested.send(sample));
    expect(await comparable(await restricted.send(sample)), label).toEqual(expected);
    // This shows that the sample would notice a leak.
    const ownersAnswer = await comparable(await owner.send(sample));
    if (sample.dependsOnHidden) expect(ownersAnswer, label).not.toEqual(expected);
    else expect(ownersAnswer, label).toEqual(expected);
  }
  expect(restricted.errors).toEqual([]);
});

test("every route that needs a permission refuses a reader who lacks it", async () => {
  let permissions = ["list", "read"];
  const { send } = await sampling([VISIBLE], { identify: () => ({ permissions }) });
  permissions = [];
  for (const sample of sampleRequests({})) {
    const [{ permission }] = matchPath(sample.origin, sample.path).routes;
    const { status } = await send(sample);
    if (permission === "none") expect(status, sample.path).not.toBe(403);
    else expect(status, sample.path).toBe(403);
  }
});

test("a request inside a proxy tunnel has the identity of the CONNECT request", async () => {
  const identify = ({ headers }) => (headers["x-reader"] === "restricted" ? RESTRICTED_READER : undefined);
  const { url, server } = await replaying([[capture("https://a.org/", "page", { date: "2021" })]], {
    identify,
  });
  const ca = await server.certificate();
  async function statusLineFor(reader) {
    const connect = httpRequest(url, {
      method: "CONNECT",
      path: "a.org:443",
      headers: { "X-Reader": reader },
    });
    const [, socket] = await once(connect.end(), "connect");
    const tunnel = connectTls({ socket, ca, servername: "a.org" });
    tunnel.write("GET / HTTP/1.1\r\nHost: a.org\r\nConnection: close\r\n\r\n");
    return String(Buffer.concat(await tunnel.toArray())).split("\r\n")[0];
  }
  expect(await statusLineFor("owner")).toBe("HTTP/1.1 200 OK");
  expect(await statusLineFor("restricted")).toBe("HTTP/1.1 404 Not Found");
});

test("CDX pages count only the captures that the reader may see", async () => {
  const records = Array.from({ length: 6200 }, (_, i) =>
    capture(`http://a.org/${i}`, "", { type: "image/gif", date: i % 2 === 0 ? "2020" : "2021" }),
  );
  const { get } = await replaying([file(Buffer.concat(records))], { identify: () => RESTRICTED_READER });
  const linesOf = async (query) =>
    (await get(`/c/cdx/search/cdx?url=a.org/*&pageSize=1&${query}`)).text.trim().split("\n");
  expect(await linesOf("showNumPages=true")).toEqual(["2"]);
  expect(await linesOf("page=0")).toHaveLength(3000);
  expect(await linesOf("page=1")).toHaveLength(100);
});

test("a method that a path does not take gets 405 and the allowed methods", async () => {
  const { get } = await replaying([VISIBLE]);
  for (const path of ["/_/api/collections", "/_/api/c/summary", "/c/cdx?url=a.org", "/c/"])
    expect(await get(path, { method: "POST" }), path).toMatchObject({
      status: 405,
      headers: { allow: "GET, HEAD" },
    });
});
