import { Database, type SqlValue } from "../../storage/sqlite/database.js";
import { messageOf } from "../../message/error.js";
import {
  type Index,
  type IndexWriter,
  type IndexedFile,
  type PageQuery,
  STORE_FORMAT,
  type StoredFile,
} from "../backend.js";
import type { Capture } from "../capture.js";
import { Census, type Facet, type FacetTally } from "../census.js";
import { formOf, urlOf } from "./url-form.js";

/** An archive is a file, or one entry of a WACZ. The one table of captures is its own sort order. */
const SCHEMA = `
  CREATE TABLE files (name TEXT PRIMARY KEY, size INTEGER NOT NULL, captures INTEGER NOT NULL, first TEXT, last TEXT);
  CREATE TABLE archives (id INTEGER PRIMARY KEY, name TEXT NOT NULL UNIQUE);
  CREATE TABLE captures (
    key TEXT, time INTEGER, archive INTEGER, offset INTEGER, length INTEGER, url TEXT, mime TEXT, status INTEGER,
    digest TEXT, request TEXT, PRIMARY KEY (key, time, archive, offset)) WITHOUT ROWID;
  CREATE TABLE tallies (
    facet TEXT, value TEXT, count INTEGER, first TEXT, last TEXT, PRIMARY KEY (facet, value)) WITHOUT ROWID;
  CREATE INDEX frequent ON tallies (facet, count DESC);
  PRAGMA user_version = ${STORE_FORMAT};`;

type Row = [
  string,
  number,
  number,
  number,
  number,
  string,
  string | null,
  number | null,
  string | null,
  string | null,
];

const COLUMNS = 10;
/** A call into the driver costs more than a row does. */
const ROWS_A_STATEMENT = 64;
const insert = (rows: number): string =>
  `INSERT INTO staged VALUES ${Array(rows)
    .fill(`(${Array(COLUMNS).fill("?").join()})`)
    .join()}`;
const INSERT_ONE = insert(1);
const INSERT_MANY = insert(ROWS_A_STATEMENT);

const FORWARD = `SELECT * FROM captures WHERE (key, time, archive, offset) > (?, ?, ?, ?) AND (key, time) <= (?, ?)
  ORDER BY key, time, archive, offset`;
const BACKWARD = `SELECT * FROM captures WHERE (key, time, archive, offset) < (?, ?, ?, ?) AND (key, time) >= (?, ?)
  ORDER BY key DESC, time DESC, archive DESC, offset DESC`;
/** SQLite plans a statement anew for each value of a bare `LIMIT ?`. */
const WINDOW = " LIMIT ? + 0 OFFSET ? + 0";

/** A collection's index, in one SQLite file. Readers in other processes see each file as soon as it is in. */
export class SqliteIndex implements Index, IndexWriter {
  readonly #database: Database;
  readonly #names = new Map<number, string>();

  constructor(path: string, mode: "read" | "write") {
    let database: Database | undefined;
    try {
      this.#database = database = new Database(path, { readOnly: mode === "read", timeout: 10_000 });
      const version = database.checkVersion(STORE_FORMAT);
      if (mode === "read") {
        if (version === 0) throw new Error("it is empty");
        return;
      }
      database.exec("PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; PRAGMA cache_size = -48000");
      database.exec("PRAGMA journal_size_limit = 0");
      if (version === 0) database.exec(`BEGIN; ${SCHEMA} COMMIT`);
      database.exec("CREATE TEMP TABLE staged AS SELECT * FROM captures LIMIT 0");
    } catch (cause) {
      database?.close();
      throw unusable(path, cause);
    }
  }

  async page({ from, to, limit, reverse, after, skip = 0 }: PageQuery): Promise<Capture[]> {
    const [near, far] = reverse ? [to, from] : [from, to];
    try {
      const start = after
        ? [after.key, Number(after.timestamp), this.#idOf(after.file) ?? 0, after.offset]
        : [near[0], Number(near[1]), reverse ? Number.MAX_SAFE_INTEGER : 0, 0];
      return this.#database
        .tuples<Row>((reverse ? BACKWARD : FORWARD) + WINDOW, ...start, far[0], Number(far[1]), limit, skip)
        .map((row) => this.#captureOf(row));
    } catch (cause) {
      throw unusable(this.#database.path, cause);
    }
  }

  async files(): Promise<IndexedFile[]> {
    return this.#database
      .all<IndexedFile>("SELECT * FROM files ORDER BY name")
      .map((file) => ({ ...file, first: file.first ?? undefined, last: file.last ?? undefined }));
  }

  add(
    { name, size }: Pick<StoredFile, "name" | "size">,
    batches: AsyncIterable<readonly Capture[]>,
  ): Promise<IndexedFile> {
    const database = this.#database;
    return database.transaction(async () => {
      const census = new Census();
      let archive = { name: "", id: 0 };
      for await (const batch of batches) {
        let values: SqlValue[] = [];
        for (const capture of batch) {
          const { key, timestamp, url, mime, status, digest, file, offset, length, requestHash } = capture;
          if (file !== archive.name) {
            database.run("INSERT OR IGNORE INTO archives (name) VALUES (?)", file);
            archive = { name: file, id: this.#idOf(file)! };
          }
          census.count(capture);
          values.push(key, Number(timestamp), archive.id, offset, length, formOf(url, key));
          values.push(mime ?? null, status ?? null, digest ?? null, requestHash ?? null);
          if (values.length < COLUMNS * ROWS_A_STATEMENT) continue;
          database.run(INSERT_MANY, ...values);
          values = [];
        }
        for (let at = 0; at < values.length; at += COLUMNS)
          database.run(INSERT_ONE, ...values.slice(at, at + COLUMNS));
        if (census.isFull) this.#tally(census, 1);
      }
      // In order, each page of a large index is read and written once.
      database.exec("INSERT INTO captures SELECT * FROM staged ORDER BY key, time; DELETE FROM staged");
      this.#tally(census, 1);
      const { captures, first, last } = census;
      database.run(
        "INSERT INTO files VALUES (?, ?, ?, ?, ?)",
        name,
        size,
        captures,
        first ?? null,
        last ?? null,
      );
      return { name, size, captures, first, last };
    });
  }

  remove(name: string): Promise<void> {
    const database = this.#database;
    const archives =
      "archive IN (SELECT id FROM archives WHERE name = ?1 OR substr(name, 1, length(?1) + 1) = ?1 || '#')";
    const rows = `SELECT * FROM captures WHERE ${archives} AND (key, time, archive, offset) > (?2, ?3, ?4, ?5)
      ORDER BY key, time, archive, offset LIMIT 10000`;
    return database.transaction(() => {
      const census = new Census();
      for (
        let page, after: SqlValue[] = ["", 0, 0, 0];
        (page = database.tuples<Row>(rows, name, ...after)).length > 0;
      ) {
        for (const row of page) census.count(this.#captureOf(row));
        this.#tally(census, -1);
        after = page.at(-1)!.slice(0, 4);
      }
      database.run(`DELETE FROM captures WHERE ${archives}`, name);
      database.run("DELETE FROM files WHERE name = ?", name);
      database.run("DELETE FROM tallies WHERE count = 0");
    });
  }

  async tallies(facet: Facet, limit: number): Promise<FacetTally[]> {
    return this.#database.all(
      "SELECT * FROM tallies WHERE facet = ? ORDER BY count DESC, value LIMIT ? + 0",
      facet,
      limit,
    );
  }

  close(): void {
    this.#database.close();
  }

  #tally(census: Census, sign: number): void {
    const sql = `INSERT INTO tallies VALUES (?, ?, ?, ?, ?) ON CONFLICT DO UPDATE
      SET count = count + excluded.count, first = min(first, excluded.first), last = max(last, excluded.last)`;
    for (const { facet, value, count, first, last } of census.take())
      this.#database.run(sql, facet, value, sign * count, first, last);
  }

  #captureOf([key, time, archive, offset, length, form, mime, status, digest, request]: Row): Capture {
    return {
      key,
      timestamp: String(time).padStart(14, "0"),
      url: urlOf(form, key),
      mime: mime ?? undefined,
      status: status ?? undefined,
      digest: digest ?? undefined,
      file: this.#nameOf(archive),
      offset,
      length,
      requestHash: request ?? undefined,
    };
  }

  #idOf(name: string): number | undefined {
    return this.#database.get<{ id: number }>("SELECT id FROM archives WHERE name = ?", name)?.id;
  }

  #nameOf(id: number): string {
    let name = this.#names.get(id);
    name ??= this.#database.get<{ name: string }>("SELECT name FROM archives WHERE id = ?", id)!.name;
    this.#names.set(id, name);
    return name;
  }
}

function unusable(path: string, cause: unknown): Error {
  const remedy = messageOf(cause).includes("newer") ? "" : "; warcsmith reindex rebuilds it";
  return new Error(`cannot use the index ${path}: ${messageOf(cause)}${remedy}`, { cause });
}
