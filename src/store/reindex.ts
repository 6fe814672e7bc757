import { JobRunner } from "../jobs/runner.js";
import { reportSourceError } from "../tools/sources.js";
import type { Draft } from "./backend.js";
import { captureJob, indexRowsOf } from "./capture-job.js";
import type { StoreReadOptions } from "./options.js";
import { unchangedFiles } from "./unchanged-files.js";

/** Fills an empty index from the ledger's files. A file that has changed or is missing is reported and left out. */
export async function rebuildIndex({ files, index }: Draft, options: StoreReadOptions): Promise<void> {
  const remaining = await unchangedFiles(files, await files.list(), options);
  const runner = new JobRunner(captureJob, undefined, options);
  try {
    for await (const [, jobRows] of runner.each(remaining.map((file) => files.locate(file)))) {
      const file = remaining.shift()!;
      await index
        .add(file, indexRowsOf(jobRows, file.name, options))
        .catch((error: unknown) => reportSourceError(error, options));
    }
  } finally {
    await runner.close();
  }
}
