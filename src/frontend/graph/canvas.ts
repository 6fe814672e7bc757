import type { Drawing } from "../../analysis/graph/drawing.js";
import { type Circle, layOutGraph, type LayoutNode } from "./layout.js";
import { paintGraph } from "./paint.js";

const MIN_SCALE = 0.02;
const MAX_SCALE = 20;
const MAX_FITTED_SCALE = 2;
/** Nodes follow the zoom only within these limits, so that they stay visible and do not cover their edges. */
const MIN_NODE_SCALE = 0.45;
const MAX_NODE_SCALE = 1.2;
/** The space that a fitted graph leaves for its labels, in pixels. */
const FIT_MARGIN = { width: 130, height: 90 };
/** A pointer that is this many pixels outside a node still points at it. */
const HIT_TOLERANCE = 4;
/** A drag that is shorter than this many pixels counts as a click. */
const MAX_CLICK_DISTANCE = 5;
/** Scrolling this many pixels zooms by a factor of e. */
const WHEEL_PIXELS = 400;

function clamp(value: number, min: number, max: number): number {
  return Math.min(max, Math.max(min, value));
}

/** A canvas that shows a graph. The user can pan it, zoom it, and point at a node to highlight its neighbours. */
export class GraphCanvas {
  readonly element = document.createElement("canvas");
  readonly #drawing: Drawing;
  readonly #nodes: LayoutNode[];
  readonly #largestFirst: number[];
  /** Where the layout's origin is on the canvas, and how much the layout is magnified. */
  #viewport = { x: 0, y: 0, scale: 1 };
  /** The viewport keeps fitting all nodes until the user pans or zooms. */
  #fitsAll = true;
  #drag: { x: number; y: number; distance: number } | undefined;
  #selected: number | undefined;
  #hovered: number | undefined;

  /** `onClick` gets the index of the node that was clicked, or `undefined` for the background. */
  constructor(drawing: Drawing, onClick: (node: number | undefined) => void) {
    const nodes = layOutGraph(drawing, () => this.#draw());
    this.#drawing = drawing;
    this.#nodes = nodes;
    this.#largestFirst = [...nodes.keys()].sort((a, b) => nodes[b]!.radius - nodes[a]!.radius);
    new ResizeObserver(() => this.#draw()).observe(this.element);
    matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => this.#draw());
    this.#listenToPointer(onClick);
  }

  select(node: number | undefined): void {
    this.#selected = node;
    this.#draw();
  }

  /** Zooms by a factor around a point of the canvas, which is its centre by default. */
  zoom(
    factor: number,
    centreX = this.element.clientWidth / 2,
    centreY = this.element.clientHeight / 2,
  ): void {
    const { x, y, scale } = this.#viewport;
    const newScale = clamp(scale * factor, MIN_SCALE, MAX_SCALE);
    const ratio = newScale / scale;
    this.#viewport = {
      x: centreX - (centreX - x) * ratio,
      y: centreY - (centreY - y) * ratio,
      scale: newScale,
    };
    this.#fitsAll = false;
    this.#draw();
  }

  fitAll(): void {
    this.#fitsAll = true;
    this.#draw();
  }

  #listenToPointer(onClick: (node: number | undefined) => void): void {
    const { element } = this;
    element.onpointerdown = ({ offsetX, offsetY, pointerId }) => {
      this.#drag = { x: offsetX, y: offsetY, distance: 0 };
      element.setPointerCapture(pointerId);
    };
    element.onpointermove = ({ offsetX, offsetY }) => {
      if (this.#drag) this.#dragTo(offsetX, offsetY);
      else this.#hover(this.#nodeAt(offsetX, offsetY));
    };
    element.onpointerup = ({ offsetX, offsetY }) => {
      if (this.#drag && this.#drag.distance < MAX_CLICK_DISTANCE) onClick(this.#nodeAt(offsetX, offsetY));
      this.#drag = undefined;
    };
    element.onpointercancel = () => {
      this.#drag = undefined;
    };
    element.onwheel = (event) => {
      event.preventDefault();
      this.zoom(Math.exp(-event.deltaY / WHEEL_PIXELS), event.offsetX, event.offsetY);
    };
  }

  #dragTo(x: number, y: number): void {
    const drag = this.#drag!;
    const deltaX = x - drag.x;
    const deltaY = y - drag.y;
    this.#drag = { x, y, distance: drag.distance + Math.hypot(deltaX, deltaY) };
    this.#viewport.x += deltaX;
    this.#viewport.y += deltaY;
    this.#fitsAll = false;
    this.#draw();
  }

  #hover(node: number | undefined): void {
    if (node === this.#hovered) return;
    this.#hovered = node;
    this.element.style.cursor = node === undefined ? "grab" : "pointer";
    this.#draw();
  }

  #toCanvas(node: LayoutNode): Circle {
    const { x, y, scale } = this.#viewport;
    const radius = node.radius * clamp(scale, MIN_NODE_SCALE, MAX_NODE_SCALE);
    return { x: x + node.x * scale, y: y + node.y * scale, radius };
  }

  /** Finds the node at a point. Where nodes overlap, the smallest wins, because it is painted on top. */
  #nodeAt(pointX: number, pointY: number): number | undefined {
    return this.#largestFirst.findLast((node) => {
      const { x, y, radius } = this.#toCanvas(this.#nodes[node]!);
      return Math.hypot(x - pointX, y - pointY) <= radius + HIT_TOLERANCE;
    });
  }

  #fitViewport(): void {
    const { clientWidth: width, clientHeight: height } = this.element;
    const xs = this.#nodes.map(({ x }) => x);
    const ys = this.#nodes.map(({ y }) => y);
    const left = Math.min(...xs);
    const right = Math.max(...xs);
    const top = Math.min(...ys);
    const bottom = Math.max(...ys);
    // Adding 1 avoids a division by zero when there is only one node.
    const widthScale = (width - FIT_MARGIN.width) / (right - left + 1);
    const heightScale = (height - FIT_MARGIN.height) / (bottom - top + 1);
    const scale = Math.min(MAX_FITTED_SCALE, widthScale, heightScale);
    this.#viewport = {
      x: (width - (left + right) * scale) / 2,
      y: (height - (top + bottom) * scale) / 2,
      scale,
    };
  }

  #draw(): void {
    // The canvas has no size until it is in the document.
    if (this.element.clientWidth === 0) return;
    if (this.#fitsAll) this.#fitViewport();
    const focus = this.#hovered ?? this.#selected;
    paintGraph(this.element, {
      drawing: this.#drawing,
      circles: this.#nodes.map((node) => this.#toCanvas(node)),
      largestFirst: this.#largestFirst,
      focus,
      isHighlighted: (node) =>
        focus === undefined || node === focus || this.#nodes[focus]!.neighbours.has(node),
    });
  }
}
