// Spreads look-up rows out into a temporary table, for work that looks up the originals of all revisits.
import { Database } from "../storage/sqlite/database.js";
import type { Capture } from "./capture.js";
import { locationsIn, lookupKey, type RecordLocation } from "./lookup-rows.js";
import { shortHashesIn } from "./lookup-rows.js";

const SCHEMA = `
  PRAGMA journal_mode = OFF;
  CREATE TABLE rows (id INTEGER PRIMARY KEY, json TEXT);
  CREATE TABLE entries (key TEXT, hash INTEGER, row INTEGER, PRIMARY KEY (key, hash, row)) WITHOUT ROWID`;
const ADD_ENTRIES = "INSERT OR IGNORE INTO entries SELECT ?, value, ? FROM json_each(?)";
const ROWS_OF_HASH = "SELECT json FROM entries JOIN rows ON id = row WHERE key = ? AND hash = ? ORDER BY row";

/**
 * One look-up in the index reads a whole bucket, and buckets grow with the collection. This table reads each bucket
 * only once, so that the time for a look-up does not grow.
 */
export class LookupTable {
  /** A database without a name is a temporary file that SQLite deletes, even if the process is killed. */
  readonly #database = new Database("");
  readonly #loadedKeys = new Set<string>();
  readonly #readBucket: (key: string) => AsyncIterable<Capture[]>;

  constructor(readBucket: (key: string) => AsyncIterable<Capture[]>) {
    this.#readBucket = readBucket;
    this.#database.exec(SCHEMA);
  }

  /** The records that are listed under a hash. Wait for each call before making the next. */
  async locationsOf(hash: number): Promise<RecordLocation[]> {
    const key = lookupKey(hash);
    if (!this.#loadedKeys.has(key)) await this.#load(key);
    const rows = this.#database.tuples<[json: string]>(ROWS_OF_HASH, key, hash >>> 8);
    return locationsIn(
      rows.map(([json]) => JSON.parse(json) as Capture),
      hash,
    );
  }

  close(): void {
    this.#database.close();
  }

  async #load(key: string): Promise<void> {
    const database = this.#database;
    await database.transaction(async () => {
      for await (const rows of this.#readBucket(key)) {
        for (const row of rows) {
          const id = database.insert("INSERT INTO rows VALUES (NULL, ?)", JSON.stringify(row));
          database.run(ADD_ENTRIES, key, id, JSON.stringify(shortHashesIn(row)));
        }
      }
    });
    this.#loadedKeys.add(key);
  }
}
