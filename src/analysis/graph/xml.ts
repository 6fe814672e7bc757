// Writes a graph as GEXF 1.2 or GraphML, in the forms that Gephi and NetworkX read.
import type { Column, ColumnType, TableRow, TableValue } from "../tables/columns.js";
import { edgeRows, type Graph } from "./graph.js";

const XML_DECLARATION = '<?xml version="1.0" encoding="UTF-8"?>\n';

/** Escapes text or an attribute's value. XML cannot hold control characters at all, so those are percent-encoded. */
function escapeXml(value: TableValue): string {
  return String(value)
    .replace(/[\0-\x1f\ufffe\uffff]/g, encodeURIComponent)
    .replace(/[&<>"]/g, (char) => `&#${char.charCodeAt(0)};`);
}

/** A column's type as both formats spell it. */
function xmlType(type: ColumnType): string {
  if (type === "text") return "string";
  return type === "int" ? "long" : type;
}

function gexfAttributes(owner: "node" | "edge", columns: readonly Column[]): string {
  const attributes = columns.map(
    ({ name, type }) => `<attribute id="${name}" title="${name}" type="${xmlType(type)}"/>`,
  );
  return `<attributes class="${owner}">${attributes.join("")}</attributes>\n`;
}

function gexfValues(columns: readonly Column[], values: TableRow): string {
  const elements = columns.map(({ name }, i) => `<attvalue for="${name}" value="${escapeXml(values[i])}"/>`);
  return `<attvalues>${elements.join("")}</attvalues>`;
}

export function* gexfDocument(graph: Graph): Iterable<string> {
  const { attributes, weightName } = graph;
  // GEXF has "weight" built in. Under any other name, the weight is an attribute that has to be declared.
  const customWeight: Column[] | undefined =
    weightName && weightName !== "weight" ? [{ name: weightName, type: "long" }] : undefined;

  yield XML_DECLARATION;
  yield '<gexf xmlns="http://www.gexf.net/1.2draft" version="1.2">\n';
  yield '<graph defaultedgetype="directed" mode="static">\n';
  yield gexfAttributes("node", attributes);
  if (customWeight) yield gexfAttributes("edge", customWeight);

  yield "<nodes>\n";
  for (const [id, label, ...values] of graph.nodes())
    yield `<node id="${escapeXml(id)}" label="${escapeXml(label)}">${gexfValues(attributes, values)}</node>\n`;
  yield "</nodes>\n<edges>\n";
  let edgeId = 0;
  for (const [source, target, weight] of edgeRows(graph)) {
    const start = `<edge id="${edgeId}" source="${escapeXml(source)}" target="${escapeXml(target)}"`;
    if (customWeight) yield `${start}>${gexfValues(customWeight, [weight])}</edge>\n`;
    else if (weightName) yield `${start} weight="${weight}"/>\n`;
    else yield `${start}/>\n`;
    edgeId++;
  }
  yield "</edges>\n</graph>\n</gexf>\n";
}

function graphmlKey(owner: "node" | "edge", { name, type }: Column): string {
  return `<key id="${name}" for="${owner}" attr.name="${name}" attr.type="${xmlType(type)}"/>\n`;
}

function graphmlData(name: string, value: TableValue): string {
  return `<data key="${name}">${escapeXml(value)}</data>`;
}

export function* graphmlDocument(graph: Graph): Iterable<string> {
  const { weightName } = graph;
  const nodeColumns: Column[] = [{ name: "label", type: "text" }, ...graph.attributes];

  yield XML_DECLARATION;
  yield '<graphml xmlns="http://graphml.graphdrawing.org/xmlns">\n';
  for (const column of nodeColumns) yield graphmlKey("node", column);
  if (weightName) yield graphmlKey("edge", { name: weightName, type: "long" });

  yield '<graph edgedefault="directed">\n';
  for (const [id, ...values] of graph.nodes()) {
    const data = nodeColumns.map(({ name }, i) => graphmlData(name, values[i]));
    yield `<node id="${escapeXml(id)}">${data.join("")}</node>\n`;
  }
  for (const [source, target, weight] of edgeRows(graph)) {
    const data = weightName ? graphmlData(weightName, weight) : "";
    yield `<edge source="${escapeXml(source)}" target="${escapeXml(target)}">${data}</edge>\n`;
  }
  yield "</graph>\n</graphml>\n";
}
