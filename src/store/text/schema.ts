import { Database } from "../../storage/sqlite/database.js";
import { messageOf } from "../../message/error.js";

const TEXT_FORMAT = 1;

/*
 * A text is stored once, deflated, however many captures have it. `words` has its folded words and nothing else.
 * A hit is a capture. Its `place` is a digit for the depth of its path and then its key, so home pages sort first.
 * A revisit has no text until its original is found: by digest, or at the place `refers` from `since` to `until`.
 * `links` counts the pages of a file by their host and each host that they link to, their own included.
 */
const SCHEMA = `
  CREATE TABLE files (id INTEGER PRIMARY KEY, name TEXT UNIQUE, sha256 TEXT);
  CREATE TABLE texts (id INTEGER PRIMARY KEY, hash TEXT UNIQUE, title TEXT, body BLOB);
  CREATE VIRTUAL TABLE words USING fts5(title, body, content = '', contentless_delete = 1, tokenize = 'ascii');
  INSERT INTO words (words, rank) VALUES ('hashsize', 16000000);
  CREATE TABLE hits (
    text INTEGER, time TEXT, place TEXT, url TEXT, file INTEGER, entry TEXT, offset INTEGER, digest TEXT,
    refers TEXT, since TEXT, until TEXT);
  CREATE INDEX by_text ON hits (text, time, place);
  CREATE INDEX by_place ON hits (place, time);
  CREATE INDEX by_digest ON hits (digest) WHERE refers IS NULL;
  CREATE TABLE links (source TEXT, target TEXT, file INTEGER, pages INTEGER, PRIMARY KEY (source, target, file)) WITHOUT ROWID;
  CREATE TABLE summary (stale INTEGER, hosts TEXT);
  INSERT INTO summary VALUES (1, '{"total":0,"hosts":[],"edges":[]}');
  PRAGMA user_version = ${TEXT_FORMAT};`;

export function placeOf(key: string): string {
  const path = key.slice(key.indexOf(")") + 1);
  return `${path === "/" ? 0 : Math.min(9, path.split(/[/?]/).length - 1 || 9)}${key}`;
}

/** Gives nothing to a reader who comes before the first writer has made the tables. */
export function openText(path: string, mode: "read" | "write"): Database | undefined {
  let database: Database | undefined;
  try {
    database = new Database(path, { readOnly: mode === "read", timeout: 10_000 });
    const isEmpty = database.checkVersion(TEXT_FORMAT) === 0;
    if (mode === "read") {
      database.exec("PRAGMA cache_size = -32000");
      if (isEmpty) database.close();
      return isEmpty ? undefined : database;
    }
    database.exec("PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; PRAGMA cache_size = -48000");
    database.exec("PRAGMA journal_size_limit = 0");
    if (isEmpty) database.exec(`BEGIN; ${SCHEMA} COMMIT`);
    return database;
  } catch (cause) {
    database?.close();
    const remedy = messageOf(cause).includes("newer") ? "" : "; warcsmith reindex rebuilds it";
    throw new Error(`cannot use the text index ${path}: ${messageOf(cause)}${remedy}`, { cause });
  }
}
