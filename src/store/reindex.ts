// Rebuilds a collection's indexes. A new index that would lack a file never replaces the old one.
import { JobRunner } from "../jobs/runner.js";
import { WarcsmithError } from "../message/error.js";
import { type Damage, type Problem, WarcError } from "../message/problem.js";
import { reportSourceError } from "../tools/sources.js";
import type { Draft, StoredFile } from "./backend.js";
import type { Capture } from "./capture.js";
import { captureJob, type CaptureRow, indexRowsOf } from "./capture-job.js";
import { checksumOf, fileChanged } from "./checksum.js";
import type { Collection } from "./collection.js";
import type { ReindexOptions } from "./options.js";
import { unchangedFiles } from "./unchanged-files.js";

/** Notices whether any file could not be read while an index was rebuilt. */
class ReadFailures {
  /** The options with which to read the files. */
  readonly options: ReindexOptions;
  #hasFailed = false;

  constructor(options: ReindexOptions) {
    const { onError, onWarning } = options;
    const noteError = (error: WarcError): void => {
      this.#hasFailed = true;
      onError?.(error);
    };
    this.options = {
      ...options,
      onError: onError && noteError,
      // The text index only warns if it cannot read a revisit's original.
      onWarning: (problem: Problem): void => {
        if (problem.code !== "unreadable" && problem.code !== "file-changed") onWarning?.(problem);
        else reportSourceError(new WarcError(problem), this.options);
      },
    };
  }

  /** Throws if a file could not be read, unless such files are to be skipped. */
  check(indexName: string): void {
    if (!this.#hasFailed || this.options.skipUnreadable) return;
    const remedy = "restore or drop the files that were reported";
    const message = `not every file could be read, so the old ${indexName} was kept; ${remedy}`;
    throw new WarcsmithError("inputs-unreadable", message);
  }
}

/** A file may have had its damage when it was ingested. If it has not, the old index has captures that these rows lack. */
async function* checkedRowsOf(
  jobRows: AsyncIterable<CaptureRow[]>,
  file: StoredFile,
  location: string,
  options: ReindexOptions,
): AsyncIterable<Capture[]> {
  let isDamaged = false;
  const noteDamage = (damage: Damage): void => {
    isDamaged = true;
    options.onDamage?.(damage);
  };
  yield* indexRowsOf(jobRows, file.name, { onDamage: options.onDamage && noteDamage });
  if (!isDamaged) return;
  const { sha256 } = await checksumOf(location, options);
  if (sha256 !== file.sha256) throw fileChanged(location, "has been damaged since it was ingested");
}

/** Fills an empty index from the ledger's files. */
export async function rebuildIndex({ files, index }: Draft, givenOptions: ReindexOptions): Promise<void> {
  const failures = new ReadFailures(givenOptions);
  const { options } = failures;
  const remaining = await unchangedFiles(files, await files.list(), options);
  failures.check("index");
  const runner = new JobRunner(captureJob, undefined, options);
  try {
    for await (const [, jobRows] of runner.each(remaining.map((file) => files.locate(file)))) {
      const file = remaining.shift()!;
      await index
        .add(file, checkedRowsOf(jobRows, file, files.locate(file), options))
        .catch((error: unknown) => reportSourceError(error, options));
      failures.check("index");
    }
  } finally {
    await runner.close();
  }
}

/** Makes a new text index at `path`. */
export async function rebuildText(
  path: string,
  collection: Collection,
  options: ReindexOptions,
): Promise<true> {
  const { updateText } = await import("./text/update.js");
  const failures = new ReadFailures(options);
  await updateText(path, collection, true, failures.options);
  failures.check("text index");
  return true;
}
