// Checks that a collection is intact.
import { messageOf, WarcsmithError } from "../message/error.js";
import { type Problem, WarcError } from "../message/problem.js";
import type { FileStore, StoredFile } from "./backend.js";
import { checksumOf, fileChanged } from "./checksum.js";
import type { StoreReadOptions } from "./options.js";
import type { Collection } from "./collection.js";
import { missingOriginals } from "./missing-originals.js";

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

/**
 * Checks every file against its checksum, the ledger against the index, and that each revisit has its original. An index
 * that cannot be read is a problem too.
 */
export async function verifyCollection(
  collectionName: string,
  files: FileStore,
  openCollection: () => Promise<Collection>,
  options: StoreReadOptions,
): Promise<Verified> {
  let problems: Problem[] = [];
  let collection: Collection | undefined;
  let indexedNames: Set<string> | undefined;
  try {
    collection = await openCollection();
    const indexedFiles = await collection.index.files();
    indexedNames = new Set(indexedFiles.map(({ name }) => name));
  } catch (error) {
    problems.push(badIndex(collectionName, messageOf(error)));
  }
  const badFiles = new Set<string>();
  const ledger = await files.list();
  for (const file of ledger) {
    const location = files.locate(file);
    if (indexedNames && !indexedNames.has(file.name))
      problems.push(badIndex(location, "the file is not indexed; warcsmith reindex adds it"));
    const problem = await checksumProblem(file, location, options);
    if (!problem) continue;
    problems.push(problem);
    badFiles.add(file.name);
  }
  const ledgerNames = new Set(ledger.map(({ name }) => name));
  for (const name of indexedNames ?? []) {
    if (ledgerNames.has(name)) continue;
    problems.push(badIndex(name, "the file is indexed, but the ledger lacks it; ingest it again"));
    badFiles.add(name);
  }
  try {
    if (collection && indexedNames)
      problems = problems.concat(await missingOriginals(collection, badFiles, options.signal));
  } catch (error) {
    if (!(error instanceof WarcsmithError) || error.code !== "index-unusable") throw error;
    problems.push(badIndex(collectionName, error.message));
  }
  return { files: ledger.length, size: ledger.reduce((sum, { size }) => sum + size, 0), problems };
}
