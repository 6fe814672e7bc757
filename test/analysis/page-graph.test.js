import { readdirSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { openUrlMap, pageGraph } from "warcsmith/analysis";
import { capture, newStore, warcFile } from "../support/replay.js";
import { file, folder, warcsmith } from "../support/system.js";
import { byNumber, linesOf, pages, records, sortedDistinct, textOf } from "./graphs.js";

async function urlsOf(out) {
  const map = await openUrlMap(join(out, "urls.map"));
  const urls = [...map.urls()];
  map.close();
  return urls;
}

/** The lines that links.tsv should have, for these nodes and pages. */
function expectedLinks(nodes, sourcePages = pages) {
  return sourcePages
    .filter(({ url }) => nodes.includes(url))
    .map(({ url, links }) => ({
      id: nodes.indexOf(url),
      targets: sortedDistinct(links.map(({ to }) => nodes.indexOf(to))).filter((id) => id >= 0),
    }))
    .sort((a, b) => a.id - b.id)
    .map(({ id, targets }) => `${id}\t${targets.sort(byNumber).join(",")}`);
}

describe("graph pages", () => {
  const captured = sortedDistinct(pages.map(({ url }) => url));
  const linkTargets = pages.flatMap(({ links }) => sortedDistinct(links.map(({ to }) => to)));

  test("has the captured URLs as nodes, and counts the links that lead outside", async () => {
    const out = folder();
    const { status, stderr } = await warcsmith(["graph", "pages", warcFile(records), "-o", out]);
    const outside = linkTargets.filter((to) => !captured.includes(to)).length;
    expect(status).toBe(0);
    expect(stderr).toBe(
      `200 URLs, 200 pages and ${linkTargets.length - outside} links; ${outside} links led outside\n`,
    );
    expect(await urlsOf(out)).toEqual(captured);
    expect(linesOf(out, "links.tsv")).toEqual(expectedLinks(captured));
  });

  test("makes a node of every target when asked to", async () => {
    const out = folder();
    expect(await pageGraph(warcFile(records), out, { allTargets: true })).toMatchObject({ outside: 0 });
    const nodes = sortedDistinct([...captured, ...linkTargets]);
    expect(await urlsOf(out)).toEqual(nodes);
    expect(linesOf(out, "links.tsv")).toEqual(expectedLinks(nodes));
  });

  test("takes its ids from a given map", async () => {
    const out = folder();
    const nodes = sortedDistinct([...captured.slice(20), "https://a.example/"]);
    const urlmap = join(folder(), "given.map");
    await warcsmith(["urlmap", "build", file(nodes.join("\n"), "list.txt"), "-o", urlmap]);
    expect(await pageGraph(warcFile(records), out, { urlmap })).toMatchObject({ unmapped: 20 });
    expect(linesOf(out, "links.tsv")).toEqual(expectedLinks(nodes));
  });

  test("reads only a period of a collection", async () => {
    const out = folder();
    const store = newStore();
    await store.ingest("c", warcFile(records));
    const flags = ["--store", store.location, "--name", "c", "--from", "2021", "--to", "2021-12"];
    await warcsmith(["graph", "pages", ...flags, "-o", out]);
    const chosen = pages.filter(({ year }) => year === 2021);
    expect(linesOf(out, "links.tsv")).toEqual(
      expectedLinks(sortedDistinct(chosen.map(({ url }) => url)), chosen),
    );
  });

  test("merges the captures of a page, and takes links only from successful HTML", async () => {
    const out = folder();
    const at = (path) => `http://a.example/${path}`;
    const input = warcFile([
      capture(at("1"), `<base href="/sub/"><a href="../2">`),
      capture(at("1"), `<a href="3"><a href="#self">`, { date: "2025" }),
      capture(at("2"), `<a href="1">`, { status: 404 }),
      capture(at("3"), `<a href="1">`, { type: "text/plain" }),
    ]);
    await pageGraph(input, out);
    expect(textOf(out, "links.tsv")).toBe("0\t0,1,2\n");
  });

  test("leaves an earlier graph alone", async () => {
    const out = folder({ "links.tsv": "earlier" });
    const { status, stderr } = await warcsmith(["graph", "pages", warcFile(records), "-o", out]);
    expect(status).toBe(2);
    expect(stderr).toContain("--force");
    expect(readdirSync(out)).toEqual(["links.tsv"]);
    expect(textOf(out, "links.tsv")).toBe("earlier");
  });
});
