import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { describe, expect, test } from "vitest";
import { domainGraph, hostGraph, openUrlMap, pageGraph, siteGraph } from "warcsmith/analysis";
import { capture, newStore, openTab, warcFile } from "../support/replay.js";
import { generatedSite } from "../support/site.js";
import { file, folder, pythonPeer, warcsmith } from "../support/system.js";

const { pages, records } = generatedSite(200);
const sorted = (items) => [...new Set(items)].sort();
const byNumber = (a, b) => a - b;
const text = (...path) => readFileSync(join(...path), "utf8");
const lines = (...path) =>
  text(...path)
    .split("\n")
    .slice(0, -1);

async function urlsOf(out) {
  const map = await openUrlMap(join(out, "urls.map"));
  const urls = [...map.urls()];
  map.close();
  return urls;
}

function linkLines(nodes, from = pages) {
  return from
    .filter(({ url }) => nodes.includes(url))
    .map(({ url, links }) => [nodes.indexOf(url), sorted(links.map(({ to }) => nodes.indexOf(to)))])
    .sort(([a], [b]) => a - b)
    .map(([id, targets]) => `${id}\t${targets.filter((one) => one >= 0).sort(byNumber)}`);
}

describe("graph pages", () => {
  const captured = sorted(pages.map(({ url }) => url));
  const pairs = pages.flatMap(({ links }) => sorted(links.map(({ to }) => to)));

  test("has the captured URLs as nodes, and counts the links that lead outside", async () => {
    const out = folder();
    const { status, stderr } = await warcsmith(["graph", "pages", warcFile(records), "-o", out]);
    const outside = pairs.filter((to) => !captured.includes(to)).length;
    expect(status).toBe(0);
    expect(stderr).toBe(
      `200 URLs, 200 pages and ${pairs.length - outside} links; ${outside} links led outside\n`,
    );
    expect(await urlsOf(out)).toEqual(captured);
    expect(lines(out, "links.tsv")).toEqual(linkLines(captured));
  });

  test("adds all targets", async () => {
    const out = folder();
    expect(await pageGraph(warcFile(records), out, { allTargets: true })).toMatchObject({ outside: 0 });
    const nodes = sorted([...captured, ...pairs]);
    expect(await urlsOf(out)).toEqual(nodes);
    expect(lines(out, "links.tsv")).toEqual(linkLines(nodes));
  });

  test("takes its ids from a given map", async () => {
    const out = folder();
    const nodes = sorted([...captured.slice(20), "https://a.example/"]);
    const urlmap = join(folder(), "given.map");
    await warcsmith(["urlmap", "build", file(nodes.join("\n"), "list.txt"), "-o", urlmap]);
    expect(await pageGraph(warcFile(records), out, { urlmap })).toMatchObject({ unmapped: 20 });
    expect(lines(out, "links.tsv")).toEqual(linkLines(nodes));
  });

  test("keeps to a period, in a collection", async () => {
    const out = folder();
    const store = newStore();
    await store.ingest("c", warcFile(records));
    const flags = ["--store", store.location, "--name", "c", "--from", "2021", "--to", "2021-12"];
    await warcsmith(["graph", "pages", ...flags, "-o", out]);
    const chosen = pages.filter(({ year }) => year === 2021);
    expect(lines(out, "links.tsv")).toEqual(linkLines(sorted(chosen.map(({ url }) => url)), chosen));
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
    expect(text(out, "links.tsv")).toBe("0\t0,1,2\n");
  });

  test("leaves an earlier graph alone", async () => {
    const out = folder({ "links.tsv": "earlier" });
    const { status, stderr } = await warcsmith(["graph", "pages", warcFile(records), "-o", out]);
    expect(status).toBe(2);
    expect(stderr).toContain("--force");
    expect(readdirSync(out)).toEqual(["links.tsv"]);
    expect(text(out, "links.tsv")).toBe("earlier");
  });
});

describe("graph sites", () => {
  const SITES = [
    ["1", "https://www.alpha.org/"],
    ["2", "https://www.alpha.org/d1/"],
    ["10", "https://beta.co.uk/"],
    ["10", "https://blog.alpha.org/d2"],
  ];
  const siteOf = (url) => SITES.findLast(([, prefix]) => url.startsWith(prefix))?.[0];
  const weights = new Map();
  for (const { url, links } of pages)
    for (const to of new Set(links.map((link) => link.to)))
      if (siteOf(url) && siteOf(to))
        weights.set(`${siteOf(url)},${siteOf(to)}`, (weights.get(`${siteOf(url)},${siteOf(to)}`) ?? 0) + 1);
  const expected = ["1", "2", "10"].flatMap((a) =>
    ["1", "2", "10"].map((b) => `${a},${b},${weights.get(`${a},${b}`)}`),
  );
  const csv = (separator, eol = "\n") => SITES.map((row) => row.join(separator) + eol).join("");

  test("gives one result however the prefixes were saved", async () => {
    const graph = folder();
    await pageGraph(warcFile(records), graph);
    for (const saved of [
      csv(","),
      `\ufeffid,URL prefix\r\n${csv(",", "\r\n")},\r\n`,
      Buffer.from(`\ufeffID\tPrefix\r\n${csv("\t", "\r\n")}`, "utf16le"),
      `Our sites;\n\nid;prefix\n${csv(" ; ")}`,
      `prefix,id\n${SITES.map(([id, prefix]) => `"${prefix.replace("https://", "")}","${id}"\n`).join("")}`,
    ]) {
      const out = join(folder(), "sites.csv");
      await siteGraph(graph, file(saved, "prefixes.csv"), out);
      expect(lines(out)).toEqual(["Source,Target,Weight", ...expected]);
    }
  });

  test("names the line of a prefix that is unused, doubled or missing", async () => {
    const graph = folder();
    await pageGraph(warcFile(records), graph);
    const run = (more) =>
      warcsmith([
        "graph",
        "sites",
        "--graph",
        graph,
        "--prefixes",
        file(csv(",") + more, "p.csv"),
        "-o",
        join(folder(), "o.csv"),
      ]);
    expect(await run("7,https://none.example/\n")).toMatchObject({
      status: 0,
      stderr: expect.stringMatching(/line 5: no URL starts/),
    });
    expect(await run("7,https://beta.co.uk/\n")).toMatchObject({
      status: 2,
      stderr: expect.stringMatching(/lines 3 and 5/),
    });
    expect(await run("7,\n")).toMatchObject({ status: 2, stderr: expect.stringMatching(/p\.csv: line 5/) });
  });
});

const hostOf = (url) => new URL(url).host.split(".").reverse().join(".");
const domainOf = (url) => hostOf(url).replace(/\.(?:www|blog|gamma)$/, "");

test.for([
  ["hosts", hostGraph, hostOf],
  ["domains", domainGraph, domainOf],
])("graph %s writes Common Crawl's files, with every edge", async ([, build, nameOf]) => {
  const out = folder();
  await build(warcFile(records), out);
  const names = sorted(pages.flatMap(({ url, links }) => [url, ...links.map(({ to }) => to)]).map(nameOf));
  const idOf = (url) => names.indexOf(nameOf(url));
  const edges = sorted(
    pages.flatMap(({ url, links }) =>
      links.filter(({ to }) => idOf(to) !== idOf(url)).map(({ to }) => `${idOf(url)}\t${idOf(to)}`),
    ),
  );
  expect(lines(out, "vertices.txt")).toEqual(names.map((name, id) => `${id}\t${name}`));
  expect(lines(out, "edges.txt")).toEqual(edges);
  const degree = (name, end) => String(edges.filter((edge) => names[edge.split("\t")[end]] === name).length);
  const ranks = lines(out, "ranks.txt")
    .slice(1)
    .map((line) => line.split("\t"));
  expect(ranks).toEqual(
    ranks.map(([, rank, , , name], i) => [String(i + 1), rank, degree(name, 1), degree(name, 0), name]),
  );
  expect(ranks.map(([, rank]) => -rank)).toEqual(ranks.map(([, rank]) => -rank).sort(byNumber));
  expect(ranks).toHaveLength(names.length);
});

test.for(["pages", "hosts"])(
  "NetworkX reads every format of graph %s, and finds the same PageRank",
  async (level, context) => {
    const python = pythonPeer(context);
    const out = folder();
    const input = warcFile([...records, capture("https://a.example/?<&'>", `<a href="${pages[0].url}">`)]);
    for (const format of ["gexf", "graphml", "csv", "parquet"])
      await warcsmith(["graph", level, input, "-o", out, "--format", format, "--force"]);
    const check = `
import json, networkx as nx, pyarrow.csv, pyarrow.parquet
def table(read, end):
    graph = nx.DiGraph()
    graph.add_nodes_from((row["Id"], row) for row in read("nodes." + end).to_pylist())
    graph.add_edges_from((row["Source"], row["Target"]) for row in read("edges." + end).to_pylist())
    return graph
for graph in [nx.read_gexf("graph.gexf"), nx.read_graphml("graph.graphml"), table(pyarrow.csv.read_csv, "csv"), table(pyarrow.parquet.read_table, "parquet")]:
    ranks = nx.pagerank(graph, tol=1e-14, max_iter=1000)
    print(json.dumps([graph.is_directed(), graph.number_of_edges(), max(abs(ranks[n] - graph.nodes[n]["pagerank"]) for n in graph) < 1e-9]))`;
    const result = await python(["-c", check], { cwd: out });
    const edges = lines(out, "edges.csv").length - 1;
    expect(edges).toBeGreaterThan(20);
    expect(result.lines.map(JSON.parse), result.stderr).toEqual(Array(4).fill([true, edges, true]));
  },
);

test("the HTML format is one page that draws the graph and can be explored", async (context) => {
  const { page, errors } = await openTab(context);
  const path = join(folder(), "hosts.html");
  await hostGraph(warcFile(records), path);
  const requests = [];
  page.on("request", (request) => requests.push(request.url()));
  await page.goto(pathToFileURL(path).href);
  await page.getByLabel("Find in the graph").fill("beta");
  await page.getByRole("button", { name: "beta.co.uk" }).click();
  await page.getByRole("heading", { name: "Linked from" }).waitFor();
  await page.waitForFunction(() => {
    const canvas = document.querySelector("canvas");
    return canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height).data.some(Boolean);
  });
  expect(errors).toEqual([]);
  expect(requests).toEqual([pathToFileURL(path).href]);
});

test.for([
  "1,htp://a.org/\n2,https://b.org/",
  "1,*.a.org\n2,https://b.org/",
  "1,https://a.org/,https://b.org/",
])("a mistyped first row, %j, is no header", async (text) => {
  await expect(siteGraph("unread", file(text, "p.csv"), "unwritten.csv")).rejects.toThrow("p.csv: line 1");
});
