import type { Drawing } from "../../analysis/graph/drawing.js";
import { GraphCanvas } from "./canvas.js";

const MAX_LISTED = 200;

function element<Name extends keyof HTMLElementTagNameMap>(
  name: Name,
  properties: Partial<HTMLElementTagNameMap[Name]>,
  ...children: (Node | string)[]
): HTMLElementTagNameMap[Name] {
  const made = Object.assign(document.createElement(name), properties);
  made.append(...children);
  return made;
}

/** Draws a graph beside a list that offers the same by keyboard. With `linkOf`, a node leads somewhere. */
export function showGraph(place: HTMLElement, drawing: Drawing, linkOf?: (node: number) => string): void {
  const { nodes, edges } = drawing;
  const list = element("div", { className: "graph-list" });
  const search = element("input", {
    type: "search",
    placeholder: "Find in the graph",
    ariaLabel: "Find in the graph",
    oninput: () => select(undefined),
  });
  const canvas = new GraphCanvas(drawing, (node) => {
    if (!linkOf || node === undefined) return select(node);
    const link = place.appendChild(element("a", { href: linkOf(node) }));
    link.click();
    return link.remove();
  });
  Object.assign(canvas.element, {
    role: "img",
    ariaLabel: `A drawing of ${nodes.length} nodes and ${edges.length} links, which are also listed`,
  });

  const items = (found: readonly (readonly [node: number, weight?: number])[]): HTMLElement[] => [
    element(
      "ul",
      {},
      ...found
        .slice(0, MAX_LISTED)
        .map(([node, weight = 1]) =>
          element(
            "li",
            {},
            element("button", { onclick: () => select(node) }, nodes[node]!.label),
            weight > 1 ? element("span", {}, String(weight)) : "",
          ),
        ),
    ),
    ...(found.length > MAX_LISTED ? [element("p", {}, `and ${found.length - MAX_LISTED} more`)] : []),
  ];

  function select(node: number | undefined): void {
    canvas.select(node);
    if (node === undefined) {
      const words = search.value.trim().toLowerCase();
      const found = [...nodes.keys()]
        .filter((i) => nodes[i]!.label.toLowerCase().includes(words))
        .sort((a, b) => nodes[b]!.rank - nodes[a]!.rank);
      return list.replaceChildren(
        ...(found.length > 0 ? items(found.map((i) => [i])) : [element("p", {}, "Nothing matches.")]),
      );
    }
    const side = (title: string, own: 0 | 1): HTMLElement[] => {
      const found = edges
        .filter((edge) => edge[own] === node)
        .map((edge) => [edge[1 - own]!, edge[2]] as const);
      return found.length > 0 ? [element("h3", {}, title), ...items(found)] : [];
    };
    const heading = element("h2", { tabIndex: -1 }, nodes[node]!.label);
    list.replaceChildren(
      element(
        "button",
        { className: "graph-back", onclick: () => (select(undefined), search.focus()) },
        "‹ All",
      ),
      heading,
      element("p", {}, nodes[node]!.facts),
      linkOf ? element("a", { href: linkOf(node) }, "Show its captures") : "",
      ...side("Links to", 0),
      ...side("Linked from", 1),
    );
    return heading.focus({ preventScroll: true });
  }

  const zoom = (text: string, ariaLabel: string, factor?: number): HTMLElement =>
    element("button", { ariaLabel, onclick: () => canvas.zoom(factor) }, text);
  const tools = element(
    "div",
    { className: "graph-tools" },
    zoom("+", "Zoom in", 1.4),
    zoom("−", "Zoom out", 1 / 1.4),
    zoom("Fit", "Fit all"),
  );
  place.classList.add("graph");
  place.replaceChildren(
    element("div", { className: "graph-drawing" }, canvas.element, tools),
    element("div", { className: "graph-side" }, search, list),
  );
  select(undefined);
}
