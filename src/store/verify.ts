// Checks that a collection is intact.
import { messageOf } from "../message/error.js";
import { type Problem, WarcError } from "../message/problem.js";
import type { FileStore, CaptureIndex, StoredFile } from "./backend.js";
import { checksumOf, fileChanged } from "./checksum.js";
import type { StoreReadOptions } from "./options.js";

/** The result of `Store.verify`. */
export interface Verified {
  /** How many files the collection has. */
  readonly files: number;
  /** The total size of those files in bytes. */
  readonly size: number;
  /** What is wrong with the collection. It is empty if the collection is intact. */
  readonly problems: readonly Problem[];
}

function badIndex(file: string, detail: string): Problem {
  return { code: "bad-index", detail, file, offset: 0 };
}

async function checksumProblem(
  file: StoredFile,
  location: string,
  options: StoreReadOptions,
): Promise<Problem | undefined> {
  try {
    const { sha256 } = await checksumOf(location, options);
    if (sha256 === file.sha256) return undefined;
    const remedy = file.path
      ? "ingest it again if it was meant to change"
      : "to restore it, ingest the original again";
    throw fileChanged(location, `does not match its checksum; ${remedy}`);
  } catch (error) {
    if (!(error instanceof WarcError)) throw error;
    return { code: error.code, detail: error.detail, file: error.file, offset: error.offset };
  }
}

/** Checks every file against its checksum, and the ledger against the index. An index that does not open is a problem too. */
export async function verifyFiles(
  collectionName: string,
  files: FileStore,
  openIndex: () => Promise<CaptureIndex>,
  options: StoreReadOptions,
): Promise<Verified> {
  const problems: Problem[] = [];
  let indexedNames: Set<string> | undefined;
  try {
    const indexedFiles = await (await openIndex()).files();
    indexedNames = new Set(indexedFiles.map(({ name }) => name));
  } catch (error) {
    problems.push(badIndex(collectionName, messageOf(error)));
  }
  const ledger = await files.list();
  for (const file of ledger) {
    const location = files.locate(file);
    if (indexedNames && !indexedNames.has(file.name))
      problems.push(badIndex(location, "the file is not indexed; warcsmith reindex adds it"));
    const problem = await checksumProblem(file, location, options);
    if (problem) problems.push(problem);
  }
  const ledgerNames = new Set(ledger.map(({ name }) => name));
  for (const name of indexedNames ?? []) {
    if (!ledgerNames.has(name))
      problems.push(badIndex(name, "the file is indexed, but the ledger lacks it; ingest it again"));
  }
  return { files: ledger.length, size: ledger.reduce((sum, { size }) => sum + size, 0), problems };
}
