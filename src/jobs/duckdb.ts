import { randomUUID } from "node:crypto";
import { rmSync } from "node:fs";
import type { DuckDBConnection, DuckDBInstance } from "@duckdb/node-api";
import { bytesOf, linesIn } from "../storage/node/files.js";
import { defaultThreads } from "../threads/thread.js";
import { messageOf } from "../message/error.js";
import { type Engine, NULL } from "./engine.js";
import type { WorkFolder } from "./work-folder.js";

export interface DuckOptions {
  readonly threads?: number | undefined;
  /** The bytes that DuckDB may use before it spills to disk. By default 1 GB, or 400 MB for each thread if that is more. */
  readonly memory?: number | undefined;
}

export function sqlText(text: string): string {
  return `'${text.replaceAll("'", "''")}'`;
}

const TSV = `DELIMITER '\t', QUOTE '', ESCAPE '', HEADER false, NULLSTR '${NULL}'`;

/** The engine of one machine. It spills into the work folder. */
export class Duck implements Engine {
  readonly connection: DuckDBConnection;
  readonly #instance: DuckDBInstance;
  readonly #work: WorkFolder;

  private constructor(instance: DuckDBInstance, connection: DuckDBConnection, work: WorkFolder) {
    this.#instance = instance;
    this.connection = connection;
    this.#work = work;
  }

  static async open(work: WorkFolder, { threads = defaultThreads(), memory }: DuckOptions): Promise<Duck> {
    const { DuckDBInstance } = await import("@duckdb/node-api").catch((cause: unknown) => {
      const remedy = "install it with npm install @duckdb/node-api";
      throw new Error(`this needs DuckDB, an optional dependency that did not load; ${remedy}`, { cause });
    });
    const instance = await DuckDBInstance.create(":memory:", {
      threads: String(threads),
      memory_limit: `${memory ?? Math.max(1e9, 4e8 * threads)}B`,
      temp_directory: work.locate("duckdb"),
      autoinstall_known_extensions: "false",
    });
    return new Duck(instance, await instance.connect(), work);
  }

  load(table: string, columns: readonly string[], parts: readonly string[]): Promise<void> {
    const files = parts.map((part) => sqlText(this.#work.locate(part))).join();
    const types = columns.map((name) => `${name}: 'VARCHAR'`).join();
    const options = `delim = '\t', quote = '', escape = '', header = false, nullstr = '${NULL}', auto_detect = false`;
    return this.#run(
      parts.length === 0
        ? `CREATE TABLE ${table} (${columns.map((name) => `${name} VARCHAR`).join()})`
        : `CREATE VIEW ${table} AS FROM read_csv([${files}], columns = {${types}}, ${options}, hive_partitioning = false)`,
    );
  }

  async keep(table: string, query: string): Promise<void> {
    await this.#run(`SET preserve_insertion_order = false; CREATE TABLE ${table} AS ${query}`);
    await this.#run("RESET preserve_insertion_order");
  }

  number(table: string, query: string): Promise<void> {
    // A table keeps the order that it is filled in, and a window function would hold all of it in memory.
    return this.#run(`CREATE TABLE ${table}_sorted AS SELECT DISTINCT name FROM (${query}) ORDER BY name;
      CREATE VIEW ${table} AS SELECT name, rowid AS id FROM ${table}_sorted`);
  }

  words(column: string): string {
    return `unnest(string_split(${column}, ' '))`;
  }

  async *lines(query: string, order: string): AsyncIterable<string[]> {
    const path = this.#work.locate(randomUUID());
    await this.#run(`COPY (FROM (${query}) ORDER BY ${order}) TO ${sqlText(path)} (FORMAT csv, ${TSV})`);
    yield* linesIn(bytesOf(path));
    rmSync(path);
  }

  async close(): Promise<void> {
    this.connection.closeSync();
    this.#instance.closeSync();
  }

  async #run(sql: string): Promise<void> {
    await this.connection.run(sql).catch((cause: unknown) => {
      const [reason = ""] = messageOf(cause).split("\n", 1);
      const remedy = reason.includes("Memory")
        ? "allow more with --memory"
        : "TMPDIR chooses where it spills";
      throw new Error(`sorting failed: ${reason}; ${remedy}`, { cause });
    });
  }
}
