// A local collection's index, in one SQLite file. Readers in other processes see each file as soon as it is committed.
import { WarcsmithError } from "../../message/error.js";
import type { Database, SqliteValue } from "../../storage/sqlite/database.js";
import type { CaptureIndex, IndexedFile, IndexWriter, PageQuery, StoredFile } from "../backend.js";
import type { Capture } from "../capture.js";
import { CaptureCounter, type Facet, type FacetTally } from "../facets.js";
import { closeWriter, openIndexDatabase } from "../index-database.js";
import { STORE_FORMAT, unusableIndex } from "../stored-format.js";
import { expandUrl, shortenUrl } from "./url-form.js";

/** An archive is a file, or one entry of a WACZ. `captures` is stored in order of its key, and needs no other index. */
const SCHEMA = `
  CREATE TABLE files (name TEXT PRIMARY KEY, size INTEGER NOT NULL, captures INTEGER NOT NULL, first TEXT, last TEXT);
  CREATE TABLE archives (id INTEGER PRIMARY KEY, name TEXT NOT NULL UNIQUE);
  CREATE TABLE captures (
    key TEXT, time INTEGER, archive INTEGER, offset INTEGER, length INTEGER, url TEXT, mime TEXT, status INTEGER,
    digest TEXT, request TEXT, PRIMARY KEY (key, time, archive, offset)) WITHOUT ROWID;
  CREATE TABLE tallies (
    facet TEXT, value TEXT, count INTEGER, first TEXT, last TEXT, PRIMARY KEY (facet, value)) WITHOUT ROWID;
  CREATE INDEX frequent ON tallies (facet, count DESC);`;

type CaptureColumns = [
  key: string,
  time: number,
  archive: number,
  offset: number,
  length: number,
  shortUrl: string,
  mime: string | null,
  status: number | null,
  digest: string | null,
  requestHash: string | null,
];

const COLUMN_COUNT = 10;
/** A call into the driver costs more than a row does, so rows are inserted many at a time. */
const ROWS_PER_INSERT = 64;

function insertStatement(rowCount: number): string {
  const row = `(${Array(COLUMN_COUNT).fill("?").join()})`;
  return `INSERT INTO staged VALUES ${Array(rowCount).fill(row).join()}`;
}

const INSERT_ONE = insertStatement(1);
const INSERT_MANY = insertStatement(ROWS_PER_INSERT);

// The limits are written "? + 0" because SQLite plans a statement again for each value of a bare "LIMIT ?".
const PAGE_FORWARD = `
  SELECT * FROM captures WHERE (key, time, archive, offset) > (?, ?, ?, ?) AND (key, time) <= (?, ?)
  ORDER BY key, time, archive, offset LIMIT ? + 0 OFFSET ? + 0`;
const PAGE_BACKWARD = `
  SELECT * FROM captures WHERE (key, time, archive, offset) < (?, ?, ?, ?) AND (key, time) >= (?, ?)
  ORDER BY key DESC, time DESC, archive DESC, offset DESC LIMIT ? + 0 OFFSET ? + 0`;

/** Matches the captures of the file ?1, including those of the archives in it if it is a WACZ. */
const IS_IN_FILE =
  "archive IN (SELECT id FROM archives WHERE name = ?1 OR substr(name, 1, length(?1) + 1) = ?1 || '#')";
const PAGE_OF_FILE = `
  SELECT * FROM captures WHERE ${IS_IN_FILE} AND (key, time, archive, offset) > (?2, ?3, ?4, ?5)
  ORDER BY key, time, archive, offset LIMIT 10000`;

const ADD_TALLY = `
  INSERT INTO tallies VALUES (?, ?, ?, ?, ?) ON CONFLICT DO UPDATE
  SET count = count + excluded.count, first = min(first, excluded.first), last = max(last, excluded.last)`;

function openDatabase(path: string, mode: "read" | "write"): Database {
  const { database, version } = openIndexDatabase(path, mode, STORE_FORMAT);
  try {
    if (mode === "read") {
      if (version === 0) throw new WarcsmithError("index-unusable", "it is empty");
      return database;
    }
    // Version 1 has the same tables, so it needs only the new number.
    if (version < STORE_FORMAT)
      database.exec(`BEGIN; ${version === 0 ? SCHEMA : ""} PRAGMA user_version = ${STORE_FORMAT}; COMMIT`);
    database.exec("CREATE TEMP TABLE staged AS SELECT * FROM captures LIMIT 0");
    return database;
  } catch (error) {
    database.close();
    throw error;
  }
}

export class SqliteIndex implements CaptureIndex, IndexWriter {
  readonly #database: Database;
  readonly #mode: "read" | "write";
  readonly #archiveNames = new Map<number, string>();

  constructor(path: string, mode: "read" | "write") {
    this.#mode = mode;
    try {
      this.#database = openDatabase(path, mode);
    } catch (cause) {
      throw unusableIndex(`the index ${path}`, cause);
    }
  }

  async page(query: PageQuery): Promise<Capture[]> {
    const { limit, reverse, skip = 0 } = query;
    const [endKey, endTime] = reverse ? query.from : query.to;
    const sql = reverse ? PAGE_BACKWARD : PAGE_FORWARD;
    try {
      return this.#database
        .tuples<CaptureColumns>(sql, ...this.#startOf(query), endKey, Number(endTime), limit, skip)
        .map((row) => this.#toCapture(row));
    } catch (cause) {
      throw unusableIndex(`the index ${this.#database.path}`, cause);
    }
  }

  async files(): Promise<IndexedFile[]> {
    return this.#database
      .all<IndexedFile>("SELECT * FROM files ORDER BY name")
      .map((file) => ({ ...file, first: file.first ?? undefined, last: file.last ?? undefined }));
  }

  async tallies(facet: Facet, limit: number): Promise<FacetTally[]> {
    const sql = "SELECT * FROM tallies WHERE facet = ? ORDER BY count DESC, value LIMIT ? + 0";
    return this.#database.all(sql, facet, limit);
  }

  add(
    { name, size }: Pick<StoredFile, "name" | "size">,
    batches: AsyncIterable<readonly Capture[]>,
  ): Promise<IndexedFile> {
    const database = this.#database;
    return database.transaction(async () => {
      const counter = new CaptureCounter();
      for await (const batch of batches) {
        this.#stage(batch);
        for (const capture of batch) counter.count(capture);
        if (counter.isFull) this.#changeTallies(counter, 1);
      }
      // When the rows are inserted in order, each page of a large index is read and written only once.
      database.exec("INSERT INTO captures SELECT * FROM staged ORDER BY key, time; DELETE FROM staged");
      this.#changeTallies(counter, 1);
      const { captures, first, last } = counter;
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
    return database.transaction(() => {
      const counter = new CaptureCounter();
      let rows = database.tuples<CaptureColumns>(PAGE_OF_FILE, name, "", 0, 0, 0);
      while (rows.length > 0) {
        for (const row of rows) counter.count(this.#toCapture(row));
        this.#changeTallies(counter, -1);
        const [key, time, archive, offset] = rows.at(-1)!;
        rows = database.tuples<CaptureColumns>(PAGE_OF_FILE, name, key, time, archive, offset);
      }
      database.run(`DELETE FROM captures WHERE ${IS_IN_FILE}`, name);
      database.run("DELETE FROM files WHERE name = ?", name);
      database.run("DELETE FROM tallies WHERE count = 0");
    });
  }

  close(): void {
    if (this.#mode === "write") closeWriter(this.#database);
    else this.#database.close();
  }

  /** The key, time, archive and offset after which a page starts. */
  #startOf({ from, to, reverse, after }: PageQuery): SqliteValue[] {
    if (after) return [after.key, Number(after.timestamp), this.#archiveId(after.file) ?? 0, after.offset];
    const [key, time] = reverse ? to : from;
    // Archive ids start at 1, so either value lies outside all of them.
    const archive = reverse ? Number.MAX_SAFE_INTEGER : 0;
    return [key, Number(time), archive, 0];
  }

  /** Adds rows to the temporary table, where they wait to be sorted. */
  #stage(captures: readonly Capture[]): void {
    const database = this.#database;
    let archiveName = "";
    let archiveId = 0;
    let values: SqliteValue[] = [];
    for (const { key, timestamp, url, mime, status, digest, file, offset, length, requestHash } of captures) {
      if (file !== archiveName) {
        database.run("INSERT OR IGNORE INTO archives (name) VALUES (?)", file);
        archiveName = file;
        archiveId = this.#archiveId(file)!;
      }
      values.push(key, Number(timestamp), archiveId, offset, length, shortenUrl(url, key));
      values.push(mime ?? null, status ?? null, digest ?? null, requestHash ?? null);
      if (values.length === COLUMN_COUNT * ROWS_PER_INSERT) {
        database.run(INSERT_MANY, ...values);
        values = [];
      }
    }
    for (let start = 0; start < values.length; start += COLUMN_COUNT)
      database.run(INSERT_ONE, ...values.slice(start, start + COLUMN_COUNT));
  }

  /** Adds a counter's tallies to the stored ones, or subtracts them. */
  #changeTallies(counter: CaptureCounter, sign: 1 | -1): void {
    for (const { facet, value, count, first, last } of counter.takeTallies())
      this.#database.run(ADD_TALLY, facet, value, sign * count, first, last);
  }

  #toCapture(row: CaptureColumns): Capture {
    const [key, time, archive, offset, length, shortUrl, mime, status, digest, requestHash] = row;
    return {
      key,
      timestamp: String(time).padStart(14, "0"),
      url: expandUrl(shortUrl, key),
      mime: mime ?? undefined,
      status: status ?? undefined,
      digest: digest ?? undefined,
      file: this.#archiveName(archive),
      offset,
      length,
      requestHash: requestHash ?? undefined,
    };
  }

  #archiveId(name: string): number | undefined {
    return this.#database.get<{ id: number }>("SELECT id FROM archives WHERE name = ?", name)?.id;
  }

  #archiveName(id: number): string {
    let name = this.#archiveNames.get(id);
    if (name === undefined) {
      name = this.#database.get<{ name: string }>("SELECT name FROM archives WHERE id = ?", id)!.name;
      this.#archiveNames.set(id, name);
    }
    return name;
  }
}
