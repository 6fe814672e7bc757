import { yieldToEventLoop } from "../../runtime/concurrency.js";
import { type EdgeFile, NUMBERS_PER_EDGE } from "./edge-file.js";

const DAMPING = 0.85;
/** The ranks have converged when an iteration changes them by no more than this in all. That takes at most 150. */
const TOLERANCE = 1e-10;
/** Further digits are rounding noise, which would break ties at random. */
const SIGNIFICANT_DIGITS = 10;

/** Each node's unweighted PageRank. As in NetworkX, a node without outgoing edges shares its rank among all nodes. */
export async function pageRank(edges: EdgeFile): Promise<Float64Array> {
  const { outDegrees } = edges;
  const nodeCount = outDegrees.length;
  const ranks = new Float64Array(nodeCount).fill(1 / nodeCount);
  const nextRanks = new Float64Array(nodeCount);
  /** What each node passes along each of its edges. */
  const shares = new Float64Array(nodeCount);
  let change = Infinity;
  while (change > TOLERANCE) {
    let danglingRank = 0;
    for (let node = 0; node < nodeCount; node++) {
      if (outDegrees[node] === 0) danglingRank += ranks[node]!;
      else shares[node] = (DAMPING * ranks[node]!) / outDegrees[node]!;
    }
    nextRanks.fill((1 - DAMPING + DAMPING * danglingRank) / nodeCount);
    for (const chunk of edges.chunks()) {
      for (let at = 0; at < chunk.length; at += NUMBERS_PER_EDGE) {
        const source = chunk[at]!;
        const target = chunk[at + 1]!;
        nextRanks[target]! += shares[source]!;
      }
    }
    change = nextRanks.reduce((sum, rank, node) => sum + Math.abs(rank - ranks[node]!), 0);
    ranks.set(nextRanks);
    await yieldToEventLoop();
  }
  return ranks.map((rank) => Number(rank.toPrecision(SIGNIFICANT_DIGITS)));
}
