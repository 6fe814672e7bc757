// Builds the graph of hosts or domains, in the files of Common Crawl's web graphs.
import type { SqlEngine } from "../../jobs/engine.js";
import { LineSorter } from "../../jobs/line-sorter.js";
import { TextOutput } from "../../write/node/outputs.js";
import type { Sink } from "../../write/sink.js";
import { Analysis, type Input } from "../analysis.js";
import { reversedHost } from "../hosts.js";
import { openUrlMap, type UrlMap } from "../urlmap/reader.js";
import { EdgeFile } from "./edge-file.js";
import { type GraphOptions, writeText } from "./formats.js";
import { LINK_COLUMNS, NONE, runGraphJob } from "./job.js";
import { rankedNodes, writeNodeMap } from "./nodes.js";
import { type GraphOutputs, withGraphOutputs } from "./outputs.js";
import { pageRank } from "./pagerank.js";

/** The size of a graph that was written. */
export interface GraphSummary {
  /** How many nodes it has. */
  readonly nodes: number;
  /** How many edges it has. */
  readonly edges: number;
}

type HostLevel = "hosts" | "domains";

const FILES = ["vertices.txt", "edges.txt", "ranks.txt"] as const;
/** Positions are padded to this width, so that sorting lines as text puts them in numeric order. */
const POSITION_WIDTH = 10;

/** Makes the engine's tables `nodes` and `edges`. An edge counts the distinct pages that have such a link. */
async function buildTables(analysis: Analysis, level: HostLevel): Promise<SqlEngine> {
  const files = await runGraphJob(analysis, { level });
  const engine = await analysis.engine();
  await engine.load("captured", ["name"], files.nodes);
  await engine.load("links", LINK_COLUMNS, files.links);
  const eachLink = `SELECT page, node, ${engine.words("targets")} AS name FROM links WHERE targets <> '${NONE}'`;
  const distinctLinks = `SELECT DISTINCT page, node, name FROM (${eachLink}) each_link`;
  await engine.createTable(
    "edges",
    `SELECT node, name, count(*) AS pages FROM (${distinctLinks}) distinct_links GROUP BY node, name`,
  );
  await engine.createNumberedTable("nodes", "SELECT name FROM captured UNION ALL SELECT name FROM edges");
  return engine;
}

function* vertexLines(names: UrlMap): Iterable<string> {
  let id = 0;
  for (const name of names.urls()) {
    yield `${id}\t${name}\n`;
    id++;
  }
}

/** Writes `edges.txt`, and adds the same edges to `edges`. */
async function writeEdges(engine: SqlEngine, sink: Pick<Sink, "write">, edges: EdgeFile): Promise<void> {
  const query = `SELECT s.id AS source, t.id AS target, e.pages FROM edges e
    JOIN nodes s ON s.name = e.node JOIN nodes t ON t.name = e.name`;
  const output = new TextOutput(sink);
  for await (const lines of engine.lines(query, "source, target")) {
    for (const line of lines) {
      const [source, target, pages] = line.split("\t");
      edges.add(Number(source), Number(target), Number(pages));
      await output.write(`${source}\t${target}\n`);
    }
  }
  await output.flush();
}

/** Each node's position when the nodes are ordered by rank. The highest rank has position 1. */
function positionsByRank(ranks: Float64Array): Uint32Array {
  const ids = Uint32Array.from(ranks.keys()).sort((a, b) => ranks[b]! - ranks[a]! || a - b);
  const positions = new Uint32Array(ids.length);
  for (let index = 0; index < ids.length; index++) positions[ids[index]!] = index + 1;
  return positions;
}

/** The lines of `ranks.txt`. They are sorted on disk, because the names may not fit in memory. */
function* rankLines(
  names: UrlMap,
  ranks: Float64Array,
  { inDegrees, outDegrees }: EdgeFile,
): Iterable<string> {
  const positions = positionsByRank(ranks);
  const sorter = new LineSorter();
  try {
    let id = 0;
    for (const name of names.urls()) {
      const position = String(positions[id]).padStart(POSITION_WIDTH);
      sorter.add([position, ranks[id], inDegrees[id], outDegrees[id], name].join("\t"));
      id++;
    }
    yield "#pr_pos\t#pr_val\t#indegree\t#outdegree\t#host_rev\n";
    for (const line of sorter.sorted()) yield `${line.trimStart()}\n`;
  } finally {
    sorter.close();
  }
}

async function writeHostGraph(
  analysis: Analysis,
  level: HostLevel,
  { sinks, writeFormat }: GraphOutputs<(typeof FILES)[number]>,
): Promise<GraphSummary> {
  const engine = await buildTables(analysis, level);
  const names = await openUrlMap(await writeNodeMap(analysis));
  const edges = new EdgeFile(names.size);
  try {
    await writeText(sinks["vertices.txt"], vertexLines(names));
    await writeEdges(engine, sinks["edges.txt"], edges);
    const ranks = await pageRank(edges);
    await writeText(sinks["ranks.txt"], rankLines(names, ranks, edges));
    await writeFormat?.({
      title: `Links between ${level}`,
      ...rankedNodes(names, edges, ranks, reversedHost),
      edges,
      // Under the name "weight", other programs would use it in their PageRank, which would then differ from ours.
      weightName: "pages",
    });
    return { nodes: names.size, edges: edges.count };
  } finally {
    edges.close();
    names.close();
  }
}

function graphAtLevel(
  level: HostLevel,
  input: Input,
  folder: string,
  options: GraphOptions,
): Promise<GraphSummary> {
  return Analysis.run(input, options, (analysis) =>
    withGraphOutputs(analysis, folder, FILES, options, (outputs) => writeHostGraph(analysis, level, outputs)),
  );
}

/** Writes the graph of links between hosts to a folder, as Common Crawl's `vertices.txt`, `edges.txt` and `ranks.txt`. */
export function hostGraph(input: Input, folder: string, options: GraphOptions = {}): Promise<GraphSummary> {
  return graphAtLevel("hosts", input, folder, options);
}

/** Writes the graph of links between registered domains to a folder, in the same files as `hostGraph`. */
export function domainGraph(input: Input, folder: string, options: GraphOptions = {}): Promise<GraphSummary> {
  return graphAtLevel("domains", input, folder, options);
}
