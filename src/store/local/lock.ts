// The lock that lets one process at a time change a local collection.
import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { messageOf, systemReason, WarcsmithError } from "../../message/error.js";
import { Database } from "../../storage/sqlite/database.js";
import type { DraftOptions } from "../backend.js";

/** The folder of a store that holds the locks, and the collections that are being made or removed. */
export const WORK_FOLDER = ".work";

const RETRY_MS = 100;

export interface CollectionLock {
  /** Releases the lock. */
  close(): void;
}

function cannotWrite(storeFolder: string, cause: unknown): WarcsmithError {
  const message = `cannot write to the store ${storeFolder}: ${systemReason(cause)}`;
  return new WarcsmithError("store-unusable", message, { cause });
}

/** Returns `false` if another process has the lock. */
function tryLock(database: Database, storeFolder: string): boolean {
  try {
    database.exec("BEGIN EXCLUSIVE");
    return true;
  } catch (cause) {
    if (messageOf(cause).includes("locked")) return false;
    throw cannotWrite(storeFolder, cause);
  }
}

/** Waits for a collection's lock. It is an SQLite lock, which is portable, and is released if its process dies. */
export async function lockCollection(
  storeFolder: string,
  name: string,
  { onWait, signal }: DraftOptions,
): Promise<CollectionLock> {
  let database: Database;
  try {
    mkdirSync(join(storeFolder, WORK_FOLDER), { recursive: true });
    database = new Database(join(storeFolder, WORK_FOLDER, `${name}.lock`));
  } catch (cause) {
    throw cannotWrite(storeFolder, cause);
  }
  try {
    for (let attempt = 1; !tryLock(database, storeFolder); attempt++) {
      signal?.throwIfAborted();
      if (attempt === 1) onWait?.();
      await sleep(RETRY_MS);
    }
    return database;
  } catch (error) {
    database.close();
    throw error;
  }
}
