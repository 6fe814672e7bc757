// Chooses the format of a graph, and writes the formats that other programs read.
import { OptionError } from "../../message/error.js";
import { quote } from "../../message/problem.js";
import { refuseCompressedParquet, uncompressedName } from "../../tools/output/names.js";
import { TextOutput } from "../../write/node/outputs.js";
import type { Sink } from "../../write/sink.js";
import type { AnalysisOptions } from "../analysis.js";
import type { Column, TableRow } from "../tables/columns.js";
import { TableWriter } from "../tables/writer.js";
import { edgeRows, type Graph } from "./graph.js";
import { htmlDocument } from "./html.js";
import { gexfDocument, graphmlDocument } from "./xml.js";

/** A format in which a graph can be written for other programs. */
export type GraphFormat = "gexf" | "graphml" | "csv" | "parquet" | "html";

export const GRAPH_FORMATS: readonly GraphFormat[] = ["gexf", "graphml", "csv", "parquet", "html"];
const DOCUMENTS = { gexf: gexfDocument, graphml: graphmlDocument, html: htmlDocument };

/** The options of every graph. */
export interface GraphOptions extends AnalysisOptions {
  /**
   * Also writes the graph in this format, for other programs. If the output's name ends in `.gexf`, `.graphml` or
   * `.html`, that one file is written instead of a folder, and `.gz` or `.zst` after that compresses it.
   */
  readonly format?: GraphFormat | undefined;
}

export function isTableFormat(format: GraphFormat | undefined): format is "csv" | "parquet" {
  return format === "csv" || format === "parquet";
}

export function formatByExtension(path: string): GraphFormat | undefined {
  return GRAPH_FORMATS.find((format) => uncompressedName(path).toLowerCase().endsWith(`.${format}`));
}

/** The format that the option or the output's extension chooses, if any. It throws if the two disagree. */
export function chooseFormat(path: string, requested: GraphFormat | undefined): GraphFormat | undefined {
  if (requested !== undefined && !GRAPH_FORMATS.includes(requested))
    throw new OptionError(`the formats are ${GRAPH_FORMATS.join(", ")}, and not ${quote(String(requested))}`);
  const byExtension = formatByExtension(path);
  if (byExtension && requested && byExtension !== requested)
    throw new OptionError(`${path} is not a name for the format ${requested}`);
  const format = requested ?? byExtension;
  if (format === "parquet") refuseCompressedParquet(path);
  return format;
}

export async function writeText(sink: Pick<Sink, "write">, texts: Iterable<string>): Promise<void> {
  const output = new TextOutput(sink);
  for (const text of texts) await output.write(text);
  await output.flush();
}

async function writeTable(
  sink: Pick<Sink, "write">,
  format: "csv" | "parquet",
  columns: readonly Column[],
  rows: Iterable<TableRow>,
): Promise<void> {
  const writer = new TableWriter(sink, format, columns);
  await writer.add(rows);
  await writer.end();
}

/** The columns of the two tables, under the names that Gephi recognizes. */
function tableColumns({ ids, weightName, attributes }: Graph): { edges: Column[]; nodes: Column[] } {
  const idType = ids ? "text" : "long";
  const edges: Column[] = [
    { name: "Source", type: idType },
    { name: "Target", type: idType },
  ];
  if (weightName) edges.push({ name: weightName[0]!.toUpperCase() + weightName.slice(1), type: "long" });
  return { edges, nodes: [{ name: "Id", type: idType }, { name: "Label", type: "text" }, ...attributes] };
}

/** Writes a graph to `sink`. CSV and Parquet write only the edges there, and the nodes to `nodeSink` if it is given. */
export async function writeGraph(
  graph: Graph,
  format: GraphFormat,
  sink: Pick<Sink, "write">,
  nodeSink?: Pick<Sink, "write">,
): Promise<void> {
  if (!isTableFormat(format)) {
    await writeText(sink, DOCUMENTS[format](graph));
    return;
  }
  const columns = tableColumns(graph);
  await writeTable(sink, format, columns.edges, edgeRows(graph));
  if (nodeSink) await writeTable(nodeSink, format, columns.nodes, graph.nodes());
}
