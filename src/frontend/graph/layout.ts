// Positions a graph's nodes with a force simulation.
import { forceCollide, forceLink, forceManyBody, forceSimulation, forceX, forceY } from "d3-force";
import type { Drawing } from "../../analysis/graph/drawing.js";

/** A circle, in the layout's coordinates or in the canvas's. */
export interface Circle {
  x: number;
  y: number;
  readonly radius: number;
}

/** A node with its position, which the simulation keeps changing until it settles. */
export interface LayoutNode extends Circle {
  /** The indexes of the nodes that this one links to or is linked from. */
  readonly neighbours: Set<number>;
}

interface LayoutLink {
  readonly source: LayoutNode;
  readonly target: LayoutNode;
}

const MIN_RADIUS = 3.5;
const MAX_RADIUS = 16.5;
const NODE_GAP = 8;

/** A graph with fewer nodes than this has room to spread out. */
const SMALL_GRAPH_NODES = 40;
const SMALL_GRAPH_FORCES = { linkLength: 100, charge: -600 };
const LARGE_GRAPH_FORCES = { linkLength: 40, charge: -110 };
/** A hub needs room for its neighbours, so its links grow by this much times the square root of their number. */
const HUB_SPACING = 16;
/** How hard a node is pulled to the centre. One without links would otherwise drift off, and shrink the drawing. */
const CENTRE_PULL = { linked: 0.04, isolated: 0.14 };
/** The vertical pull is stronger by this factor, because the canvas is wider than it is high. */
const VERTICAL_PULL_FACTOR = 1.5;

/** A graph with at least this many nodes is animated while it settles. A smaller one settles before it is drawn. */
const MIN_ANIMATED_NODES = 300;
/** The number of steps that d3's simulation takes to settle. */
const SETTLING_TICKS = 300;

function createNodes({ nodes, edges }: Drawing): LayoutNode[] {
  const maxRank = Math.max(...nodes.map(({ rank }) => rank)) || 1;
  // The simulation chooses a starting position for each node whose coordinates are NaN.
  const layoutNodes = nodes.map(({ rank }) => ({
    radius: MIN_RADIUS + (MAX_RADIUS - MIN_RADIUS) * Math.sqrt(rank / maxRank),
    neighbours: new Set<number>(),
    x: NaN,
    y: NaN,
  }));
  for (const [source, target] of edges) {
    layoutNodes[source]!.neighbours.add(target);
    layoutNodes[target]!.neighbours.add(source);
  }
  return layoutNodes;
}

function centrePull({ neighbours }: LayoutNode): number {
  return neighbours.size === 0 ? CENTRE_PULL.isolated : CENTRE_PULL.linked;
}

/** Lays out a graph, and returns its nodes in the same order. `onMove` is called at each step of an animation. */
export function layOutGraph(drawing: Drawing, onMove: () => void): LayoutNode[] {
  const nodes = createNodes(drawing);
  const links = drawing.edges
    .filter(([source, target]) => source !== target)
    .map(([source, target]) => ({ source: nodes[source]!, target: nodes[target]! }));
  const { linkLength, charge } = nodes.length < SMALL_GRAPH_NODES ? SMALL_GRAPH_FORCES : LARGE_GRAPH_FORCES;
  const lengthOf = ({ source, target }: LayoutLink): number =>
    linkLength + HUB_SPACING * Math.sqrt(Math.max(source.neighbours.size, target.neighbours.size));
  const clearanceOf = ({ radius }: LayoutNode): number => radius + NODE_GAP;
  const verticalPull = (node: LayoutNode): number => VERTICAL_PULL_FACTOR * centrePull(node);

  const simulation = forceSimulation(nodes)
    .force("link", forceLink<LayoutNode, LayoutLink>(links).distance(lengthOf))
    .force("charge", forceManyBody().strength(charge))
    .force("collide", forceCollide(clearanceOf))
    .force("x", forceX<LayoutNode>().strength(centrePull))
    .force("y", forceY<LayoutNode>().strength(verticalPull))
    .on("tick", onMove);
  if (nodes.length < MIN_ANIMATED_NODES || matchMedia("(prefers-reduced-motion)").matches)
    simulation.stop().tick(SETTLING_TICKS);
  return nodes;
}
