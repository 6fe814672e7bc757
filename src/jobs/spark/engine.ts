import type { Engine } from "../engine.js";
import { spilled, type WorkFolder } from "../work-folder.js";
import type { Step } from "./steps.js";

/** What the engine needs of a running application. */
export interface Application {
  readonly work: WorkFolder;
  /** A query of some text columns, whose rows executors print for a step. */
  rowsOf(step: Step, columns: readonly string[]): Promise<string>;
  ask(statements: readonly string[], query: string): Promise<string[]>;
}

export function transform(
  inputs: string,
  argument: string | number,
  columns: readonly string[],
  from: string,
): string {
  const format = "ROW FORMAT DELIMITED FIELDS TERMINATED BY '\\t'";
  const command = `node warcsmith/node_modules/warcsmith/dist/executor.cjs ${argument}`;
  return `SELECT TRANSFORM(${inputs}) ${format} USING '${command}' AS (${columns.map((name) => `${name} STRING`).join()}) ${format} FROM ${from}`;
}

/** A task loads this many files, each of at most 8 MiB. */
const PARTS_A_TASK = 16;

/** Sorts and joins in Spark. Tables are views, so all the work is done when lines are asked for. */
export class SparkEngine implements Engine {
  readonly close: () => Promise<void>;
  readonly #application: Application;
  readonly #work: WorkFolder;
  readonly #waiting: string[] = [];

  constructor(application: Application, work: WorkFolder, release: () => void) {
    this.#application = application;
    this.#work = work;
    this.close = async (): Promise<void> => release();
  }

  async load(table: string, columns: readonly string[], parts: readonly string[]): Promise<void> {
    this.#define(
      table,
      await this.#loading(
        columns,
        parts.map((part) => ({ path: this.#work.locate(part) })),
      ),
    );
  }

  async keep(table: string, query: string): Promise<void> {
    this.#define(table, query);
    this.#waiting.push(`CACHE LAZY TABLE ${table} OPTIONS ('storageLevel' 'DISK_ONLY')`);
  }

  /** A window function would send every name to one executor. Sorted files whose lengths are known need no such step. */
  async number(table: string, query: string): Promise<void> {
    let next = 0;
    const sorted = await this.#sorted(`SELECT DISTINCT name FROM (${query})`, "name");
    const parts = sorted.map(({ name, count }) => ({
      path: this.#application.work.locate(name),
      firstId: (next += count) - count,
    }));
    this.#define(
      table,
      `SELECT name, CAST(id AS BIGINT) AS id FROM (${await this.#loading(["name", "id"], parts)})`,
    );
  }

  words(column: string): string {
    return `explode(split(${column}, ' '))`;
  }

  async *lines(query: string, order: string): AsyncIterable<string[]> {
    for (const { name } of await this.#sorted(query, order))
      yield spilled(await this.#application.work.take(name));
  }

  #define(table: string, query: string): void {
    this.#waiting.push(`DROP VIEW IF EXISTS ${table}`, `CREATE TEMPORARY VIEW ${table} AS ${query}`);
  }

  #loading(columns: readonly string[], parts: { path: string; firstId?: number }[]): Promise<string> {
    const groups = Array.from({ length: Math.ceil(parts.length / PARTS_A_TASK) }, (_, i) =>
      parts.slice(i * PARTS_A_TASK, (i + 1) * PARTS_A_TASK),
    );
    return this.#application.rowsOf({ task: "load", groups }, columns);
  }

  /** Executors write the rows to files. Spark gives the names only of those whose task succeeded. */
  async #sorted(query: string, order: string): Promise<{ name: string; count: number }[]> {
    const stored = transform(
      "spark_partition_id(), *",
      "store",
      ["line"],
      `(SELECT * FROM (${query}) ORDER BY ${order})`,
    );
    const rows = (await this.#application.ask(this.#waiting.splice(0), stored)).map((row) => row.split(" "));
    return rows
      .sort((a, b) => Number(a[0]) - Number(b[0]) || Number(a[1]) - Number(b[1]))
      .map(([, , name, count]) => ({ name: name!, count: Number(count) }));
  }
}
