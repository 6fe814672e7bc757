// Replaces several objects under an S3 prefix. S3 cannot do that in one step, so a change that fails is undone.
import { join } from "node:path";
import { messageOf, WarcsmithError } from "../../message/error.js";
import { copyTo, joinLocation, saveAs } from "../../storage/node/files.js";
import { interruptCleanups, unfinishedPaths } from "../../storage/node/pending-file.js";
import { deleteObject, objectMetadata, outputExists, putObject } from "../../storage/s3/objects.js";
import { openOutput } from "../../write/node/outputs.js";
import type { FolderChange } from "./folder.js";

/** This object exists for as long as a prefix may hold both old and new objects. */
const MARKER_NAME = "replacing.open";
const MARKER_TEXT =
  "warcsmith has not finished replacing the objects here, so old and new ones may be mixed.\n";

type EtagsByName = Map<string, string | undefined>;

/** Whether the replacement of a prefix's objects is in progress, or was cut short. */
export function isHalfReplaced(prefix: string): Promise<boolean> {
  return outputExists(joinLocation(prefix, MARKER_NAME));
}

/** Uploads the new objects and deletes the other old ones. An interrupt waits until that is done or undone. */
export async function swapObjects(change: FolderChange): Promise<void> {
  const { folder, backup, oldNames } = change;
  const oldEtags: EtagsByName = new Map();
  for (const name of oldNames) {
    const url = joinLocation(folder, name);
    oldEtags.set(name, await etagOf(url));
    await saveAs(url, join(backup, name), {});
  }
  const swapping = swapOrUndo(change, oldEtags);
  const waitForSwap = (): Promise<void> => swapping;
  interruptCleanups.add(waitForSwap);
  await swapping.finally(() => interruptCleanups.delete(waitForSwap));
}

async function swapOrUndo(change: FolderChange, oldEtags: EtagsByName): Promise<void> {
  const { folder, staging, newNames, oldNames, overwrite } = change;
  const marker = joinLocation(folder, MARKER_NAME);
  const needsMarker = oldNames.length > 0;
  const wasHalfReplaced = needsMarker && (await isHalfReplaced(folder));
  if (needsMarker) await putObject(marker, MARKER_TEXT);
  const addedNames: string[] = [];
  try {
    for (const name of newNames) {
      await copyTo(join(staging, name), openOutput(joinLocation(folder, name), { overwrite }));
      if (!oldEtags.has(name)) addedNames.push(name);
    }
    for (const name of without(oldNames, newNames)) await deleteObject(joinLocation(folder, name));
  } catch (error) {
    await undo(change, addedNames, oldEtags).catch(() => failToUndo(change, error));
    if (needsMarker && !wasHalfReplaced) await deleteObject(marker).catch(() => undefined);
    throw error;
  }
  if (needsMarker) await deleteObject(marker);
}

/** Restores the old objects, and deletes the added ones. A request that failed may have taken effect, so ETags decide. */
async function undo(
  { folder, backup }: FolderChange,
  addedNames: readonly string[],
  oldEtags: EtagsByName,
): Promise<void> {
  for (const [name, etag] of oldEtags) {
    const url = joinLocation(folder, name);
    if ((await etagOf(url)) !== etag) await copyTo(join(backup, name), openOutput(url, { overwrite: true }));
  }
  for (const name of addedNames) await deleteObject(joinLocation(folder, name));
}

/** Keeps the copies of the old objects, and throws an error that says where they are. */
function failToUndo({ folder, staging, backup, oldNames }: FolderChange, cause: unknown): never {
  let message = `${messageOf(cause)}; the change could not be undone, so ${folder} may be incomplete`;
  if (oldNames.length > 0) {
    unfinishedPaths.delete(staging);
    message += `, and its earlier files are in ${backup}`;
  }
  throw new WarcsmithError("s3-failed", message, { cause });
}

async function etagOf(url: string): Promise<string | undefined> {
  const metadata = await objectMetadata(url);
  return metadata?.etag;
}

function without(names: readonly string[], unwantedNames: readonly string[]): string[] {
  const unwanted = new Set(unwantedNames);
  return names.filter((name) => !unwanted.has(name));
}
