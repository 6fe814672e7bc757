// Builds the graph of links between pages, as a URL map and an adjacency list.
import { normalizedUrl } from "../../content/references.js";
import { type SqlEngine, NULL_FIELD } from "../../jobs/engine.js";
import { PartWriter } from "../../jobs/work-folder.js";
import { OptionError } from "../../message/error.js";
import { readChunks } from "../../storage/node/files.js";
import { TextOutput } from "../../write/node/outputs.js";
import type { Sink } from "../../write/sink.js";
import { Analysis, type Input } from "../analysis.js";
import { openUrlMap } from "../urlmap/reader.js";
import { EdgeFile } from "./edge-file.js";
import type { GraphOptions } from "./formats.js";
import { LINK_COLUMNS, NONE, runGraphJob } from "./job.js";
import { rankedNodes, writeNodeMap } from "./nodes.js";
import { type GraphOutputs, withGraphOutputs } from "./outputs.js";
import { pageRank } from "./pagerank.js";

/** The options of `pageGraph`. */
export interface PageGraphOptions extends GraphOptions {
  /** Also makes a node of each link target that was not captured. */
  readonly allTargets?: boolean | undefined;
  /** The path of a URL map that supplies the nodes and their ids. */
  readonly urlmap?: string | undefined;
}

/** What `pageGraph` wrote. Several links from one page to the same target count as one. */
export interface PageGraphSummary {
  /** How many URLs are nodes. */
  readonly nodes: number;
  /** How many of the nodes are HTML pages. */
  readonly pages: number;
  /** How many links lead from one node to another. */
  readonly links: number;
  /** How many links lead to a URL that is not a node. */
  readonly outside: number;
  /** How many pages are missing from the map that `urlmap` names. They are left out, with their links. */
  readonly unmapped: number;
}

const FILES = ["urls.map", "links.tsv"] as const;

/**
 * Makes the engine's table `nodes` from a URL map. Links are normalized, so the map's URLs are too. If the map has
 * several spellings of a URL, the normalized one gets the links, or else the first.
 */
async function loadNodesFromMap(analysis: Analysis, path: string): Promise<void> {
  const files: string[] = [];
  const spill = new PartWriter(analysis.workFolder, (file) => files.push(file));
  const map = await openUrlMap(path);
  try {
    let id = 0;
    for (const url of map.urls()) {
      const name = normalizedUrl(url);
      if (name !== undefined && (name === url || map.getId(name) === undefined))
        await spill.add(`${name}\t${id}`);
      id++;
    }
  } finally {
    map.close();
  }
  await spill.flush();
  const engine = await analysis.engine();
  await engine.load("mapped", ["name", "id"], files);
  await engine.createTable("nodes", "SELECT name, min(CAST(id AS BIGINT)) AS id FROM mapped GROUP BY name");
}

/** Makes the engine's tables `links` and `nodes`, and returns the path of a URL map of the nodes. */
async function buildNodesAndLinks(
  analysis: Analysis,
  { allTargets, urlmap }: PageGraphOptions,
): Promise<string> {
  if (urlmap !== undefined) await loadNodesFromMap(analysis, urlmap);
  const files = await runGraphJob(analysis, { level: "pages" });
  const engine = await analysis.engine();
  await engine.load("links", LINK_COLUMNS, files.links);
  if (urlmap !== undefined) return urlmap;

  await engine.load("captured", ["name"], files.nodes);
  const captured = "SELECT name FROM captured";
  const targets = `SELECT ${engine.words("targets")} AS name FROM links WHERE targets <> '${NONE}'`;
  await engine.createNumberedTable("nodes", allTargets ? `${captured} UNION ALL ${targets}` : captured);
  return writeNodeMap(analysis);
}

/**
 * Makes the table `pairs`, with the ids of each link's source and target. If the target is not a node, its id is null and
 * `outside` has its URL. A page without links has one row in which both are null.
 */
async function buildPairs(engine: SqlEngine): Promise<void> {
  await engine.createTable("sources", "SELECT s.id, l.targets FROM links l JOIN nodes s ON s.name = l.page");
  await engine.createTable(
    "pairs",
    `SELECT p.id AS source, t.id AS target, CASE WHEN t.id IS NULL AND p.name <> '${NONE}' THEN p.name END AS outside
    FROM (SELECT id, ${engine.words("targets")} AS name FROM sources) p LEFT JOIN nodes t ON t.name = p.name`,
  );
}

async function countRows(engine: SqlEngine, query: string): Promise<number> {
  let count = 0;
  for await (const [line] of engine.lines(`SELECT count(*) AS n FROM (${query}) q`, "n"))
    count = Number(line);
  return count;
}

/** Writes `links.tsv` from the table `pairs`, and adds the same links to `edges` if that is given. */
async function writeLinks(
  engine: SqlEngine,
  sink: Pick<Sink, "write">,
  edges: EdgeFile | undefined,
): Promise<{ pages: number; links: number }> {
  const output = new TextOutput(sink);
  let pages = 0;
  let links = 0;
  let source = "";
  let separator = "";
  let previousPair = "";
  for await (const pairs of engine.lines("SELECT source, target FROM pairs", "source, target")) {
    let text = "";
    for (const pair of pairs) {
      // Several captures of a page repeat its links.
      if (pair === previousPair) continue;
      previousPair = pair;
      const tab = pair.indexOf("\t");
      const isSameSource = tab === source.length && pair.startsWith(source);
      if (!isSameSource) {
        source = pair.slice(0, tab);
        text += pages > 0 ? `\n${source}\t` : `${source}\t`;
        separator = "";
        pages++;
      }
      const target = pair.slice(tab + 1);
      if (target === NULL_FIELD) continue;
      text += separator + target;
      separator = ",";
      edges?.add(Number(source), Number(target), 1);
      links++;
    }
    await output.write(text);
  }
  if (pages > 0) await output.write("\n");
  await output.flush();
  return { pages, links };
}

async function writePageGraph(
  analysis: Analysis,
  options: PageGraphOptions,
  { sinks, writeFormat }: GraphOutputs<(typeof FILES)[number]>,
): Promise<PageGraphSummary> {
  const mapPath = await buildNodesAndLinks(analysis, options);
  for await (const chunk of readChunks(mapPath)) await sinks["urls.map"].write(chunk);

  const engine = await analysis.engine();
  await buildPairs(engine);
  const outside = await countRows(
    engine,
    "SELECT DISTINCT source, outside FROM pairs WHERE outside IS NOT NULL",
  );
  const unmappedPages =
    "SELECT DISTINCT l.page FROM links l LEFT JOIN nodes s ON s.name = l.page WHERE s.id IS NULL";
  const unmapped = options.urlmap === undefined ? 0 : await countRows(engine, unmappedPages);

  const map = await openUrlMap(mapPath);
  // Only the optional formats need the edges a second time.
  const edges = writeFormat && new EdgeFile(map.size);
  try {
    const { pages, links } = await writeLinks(engine, sinks["links.tsv"], edges);
    if (edges) {
      await writeFormat({
        title: "Links between pages",
        ...rankedNodes(map, edges, await pageRank(edges)),
        edges,
        weightName: undefined,
      });
    }
    return { nodes: map.size, pages, links, outside, unmapped };
  } finally {
    edges?.close();
    map.close();
  }
}

/** Writes the graph of links between pages to a folder, as `urls.map` and `links.tsv`. */
export async function pageGraph(
  input: Input,
  folder: string,
  options: PageGraphOptions = {},
): Promise<PageGraphSummary> {
  if (options.allTargets && options.urlmap !== undefined)
    throw new OptionError("a URL map says what the nodes are, so all targets cannot be added");
  return Analysis.run(input, options, (analysis) =>
    withGraphOutputs(analysis, folder, FILES, options, (outputs) =>
      writePageGraph(analysis, options, outputs),
    ),
  );
}
