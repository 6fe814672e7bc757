// Writes a graph as one self-contained HTML page that draws it.
import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { builtFile } from "../../runtime/require.js";
import type { Column, TableRow } from "../tables/columns.js";
import type { Drawing } from "./drawing.js";
import type { EdgeFile } from "./edge-file.js";
import type { Graph } from "./graph.js";

/** A larger drawing is unreadable, and too slow for a browser to animate. */
const MAX_NODES = 1500;
const MAX_EDGES = 15_000;

type DrawnNode = Drawing["nodes"][number];
type DrawnEdge = Drawing["edges"][number];

/** Chooses the nodes with the most edges, preferring earlier ones in a tie. Maps each to its index in the drawing. */
function chooseNodes({ inDegrees, outDegrees }: EdgeFile): Map<number, number> {
  const degrees = inDegrees.map((inDegree, node) => inDegree + outDegrees[node]!);
  const threshold = degrees.toSorted().at(-MAX_NODES) ?? 0;
  let roomForTies = MAX_NODES - degrees.filter((degree) => degree > threshold).length;
  const indexes = new Map<number, number>();
  for (const [node, degree] of degrees.entries()) {
    if (degree < threshold || (degree === threshold && roomForTies === 0)) continue;
    if (degree === threshold) roomForTies--;
    indexes.set(node, indexes.size);
  }
  return indexes;
}

function describeAttributes(attributes: readonly Column[], values: TableRow): string {
  const facts = attributes.map(({ name, type }, i) => {
    const value = type === "double" ? Number(values[i]).toPrecision(3) : values[i];
    return `${name} ${value}`;
  });
  return facts.join(" · ");
}

function drawnNodes(graph: Graph, indexes: ReadonlyMap<number, number>): DrawnNode[] {
  const rankColumn = graph.attributes.findIndex(({ name }) => name === "pagerank");
  const nodes: DrawnNode[] = [];
  let node = 0;
  for (const [, label, ...values] of graph.nodes()) {
    if (indexes.has(node)) {
      nodes.push({
        label: String(label),
        rank: Number(values[rankColumn] ?? graph.edges.inDegrees[node]),
        facts: describeAttributes(graph.attributes, values),
      });
    }
    node++;
  }
  return nodes;
}

/** The heaviest edges between the chosen nodes. */
function drawnEdges(
  allEdges: EdgeFile,
  indexes: ReadonlyMap<number, number>,
  nodes: readonly DrawnNode[],
): DrawnEdge[] {
  const edges: DrawnEdge[] = [];
  for (const edge of allEdges) {
    const source = indexes.get(edge.source);
    const target = indexes.get(edge.target);
    if (source !== undefined && target !== undefined) edges.push([source, target, edge.weight]);
  }
  const weightOf = ([, , weight]: DrawnEdge): number => weight;
  // Among equally heavy edges, those of low-ranked nodes come first, because such a node has few others.
  const lowerRankOf = ([source, target]: DrawnEdge): number =>
    Math.min(nodes[source]!.rank, nodes[target]!.rank);
  edges.sort((a, b) => weightOf(b) - weightOf(a) || lowerRankOf(a) - lowerRankOf(b));
  return edges.slice(0, MAX_EDGES);
}

function drawingOf(graph: Graph): Drawing {
  const indexes = chooseNodes(graph.edges);
  const nodes = drawnNodes(graph, indexes);
  return { nodes, edges: drawnEdges(graph.edges, indexes, nodes) };
}

/** Says how much of the graph is drawn, as in "1,500 of 9,000 nodes and 70 edges: the best connected." */
function captionOf(drawing: Drawing, edges: EdgeFile): string {
  const share = (drawn: number, total: number): string =>
    drawn < total
      ? `${drawn.toLocaleString("en")} of ${total.toLocaleString("en")}`
      : total.toLocaleString("en");
  const nodeCount = edges.inDegrees.length;
  const counts = `${share(drawing.nodes.length, nodeCount)} nodes and ${share(drawing.edges.length, edges.count)} edges`;
  const isPartial = drawing.nodes.length < nodeCount || drawing.edges.length < edges.count;
  return isPartial ? `${counts}: the best connected.` : `${counts}.`;
}

/** The source expression with which a Content Security Policy allows an inline script or stylesheet. */
function hashSource(text: string): string {
  return `'sha256-${createHash("sha256").update(text).digest("base64")}'`;
}

/** The page. Its policy allows its own script and stylesheet, and forbids loading anything. */
export function* htmlDocument(graph: Graph): Iterable<string> {
  const drawing = drawingOf(graph);
  const script = readFileSync(builtFile("frontend", "graph.js"), "utf8");
  const style = readFileSync(builtFile("frontend", "graph.css"), "utf8");
  // A label could otherwise end the script element.
  const data = JSON.stringify(drawing).replaceAll("<", "\\u003c");
  yield `<!doctype html>
<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; script-src ${hashSource(script)}; style-src ${hashSource(style)}">
<title>${graph.title}</title><style>${style}</style>
<main class="graph-page"><h1>${graph.title}</h1>
<p>${captionOf(drawing, graph.edges)}</p><div id="graph"></div></main>
<script type="application/json" id="data">${data}</script>
<script>${script}</script>\n`;
}
