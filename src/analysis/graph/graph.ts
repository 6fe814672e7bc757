import type { Column, Value } from "../tables/columns.js";
import type { EdgeFile } from "./edge-file.js";

/** A graph as the formats for other programs take it. */
export interface Graph {
  readonly title: string;
  /** What a node has beside its id and its label. */
  readonly attributes: readonly Column[];
  /** In order, each node's id, label and attributes. */
  nodes(): Iterable<Value[]>;
  /** The id of the node at a position, where that is not the position itself. */
  readonly ids?: readonly string[] | undefined;
  readonly edges: EdgeFile;
  /** What the edges' third number is called, if it means anything. */
  readonly weight: string | undefined;
}

export function* edgeRows({ edges, ids, weight }: Graph): Iterable<Value[]> {
  for (const chunk of edges.chunks()) {
    for (let at = 0; at < chunk.length; at += 3) {
      const ends = [chunk[at]!, chunk[at + 1]!].map((node) => ids?.[node] ?? node);
      yield weight ? [...ends, chunk[at + 2]] : ends;
    }
  }
}
