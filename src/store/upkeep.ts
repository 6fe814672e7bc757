import { mapConcurrently } from "../runtime/concurrency.js";
import { JobRunner } from "../jobs/runner.js";
import { type Problem, WarcError } from "../message/problem.js";
import { messageOf } from "../message/error.js";
import type { Draft, Index, FileStore, StoredFile } from "./backend.js";
import { captureJob, capturesOf } from "./capture-job.js";
import { checksumOf, fileChanged } from "./checksum.js";
import { damageReporter, type StoreReadOptions } from "./ingest.js";
import { passOn } from "../tools/sources.js";

/** Those of a collection's files that are as they were ingested. Each other one is reported. */
export async function soundFiles(
  shelf: FileStore,
  files: readonly StoredFile[],
  options: Pick<StoreReadOptions, "onError">,
): Promise<StoredFile[]> {
  const check = async (file: StoredFile): Promise<boolean> => {
    const source = await shelf.open(file);
    if (source.kind !== "local") await source.size!();
    source.close();
    return true;
  };
  const verdicts = await mapConcurrently(files, (file) =>
    check(file).catch((error: unknown) => passOn(error, options)),
  );
  return files.filter((_, i) => verdicts[i]);
}

/** Fills an empty index from the ledger's files. One that changed or went is left out, and reported. */
export async function rebuildIndex({ files, index }: Draft, options: StoreReadOptions): Promise<void> {
  const sound = await soundFiles(files, await files.list(), options);
  const pool = new JobRunner(captureJob, undefined, options);
  try {
    let at = 0;
    for await (const [, rows] of pool.each(sound.map((file) => files.locate(file)))) {
      const file = sound[at++]!;
      await index
        .add(file, capturesOf(rows, file.name, damageReporter(options)))
        .catch((error: unknown) => passOn(error, options));
    }
  } finally {
    await pool.close();
  }
}

export interface Verified {
  readonly files: number;
  readonly size: number;
  /** Empty if all is well. */
  readonly problems: readonly Problem[];
}

/** Checks every file against its checksum, and the ledger against the index. */
export async function verifyFiles(
  name: string,
  files: FileStore,
  openIndex: () => Promise<Index>,
  options: StoreReadOptions,
): Promise<Verified> {
  const problems: Problem[] = [];
  const note = ({ code, detail, file, offset }: Problem): void =>
    void problems.push({ code, detail, file, offset });
  const badIndex = (file: string, detail: string): void =>
    note({ code: "bad-index", detail, file, offset: 0 });
  const indexed = await openIndex()
    .then(async (index) => new Set((await index.files()).map((file) => file.name)))
    .catch((error: unknown) => badIndex(name, messageOf(error)));
  const ledger = await files.list();
  for (const file of ledger) {
    const path = files.locate(file);
    if (indexed && !indexed.delete(file.name))
      badIndex(path, "the file is not indexed; warcsmith reindex adds it");
    try {
      if ((await checksumOf(path, options)).sha256 !== file.sha256)
        throw fileChanged(
          path,
          `does not match its checksum; ${file.path ? "ingest it again if it was meant to change" : "to restore it, ingest the original again"}`,
        );
    } catch (error) {
      if (!(error instanceof WarcError)) throw error;
      note(error);
    }
  }
  for (const lost of indexed ?? [])
    badIndex(lost, "the file is indexed, but the ledger lacks it; ingest it again");
  return { files: ledger.length, size: ledger.reduce((sum, { size }) => sum + size, 0), problems };
}
