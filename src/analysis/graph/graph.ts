import type { Column, TableRow } from "../tables/columns.js";
import type { EdgeFile } from "./edge-file.js";

/** A graph that is ready to be written as GEXF, GraphML, tables or HTML. */
export interface Graph {
  readonly title: string;
  /** The attributes that a node has besides its id and its label. */
  readonly attributes: readonly Column[];
  /** Yields a row for each node in order: its id, its label, and then its attributes. */
  nodes(): Iterable<TableRow>;
  /** The id of each node, if the ids are not simply 0, 1, 2 and so on. */
  readonly ids?: readonly string[] | undefined;
  readonly edges: EdgeFile;
  /** The name under which the edges' weights are written. Without one, they are left out. */
  readonly weightName: string | undefined;
}

/** Yields a row for each edge: the ids of its source and target, and its weight if the graph has weights. */
export function* edgeRows({ edges, ids, weightName }: Graph): Iterable<TableRow> {
  for (const { source, target, weight } of edges) {
    const sourceId = ids?.[source] ?? source;
    const targetId = ids?.[target] ?? target;
    yield weightName ? [sourceId, targetId, weight] : [sourceId, targetId];
  }
}
