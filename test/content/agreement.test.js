// Every command has the same answer to "is this a page?".
import { join } from "node:path";
import { expect, test } from "vitest";
import { audit } from "warcsmith/replay";
import yauzl from "yauzl";
import { htmlPagesOf } from "../../src/replay/pages.js";
import { OWNER } from "../../src/store/visibility.js";
import { collect } from "../support/read.js";
import { capture, newStore, warcFile } from "../support/replay.js";
import { folder, warcsmith } from "../support/system.js";

const withImage = (name, start) => `${start}<img src=/${name}.png>`;
const CAPTURES = [
  capture(
    "http://a.test/late",
    withImage("late", `<style>${"a{}".repeat(30_000)}</style><title>Late</title>`),
  ),
  capture("http://a.test/plain", withImage("plain", "<html><title>Plain</title>"), { type: "text/plain" }),
  capture("http://a.test/typed", withImage("typed", "<title>Typed</title>")),
  capture("http://a.test/untyped", withImage("untyped", "<html><title>Untyped</title>"), { type: "" }),
  capture("http://a.test/words", withImage("words", "just some words "), { type: "" }),
];
const PAGES = [
  { url: "http://a.test/late", title: "Late" },
  { url: "http://a.test/typed", title: "Typed" },
  { url: "http://a.test/untyped", title: "Untyped" },
];

async function ingested() {
  const store = newStore();
  await store.ingest("c", warcFile(CAPTURES));
  return store.collection("c");
}

test("the pages table has the pages", async () => {
  const { lines } = await warcsmith(["export", "pages", warcFile(CAPTURES), "--format", "jsonl"]);
  expect(lines.map((line) => JSON.parse(line))).toMatchObject(PAGES);
});

test("a WACZ lists the same pages, with the same titles", async () => {
  const path = join(folder(), "a.wacz");
  await warcsmith(["wacz", warcFile(CAPTURES), "-o", path]);
  const zip = await yauzl.openPromise(path);
  let list = "";
  for await (const entry of zip.eachEntry()) {
    if (entry.fileName === "pages/pages.jsonl")
      list = (await collect(await zip.openReadStreamPromise(entry))).join("");
  }
  const [, ...pages] = list.trim().split("\n");
  expect(pages.map((line) => JSON.parse(line))).toMatchObject(PAGES);
});

test("screenshot and browse choose among the same pages", async () => {
  const pages = await collect(htmlPagesOf((await ingested()).viewFor(OWNER)));
  expect(pages.map(({ url }) => url)).toEqual(PAGES.map(({ url }) => url));
});

test("audit looks for the images of the same pages", async () => {
  const lacking = await collect(audit(await ingested()));
  expect(lacking.map(({ url }) => url)).toEqual(PAGES.map(({ url }) => `${url}.png`));
});
