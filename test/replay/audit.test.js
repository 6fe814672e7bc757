// Finding the resources that a collection's pages need.
import { join } from "node:path";
import { expect, test } from "vitest";
import { audit } from "warcsmith/replay";
import { collect } from "../support/read.js";
import { capture, newStore, servingApi, warcFile } from "../support/replay.js";
import { folder, serve, warcsmith } from "../support/system.js";

/** A site whose pages need resources in every state. */
function incompleteSite(origin) {
  const homeHtml =
    "<link rel=stylesheet href=a.css><img src=had srcset='big 2x'><img src=moved><img src=gone><img src=busy><a href=page>";
  return [
    capture(`${origin}/`, homeHtml),
    capture(`${origin}/second`, "<img src=big#part>"),
    capture(`${origin}/a.css`, "p { background: url(from-css) }", { type: "text/css" }),
    capture(`${origin}/had`, "", { type: "image/gif" }),
    capture(`${origin}/moved`, "", { status: 302, headers: ["Location: /target"] }),
    capture(`${origin}/gone`, "<img src=of-an-error-page>", { status: 404 }),
    capture(`${origin}/busy`, "", { status: 503 }),
  ];
}

test("the API lists what a page needs, and the state of each resource", async () => {
  const { api, idsOf } = await servingApi([incompleteSite("http://a.org")]);
  const [id] = await idsOf("http://a.org/");
  expect((await api("needs", { id })).needs).toMatchObject([
    { url: "http://a.org/a.css", state: "archived" },
    { url: "http://a.org/had", state: "archived" },
    { url: "http://a.org/big", state: "missing" },
    { url: "http://a.org/target", state: "missing" },
    { url: "http://a.org/gone", state: "gone" },
    { url: "http://a.org/busy", state: "failed" },
    { url: "http://a.org/from-css", state: "missing" },
  ]);
});

test("audit lists what pages lack, and a crawl of that list completes them", async () => {
  const origin = await serve((_, reply) => reply.writeHead(200, { "Content-Type": "image/gif" }).end("GIF"));
  const store = newStore();
  await store.ingest("c", warcFile(incompleteSite(origin)));
  const onCollection = (...args) => warcsmith([...args, "--store", store.location, "--name", "c"]);
  const lacking = ["big", "target", "busy", "from-css"].map((path) => `${origin}/${path}`);
  expect((await onCollection("audit")).lines).toEqual(lacking);

  const list = join(folder(), "missing.txt");
  const patch = join(folder(), "patch.warc.gz");
  await onCollection("audit", "-o", list);
  const crawl = await warcsmith(["crawl", "--url-file", list, "-o", patch, "--delay", "0"]);
  expect(crawl.status, crawl.stderr).toBe(0);
  await onCollection("ingest", patch);
  expect((await onCollection("audit")).lines).toEqual([]);
});

test("audit looks into each version of a stylesheet", async () => {
  const version = (date, css) => [
    capture("http://a/", "<link rel=stylesheet href=s.css>", { date }),
    capture("http://a/s.css", css, { date, type: "text/css" }),
  ];
  const store = newStore();
  await store.ingest(
    "c",
    warcFile([
      version("2020", "p { background: url(old) }"),
      version("2021", "p { background: url(old), url(new) }"),
    ]),
  );
  const needs = await collect(audit(await store.collection("c")));
  expect(needs.map(({ url }) => url)).toEqual(["http://a/old", "http://a/new"]);
});
