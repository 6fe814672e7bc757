import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { expect, test } from "vitest";
import { hostGraph } from "warcsmith/analysis";
import { capture, openTab, warcFile } from "../support/replay.js";
import { folder, pythonPeer, warcsmith } from "../support/system.js";
import { linesOf, pages, records } from "./graphs.js";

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
    error = max(abs(ranks[n] - graph.nodes[n]["pagerank"]) for n in graph)
    print(json.dumps({"isDirected": graph.is_directed(), "edges": graph.number_of_edges(), "rankError": error}))`;
    const result = await python(["-c", check], { cwd: out });
    const edges = linesOf(out, "edges.csv").length - 1;
    expect(edges).toBeGreaterThan(20);
    expect(result.lines, result.stderr).toHaveLength(4);
    for (const graph of result.lines.map(JSON.parse)) {
      expect(graph).toMatchObject({ isDirected: true, edges });
      expect(graph.rankError).toBeLessThan(1e-9);
    }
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

test("a single CSV file is refused as the output, and only the command's message names a flag", async () => {
  const input = warcFile(records);
  const output = join(folder(), "hosts.csv");
  await expect(hostGraph(input, output)).rejects.toMatchObject({
    code: "output-needs-folder",
    message: "as csv, nodes and edges are two files",
  });
  const { status, stderr } = await warcsmith(["graph", "hosts", input, "-o", output]);
  expect(status).toBe(2);
  expect(stderr).toContain("--format");
});
