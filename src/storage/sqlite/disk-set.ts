import { hash } from "node:crypto";
import { Database } from "./database.js";

/** A set of strings that goes to a temporary file once it outgrows SQLite's cache. */
export class DiskSet {
  readonly #database = new Database("");

  constructor() {
    this.#database.exec(
      "PRAGMA cache_size = -32000; CREATE TABLE seen (hash BLOB PRIMARY KEY) WITHOUT ROWID; BEGIN",
    );
  }

  /** Returns whether it is new. */
  add(text: string): boolean {
    return this.#database.run("INSERT OR IGNORE INTO seen VALUES (?)", hash("sha256", text, "buffer")) > 0;
  }

  close(): void {
    this.#database.close();
  }
}
