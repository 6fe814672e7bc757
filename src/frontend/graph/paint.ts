// Paints one frame of a graph on a canvas. All lengths are in CSS pixels.
import type { Drawing } from "../../analysis/graph/drawing.js";
import type { Circle } from "./layout.js";

/** What one frame shows. Nodes are referred to by their index in the drawing. */
export interface GraphScene {
  readonly drawing: Drawing;
  /** Where each node is on the canvas. */
  readonly circles: readonly Circle[];
  readonly largestFirst: readonly number[];
  /** The node that is hovered over or selected. */
  readonly focus: number | undefined;
  /** Whether a node is painted in full. When a node has the focus, only it and its neighbours are. */
  readonly isHighlighted: (node: number) => boolean;
}

/** Where a label is. `x` is its centre and `y` its baseline. */
interface LabelBox {
  readonly x: number;
  readonly y: number;
  readonly width: number;
}

const EDGE_OPACITY = { focused: 0.8, normal: 0.4, crowded: 0.12, dimmed: 0.08 };
const NODE_OPACITY = { normal: 1, faint: 0.4, dimmed: 0.15 };
/** Above this number, edges are painted more lightly. */
const CROWDED_EDGES = 2000;
/** From this number up, only the edges of the focused node get arrowheads. */
const MAX_ARROWHEADS = 600;
const ARROW = { gap: 2, headLength: 8, headRadians: 0.4 };
const LABEL = { offset: 13, height: 15, characterWidth: 6.6, outlineWidth: 3 };
const MAX_LABELS = 60;

/** Returns one of the colours of theme.css. */
function themeColour(context: CanvasRenderingContext2D, name: string): string {
  return getComputedStyle(context.canvas).getPropertyValue(`--${name}`);
}

function traceArrow(context: CanvasRenderingContext2D, from: Circle, to: Circle, hasHead: boolean): void {
  const angle = Math.atan2(to.y - from.y, to.x - from.x);
  const tipX = to.x - Math.cos(angle) * (to.radius + ARROW.gap);
  const tipY = to.y - Math.sin(angle) * (to.radius + ARROW.gap);
  context.moveTo(from.x, from.y);
  context.lineTo(tipX, tipY);
  if (!hasHead) return;
  for (const sideAngle of [angle - ARROW.headRadians, angle + ARROW.headRadians]) {
    context.moveTo(
      tipX - ARROW.headLength * Math.cos(sideAngle),
      tipY - ARROW.headLength * Math.sin(sideAngle),
    );
    context.lineTo(tipX, tipY);
  }
}

function unfocusedEdgeOpacity({ drawing, focus }: GraphScene): number {
  if (focus !== undefined) return EDGE_OPACITY.dimmed;
  return drawing.edges.length > CROWDED_EDGES ? EDGE_OPACITY.crowded : EDGE_OPACITY.normal;
}

/** Paints either the edges of the focused node or all the others. */
function paintEdges(context: CanvasRenderingContext2D, scene: GraphScene, group: "focused" | "others"): void {
  const { drawing, circles, focus } = scene;
  const paintsFocused = group === "focused";
  const hasHeads = paintsFocused || drawing.edges.length < MAX_ARROWHEADS;
  context.strokeStyle = themeColour(context, paintsFocused ? "warm" : "soft");
  context.globalAlpha = paintsFocused ? EDGE_OPACITY.focused : unfocusedEdgeOpacity(scene);
  context.beginPath();
  for (const [source, target] of drawing.edges) {
    const isFocused = source === focus || target === focus;
    if (source !== target && isFocused === paintsFocused)
      traceArrow(context, circles[source]!, circles[target]!, hasHeads);
  }
  context.stroke();
}

function nodeOpacity({ drawing, isHighlighted }: GraphScene, node: number): number {
  if (!isHighlighted(node)) return NODE_OPACITY.dimmed;
  return drawing.nodes[node]!.isFaint ? NODE_OPACITY.faint : NODE_OPACITY.normal;
}

function paintNodes(context: CanvasRenderingContext2D, scene: GraphScene): void {
  const focusColour = themeColour(context, "warm");
  const normalColour = themeColour(context, "accent");
  for (const node of scene.largestFirst) {
    const { x, y, radius } = scene.circles[node]!;
    context.globalAlpha = nodeOpacity(scene, node);
    context.fillStyle = node === scene.focus ? focusColour : normalColour;
    context.beginPath();
    context.arc(x, y, radius, 0, 2 * Math.PI);
    context.fill();
  }
}

/** Removes a URL's scheme, and the middle of a label that is longer than 40 characters. */
function shortenLabel(label: string): string {
  return label.replace(/^https?:\/\//, "").replace(/^(.{18}).{3,}(.{20})$/su, "$1…$2");
}

function overlap(a: LabelBox, b: LabelBox): boolean {
  return Math.abs(a.x - b.x) < (a.width + b.width) / 2 && Math.abs(a.y - b.y) < LABEL.height;
}

/** Labels the focused node and then the largest ones, but leaves out any label that would overlap another. */
function paintLabels(context: CanvasRenderingContext2D, scene: GraphScene): void {
  const { clientWidth, clientHeight } = context.canvas;
  context.globalAlpha = 1;
  context.font = "12px system-ui, sans-serif";
  context.textAlign = "center";
  context.lineWidth = LABEL.outlineWidth;
  context.lineJoin = "round";
  context.strokeStyle = themeColour(context, "card");
  context.fillStyle = themeColour(context, "ink");

  const candidates = scene.largestFirst.filter(scene.isHighlighted);
  if (scene.focus !== undefined) candidates.unshift(scene.focus);
  const painted: LabelBox[] = [];
  for (const node of candidates) {
    const { x, y, radius } = scene.circles[node]!;
    const text = shortenLabel(scene.drawing.nodes[node]!.label);
    const box = { x, y: y + radius + LABEL.offset, width: text.length * LABEL.characterWidth };
    const isOffCanvas = box.x < 0 || box.x > clientWidth || box.y < 0 || box.y > clientHeight;
    if (isOffCanvas || painted.some((other) => overlap(box, other))) continue;
    context.strokeText(text, box.x, box.y);
    context.fillText(text, box.x, box.y);
    painted.push(box);
    if (painted.length === MAX_LABELS) break;
  }
}

/** Clears a canvas, matches it to the screen's resolution, and paints a scene on it. */
export function paintGraph(canvas: HTMLCanvasElement, scene: GraphScene): void {
  canvas.width = canvas.clientWidth * devicePixelRatio;
  canvas.height = canvas.clientHeight * devicePixelRatio;
  const context = canvas.getContext("2d")!;
  context.scale(devicePixelRatio, devicePixelRatio);
  paintEdges(context, scene, "others");
  paintEdges(context, scene, "focused");
  paintNodes(context, scene);
  paintLabels(context, scene);
}
