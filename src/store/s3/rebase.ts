/*
 * Applies a draft's changes to the latest manifest. While the draft was open, another process may have added the same
 * content, taken a name, or moved or dropped a file.
 *
 * As in a three-way merge, `base` is a file's entry when the draft was opened, `ours` is its entry in the draft, and
 * `theirs` is its entry in the latest manifest.
 */
import { unusedName } from "../file-names.js";
import type { Manifest, ManifestFile } from "./manifest.js";

type FilesByName = ReadonlyMap<string, ManifestFile>;

export interface RebasedFiles {
  readonly files: ManifestFile[];
  /** The manifest's new count of removals. */
  readonly removals: number;
  /** The ids of the runs that have to be written again, because they have captures or paths that no longer hold. */
  readonly staleRuns: Set<string>;
  /** The draft's name for each file that it changed, by the name that the file gets. */
  readonly draftNames: Map<string, string>;
}

function isSameLocation(a: ManifestFile, b: ManifestFile): boolean {
  return a.object === b.object && a.path === b.path && a.stamp === b.stamp;
}

/** Chooses between two locations of the same content. */
function mergeLocations(
  theirs: ManifestFile,
  ours: ManifestFile,
  base: ManifestFile | undefined,
): ManifestFile {
  const weMovedIt = !base || !isSameLocation(ours, base);
  const theyMovedIt = !base || !isSameLocation(theirs, base);
  // A copy is never given up for a path outside the store, because whoever made it may have deleted the original.
  const onlyWeCopiedIt = ours.object !== undefined && theirs.object === undefined;
  const takesOurs = weMovedIt && (!theyMovedIt || onlyWeCopiedIt);
  return takesOurs ? { ...ours, name: theirs.name, index: theirs.index } : theirs;
}

/** Whether the lines and paths that a file's run has for it are still right after a change. */
function keepsItsRun(before: ManifestFile, after: ManifestFile | undefined): boolean {
  if (!after) return false;
  return after.index === before.index && after.path === before.path && after.object === before.object;
}

/** Applies to the latest manifest's files the changes by which a draft turned `baseFiles` into `draftFiles`. */
export function rebase(latest: Manifest, baseFiles: FilesByName, draftFiles: FilesByName): RebasedFiles {
  const draftNames = new Map<string, string>();
  const addedByChecksum = new Map<string, ManifestFile>();
  for (const ours of draftFiles.values())
    if (baseFiles.get(ours.name)?.sha256 !== ours.sha256) addedByChecksum.set(ours.sha256, ours);

  /** Returns `undefined` if the draft removed the file. */
  function mergeFile(theirs: ManifestFile): ManifestFile | undefined {
    const addedByBoth = addedByChecksum.get(theirs.sha256);
    if (addedByBoth) return mergeLocations(theirs, addedByBoth, undefined);
    const base = baseFiles.get(theirs.name);
    const ours = draftFiles.get(theirs.name);
    const isUntouchedByDraft = base?.sha256 !== theirs.sha256 || base === ours;
    if (isUntouchedByDraft) return theirs;
    if (ours?.sha256 !== theirs.sha256) return undefined;
    draftNames.set(ours.name, ours.name);
    const keepsIndex = ours.index !== undefined && ours.index === base.index;
    return { ...mergeLocations(theirs, ours, base), index: keepsIndex ? theirs.index : ours.index };
  }

  const files: ManifestFile[] = [];
  const staleRuns = new Set<string>();
  for (const theirs of latest.files) {
    const merged = mergeFile(theirs);
    if (merged) files.push(merged);
    if (theirs.index && !keepsItsRun(theirs, merged)) staleRuns.add(theirs.index.run);
  }
  const removals = latest.removals + latest.files.length - files.length;

  const checksums = new Set(files.flatMap(({ sha256, convertedFrom }) => [sha256, convertedFrom ?? sha256]));
  const takenNames = new Set(files.map(({ name }) => name.toLowerCase()));
  for (const ours of addedByChecksum.values()) {
    if (checksums.has(ours.sha256) || checksums.has(ours.convertedFrom ?? ours.sha256)) continue;
    const name = unusedName(ours, takenNames);
    takenNames.add(name.toLowerCase());
    draftNames.set(name, ours.name);
    files.push({ ...ours, name });
  }
  return { files, removals, staleRuns, draftNames };
}
