// A thin wrapper around the SQLite driver, which every SQLite file of warcsmith is opened through.
import { rmSync } from "node:fs";
import { DatabaseSync, type DatabaseSyncInstance, type StatementSyncInstance } from "@photostructure/sqlite";
import { WarcsmithError } from "../../message/error.js";

/** A value that can be bound to a parameter of a statement. */
export type SqliteValue = string | number | Uint8Array | null;

/** An open SQLite file. Each statement is prepared once and cached. Note that the driver truncates text at a NUL. */
export class Database {
  readonly path: string;
  readonly #database: DatabaseSyncInstance;
  readonly #statements = new Map<string, StatementSyncInstance>();

  constructor(path: string, options: { readonly readOnly?: boolean; readonly timeout?: number } = {}) {
    this.path = path;
    this.#database = new DatabaseSync(path, options);
  }

  /** Deletes a database file together with its journal and write-ahead log. */
  static remove(path: string): void {
    for (const suffix of ["-wal", "-shm", "-journal", ""]) rmSync(path + suffix, { force: true });
  }

  /** Returns the file's format version, which is 0 in a new file. Throws if it is newer than `newestSupported`. */
  checkVersion(newestSupported: number): number {
    const version = this.get<{ user_version: number }>("PRAGMA user_version")!.user_version;
    if (version > newestSupported) {
      throw new WarcsmithError(
        "newer-format",
        `it has format version ${version}, which needs a newer warcsmith`,
      );
    }
    return version;
  }

  /** Runs one or more statements that have no parameters. They are not cached. */
  exec(sql: string): void {
    this.#openDatabase().exec(sql);
  }

  /** Runs a statement, and returns how many rows it changed. */
  run(sql: string, ...values: SqliteValue[]): number {
    return Number(this.#prepared(sql, false).run(...values).changes);
  }

  /** Runs an INSERT, and returns the new row's id. */
  insert(sql: string, ...values: SqliteValue[]): number {
    return Number(this.#prepared(sql, false).run(...values).lastInsertRowid);
  }

  /** Runs a query, and returns its first row. */
  get<Row>(sql: string, ...values: SqliteValue[]): Row | undefined {
    return this.all<Row>(sql, ...values)[0];
  }

  /** Runs a query, and returns its rows as objects. */
  all<Row>(sql: string, ...values: SqliteValue[]): Row[] {
    return this.#prepared(sql, false).all(...values) as Row[];
  }

  /** Runs a query, and returns its rows as arrays, which the driver makes more quickly than objects. */
  tuples<Row extends unknown[]>(sql: string, ...values: SqliteValue[]): Row[] {
    return this.#prepared(sql, true).all(...values) as Row[];
  }

  /** Runs `work` in a write transaction, which is rolled back if it throws. */
  async transaction<T>(work: () => T | Promise<T>): Promise<T> {
    this.exec("BEGIN IMMEDIATE");
    try {
      const result = await work();
      this.exec("COMMIT");
      return result;
    } catch (error) {
      // After some errors, such as a full disk, SQLite has already rolled back.
      if (this.#database.isTransaction) this.exec("ROLLBACK");
      throw error;
    }
  }

  /** Runs `work` in a read transaction, so that all of its queries see the same state. */
  snapshot<T>(work: () => T): T {
    this.exec("BEGIN");
    try {
      return work();
    } finally {
      if (this.#database.isTransaction) this.exec("ROLLBACK");
    }
  }

  /** Closes the connection. An open transaction is rolled back. */
  close(): void {
    if (!this.#database.isOpen) return;
    // The driver keeps the file open until its statements are garbage-collected, so release the write lock first.
    if (this.#database.isTransaction) this.exec("ROLLBACK");
    this.#statements.clear();
    this.#database.close();
  }

  #openDatabase(): DatabaseSyncInstance {
    if (!this.#database.isOpen) throw new WarcsmithError("closed", `${this.path} has been closed`);
    return this.#database;
  }

  /** A statement keeps the row form of its first use, so the same SQL must not be used with both forms. */
  #prepared(sql: string, asArrays: boolean): StatementSyncInstance {
    let statement = this.#statements.get(sql);
    if (!statement) {
      statement = this.#openDatabase().prepare(sql);
      statement.setReturnArrays(asArrays);
      this.#statements.set(sql, statement);
    }
    return statement;
  }
}
