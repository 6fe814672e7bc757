import { forceCollide, forceLink, forceManyBody, forceSimulation, forceX, forceY } from "d3-force";
import type { Drawing } from "../../analysis/graph/drawing.js";

interface Dot {
  readonly label: string;
  readonly radius: number;
  readonly neighbours: Set<number>;
  x: number;
  y: number;
}

const MAX_LABELS = 60;

/** A graph laid out by forces. It pans, zooms, and lights up a node's neighbours. */
export class GraphCanvas {
  readonly element = document.createElement("canvas");
  readonly #drawing: Drawing;
  readonly #dots: Dot[];
  readonly #bySize: number[];
  /** Where the layout's origin is on the canvas. Until the user moves it, it fits all nodes. */
  #view = { x: 0, y: 0, scale: 1, isFitted: true };
  #selected: number | undefined;
  #hovered: number | undefined;

  constructor(drawing: Drawing, onClick: (node: number | undefined) => void) {
    this.#drawing = drawing;
    const most = Math.max(1e-12, ...drawing.nodes.map(({ rank }) => rank));
    const dots = (this.#dots = drawing.nodes.map(({ label, rank }) => ({
      label,
      radius: 3.5 + 13 * Math.sqrt(rank / most),
      neighbours: new Set<number>(),
      x: NaN,
      y: NaN,
    })));
    this.#bySize = [...dots.keys()].sort((a, b) => dots[b]!.radius - dots[a]!.radius);
    for (const [source, target] of drawing.edges) {
      dots[source]!.neighbours.add(target);
      dots[target]!.neighbours.add(source);
    }
    const links = drawing.edges
      .filter(([source, target]) => source !== target)
      .map(([source, target]) => ({ source: dots[source]!, target: dots[target]! }));
    // A hub needs room for its neighbours, and a node without any would drift off and shrink the rest.
    const room = (source: Dot, target: Dot): number =>
      (dots.length < 40 ? 100 : 40) +
      16 * Math.sqrt(Math.max(source.neighbours.size, target.neighbours.size));
    const pull = ({ neighbours }: Dot): number => (neighbours.size === 0 ? 0.14 : 0.04);
    const simulation = forceSimulation(dots)
      .force(
        "link",
        forceLink<Dot, (typeof links)[number]>(links).distance(({ source, target }) => room(source, target)),
      )
      .force("charge", forceManyBody().strength(dots.length < 40 ? -600 : -110))
      .force(
        "apart",
        forceCollide<Dot>(({ radius }) => radius + 8),
      )
      .force("x", forceX<Dot>().strength(pull))
      .force(
        "y",
        forceY<Dot>().strength((dot) => 1.5 * pull(dot)),
      )
      .on("tick", () => this.#draw());
    if (dots.length < 300 || matchMedia("(prefers-reduced-motion)").matches) simulation.stop().tick(300);
    new ResizeObserver(() => this.#draw()).observe(this.element);
    matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => this.#draw());
    this.#listen(onClick);
  }

  select(node: number | undefined): void {
    this.#selected = node;
    this.#draw();
  }

  /** Without a factor, it fits all nodes again. */
  zoom(factor?: number, atX = this.element.clientWidth / 2, atY = this.element.clientHeight / 2): void {
    const { x, y, scale } = this.#view;
    const by = Math.min(20, Math.max(0.02, scale * (factor ?? 1))) / scale;
    this.#view = {
      x: atX - (atX - x) * by,
      y: atY - (atY - y) * by,
      scale: scale * by,
      isFitted: factor === undefined,
    };
    this.#draw();
  }

  #listen(onClick: (node: number | undefined) => void): void {
    const { element } = this;
    let drag: { x: number; y: number; far: number } | undefined;
    element.onpointerdown = ({ offsetX: x, offsetY: y, pointerId }) => {
      drag = { x, y, far: 0 };
      element.setPointerCapture(pointerId);
    };
    element.onpointermove = ({ offsetX: x, offsetY: y }) => {
      if (drag) {
        this.#view = {
          ...this.#view,
          x: this.#view.x + x - drag.x,
          y: this.#view.y + y - drag.y,
          isFitted: false,
        };
        drag = { x, y, far: drag.far + Math.hypot(x - drag.x, y - drag.y) };
      } else if (this.#hovered === (this.#hovered = this.#nodeAt(x, y))) return;
      element.style.cursor = this.#hovered === undefined ? "grab" : "pointer";
      this.#draw();
    };
    element.onpointerup = ({ offsetX, offsetY }) => {
      if (drag && drag.far < 5) onClick(this.#nodeAt(offsetX, offsetY));
      drag = undefined;
    };
    element.onpointercancel = () => (drag = undefined);
    element.onwheel = (event) => {
      event.preventDefault();
      this.zoom(Math.exp(-event.deltaY / 400), event.offsetX, event.offsetY);
    };
  }

  #placeOf({ x, y, radius }: Dot): [x: number, y: number, radius: number] {
    const view = this.#view;
    return [
      view.x + x * view.scale,
      view.y + y * view.scale,
      radius * Math.min(1.2, Math.max(0.45, view.scale)),
    ];
  }

  #nodeAt(atX: number, atY: number): number | undefined {
    return this.#bySize.findLast((node) => {
      const [x, y, radius] = this.#placeOf(this.#dots[node]!);
      return Math.hypot(x - atX, y - atY) <= radius + 4;
    });
  }

  #fit(width: number, height: number): void {
    const xs = this.#dots.map(({ x }) => x);
    const ys = this.#dots.map(({ y }) => y);
    const left = Math.min(...xs);
    const right = Math.max(...xs);
    const top = Math.min(...ys);
    const bottom = Math.max(...ys);
    const scale = Math.min(2, (width - 130) / (right - left + 1), (height - 90) / (bottom - top + 1));
    this.#view = {
      x: (width - (left + right) * scale) / 2,
      y: (height - (top + bottom) * scale) / 2,
      scale,
      isFitted: true,
    };
  }

  #draw(): void {
    const { element } = this;
    const { clientWidth: width, clientHeight: height } = element;
    if (width === 0) return;
    element.width = width * devicePixelRatio;
    element.height = height * devicePixelRatio;
    if (this.#view.isFitted) this.#fit(width, height);
    const pen = element.getContext("2d")!;
    const style = getComputedStyle(element);
    const colour = (name: string): string => style.getPropertyValue(`--${name}`);
    const focus = this.#hovered ?? this.#selected;
    const isLit = (node: number): boolean =>
      focus === undefined || node === focus || this.#dots[focus]!.neighbours.has(node);
    const places = this.#dots.map((dot) => this.#placeOf(dot));
    const { edges } = this.#drawing;
    pen.scale(devicePixelRatio, devicePixelRatio);

    for (const lit of [false, true]) {
      pen.strokeStyle = colour(lit ? "warm" : "soft");
      pen.globalAlpha = lit ? 0.8 : focus !== undefined ? 0.08 : edges.length > 2000 ? 0.12 : 0.4;
      pen.beginPath();
      for (const [source, target] of edges)
        if (source !== target && (source === focus || target === focus) === lit)
          arrow(pen, places[source]!, places[target]!, lit || edges.length < 600);
      pen.stroke();
    }
    for (const node of this.#bySize) {
      pen.globalAlpha = !isLit(node) ? 0.15 : this.#drawing.nodes[node]!.isFaint ? 0.4 : 1;
      pen.fillStyle = colour(node === focus ? "warm" : "accent");
      pen.beginPath();
      pen.arc(...places[node]!, 0, 2 * Math.PI);
      pen.fill();
    }
    Object.assign(pen, {
      globalAlpha: 1,
      font: "12px system-ui, sans-serif",
      textAlign: "center",
      lineWidth: 3,
      lineJoin: "round",
      strokeStyle: colour("card"),
      fillStyle: colour("ink"),
    });
    const taken: [x: number, y: number, half: number][] = [];
    for (const node of [...(focus === undefined ? [] : [focus]), ...this.#bySize.filter(isLit)]) {
      const [x, centre, radius] = places[node]!;
      const text = this.#dots
        [node]!.label.replace(/^https?:\/\//, "")
        .replace(/^(.{18}).{3,}(.{20})$/su, "$1…$2");
      const y = centre + radius + 13;
      const half = text.length * 3.3;
      if (
        x < 0 ||
        x > width ||
        y < 0 ||
        y > height ||
        taken.some((other) => Math.abs(other[0] - x) < other[2] + half && Math.abs(other[1] - y) < 15)
      )
        continue;
      pen.strokeText(text, x, y);
      pen.fillText(text, x, y);
      if (taken.push([x, y, half]) === MAX_LABELS) break;
    }
  }
}

function arrow(
  pen: CanvasRenderingContext2D,
  [x0, y0]: readonly number[],
  [x1, y1, radius]: readonly number[],
  hasHead: boolean,
): void {
  const angle = Math.atan2(y1! - y0!, x1! - x0!);
  const x = x1! - Math.cos(angle) * (radius! + 2);
  const y = y1! - Math.sin(angle) * (radius! + 2);
  pen.moveTo(x0!, y0!);
  pen.lineTo(x, y);
  for (const side of hasHead ? [-0.4, 0.4] : []) {
    pen.moveTo(x - 8 * Math.cos(angle + side), y - 8 * Math.sin(angle + side));
    pen.lineTo(x, y);
  }
}
