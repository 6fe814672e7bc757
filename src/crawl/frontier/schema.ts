// The frontier's tables, and how its file is opened and closed.
import { existsSync, writeFileSync } from "node:fs";
import { messageOf, WarcsmithError } from "../../message/error.js";
import { Database } from "../../storage/sqlite/database.js";
import { migrateFormat1 } from "./format-1.js";

const FORMAT_VERSION = 2;

/**
 * `file` and `end` say where a row's records end, so that a resumed crawl knows what its archive must hold.
 * `redirects` is a JSON array of `RedirectHop`. `reason` is a `CrawlReasonCode`, and `detail` is that reason's detail.
 */
const SCHEMA = `
  -- Every URL that was ever queued.
  CREATE TABLE urls (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    url TEXT NOT NULL UNIQUE,
    host TEXT NOT NULL,
    kind TEXT NOT NULL,
    source TEXT NOT NULL,
    depth INTEGER NOT NULL,
    nesting INTEGER NOT NULL,
    redirects TEXT,
    state TEXT NOT NULL DEFAULT 'queued',
    reason TEXT,
    detail TEXT,
    bytes INTEGER NOT NULL DEFAULT 0,
    file TEXT,
    end INTEGER);
  CREATE INDEX queue ON urls (host, id) WHERE state = 'queued';

  -- URLs that were seen but not queued.
  CREATE TABLE excluded (url TEXT PRIMARY KEY, reason TEXT NOT NULL, detail TEXT) WITHOUT ROWID;

  -- Payloads that a revisit can refer to. The file is NULL for an earlier crawl's, and '' until the record is written.
  CREATE TABLE payloads (
    sha256 TEXT PRIMARY KEY, digest TEXT NOT NULL UNIQUE, id TEXT, url TEXT, date TEXT, file TEXT, end INTEGER);

  -- What is known about the crawl as a whole.
  CREATE TABLE facts (name TEXT PRIMARY KEY, value TEXT NOT NULL);

  PRAGMA user_version = ${FORMAT_VERSION};`;

/** The exclusive lock is held until the file is closed, so two crawls cannot share an output. */
const SETTINGS = `
  PRAGMA locking_mode = EXCLUSIVE;
  PRAGMA journal_mode = WAL;
  PRAGMA synchronous = NORMAL;
  PRAGMA cache_size = -16000;`;

/** Opens and locks a frontier's file, creating or migrating it as needed. It is returned inside a transaction. */
export function openFrontierDatabase(path: string): Database {
  let database: Database | undefined;
  try {
    // Only its owner may read it, because it holds the seeds unmasked.
    if (!existsSync(path)) writeFileSync(path, "", { flag: "a", mode: 0o600 });
    database = new Database(path);
    database.exec(`${SETTINGS} BEGIN IMMEDIATE`);
    const version = database.checkVersion(FORMAT_VERSION);
    if (version === 0) database.exec(SCHEMA);
    if (version === 1) migrateFormat1(database, SCHEMA);
    database.exec("COMMIT; BEGIN");
    return database;
  } catch (cause) {
    database?.close();
    if (messageOf(cause).includes("database is locked"))
      throw new WarcsmithError("in-use", `cannot use ${path}: another crawl is using it`, { cause });
    const code = cause instanceof WarcsmithError ? cause.code : "io-failed";
    throw new WarcsmithError(code, `cannot use ${path}: ${messageOf(cause)}`, { cause });
  }
}

/** Commits, gives up the lock, and closes the file. */
export function closeFrontierDatabase(database: Database): void {
  // The driver keeps a closed connection, and with it the lock, until its statements have been garbage-collected. So
  // the lock is released first, or this process could not resume the crawl. SQLite allows that only outside WAL mode,
  // and does it at the next read.
  try {
    database.exec(`
      COMMIT;
      PRAGMA journal_mode = DELETE;
      PRAGMA locking_mode = NORMAL;
      SELECT count(*) FROM facts;`);
  } finally {
    database.close();
  }
}

/** Gives an error of SQLite, such as that for a full disk, a code and the frontier's name. Others are unchanged. */
export function explainFrontierError(error: unknown, path: string): unknown {
  if ((error as NodeJS.ErrnoException | undefined)?.code !== "ERR_SQLITE_ERROR") return error;
  return new WarcsmithError("io-failed", `cannot write ${path}: ${messageOf(error)}`, { cause: error });
}
