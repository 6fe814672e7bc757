// Takes files out of a collection.
import { resolve } from "node:path";
import { WarcsmithError } from "../message/error.js";
import { quote } from "../message/problem.js";
import type { Draft } from "./backend.js";
import type { Collection } from "./collection.js";
import { dependentFiles } from "./dependents.js";
import { listNames } from "./file-names.js";
import type { Replacement } from "./ingest.js";

/** How many characters of a file's name or path an error quotes. */
const MAX_QUOTED_PATH = 300;

/** The names in the ledger of files that are given by their names, or by the paths at which they were indexed. */
export async function namesInLedger(
  { files, isResumed }: Draft,
  collectionName: string,
  namesOrPaths: readonly string[],
): Promise<string[]> {
  const ledger = await files.list();
  const names = new Set<string>();
  for (const given of namesOrPaths) {
    const locations = new Set([given, resolve(given)]);
    const named = ledger.find(({ name }) => name === given);
    const found = named ? [named] : ledger.filter((file) => locations.has(files.locate(file)));
    // A run that was killed may have taken the file out already.
    if (found.length === 0 && !isResumed) {
      const message = `the collection ${collectionName} has no file ${quote(given, MAX_QUOTED_PATH)}`;
      throw new WarcsmithError("no-such-file", message);
    }
    for (const { name } of found) names.add(name);
  }
  return [...names];
}

/** A file leaves the ledger last, so that running this again after a crash finds what is left of it. */
export async function removeFiles({ files, index }: Draft, names: readonly string[]): Promise<void> {
  for (const name of names) await index.remove(name);
  for (const name of names) await files.remove(name);
}

function describeNeed(dependents: readonly string[]): string {
  return `revisits or segmented records in ${listNames(dependents)} need records that no other file has`;
}

/** Throws `originals-needed` if the files that stay need records which only the dropped files have. */
export async function refuseIfNeeded(
  collection: Collection,
  names: readonly string[],
  signal: AbortSignal | undefined,
): Promise<void> {
  const dependents = await dependentFiles(collection, new Set(names), signal);
  if (dependents.length === 0) return;
  throw new WarcsmithError(
    "originals-needed",
    `cannot drop ${listNames(names)}, because ${describeNeed(dependents)}`,
  );
}

/** Removes the outdated files that no other file needs. It returns the reason for each replacement that it refuses. */
export async function removeOutdated(
  draft: Draft,
  collection: Collection,
  replacements: readonly Replacement[],
  signal: AbortSignal | undefined,
): Promise<Map<Replacement, string>> {
  const refusals = new Map<Replacement, string>();
  const removable = new Set<string>();

  /** A check reads the whole index, so the replacements are checked together, and halved only if that fails. */
  async function settle(group: readonly Replacement[]): Promise<void> {
    const names = group.flatMap(({ outdated }) => outdated);
    const dependents = await dependentFiles(collection, new Set([...removable, ...names]), signal);
    if (dependents.length === 0) {
      for (const name of names) removable.add(name);
    } else if (group.length > 1) {
      await settle(group.slice(0, group.length >> 1));
      await settle(group.slice(group.length >> 1));
    } else {
      const { source, name } = group[0]!.result;
      const change = `${source} has changed, and its present content is in the collection as ${name}`;
      refusals.set(
        group[0]!,
        `${change}, but that does not replace ${listNames(names)}, because ${describeNeed(dependents)}`,
      );
    }
  }

  await settle(replacements);
  await draft.markUnfinished();
  await removeFiles(draft, [...removable]);
  return refusals;
}
