import { LineSorter } from "../../jobs/line-sorter.js";
import { TextOutput } from "../../write/node/outputs.js";
import type { Sink } from "../../write/sink.js";
import { Analysis, type Input } from "../analysis.js";
import { reversedHost } from "../hosts.js";
import { openUrlMap, type UrlMap } from "../urlmap/reader.js";
import { EdgeFile } from "./edge-file.js";
import { type GraphOptions, withGraphFiles } from "./formats.js";
import { graphParts, LINK_COLUMNS } from "./job.js";
import { mapNodes, rankedNodes } from "./nodes.js";
import { pageRank } from "./pagerank.js";

export interface GraphSummary {
  readonly nodes: number;
  readonly edges: number;
}

const EDGES = `SELECT s.id AS source, t.id AS target, e.pages FROM edges e
  JOIN nodes s ON s.name = e.node JOIN nodes t ON t.name = e.name`;

async function writeLines(sink: Pick<Sink, "write">, lines: Iterable<string>): Promise<void> {
  const output = new TextOutput(sink);
  for (const line of lines) await output.write(`${line}\n`);
  await output.flush();
}

function* vertexLines(names: UrlMap): Iterable<string> {
  let id = 0;
  for (const name of names.urls()) yield `${id++}\t${name}`;
}

function* rankLines(
  names: UrlMap,
  ranks: Float64Array,
  { inDegrees, outDegrees }: EdgeFile,
): Iterable<string> {
  const order = Uint32Array.from(ranks.keys()).sort((a, b) => ranks[b]! - ranks[a]! || a - b);
  const positions = new Uint32Array(order.length);
  order.forEach((id, at) => (positions[id] = at + 1));
  const sorter = new LineSorter();
  try {
    let id = 0;
    for (const name of names.urls())
      sorter.add(
        [String(positions[id]).padStart(10), ranks[id], inDegrees[id], outDegrees[id++], name].join("\t"),
      );
    yield "#pr_pos\t#pr_val\t#indegree\t#outdegree\t#host_rev";
    for (const line of sorter.sorted()) yield line.trimStart();
  } finally {
    sorter.close();
  }
}

function levelGraph(
  level: "hosts" | "domains",
  input: Input,
  folder: string,
  options: GraphOptions,
): Promise<GraphSummary> {
  return Analysis.run(input, options, (analysis) =>
    withGraphFiles(
      analysis,
      folder,
      ["vertices.txt", "edges.txt", "ranks.txt"],
      options,
      async ([vertexSink, edgeSink, rankSink], write) => {
        const parts = await graphParts(analysis, { level });
        const engine = await analysis.engine();
        await engine.load("captured", ["name"], parts.nodes);
        await engine.load("links", LINK_COLUMNS, parts.links);
        await engine.keep(
          "edges",
          `SELECT node, name, count(*) AS pages FROM (SELECT DISTINCT page, node, name FROM
        (SELECT page, node, ${engine.words("targets")} AS name FROM links WHERE targets <> '-') w) d GROUP BY node, name`,
        );
        await engine.number("nodes", "SELECT name FROM captured UNION ALL SELECT name FROM edges");

        const names = await openUrlMap(await mapNodes(analysis));
        const edges = new EdgeFile(names.size);
        const output = new TextOutput(edgeSink!);
        try {
          await writeLines(vertexSink!, vertexLines(names));
          for await (const lines of engine.lines(EDGES, "source, target")) {
            for (const line of lines) {
              const [source, target, pages] = line.split("\t");
              edges.add(Number(source), Number(target), Number(pages));
              await output.write(`${source}\t${target}\n`);
            }
          }
          await output.flush();
          const ranks = await pageRank(edges);
          await writeLines(rankSink!, rankLines(names, ranks, edges));
          // Called a weight, it would change the PageRank that other programs find.
          await write?.({
            title: `Links between ${level}`,
            ...rankedNodes(names, edges, ranks, reversedHost),
            edges,
            weight: "pages",
          });
          return { nodes: names.size, edges: edges.count };
        } finally {
          edges.close();
          names.close();
        }
      },
    ),
  );
}

/** Writes the graph of hosts as Common Crawl does: `vertices.txt`, `edges.txt` and `ranks.txt` in a folder. */
export function hostGraph(input: Input, folder: string, options: GraphOptions = {}): Promise<GraphSummary> {
  return levelGraph("hosts", input, folder, options);
}

/** The same for registered domains. */
export function domainGraph(input: Input, folder: string, options: GraphOptions = {}): Promise<GraphSummary> {
  return levelGraph("domains", input, folder, options);
}
