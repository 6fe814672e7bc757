// The folders in TMPDIR where a store in S3 keeps downloads and unsorted lines. Each is locked while it is in use.
import { existsSync, lstatSync, readdirSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { WorkFolder } from "../../jobs/work-folder.js";
import { messageOf } from "../../message/error.js";
import { unfinishedPaths } from "../../storage/node/pending-file.js";
import { Database } from "../../storage/sqlite/database.js";
import { makeTemporaryFolder } from "../../storage/node/temporary-folder.js";

const NAME_PREFIX = "warcsmith-store-";
/** Matches the names that `mkdtemp` makes from that prefix. */
const FOLDER_NAME = /^warcsmith-store-[a-zA-Z\d]{6}$/;
const LOCK_FILE = "in-use.lock";

/** Returns `undefined` if another process has the lock, or has removed the folder. */
function tryLock(folder: string): Database | undefined {
  const path = join(folder, LOCK_FILE);
  let database: Database | undefined;
  try {
    database = new Database(path);
    database.exec("BEGIN EXCLUSIVE");
    if (existsSync(path)) return database;
  } catch (error) {
    if (!messageOf(error).includes("locked") && existsSync(folder)) {
      database?.close();
      throw error;
    }
  }
  database?.close();
  return undefined;
}

/** A temporary folder that another process can remove if this one is killed. */
export class LocalFolder extends WorkFolder {
  readonly #lock: Database;

  private constructor(path: string, lock: Database) {
    super(path);
    this.#lock = lock;
    unfinishedPaths.add(path);
  }

  static create(): LocalFolder {
    const path = makeTemporaryFolder(NAME_PREFIX);
    const lock = tryLock(path);
    // Until it was locked, another process could take the folder for abandoned.
    return lock ? new LocalFolder(path, lock) : LocalFolder.create();
  }

  /** Removes this user's folders whose processes have died. */
  static removeAbandoned(): void {
    for (const name of readdirSync(tmpdir()).filter((entry) => FOLDER_NAME.test(entry))) {
      const path = join(tmpdir(), name);
      let lock: Database | undefined;
      try {
        const stats = lstatSync(path);
        if (!stats.isDirectory() || stats.uid !== (process.getuid?.() ?? stats.uid)) continue;
        // A folder with contents and no lock file was not made here.
        const contents = readdirSync(path);
        if (contents.length > 0 && !contents.includes(LOCK_FILE)) continue;
        lock = tryLock(path);
        if (!lock) continue;
        removeContents(path);
        rmSync(path, { recursive: true, force: true });
      } catch {
        // Another process is removing the folder, or a later run will try again.
      } finally {
        lock?.close();
      }
    }
  }

  override async remove(): Promise<void> {
    if (existsSync(this.path)) removeContents(this.path);
    // Windows cannot delete a file that is open.
    this.#lock.close();
    await super.remove();
  }
}

/** The lock file stays, so that it still shows what the folder is if the removal is cut short. */
function removeContents(folder: string): void {
  for (const name of readdirSync(folder))
    if (name !== LOCK_FILE) rmSync(join(folder, name), { recursive: true, force: true });
}
