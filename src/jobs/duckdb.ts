// The SQL engine for jobs that run on one machine.
import { randomUUID } from "node:crypto";
import { rmSync } from "node:fs";
import type { DuckDBConnection, DuckDBInstance } from "@duckdb/node-api";
import { messageOf, WarcsmithError } from "../message/error.js";
import { readChunks, readLineBatches } from "../storage/node/files.js";
import { defaultThreads } from "../threads/thread.js";
import { type SqlEngine, NULL_FIELD } from "./engine.js";
import type { WorkFolder } from "./work-folder.js";

/** The resources that DuckDB may use. */
export interface DuckDbOptions {
  /** How many threads to use. The default is one for each core, up to 8. */
  readonly threads?: number | undefined;
  /** How many bytes DuckDB may use before it spills to disk. The default is 400 MB for each thread, and at least 1 GB. */
  readonly memory?: number | undefined;
}

const MIN_DEFAULT_MEMORY = 1_000_000_000;
const DEFAULT_MEMORY_PER_THREAD = 400_000_000;

/** How DuckDB reads and writes tab-separated lines that have no quoting. */
const READ_OPTIONS =
  `delim = '\t', quote = '', escape = '', header = false, nullstr = '${NULL_FIELD}', ` +
  "auto_detect = false, hive_partitioning = false";
const WRITE_OPTIONS = `FORMAT csv, DELIMITER '\t', QUOTE '', ESCAPE '', HEADER false, NULLSTR '${NULL_FIELD}'`;

/** Quotes text as an SQL string literal. */
export function sqlText(text: string): string {
  return `'${text.replaceAll("'", "''")}'`;
}

/** An in-memory DuckDB database that spills into the work folder. */
export class DuckDbEngine implements SqlEngine {
  readonly connection: DuckDBConnection;
  readonly #instance: DuckDBInstance;
  readonly #work: WorkFolder;

  private constructor(instance: DuckDBInstance, connection: DuckDBConnection, work: WorkFolder) {
    this.#instance = instance;
    this.connection = connection;
    this.#work = work;
  }

  static async open(
    work: WorkFolder,
    { threads = defaultThreads(), memory }: DuckDbOptions,
  ): Promise<DuckDbEngine> {
    const { DuckDBInstance } = await import("@duckdb/node-api").catch((cause: unknown) => {
      const message =
        "this needs DuckDB, an optional dependency that did not load; install it with npm install @duckdb/node-api";
      throw new WarcsmithError("missing-dependency", message, { cause });
    });
    const memoryLimit = memory ?? Math.max(MIN_DEFAULT_MEMORY, DEFAULT_MEMORY_PER_THREAD * threads);
    const instance = await DuckDBInstance.create(":memory:", {
      threads: String(threads),
      memory_limit: `${memoryLimit}B`,
      temp_directory: work.locate("duckdb"),
      autoinstall_known_extensions: "false",
    });
    return new DuckDbEngine(instance, await instance.connect(), work);
  }

  load(table: string, columns: readonly string[], parts: readonly string[]): Promise<void> {
    // read_csv refuses an empty list of files.
    if (parts.length === 0)
      return this.#run(`CREATE TABLE ${table} (${columns.map((name) => `${name} VARCHAR`).join()})`);
    const files = parts.map((part) => sqlText(this.#work.locate(part))).join();
    const types = columns.map((name) => `${name}: 'VARCHAR'`).join();
    return this.#run(
      `CREATE VIEW ${table} AS FROM read_csv([${files}], columns = {${types}}, ${READ_OPTIONS})`,
    );
  }

  async createTable(table: string, query: string): Promise<void> {
    await this.#run(`SET preserve_insertion_order = false; CREATE TABLE ${table} AS ${query}`);
    await this.#run("RESET preserve_insertion_order");
  }

  createNumberedTable(table: string, query: string): Promise<void> {
    // A table keeps its insertion order, so rowid numbers the names. A window function would hold them all in memory.
    return this.#run(`CREATE TABLE ${table}_sorted AS SELECT DISTINCT name FROM (${query}) ORDER BY name;
      CREATE VIEW ${table} AS SELECT name, rowid AS id FROM ${table}_sorted`);
  }

  words(column: string): string {
    return `unnest(string_split(${column}, ' '))`;
  }

  async *lines(query: string, order: string): AsyncIterable<string[]> {
    const path = this.#work.locate(randomUUID());
    await this.#run(`COPY (FROM (${query}) ORDER BY ${order}) TO ${sqlText(path)} (${WRITE_OPTIONS})`);
    yield* readLineBatches(readChunks(path));
    rmSync(path);
  }

  async close(): Promise<void> {
    this.connection.closeSync();
    this.#instance.closeSync();
  }

  async #run(sql: string): Promise<void> {
    try {
      await this.connection.run(sql);
    } catch (cause) {
      const [reason = ""] = messageOf(cause).split("\n", 1);
      const message = `sorting failed: ${reason}`;
      if (reason.includes("Memory")) throw new WarcsmithError("out-of-memory", message, { cause });
      throw new WarcsmithError("query-failed", `${message}; TMPDIR chooses where it spills`, { cause });
    }
  }
}
