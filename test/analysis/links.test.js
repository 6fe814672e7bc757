import { readFileSync } from "node:fs";
import { join } from "node:path";
import { parse } from "parse5";
import { expect, test } from "vitest";
import { readResponses } from "warcsmith";
import { capture, warcFile } from "../support/replay.js";
import { generatedSite } from "../support/site.js";
import { corpus } from "../support/system.js";
import { rowsOf } from "./tables.js";

test("links has every link of a generated site, with its anchor text", async () => {
  const { pages, records } = generatedSite(200);
  expect(await rowsOf("links", warcFile(records))).toEqual(
    pages.flatMap(({ url, year, links }) =>
      links.map(({ to, text }) => ({ crawl_date: `${year}0101000000`, src: url, dest: to, anchor: text })),
    ),
  );
});

test("markup that is left open ends where a browser ends it", async () => {
  const html = `<div><svg><title>Icon</title></div><script src="x"/>"<a href=/script>"</script><title>Page</title>
    <a href=/0><table><tr><td>all<td>cells</table></a><table><td><a href=/1>one<td>two</table><area href=/2 alt="a&copy=2&amp;lt;">`;
  const input = warcFile([capture("http://a/", html)]);
  expect((await rowsOf("links", input)).map(({ anchor }) => anchor)).toEqual([
    "all cells",
    "one",
    "a&copy=2&lt;",
  ]);
  expect(await rowsOf("pages", input)).toMatchObject([{ title: "Page" }]);
});

function* nodesOf(node) {
  yield node;
  for (const child of node.childNodes ?? []) yield* nodesOf(child);
}

/** The http(s) URLs of a page's links according to parse5, without fragments. */
function linksByParse5(html, url) {
  const nodes = [...nodesOf(parse(html, { scriptingEnabled: false }))];
  const hrefsOf = (...tagNames) =>
    nodes
      .filter(({ tagName }) => tagNames.includes(tagName))
      .flatMap(({ attrs }) => attrs.find(({ name }) => name === "href")?.value ?? []);
  const base = new URL(hrefsOf("base")[0] ?? "", url);
  return hrefsOf("a", "area")
    .filter((href) => URL.canParse(href, base))
    .map((href) => new URL(href, base).href.split("#")[0])
    .filter((target) => /^https?:/.test(target));
}

async function* htmlPagesOf(path) {
  for await (const response of readResponses(path, { onDamage() {} })) {
    const { url, status, contentType, content } = response;
    const isPage = URL.canParse(url) && status === 200 && contentType?.essence === "text/html";
    if (!isPage || response.record.segmentNumber) continue;
    const html = await content.text().catch(() => undefined);
    if (html !== undefined) yield { url, html };
  }
}

test("on the corpus, links agree with parse5", async (context) => {
  const root = corpus(context);
  const manifest = readFileSync(join(root, "expected.jsonl"), "utf8").trim().split("\n");
  let linkCount = 0;
  for (const line of manifest) {
    const path = join(root, JSON.parse(line).file);
    const expected = [];
    const sources = new Set();
    for await (const { url, html } of htmlPagesOf(path)) {
      sources.add(url);
      for (const target of linksByParse5(html, url)) expected.push(`${url} ${target}`);
    }
    const rows = await rowsOf("links", path, { onDamage() {} });
    const found = rows.filter(({ src }) => sources.has(src)).map(({ src, dest }) => `${src} ${dest}`);
    // A tree builder repeats an anchor that other tags overlap, so only the sets are equal.
    expect(new Set(found), path).toEqual(new Set(expected));
    linkCount += expected.length;
  }
  expect(linkCount).toBeGreaterThan(40_000);
});
