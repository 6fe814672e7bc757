import { rmSync } from "node:fs";
import { DatabaseSync, type DatabaseSyncInstance, type StatementSyncInstance } from "@photostructure/sqlite";

export type SqlValue = string | number | Uint8Array | null;

/** An SQLite file, whose statements are prepared once. The driver cuts text at a NUL. */
export class Database {
  readonly path: string;
  readonly #database: DatabaseSyncInstance;
  readonly #statements = new Map<string, StatementSyncInstance>();

  constructor(path: string, options: { readonly readOnly?: boolean; readonly timeout?: number } = {}) {
    this.path = path;
    this.#database = new DatabaseSync(path, options);
  }

  static remove(path: string): void {
    for (const suffix of ["-wal", "-shm", "-journal", ""]) rmSync(path + suffix, { force: true });
  }

  /** The file's format version, which is 0 in a new one. Throws if it is newer than `known`. */
  checkVersion(known: number): number {
    const version = this.get<{ user_version: number }>("PRAGMA user_version")!.user_version;
    if (version > known) throw new Error(`it has format version ${version}, which needs a newer warcsmith`);
    return version;
  }

  exec(sql: string): void {
    this.#database.exec(sql);
  }

  /** Returns how many rows changed. */
  run(sql: string, ...values: SqlValue[]): number {
    return Number(this.#prepared(sql, false).run(...values).changes);
  }

  /** Returns the new row's id. */
  insert(sql: string, ...values: SqlValue[]): number {
    return Number(this.#prepared(sql, false).run(...values).lastInsertRowid);
  }

  get<Row>(sql: string, ...values: SqlValue[]): Row | undefined {
    return this.all<Row>(sql, ...values)[0];
  }

  all<Row>(sql: string, ...values: SqlValue[]): Row[] {
    return this.#prepared(sql, false).all(...values) as Row[];
  }

  /** The rows as arrays, which are quicker to make. */
  tuples<Row extends unknown[]>(sql: string, ...values: SqlValue[]): Row[] {
    return this.#prepared(sql, true).all(...values) as Row[];
  }

  /** Makes all of some changes, or none. */
  async transaction<T>(work: () => T | Promise<T>): Promise<T> {
    this.exec("BEGIN IMMEDIATE");
    try {
      const result = await work();
      this.exec("COMMIT");
      return result;
    } catch (error) {
      // A full disk ends the transaction by itself.
      if (this.#database.isTransaction) this.exec("ROLLBACK");
      throw error;
    }
  }

  /** Lets several queries see one state. */
  snapshot<T>(work: () => T): T {
    this.exec("BEGIN");
    try {
      return work();
    } finally {
      if (this.#database.isTransaction) this.exec("ROLLBACK");
    }
  }

  close(): void {
    if (this.#database.isOpen) this.#database.close();
  }

  #prepared(sql: string, asArrays: boolean): StatementSyncInstance {
    let statement = this.#statements.get(sql);
    if (!statement) {
      this.#statements.set(sql, (statement = this.#database.prepare(sql)));
      statement.setReturnArrays(asArrays);
    }
    return statement;
  }
}
