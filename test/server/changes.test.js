// The calls of the JSON API that show how a page changed: history and diff.
import { createHash } from "node:crypto";
import { expect, test } from "vitest";
import { noise } from "../support/archives.js";
import { capture, servingApi, warcFile } from "../support/replay.js";

const version = (date, state) =>
  capture("http://a.org/", `<title>T</title><p>Same<p class=${date}>The pier is ${state} today`, { date });
// The second version is identical to the first. The third has other text, and the fourth only other markup.
const VERSIONS = [
  version("2020", "open"),
  version("2020", "open"),
  version("2022", "shut"),
  version("2023", "shut"),
];

test("a history marks changes, also across its pages", async () => {
  const { api } = await servingApi([VERSIONS]);
  const firstPage = await api("history", { url: "a.org", limit: 1 });
  const secondPage = await api("history", { url: "a.org", after: firstPage.next });
  expect(firstPage.captures.map(({ change }) => change)).toEqual(["first"]);
  expect(secondPage.captures.map(({ change }) => change)).toEqual(["same", "changed", "changed"]);
});

test("a diff marks the words that changed", async () => {
  const { api, idsOf } = await servingApi([VERSIONS]);
  const [open, , shut] = await idsOf("a.org");
  expect((await api("diff", { a: open, b: shut })).changes).toEqual([
    { kind: "same", parts: ["T\nSame"] },
    { kind: "removed", parts: ["The pier is ", "open", " today"] },
    { kind: "added", parts: ["The pier is ", "shut", " today"] },
  ]);
});

test("a change of markup shows only in a diff of the source", async () => {
  const { api, idsOf } = await servingApi([VERSIONS]);
  const [a, b] = (await idsOf("a.org")).slice(-2);
  expect((await api("diff", { a, b })).changes).toMatchObject([{ kind: "same" }]);
  expect((await api("diff", { a, b, source: 1 })).changes).toMatchObject([
    { kind: "removed" },
    { kind: "added" },
  ]);
});

test("a history compares across spellings and digest algorithms, and takes a 304 for the capture before it", async () => {
  const sha256 = { "WARC-Payload-Digest": `sha256:${createHash("sha256").update("one").digest("hex")}` };
  const { api } = await servingApi([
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
  const [, withSha256, , changed, notModified] = captures;
  expect(changed.previous).toBe(withSha256.id);
  expect((await api("diff", { a: changed.id, b: notModified.id })).changes).toEqual([
    { kind: "same", parts: ["two"] },
  ]);
});

test("replay keeps answering while a slow diff runs", async () => {
  const randomLines = (seed) => noise(6e6, seed).toString("hex").replace(/.{40}/g, "$&\n");
  const records = [
    capture("http://a.org/big", randomLines(1), { type: "text/css", date: "2021" }),
    capture("http://a.org/big", randomLines(2), { type: "text/css", date: "2022" }),
    capture("http://a.org/"),
  ];
  const { api, idsOf, get } = await servingApi([warcFile(records, "a.warc")]);
  const [a, b] = await idsOf("a.org/big");
  let isDiffDone = false;
  const diff = api("diff", { a, b }).finally(() => {
    isDiffDone = true;
  });
  let replaysDuringDiff = 0;
  while (!isDiffDone) {
    expect((await get("/c/2024id_/http://a.org/")).status).toBe(200);
    replaysDuringDiff++;
  }
  expect((await diff).isCoarse).toBe(true);
  expect(replaysDuringDiff).toBeGreaterThan(20);
});
