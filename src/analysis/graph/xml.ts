// GEXF 1.2 and GraphML, as Gephi and NetworkX read them.
import type { ColumnType, Value } from "../tables/columns.js";
import { edgeRows, type Graph } from "./graph.js";

const DECLARATION = '<?xml version="1.0" encoding="UTF-8"?>\n';

/** XML cannot hold control characters at all, so those are percent-encoded. */
function escaped(value: Value): string {
  return String(value)
    .replace(/[\0-\x1f\ufffe\uffff]/g, encodeURIComponent)
    .replace(/[&<>"]/g, (char) => `&#${char.charCodeAt(0)};`);
}

const typeName = (type: ColumnType): string => (type === "text" ? "string" : type === "int" ? "long" : type);

export function* gexf(graph: Graph): Iterable<string> {
  const { attributes, weight } = graph;
  const declared = (kind: string, columns: Graph["attributes"]): string =>
    `<attributes class="${kind}">${columns.map(([name, type]) => `<attribute id="${name}" title="${name}" type="${typeName(type)}"/>`).join("")}</attributes>\n`;
  const stated = (names: readonly string[], values: Value[]): string =>
    `<attvalues>${names.map((name, i) => `<attvalue for="${name}" value="${escaped(values[i])}"/>`).join("")}</attvalues>`;
  const isOwn = weight !== undefined && weight !== "weight";
  yield `${DECLARATION}<gexf xmlns="http://www.gexf.net/1.2draft" version="1.2">\n<graph defaultedgetype="directed" mode="static">\n`;
  yield `${declared("node", attributes)}${isOwn ? declared("edge", [[weight, "long"]]) : ""}<nodes>\n`;
  const names = attributes.map(([name]) => name);
  for (const [id, label, ...values] of graph.nodes())
    yield `<node id="${escaped(id)}" label="${escaped(label)}">${stated(names, values)}</node>\n`;
  yield "</nodes>\n<edges>\n";
  let serial = 0;
  for (const [source, target, value] of edgeRows(graph)) {
    const rest = isOwn ? `>${stated([weight], [value])}</edge>` : weight ? ` weight="${value}"/>` : "/>";
    yield `<edge id="${serial++}" source="${escaped(source)}" target="${escaped(target)}"${rest}\n`;
  }
  yield "</edges>\n</graph>\n</gexf>\n";
}

export function* graphml(graph: Graph): Iterable<string> {
  const { weight } = graph;
  const columns = [["label", "text"] as const, ...graph.attributes];
  const key = (kind: string, name: string, type: ColumnType): string =>
    `<key id="${name}" for="${kind}" attr.name="${name}" attr.type="${typeName(type)}"/>\n`;
  const data = (name: string, value: Value): string => `<data key="${name}">${escaped(value)}</data>`;
  yield `${DECLARATION}<graphml xmlns="http://graphml.graphdrawing.org/xmlns">\n`;
  yield `${columns.map(([name, type]) => key("node", name, type)).join("")}${weight ? key("edge", weight, "long") : ""}<graph edgedefault="directed">\n`;
  for (const [id, ...values] of graph.nodes())
    yield `<node id="${escaped(id)}">${columns.map(([name], i) => data(name, values[i])).join("")}</node>\n`;
  for (const [source, target, value] of edgeRows(graph))
    yield `<edge source="${escaped(source)}" target="${escaped(target)}">${weight ? data(weight, value) : ""}</edge>\n`;
  yield "</graph>\n</graphml>\n";
}
