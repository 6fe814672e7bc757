import { LineSorter } from "./line-sorter.js";
import type { Cluster } from "./cluster.js";
import { spilled, type WorkFolder } from "./work-folder.js";

/** The lines of some files of a work folder in byte order, many at a time. They have no control characters. */
export async function* sortedLines(
  work: WorkFolder,
  parts: readonly string[],
  spark: Cluster | undefined,
): AsyncGenerator<string[], void> {
  const engine = parts.length > 0 && (await spark?.engine(work));
  const sorter = new LineSorter();
  try {
    if (engine) {
      await engine.load("unsorted", ["line"], parts);
      return yield* engine.lines("SELECT line FROM unsorted", "line");
    }
    for (const part of parts) for (const line of spilled(await work.read(part))) sorter.add(line);
    return yield* sorter.batches();
  } finally {
    sorter.close();
    if (engine) await engine.close();
  }
}
