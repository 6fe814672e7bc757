import { expect, test } from "vitest";
import { domainGraph, hostGraph } from "warcsmith/analysis";
import { warcFile } from "../support/replay.js";
import { folder } from "../support/system.js";
import { linesOf, pages, records, sortedDistinct } from "./graphs.js";

const hostOf = (url) => new URL(url).host.split(".").reverse().join(".");
const domainOf = (url) => hostOf(url).replace(/\.(?:www|blog|gamma)$/, "");

function parseRankLine(line) {
  const [position, rank, inDegree, outDegree, name, ...extraFields] = line.split("\t");
  return { position, rank: Number(rank), inDegree, outDegree, name, extraFields };
}

test.for([
  { level: "hosts", build: hostGraph, nameOf: hostOf },
  { level: "domains", build: domainGraph, nameOf: domainOf },
])("the graph of $level has Common Crawl's files, with every edge", async ({ build, nameOf }) => {
  const out = folder();
  await build(warcFile(records), out);
  const names = sortedDistinct(
    pages.flatMap(({ url, links }) => [url, ...links.map(({ to }) => to)]).map(nameOf),
  );
  const idOf = (url) => names.indexOf(nameOf(url));
  const edges = sortedDistinct(
    pages.flatMap(({ url, links }) =>
      links.filter(({ to }) => idOf(to) !== idOf(url)).map(({ to }) => `${idOf(url)}\t${idOf(to)}`),
    ),
  );
  expect(linesOf(out, "vertices.txt")).toEqual(names.map((name, id) => `${id}\t${name}`));
  expect(linesOf(out, "edges.txt")).toEqual(edges);

  const ranks = linesOf(out, "ranks.txt").slice(1).map(parseRankLine);
  expect(ranks).toHaveLength(names.length);
  for (const [index, row] of ranks.entries()) {
    const id = names.indexOf(row.name);
    expect(row).toEqual({
      position: String(index + 1),
      rank: expect.any(Number),
      inDegree: String(edges.filter((edge) => edge.endsWith(`\t${id}`)).length),
      outDegree: String(edges.filter((edge) => edge.startsWith(`${id}\t`)).length),
      name: names[id],
      extraFields: [],
    });
  }
  expect(ranks).toEqual(ranks.toSorted((a, b) => b.rank - a.rank));
});
