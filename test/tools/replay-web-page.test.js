// Replays our WACZ packages in the real ReplayWeb.page, which is the viewer that most people open them with.
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { createWacz } from "warcsmith";
import { PEERS } from "../../scripts/peers.js";
import { openTab } from "../support/replay.js";
import { folder, need, ranges, serve } from "../support/system.js";
import { exchange, revisitOf } from "./wacz-support.js";

const HOME = "https://site.test/";
const VIEWER = `<!doctype html><script src="/ui.js"></script>
  <replay-web-page source="/site.wacz" url="${HOME}" embed="replayonly" style="display: block; height: 90vh">`;

/** Packs some records, opens the package's home page, and returns a function that fetches from inside that page. */
async function replayed(context, records) {
  need(context, existsSync(join(PEERS.replayWebPage, "sw.js")), "ReplayWeb.page");
  const path = join(folder(), "site.wacz");
  const home = exchange(HOME, "<html><body><h1>Home</h1></body></html>", { answerType: "text/html" });
  await createWacz(Buffer.concat([home, ...records]), path);
  const scripts = { "/ui.js": "ui.js", "/replay/sw.js": "sw.js" };
  const origin = await serve((request, reply) => {
    const { pathname } = new URL(request.url, "http://localhost");
    if (pathname === "/site.wacz") return ranges(readFileSync(path))(request, reply);
    if (pathname === "/") return reply.writeHead(200, { "Content-Type": "text/html" }).end(VIEWER);
    if (!scripts[pathname]) return reply.writeHead(404).end();
    const script = readFileSync(join(PEERS.replayWebPage, scripts[pathname]));
    return reply.writeHead(200, { "Content-Type": "text/javascript" }).end(script);
  });
  const { page } = await openTab(context);
  const [frame] = await Promise.all([
    page.waitForEvent("framenavigated", {
      predicate: (each) => each.url().endsWith(`mp_/${HOME}`),
      timeout: 60_000,
    }),
    page.goto(origin),
  ]);
  await frame.waitForSelector("h1");
  return (url, { method, type, body } = {}) =>
    frame.evaluate(
      async ([target, init]) => {
        const answer = await fetch(target, init);
        return answer.ok ? answer.text() : answer.status;
      },
      [url, { method, body, headers: type && { "Content-Type": type } }],
    );
}

const FORM = "application/x-www-form-urlencoded";
const JSON_TYPE = "application/json";
const multipart = (value) => `--b\r\nContent-Disposition: form-data; name="q"\r\n\r\n${value}\r\n--b--\r\n`;
const graphQl = (id) => JSON.stringify({ query: `{ ${"field ".repeat(1000)}}`, variables: { id } });

/** The requests to each path differ only in their bodies. */
const BODIES = {
  form: [
    FORM,
    "q=one",
    "q=two",
    "q=1%2B1",
    "q=1+1",
    "q=%23a",
    "q=%23b",
    "q=100%25+sure",
    "q=caf%C3%A9",
    "q=a%26b",
  ],
  json: [
    JSON_TYPE,
    '{"q":"one"}',
    '{"q":"one","page":2}',
    '{"q":"one","page":3,"after":""}',
    '{"q":"été"}',
    "[1,2]",
    "[3]",
  ],
  graphql: [JSON_TYPE, graphQl("first"), graphQl("second")],
  text: ["text/plain", '{"q":"one"}', '{"q":"two"}'],
  multipart: ["multipart/form-data; boundary=b", multipart("one"), multipart("two")],
  xml: ["application/xml", "<q>one</q>", "<q>two</q>"],
};

test("each request gets its own answer", { timeout: 120_000 }, async (context) => {
  const requests = Object.entries(BODIES).flatMap(([name, [type, ...bodies]]) =>
    bodies.map((body) => ({ url: HOME + name, method: "POST", type, body })),
  );
  requests.push(
    { url: `${HOME}json`, method: "GET" },
    { url: `${HOME}json`, method: "PUT", type: JSON_TYPE, body: '{"q":"one"}' },
    { url: `${HOME}search?lang=en`, method: "POST", type: FORM, body: "q=one" },
    { url: `${HOME}search?lang=en`, method: "GET" },
    { url: `${HOME}empty`, method: "POST", type: FORM, body: "" },
  );
  const fetchInPage = await replayed(context, [
    ...requests.map((request, index) => exchange(request.url, `answer ${index}`, request)),
    exchange(`${HOME}json`, "", { method: "OPTIONS" }),
    exchange(`${HOME}json`, "", { method: "HEAD" }),
  ]);
  for (const [index, request] of requests.entries()) {
    const label = `${request.method} ${request.url} ${request.body?.slice(-40)}`;
    expect.soft(await fetchInPage(request.url, request), label).toBe(`answer ${index}`);
  }
  expect(await fetchInPage(`${HOME}form`), "a GET that was never made").toBe(404);
});

test(
  "a revisit gets its original's payload, and not a later version's",
  { timeout: 120_000 },
  async (context) => {
    const original = { url: `${HOME}a`, payload: "first version", date: "2024-01-01T00:00:00.500Z" };
    const fetchInPage = await replayed(context, [
      exchange(original.url, original.payload, { date: original.date }),
      exchange(original.url, "second version", { date: "2024-02-01T00:00:00.500Z" }),
      revisitOf(original, { url: `${HOME}copy`, date: "2024-03-01T00:00:00.250Z" }),
    ]);
    expect(await fetchInPage(`${HOME}copy`)).toBe("first version");
  },
);
