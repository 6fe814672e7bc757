// Opens and closes the SQLite files that hold a collection's indexes.
import { statSync } from "node:fs";
import { WarcsmithError } from "../message/error.js";
import { Database } from "../storage/sqlite/database.js";

/** How long to wait while another process has the file locked. */
const BUSY_TIMEOUT_MS = 10_000;

/** A write-ahead log lets other processes read meanwhile. A negative cache size is in KiB. */
const WRITER_SETTINGS = `
  PRAGMA journal_mode = WAL;
  PRAGMA synchronous = NORMAL;
  PRAGMA cache_size = -48000;
  PRAGMA journal_size_limit = 0`;

/** Opens an index file, and returns it with its format version, which is 0 for a new file. A newer version is refused. */
export function openIndexDatabase(
  path: string,
  mode: "read" | "write",
  latestVersion: number,
): { database: Database; version: number } {
  const database = new Database(path, { readOnly: mode === "read", timeout: BUSY_TIMEOUT_MS });
  try {
    const version = database.checkVersion(Infinity);
    if (version > latestVersion) {
      const message = `it has format version ${version}, which needs a newer warcsmith`;
      throw new WarcsmithError("newer-format", message);
    }
    if (mode === "write") database.exec(WRITER_SETTINGS);
    return { database, version };
  } catch (error) {
    database.close();
    throw error;
  }
}

/**
 * Closes an index file that was opened for writing, and moves its write-ahead log into it first. Closing alone may not,
 * because the driver keeps the connection until its statements are garbage-collected.
 */
export function closeWriter(database: Database): void {
  try {
    database.exec("PRAGMA wal_checkpoint(TRUNCATE)");
  } catch {
    // The log stays beside the file, where SQLite reads it. An error here would hide the one that ended the writing.
  } finally {
    database.close();
  }
}

/** Throws unless an index file is complete without its write-ahead log. Call it before the file is moved or uploaded. */
export function requireEmptyLog(path: string): void {
  if (!statSync(`${path}-wal`, { throwIfNoEntry: false })?.size) return;
  throw new WarcsmithError("io-failed", `cannot move the write-ahead log into ${path}; the disk may be full`);
}
