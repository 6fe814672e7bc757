import { gzipSync } from "node:zlib";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { buildUrlMap, openUrlMap } from "warcsmith/analysis";
import { flipped } from "../support/archives.js";
import { capture, warcFile } from "../support/replay.js";
import { file, folder, warcsmith } from "../support/system.js";

const inByteOrder = (urls) =>
  [...new Set(urls)].sort((a, b) => Buffer.compare(Buffer.from(a), Buffer.from(b)));

async function mapOfList(list) {
  const path = join(folder(), "urls.map");
  await buildUrlMap(file(list, "list.txt"), path);
  return path;
}

async function withMap(path, use) {
  const map = await openUrlMap(path);
  try {
    return use(map);
  } finally {
    map.close();
  }
}

test("any URLs come back, with dense ids in byte order", async () => {
  const tail = fc.string({
    unit: fc.constantFrom("a", "b", "/", "é", "\uffee", "😀", "x".repeat(130)),
    maxLength: 6,
  });
  const url = tail.map((text) => `http://h/${text}`);
  const property = fc.asyncProperty(
    fc.array(url, { maxLength: 300, size: "max" }),
    fc.array(url),
    async (urls, probes) => {
      const expected = inByteOrder(urls);
      await withMap(await mapOfList(urls.join("\n")), (map) => {
        expect([...map.urls()]).toEqual(expected);
        expect(expected.map((_, id) => map.getUrl(id))).toEqual(expected);
        expect(map.getUrl(expected.length)).toBeUndefined();
        for (const probe of [...probes, ...urls])
          expect(map.getId(probe) ?? -1).toBe(expected.indexOf(probe));
        for (const probe of probes)
          expect([...map.getPrefix(probe)]).toEqual(expected.filter((each) => each.startsWith(probe)));
      });
    },
  );
  await fc.assert(property, { numRuns: 15 });
});

test("a map of several directory pages finds every URL", async () => {
  const urls = inByteOrder(Array.from({ length: 40_000 }, (_, i) => `https://h${i % 97}.example/${i}`));
  await withMap(await mapOfList(urls.toReversed().join("\n")), (map) => {
    expect(urls.filter((url, id) => map.getId(url) !== id || map.getId(`${url}!`) !== undefined)).toEqual([]);
    expect([...map.getPrefix("https://h4")]).toEqual(urls.filter((url) => url.startsWith("https://h4")));
  });
});

test("a map that is cut short or changed is refused, and never gives a wrong answer", async () => {
  const urls = inByteOrder(Array.from({ length: 70 }, (_, i) => `http://a/${i}`));
  const path = await mapOfList(urls.join("\n"));
  const bytes = readFileSync(path);
  const urlsOrMessage = (changed) => {
    writeFileSync(path, changed);
    return withMap(path, (map) => [...map.urls()]).catch((error) => error.message);
  };
  for (let at = 0; at < bytes.length; at++) {
    expect(await urlsOrMessage(bytes.subarray(0, at))).toContain("urls.map");
    // A change to a byte that means nothing, such as a gzip member's date, may go unnoticed.
    expect(await urlsOrMessage(flipped(bytes, at))).toBeOneOf([urls, expect.stringContaining("urls.map")]);
  }
  const versionOffset = "WARCSMITH URLMAP".length;
  const asVersion2 = Buffer.from(bytes);
  asVersion2.writeUInt32LE(2, versionOffset);
  expect(await urlsOrMessage(asVersion2)).toMatch(/version 2.*newer/);
});

test("a list gives one result however it was saved", async () => {
  const urls = ["http://a.example/", "http://b.example/é,1"];
  for (const saved of [
    `${urls[1]} 200 text/html\n\n  ${urls[0]}\t7\n${urls[0]}`,
    `\ufeffSeeds for March\r\nURL\r\n${urls.join("\r\n")}\r\n`,
    Buffer.from(`\ufeff${urls.join("\r\n")}\r\n`, "utf16le"),
    `${urls.join("\r")}`,
    gzipSync(`id;URL\n1;${urls[0]}\n2;${urls[1]}\n`),
    `url,note\n${urls[0]},first\n"${urls[1]}",second\n,\n`,
  ])
    expect(await withMap(await mapOfList(saved), (map) => [...map.urls()])).toEqual(urls);
});

test("the commands build from archives and lists, and exit with 1 for what is not found", async () => {
  const map = join(folder(), "urls.map");
  const archive = warcFile([capture("http://a.example/2"), capture("http://b.example/")]);
  await warcsmith([
    "urlmap",
    "build",
    archive,
    file("http://a.example/1\nhttp://b.example/\n", "list"),
    "-o",
    map,
  ]);
  for (const { command, key, status, stdout } of [
    { command: "get-id", key: "http://b.example/", status: 0, stdout: "2\n" },
    { command: "get-url", key: 0, status: 0, stdout: "http://a.example/1\n" },
    {
      command: "get-prefix",
      key: "http://a.",
      status: 0,
      stdout: "http://a.example/1\nhttp://a.example/2\n",
    },
    { command: "get-id", key: "http://a.example/", status: 1, stdout: "" },
    { command: "get-url", key: 3, status: 1, stdout: "" },
    { command: "get-prefix", key: "https", status: 1, stdout: "" },
  ])
    expect(await warcsmith(["urlmap", command, map, key]), `${command} ${key}`).toMatchObject({
      status,
      stdout,
    });
});

test("a list may have bare hosts and SURT keys, and any other text is refused with its line number", async () => {
  const urls = ["bbc.co.uk", "org,example)/a", "www.a.org"];
  expect(
    await withMap(await mapOfList(`Our list\nurl\n${urls.join("\n")}`), (map) => [...map.urls()]),
  ).toEqual(urls);
  await expect(mapOfList("http://a/\nTotal: 1\n")).rejects.toThrow("line 2");
  await expect(mapOfList("Notes on the crawl\n")).rejects.toThrow("no line of it starts with a URL");
});
