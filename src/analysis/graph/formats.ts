// Which files a graph is written to, and how.
import { inside, makeFolder } from "../../storage/node/files.js";
import { quote } from "../../message/problem.js";
import { OptionError } from "../../message/error.js";
import { TextOutput, withOutputs } from "../../write/node/outputs.js";
import type { Sink } from "../../write/sink.js";
import type { Analysis, AnalysisOptions } from "../analysis.js";
import type { Column, Value } from "../tables/columns.js";
import { TableWriter } from "../tables/writer.js";
import { edgeRows, type Graph } from "./graph.js";
import { html } from "./html.js";
import { gexf, graphml } from "./xml.js";

export const GRAPH_FORMATS = ["gexf", "graphml", "csv", "parquet", "html"] as const;
export type GraphFormat = (typeof GRAPH_FORMATS)[number];

export interface GraphOptions extends AnalysisOptions {
  /** Also writes the graph for other programs. An output that ends in `.gexf`, `.graphml` or `.html` is that one file alone. */
  readonly format?: GraphFormat | undefined;
}

const DOCUMENTS = { gexf, graphml, html };
const capital = (name: string): string => name[0]!.toUpperCase() + name.slice(1);

export function formatIn(
  path: string,
  format: GraphFormat | undefined,
): { format: GraphFormat | undefined; isNamed: boolean } {
  if (format !== undefined && !GRAPH_FORMATS.includes(format))
    throw new OptionError(`the formats are ${GRAPH_FORMATS.join(", ")}, and not ${quote(String(format))}`);
  const named = GRAPH_FORMATS.find((one) => path.toLowerCase().endsWith(`.${one}`));
  if (named && format && named !== format)
    throw new OptionError(`${path} is not a name for the format ${format}`);
  return { format: format ?? named, isNamed: named !== undefined };
}

async function writeTable(
  sink: Sink,
  format: "csv" | "parquet",
  columns: readonly Column[],
  rows: Iterable<Value[]>,
): Promise<void> {
  const writer = new TableWriter(sink, format, columns);
  const batch: Value[][] = [];
  for (const row of rows) if (batch.push(row) === 10_000) await writer.add(batch.splice(0));
  await writer.add(batch);
  await writer.end();
}

/** A table format takes a sink for the edges, and perhaps one for the nodes. Its columns have the names that Gephi knows. */
export async function writeGraph(
  graph: Graph,
  format: GraphFormat,
  [sink, nodeSink]: readonly Sink[],
): Promise<void> {
  if (format === "csv" || format === "parquet") {
    const id = graph.ids ? "text" : "long";
    const weight: Column[] = graph.weight ? [[capital(graph.weight), "long"]] : [];
    await writeTable(sink!, format, [["Source", id], ["Target", id], ...weight], edgeRows(graph));
    if (nodeSink)
      await writeTable(nodeSink, format, [["Id", id], ["Label", "text"], ...graph.attributes], graph.nodes());
    return;
  }
  const output = new TextOutput(sink!);
  for (const text of DOCUMENTS[format](graph)) await output.write(text);
  await output.flush();
}

const NOWHERE: Pick<Sink, "write"> = { write: () => undefined };

/** Runs some work with a sink for each of a graph's own files, and a function that writes the format asked for, if any. */
export function withGraphFiles<T>(
  analysis: Analysis,
  output: string,
  own: readonly string[],
  options: GraphOptions,
  work: (sinks: Pick<Sink, "write">[], write: ((graph: Graph) => Promise<void>) | undefined) => Promise<T>,
): Promise<T> {
  const { format, isNamed } = formatIn(output, options.format);
  const isTable = format === "csv" || format === "parquet";
  if (isNamed && isTable)
    throw new OptionError(
      `as ${format}, nodes and edges are two files; name a folder, and add --format ${format}`,
    );
  if (isNamed)
    return withOutputs([output], analysis.writing, (sinks) =>
      work(
        own.map(() => NOWHERE),
        (graph) => writeGraph(graph, format!, sinks),
      ),
    );
  makeFolder(output);
  const others = isTable ? [`edges.${format}`, `nodes.${format}`] : format ? [`graph.${format}`] : [];
  return withOutputs(
    [...own, ...others].map((name) => inside(output, name)),
    analysis.writing,
    (sinks) =>
      work(
        sinks.slice(0, own.length),
        format && ((graph): Promise<void> => writeGraph(graph, format, sinks.slice(own.length))),
      ),
  );
}
