import { yieldToEventLoop } from "../../runtime/concurrency.js";
import type { EdgeFile } from "./edge-file.js";

const DAMPING = 0.85;
/** The sum of all changes in one round at which the ranks count as settled. That takes at most 150 rounds. */
const TOLERANCE = 1e-10;

/** Unweighted. A node with no way out shares its rank among all, as in NetworkX. */
export async function pageRank(edges: EdgeFile): Promise<Float64Array> {
  const { outDegrees } = edges;
  const count = outDegrees.length;
  const ranks = new Float64Array(count).fill(1 / count);
  const shares = new Float64Array(count);
  const next = new Float64Array(count);
  for (let change = 1; change > TOLERANCE; await yieldToEventLoop()) {
    let stranded = 0;
    for (let node = 0; node < count; node++) {
      if (outDegrees[node] === 0) stranded += ranks[node]!;
      else shares[node] = (DAMPING * ranks[node]!) / outDegrees[node]!;
    }
    next.fill((1 - DAMPING + DAMPING * stranded) / count);
    for (const chunk of edges.chunks())
      for (let at = 0; at < chunk.length; at += 3) next[chunk[at + 1]!]! += shares[chunk[at]!]!;
    change = next.reduce((sum, rank, node) => sum + Math.abs(rank - ranks[node]!), 0);
    ranks.set(next);
  }
  // Later digits are noise, which would break ties at random.
  return ranks.map((rank) => Number(rank.toPrecision(10)));
}
