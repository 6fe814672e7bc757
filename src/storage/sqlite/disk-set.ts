import { hash } from "node:crypto";
import { Database } from "./database.js";

const CACHE_SIZE_KIB = 32_000;

/** A set of strings that may be too large for memory. It spills to a temporary file once it outgrows its cache. */
export class DiskSet {
  /** An empty path makes SQLite use a temporary file, which it deletes on closing. */
  readonly #database = new Database("");

  constructor() {
    // A negative size is in KiB and not in pages.
    this.#database.exec(`PRAGMA cache_size = -${CACHE_SIZE_KIB}`);
    this.#database.exec("CREATE TABLE seen (hash BLOB PRIMARY KEY) WITHOUT ROWID");
    // Nothing needs to last, so all additions share one transaction that is never committed.
    this.#database.exec("BEGIN");
  }

  /** Adds a string, and returns whether it was new. */
  add(text: string): boolean {
    const digest = hash("sha256", text, "buffer");
    const insertedRows = this.#database.run("INSERT OR IGNORE INTO seen VALUES (?)", digest);
    return insertedRows > 0;
  }

  close(): void {
    this.#database.close();
  }
}
