// The tables of a collection's text index, and their migration from earlier versions.
import type { Database } from "../../storage/sqlite/database.js";
import { openIndexDatabase } from "../index-database.js";
import { unusableIndex } from "../stored-format.js";

const TEXT_FORMAT = 2;

/*
 * `revisits` has a row for each hit that is a revisit. `reference` is the JSON of its RevisitReference, or NULL if its
 * record has to be read for that. `original_file` names the file in which its original was found. `is_due` says that
 * its original has to be looked up, for the first time or again.
 *
 * `awaited` lists the hashes of the keys, record ids and digests for which a revisit was looked up without finding a
 * capture with its digest. A new capture that has one of them may be its original, so it makes the revisit due.
 */
const REVISIT_TABLES = `
  CREATE TABLE revisits (hit INTEGER PRIMARY KEY, reference TEXT, original_file TEXT, is_due INTEGER);
  CREATE INDEX due_revisits ON revisits (hit) WHERE is_due;
  CREATE INDEX by_original_file ON revisits (original_file);
  CREATE TABLE awaited (hash INTEGER, hit INTEGER, PRIMARY KEY (hash, hit)) WITHOUT ROWID;`;

/*
 * `texts` stores each text once, deflated, however many captures have it. `words` indexes its folded words.
 * `hits` has a row for each capture with text. A revisit's `text` is NULL until its original is found. `place` is the
 * result of `listingKeyOf`.
 * `links` counts a file's pages by their host and by each host that they link to, their own included.
 * `summary` has one row: the graph of hosts as JSON, and whether files have changed since that was made.
 */
const SCHEMA = `
  CREATE TABLE files (id INTEGER PRIMARY KEY, name TEXT UNIQUE, sha256 TEXT);
  CREATE TABLE texts (id INTEGER PRIMARY KEY, hash TEXT UNIQUE, title TEXT, body BLOB);
  CREATE VIRTUAL TABLE words USING fts5(title, body, content = '', contentless_delete = 1, tokenize = 'ascii');
  INSERT INTO words (words, rank) VALUES ('hashsize', 16000000);
  CREATE TABLE hits (text INTEGER, time TEXT, place TEXT, url TEXT, file INTEGER, entry TEXT, offset INTEGER);
  CREATE INDEX by_text ON hits (text, time, place);
  CREATE INDEX by_place ON hits (place, time);
  CREATE TABLE links (
    source TEXT, target TEXT, file INTEGER, pages INTEGER, PRIMARY KEY (source, target, file)) WITHOUT ROWID;
  CREATE TABLE summary (stale INTEGER, hosts TEXT);
  INSERT INTO summary VALUES (1, '{"total":0,"hosts":[],"edges":[]}');
  ${REVISIT_TABLES}`;

/** A reader needs only to know which hits are revisits, so it can use version 1 without changing the file. */
const READ_VERSION_1 = "CREATE TEMP VIEW revisits AS SELECT rowid AS hit FROM hits WHERE refers IS NOT NULL";

/** Version 1 kept some of a revisit's headers in `hits`. */
const MIGRATE_FROM_1 = `
  ${REVISIT_TABLES}
  INSERT INTO revisits SELECT rowid, NULL, NULL, 1 FROM hits WHERE refers IS NOT NULL;
  DROP INDEX by_digest;
  ALTER TABLE hits DROP COLUMN digest;
  ALTER TABLE hits DROP COLUMN refers;
  ALTER TABLE hits DROP COLUMN since;
  ALTER TABLE hits DROP COLUMN until;
  UPDATE summary SET stale = 1;`;

const MAX_DEPTH = 9;

/** A digit for the depth of a key's path, followed by the key. In this order, home pages are listed first. */
export function listingKeyOf(key: string): string {
  const path = key.slice(key.indexOf(")") + 1);
  if (path === "/") return `0${key}`;
  const depth = path.split(/[/?]/).length - 1;
  // A key without a path, such as that of a URN, is listed last.
  return `${depth === 0 ? MAX_DEPTH : Math.min(MAX_DEPTH, depth)}${key}`;
}

/** Opens a text index. A reader gets `undefined` if the first writer has not made the tables yet. */
export function openText(path: string, mode: "read" | "write"): Database | undefined {
  let database: Database | undefined;
  try {
    const opened = openIndexDatabase(path, mode, TEXT_FORMAT);
    database = opened.database;
    if (mode === "read" && opened.version === 0) {
      database.close();
      return undefined;
    }
    if (mode === "read") {
      database.exec("PRAGMA cache_size = -32000");
      if (opened.version === 1) database.exec(READ_VERSION_1);
    } else if (opened.version < TEXT_FORMAT) {
      const changes = opened.version === 0 ? SCHEMA : MIGRATE_FROM_1;
      database.exec(`BEGIN; ${changes} PRAGMA user_version = ${TEXT_FORMAT}; COMMIT`);
    }
    return database;
  } catch (cause) {
    database?.close();
    throw unusableIndex(`the text index ${path}`, cause);
  }
}
