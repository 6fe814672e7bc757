// The graph viewer of both the web UI and the stand-alone page. It uses no framework, to keep that page small.
import type { Drawing } from "../../analysis/graph/drawing.js";
import { GraphCanvas } from "./canvas.js";

const MAX_LISTED_NODES = 200;
const ZOOM_STEP = 1.4;

/** A node in a list. `weight` is that of the edge to it, in a list of neighbours. */
interface ListedNode {
  readonly node: number;
  readonly weight?: number;
}

function element<Name extends keyof HTMLElementTagNameMap>(
  name: Name,
  properties: Partial<HTMLElementTagNameMap[Name]>,
  ...children: (Node | string)[]
): HTMLElementTagNameMap[Name] {
  const created = Object.assign(document.createElement(name), properties);
  created.append(...children);
  return created;
}

function zoomButtons(canvas: GraphCanvas): HTMLElement {
  return element(
    "div",
    { className: "graph-tools" },
    element("button", { ariaLabel: "Zoom in", onclick: () => canvas.zoom(ZOOM_STEP) }, "+"),
    element("button", { ariaLabel: "Zoom out", onclick: () => canvas.zoom(1 / ZOOM_STEP) }, "−"),
    element("button", { ariaLabel: "Fit all", onclick: () => canvas.fitAll() }, "Fit"),
  );
}

/**
 * Draws a graph in a container, beside a list that gives keyboard users the same information. `capturesUrl` returns
 * the address of a node's captures. With it, a click on a node goes there instead of selecting the node.
 */
export function showGraph(
  container: HTMLElement,
  drawing: Drawing,
  capturesUrl?: (node: number) => string,
): void {
  const { nodes, edges } = drawing;
  const panel = element("div", { className: "graph-list" });
  const searchBox = element("input", {
    type: "search",
    placeholder: "Find in the graph",
    ariaLabel: "Find in the graph",
    oninput: showMatches,
  });
  const canvas = new GraphCanvas(drawing, onCanvasClick);
  canvas.element.role = "img";
  canvas.element.ariaLabel = `A drawing of ${nodes.length} nodes and ${edges.length} links, which are also listed`;

  function onCanvasClick(node: number | undefined): void {
    if (node === undefined) showMatches();
    else if (capturesUrl) followLink(capturesUrl(node));
    else showNode(node);
  }

  /** Clicks a real link, so that the web UI's router handles it like any other. */
  function followLink(href: string): void {
    const link = element("a", { href });
    container.append(link);
    link.click();
    link.remove();
  }

  function listItem({ node, weight = 1 }: ListedNode): HTMLElement {
    const item = element("li", {}, element("button", { onclick: () => showNode(node) }, nodes[node]!.label));
    if (weight > 1) item.append(element("span", {}, String(weight)));
    return item;
  }

  function nodeList(listed: readonly ListedNode[]): HTMLElement[] {
    const list = element("ul", {}, ...listed.slice(0, MAX_LISTED_NODES).map(listItem));
    const omitted = listed.length - MAX_LISTED_NODES;
    return omitted > 0 ? [list, element("p", {}, `and ${omitted} more`)] : [list];
  }

  function section(title: string, listed: readonly ListedNode[]): HTMLElement[] {
    return listed.length > 0 ? [element("h3", {}, title), ...nodeList(listed)] : [];
  }

  /** Clears the selection, and lists the nodes that match the search box, highest rank first. */
  function showMatches(): void {
    canvas.select(undefined);
    const query = searchBox.value.trim().toLowerCase();
    const matches = [...nodes.keys()]
      .filter((node) => nodes[node]!.label.toLowerCase().includes(query))
      .sort((a, b) => nodes[b]!.rank - nodes[a]!.rank)
      .map((node) => ({ node }));
    if (matches.length > 0) panel.replaceChildren(...nodeList(matches));
    else panel.replaceChildren(element("p", {}, "Nothing matches."));
  }

  function backToMatches(): void {
    showMatches();
    searchBox.focus();
  }

  /** Selects a node, and shows its details and neighbours. */
  function showNode(node: number): void {
    canvas.select(node);
    const outgoing: ListedNode[] = [];
    const incoming: ListedNode[] = [];
    for (const [source, target, weight] of edges) {
      if (source === node) outgoing.push({ node: target, weight });
      if (target === node) incoming.push({ node: source, weight });
    }
    const heading = element("h2", { tabIndex: -1 }, nodes[node]!.label);
    panel.replaceChildren(
      element("button", { className: "graph-back", onclick: backToMatches }, "‹ All"),
      heading,
      element("p", {}, nodes[node]!.facts),
      capturesUrl ? element("a", { href: capturesUrl(node) }, "Show its captures") : "",
      ...section("Links to", outgoing),
      ...section("Linked from", incoming),
    );
    heading.focus({ preventScroll: true });
  }

  container.classList.add("graph");
  container.replaceChildren(
    element("div", { className: "graph-drawing" }, canvas.element, zoomButtons(canvas)),
    element("div", { className: "graph-side" }, searchBox, panel),
  );
  showMatches();
}
