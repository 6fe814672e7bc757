// The SQL engine for jobs that run on Spark.
import type { SqlEngine } from "../engine.js";
import { linesOfPart, type WorkFolder } from "../work-folder.js";
import type { PartToLoad, SparkStep } from "./steps.js";

/** What the engine needs from a running Spark application. */
export interface SparkApplication {
  readonly work: WorkFolder;
  /** Describes a step in the work folder, and returns a query that runs it. Its rows are what the tasks print. */
  addStep(step: SparkStep, columns: readonly string[]): Promise<string>;
  /** Runs some statements and then a query of one column, and returns the query's rows. */
  query(statements: readonly string[], query: string): Promise<string[]>;
}

/** A part that an executor wrote, with some consecutive rows of a sorted result. */
interface SortedPart {
  readonly partition: number;
  /** The part's position among those of its partition. */
  readonly position: number;
  readonly name: string;
  readonly lineCount: number;
}

/** A task loads this many parts, each of about 8 MiB at most. */
const PARTS_PER_TASK = 16;

/**
 * Returns a query that pipes rows through the executor program. `inputs` are the expressions over the table `from`
 * that the program reads, `argument` is its argument, and `columns` names the fields that it prints.
 */
export function executorQuery(
  inputs: string,
  argument: string | number,
  columns: readonly string[],
  from: string,
): string {
  const format = "ROW FORMAT DELIMITED FIELDS TERMINATED BY '\\t'";
  const command = `node warcsmith/node_modules/warcsmith/dist/executor.cjs ${argument}`;
  const outputs = columns.map((name) => `${name} STRING`).join();
  return `SELECT TRANSFORM(${inputs}) ${format} USING '${command}' AS (${outputs}) ${format} FROM ${from}`;
}

/** Sorts and joins in Spark. Its tables are views, so the work is done only when rows are asked for. */
export class SparkEngine implements SqlEngine {
  readonly #application: SparkApplication;
  readonly #work: WorkFolder;
  readonly #onClose: () => void;
  /** The statements that will be sent ahead of the next query. */
  readonly #pendingStatements: string[] = [];

  constructor(application: SparkApplication, work: WorkFolder, onClose: () => void) {
    this.#application = application;
    this.#work = work;
    this.#onClose = onClose;
  }

  async load(table: string, columns: readonly string[], parts: readonly string[]): Promise<void> {
    const partsToLoad = parts.map((part) => ({ path: this.#work.locate(part) }));
    this.#defineView(table, await this.#addLoadStep(columns, partsToLoad));
  }

  async createTable(table: string, query: string): Promise<void> {
    this.#defineView(table, query);
    this.#pendingStatements.push(`CACHE LAZY TABLE ${table} OPTIONS ('storageLevel' 'DISK_ONLY')`);
  }

  /**
   * A window function would send every name to one executor. Instead, the names are sorted into parts, and the length
   * of each part gives the first id of the next, so that all parts can be numbered at once.
   */
  async createNumberedTable(table: string, query: string): Promise<void> {
    const sortedParts = await this.#sortIntoParts(`SELECT DISTINCT name FROM (${query})`, "name");
    const partsToLoad: PartToLoad[] = [];
    let firstId = 0;
    for (const { name, lineCount } of sortedParts) {
      partsToLoad.push({ path: this.#application.work.locate(name), firstId });
      firstId += lineCount;
    }
    const numbered = await this.#addLoadStep(["name", "id"], partsToLoad);
    this.#defineView(table, `SELECT name, CAST(id AS BIGINT) AS id FROM (${numbered})`);
  }

  words(column: string): string {
    return `explode(split(${column}, ' '))`;
  }

  async *lines(query: string, order: string): AsyncIterable<string[]> {
    for (const { name } of await this.#sortIntoParts(query, order))
      yield linesOfPart(await this.#application.work.take(name));
  }

  async close(): Promise<void> {
    this.#onClose();
  }

  #defineView(table: string, query: string): void {
    this.#pendingStatements.push(
      `DROP VIEW IF EXISTS ${table}`,
      `CREATE TEMPORARY VIEW ${table} AS ${query}`,
    );
  }

  /** Returns a query whose rows are the lines of some parts. */
  #addLoadStep(columns: readonly string[], parts: readonly PartToLoad[]): Promise<string> {
    const tasks: PartToLoad[][] = [];
    for (let first = 0; first < parts.length; first += PARTS_PER_TASK)
      tasks.push(parts.slice(first, first + PARTS_PER_TASK));
    return this.#application.addStep({ kind: "load", tasks }, columns);
  }

  /** Has the executors write a query's rows to parts. Spark reports only the parts of attempts that succeeded. */
  async #sortIntoParts(query: string, order: string): Promise<SortedPart[]> {
    const sortedRows = `(SELECT * FROM (${query}) ORDER BY ${order})`;
    const storeQuery = executorQuery("spark_partition_id(), *", "store", ["line"], sortedRows);
    const reports = await this.#application.query(this.#pendingStatements.splice(0), storeQuery);
    return reports.map(parsePartReport).sort((a, b) => a.partition - b.partition || a.position - b.position);
  }
}

/** Parses the line that an executor prints for each part that it stores. */
function parsePartReport(line: string): SortedPart {
  const [partition, position, name, lineCount] = line.split(" ");
  return {
    partition: Number(partition),
    position: Number(position),
    name: name!,
    lineCount: Number(lineCount),
  };
}
