// A graph's nodes: their names, which are kept in a URL map, and their degrees and ranks.
import { withOutputs } from "../../write/node/outputs.js";
import type { Analysis } from "../analysis.js";
import { parseColumns, type TableRow } from "../tables/columns.js";
import type { UrlMap } from "../urlmap/reader.js";
import { writeUrlMap } from "../urlmap/writer.js";
import type { EdgeFile } from "./edge-file.js";
import type { Graph } from "./graph.js";

/** Writes the names in the engine's table `nodes` as a temporary URL map, and returns its path. */
export async function writeNodeMap(analysis: Analysis): Promise<string> {
  const engine = await analysis.engine();
  const path = analysis.localFolder.locate("nodes.map");
  await withOutputs([path], {}, ([sink]) =>
    writeUrlMap(engine.lines("SELECT name FROM nodes", "name"), sink!),
  );
  return path;
}

/** The nodes of a graph, with their degrees and their PageRank as attributes. */
export function rankedNodes(
  names: UrlMap,
  { inDegrees, outDegrees }: EdgeFile,
  ranks: Float64Array,
  labelOf = (name: string): string => name,
): Pick<Graph, "attributes" | "nodes"> {
  return {
    attributes: parseColumns("indegree:long outdegree:long pagerank:double"),
    *nodes(): Iterable<TableRow> {
      let id = 0;
      for (const name of names.urls()) {
        yield [id, labelOf(name), inDegrees[id], outDegrees[id], ranks[id]];
        id++;
      }
    },
  };
}
