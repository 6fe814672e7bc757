import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { builtFile } from "../../runtime/require.js";
import type { Drawing } from "./drawing.js";
import type { Graph } from "./graph.js";

/** Beyond these a drawing shows nothing, and a browser cannot move it. */
const MAX_NODES = 1500;
const MAX_EDGES = 15_000;

/** The best-connected nodes, and the heaviest edges among them. */
function drawingOf(graph: Graph): Drawing {
  const { inDegrees, outDegrees } = graph.edges;
  const degrees = inDegrees.map((degree, node) => degree + outDegrees[node]!);
  const least = degrees.toSorted().at(-MAX_NODES) ?? 0;
  let ties = MAX_NODES - degrees.reduce((count, degree) => count + Number(degree > least), 0);
  const rankAt = graph.attributes.findIndex(([name]) => name === "pagerank");
  const positions = new Map<number, number>();
  const nodes: Drawing["nodes"][number][] = [];
  let node = 0;
  for (const [, label, ...values] of graph.nodes()) {
    if (degrees[node]! > least || (degrees[node] === least && ties-- > 0)) {
      const facts = graph.attributes.map(
        ([name, type], i) => `${name} ${type === "double" ? Number(values[i]).toPrecision(3) : values[i]}`,
      );
      positions.set(
        node,
        nodes.push({
          label: String(label),
          rank: Number(values[rankAt] ?? inDegrees[node]),
          facts: facts.join(" · "),
        }) - 1,
      );
    }
    node++;
  }
  const edges: [number, number, number][] = [];
  for (const chunk of graph.edges.chunks()) {
    for (let at = 0; at < chunk.length; at += 3) {
      const source = positions.get(chunk[at]!);
      const target = positions.get(chunk[at + 1]!);
      if (source !== undefined && target !== undefined) edges.push([source, target, chunk[at + 2]!]);
    }
  }
  // Of equally heavy edges, those stay that are one of a node's few.
  const rarity = ([source, target]: readonly number[]): number =>
    Math.min(nodes[source!]!.rank, nodes[target!]!.rank);
  return { nodes, edges: edges.sort((a, b) => b[2] - a[2] || rarity(a) - rarity(b)).slice(0, MAX_EDGES) };
}

/** One page that needs nothing else, and may load nothing. */
export function* html(graph: Graph): Iterable<string> {
  const drawing = drawingOf(graph);
  const [script, style] = ["graph.js", "graph.css"].map((name) =>
    readFileSync(builtFile("frontend", name), "utf8"),
  ) as [string, string];
  const allowed = (text: string): string => `'sha256-${createHash("sha256").update(text).digest("base64")}'`;
  const share = (shown: number, all: number, noun: string): string =>
    `${shown < all ? `${shown.toLocaleString("en")} of ` : ""}${all.toLocaleString("en")} ${noun}`;
  const nodes = graph.edges.inDegrees.length;
  const edges = graph.edges.count;
  const choice = drawing.nodes.length < nodes || drawing.edges.length < edges ? ": the best connected" : "";
  yield `<!doctype html>
<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; script-src ${allowed(script)}; style-src ${allowed(style)}">
<title>${graph.title}</title><style>${style}</style>
<main class="graph-page"><h1>${graph.title}</h1>
<p>${share(drawing.nodes.length, nodes, "nodes")} and ${share(drawing.edges.length, edges, "edges")}${choice}.</p><div id="graph"></div></main>
<script type="application/json" id="data">${JSON.stringify(drawing).replaceAll("<", "\\u003c")}</script>
<script>${script}</script>\n`;
}
