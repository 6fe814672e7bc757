// Sorts the lines that a job's tasks wrote to the work folder, on this machine or on a cluster.
import type { Cluster } from "./cluster.js";
import { LineSorter } from "./line-sorter.js";
import { linesOfPart, type WorkFolder } from "./work-folder.js";

/** Yields the lines of some files in a work folder, in byte order and in batches. They must have no control characters. */
export function sortedLines(
  work: WorkFolder,
  parts: readonly string[],
  spark: Cluster | undefined,
): AsyncGenerator<string[], void> {
  return spark && parts.length > 0 ? sortOnCluster(work, parts, spark) : sortLocally(work, parts);
}

async function* sortOnCluster(
  work: WorkFolder,
  parts: readonly string[],
  cluster: Cluster,
): AsyncGenerator<string[], void> {
  const engine = await cluster.engine(work);
  try {
    await engine.load("unsorted", ["line"], parts);
    yield* engine.lines("SELECT line FROM unsorted", "line");
  } finally {
    await engine.close();
  }
}

async function* sortLocally(work: WorkFolder, parts: readonly string[]): AsyncGenerator<string[], void> {
  const sorter = new LineSorter();
  try {
    for (const part of parts) {
      for (const line of linesOfPart(await work.read(part))) sorter.add(line);
    }
    yield* sorter.batches();
  } finally {
    sorter.close();
  }
}
