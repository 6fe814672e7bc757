// A graph's nodes: their names in a URL map, and what is measured of each.
import { withOutputs } from "../../write/node/outputs.js";
import type { Analysis } from "../analysis.js";
import { columns, type Value } from "../tables/columns.js";
import type { UrlMap } from "../urlmap/reader.js";
import { writeUrlMap } from "../urlmap/writer.js";
import type { EdgeFile } from "./edge-file.js";
import type { Graph } from "./graph.js";

/** Writes the table `nodes` as a temporary URL map. Returns its path. */
export async function mapNodes(analysis: Analysis): Promise<string> {
  const engine = await analysis.engine();
  const path = analysis.local.locate("nodes.map");
  await withOutputs([path], {}, ([sink]) =>
    writeUrlMap(engine.lines("SELECT name FROM nodes", "name"), sink!),
  );
  return path;
}

/** Each node with its degrees and its PageRank. */
export function rankedNodes(
  names: UrlMap,
  { inDegrees, outDegrees }: EdgeFile,
  ranks: Float64Array,
  labelOf = (name: string): string => name,
): Pick<Graph, "attributes" | "nodes"> {
  return {
    attributes: columns("indegree:long outdegree:long pagerank:double"),
    *nodes(): Iterable<Value[]> {
      let id = 0;
      for (const name of names.urls()) yield [id, labelOf(name), inDegrees[id], outDegrees[id], ranks[id++]];
    },
  };
}
