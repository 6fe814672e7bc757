// Opens the files that a graph is written to, and removes those of an earlier graph that it makes stale.
import { createHash } from "node:crypto";
import { OptionError } from "../../message/error.js";
import { joinLocation, readChunks } from "../../storage/node/files.js";
import { withOutputFile } from "../../tools/output/file.js";
import { OutputFolder } from "../../tools/output/folder.js";
import type { Sink } from "../../write/sink.js";
import type { Analysis } from "../analysis.js";
import {
  chooseFormat,
  formatByExtension,
  GRAPH_FORMATS,
  type GraphFormat,
  type GraphOptions,
  isTableFormat,
  writeGraph,
} from "./formats.js";
import type { Graph } from "./graph.js";

export interface GraphOutputs<FileName extends string> {
  /** A sink for each of the graph's standard files. They discard their bytes if the output is a single file. */
  readonly sinks: Record<FileName, Pick<Sink, "write">>;
  /** Deals with the optional formats. It is `undefined` if none was asked for, and the folder has none from before. */
  readonly writeFormat: ((graph: Graph) => Promise<void>) | undefined;
}

const DISCARD: Pick<Sink, "write"> = { write: () => undefined };

/** The names of the files that a format adds to a graph's folder, in the order of `writeGraph`'s sinks. */
function fileNamesOf(format: GraphFormat | undefined): string[] {
  if (format === undefined) return [];
  return isTableFormat(format) ? [`edges.${format}`, `nodes.${format}`] : [`graph.${format}`];
}

/** Opens all of a graph's outputs, and calls `write` with them. `output` is a folder, or a single file. */
export function withGraphOutputs<FileName extends string, T>(
  analysis: Analysis,
  output: string,
  standardFiles: readonly FileName[],
  options: GraphOptions,
  write: (outputs: GraphOutputs<FileName>) => Promise<T>,
): Promise<T> {
  const format = chooseFormat(output, options.format);
  const byName = (sinks: readonly Sink[]): GraphOutputs<FileName>["sinks"] => {
    const entries = standardFiles.map((name, i) => [name, sinks[i] ?? DISCARD]);
    return Object.fromEntries(entries) as GraphOutputs<FileName>["sinks"];
  };

  if (formatByExtension(output)) {
    if (isTableFormat(format))
      throw new OptionError(`as ${format}, nodes and edges are two files`, { code: "output-needs-folder" });
    return withOutputFile(output, analysis.prepareOutput(), (sink) =>
      write({ sinks: byName([]), writeFormat: (graph) => writeGraph(graph, format!, sink) }),
    );
  }
  return OutputFolder.write(output, analysis.prepareOutput(), (folder) =>
    folder.withFiles([...standardFiles, ...fileNamesOf(format)], async (sinks) => {
      const [sink, nodeSink] = sinks.slice(standardFiles.length);
      const earlierFormats = await formatsOfEarlierGraph(folder, standardFiles);
      const otherFormats = earlierFormats.filter((earlier) => earlier !== format);
      const writeFormat = async (graph: Graph): Promise<void> => {
        if (format) await writeGraph(graph, format, sink!, nodeSink);
        for (const other of otherFormats) await removeIfStale(folder, other, graph);
      };
      return write({
        sinks: byName(sinks),
        writeFormat: format || otherFormats.length > 0 ? writeFormat : undefined,
      });
    }),
  );
}

/** The formats in which a folder has an earlier graph. In a folder without one, a `nodes.csv` is the user's own. */
async function formatsOfEarlierGraph(
  folder: OutputFolder,
  standardFiles: readonly string[],
): Promise<GraphFormat[]> {
  // The first file is not enough to tell, since `urls.map` is also the usual name of any URL map.
  if (!(await folder.has(standardFiles.at(-1)!))) return [];
  const formats: GraphFormat[] = [];
  for (const format of GRAPH_FORMATS) {
    const presence = await Promise.all(fileNamesOf(format).map((name) => folder.has(name)));
    if (presence.includes(true)) formats.push(format);
  }
  return formats;
}

/** Removes the files of a format unless they show this same graph, as when formats are added one run at a time. */
async function removeIfStale(folder: OutputFolder, format: GraphFormat, graph: Graph): Promise<void> {
  const names = fileNamesOf(format);
  const newHashes = names.map(() => createHash("sha256"));
  const [sink, nodeSink] = newHashes.map((hash) => ({
    write: (bytes: Uint8Array): void => void hash.update(bytes),
  }));
  await writeGraph(graph, format, sink!, nodeSink);
  let isStale = false;
  for (const [index, name] of names.entries()) {
    const oldHash = createHash("sha256");
    if (await folder.has(name)) {
      for await (const chunk of readChunks(joinLocation(folder.path, name))) oldHash.update(chunk);
    }
    isStale ||= oldHash.digest("hex") !== newHashes[index]!.digest("hex");
  }
  if (isStale) for (const name of names) await folder.removeOnSuccess(name);
}
