// Runs a user's SQL on the tables, with DuckDB. DuckDB is optional, so no exported declaration may name its types.
import type { DuckDBConnection, DuckDBResult, DuckDBValueConverter, Json } from "@duckdb/node-api";
import { DuckDbEngine, sqlText } from "../../jobs/duckdb.js";
import { WorkFolder } from "../../jobs/work-folder.js";
import { messageOf, OptionError, WarcsmithError } from "../../message/error.js";
import { type Reader, toReader } from "../../read/reader.js";
import { readChunks } from "../../storage/node/files.js";
import { withOutputs } from "../../write/node/outputs.js";
import type { Sink } from "../../write/sink.js";
import { Analysis, type AnalysisOptions, type Input } from "../analysis.js";
import { isoTime, jsonInteger, TABLE_NAMES, type TableName } from "./columns.js";
import { writeTables } from "./export.js";
import { checkTableSources, defineTableFiles, splitTableFiles } from "./table-files.js";
import { tablesUsedBy } from "./used-tables.js";

/** A value in a query's result. A time is ISO 8601 text, and an integer too large for a number is a string of digits. */
export type SqlValue = null | boolean | number | string | SqlValue[] | { [key: string]: SqlValue };

export interface SqlResult {
  readonly columns: string[];
  /** The rows, many at a time. */
  readonly batches: AsyncIterable<SqlValue[][]>;
}

/** Throws DuckDB's rejection of a query as the caller's mistake. */
function rejectQuery(cause: unknown): never {
  let message = messageOf(cause);
  // DuckDB's own suggestion for an unknown table may be one of its system tables.
  if (message.includes("Table with name"))
    message = `${message.split("\n", 1)[0]}\nThe tables are ${TABLE_NAMES.join(", ")}.`;
  throw new OptionError(message, { cause, code: "query-failed" });
}

async function loadValueConverter(): Promise<DuckDBValueConverter<Json>> {
  const { DuckDBDecimalValue, DuckDBTimestampTZValue, DuckDBTimestampValue, JsonDuckDBValueConverter } =
    await import("@duckdb/node-api");
  return (value, type, convertNested) => {
    if (typeof value === "bigint") return jsonInteger(value);
    if (value instanceof DuckDBDecimalValue) return value.toDouble();
    const isTimestamp = value instanceof DuckDBTimestampTZValue || value instanceof DuckDBTimestampValue;
    if (isTimestamp && value.isFinite) return isoTime(Number(value.micros / 1000n));
    return JsonDuckDBValueConverter(value, type, convertNested);
  };
}

async function* batchesOf(result: DuckDBResult): AsyncIterable<SqlValue[][]> {
  try {
    yield* result.yieldConvertedRows(await loadValueConverter());
  } catch (cause) {
    throw new WarcsmithError("query-failed", messageOf(cause), { cause });
  }
}

function tablePath(work: WorkFolder, table: TableName): string {
  return work.locate(`${table}.parquet`);
}

/** Writes tables of an analysis's inputs as Parquet files in a folder, replacing any that are there. */
async function buildTables(
  analysis: Analysis,
  tables: readonly TableName[],
  folder: WorkFolder,
): Promise<void> {
  const paths = tables.map((table) => tablePath(folder, table));
  await withOutputs(paths, { overwrite: true }, (sinks) => writeTables(analysis, tables, "parquet", sinks));
}

/** Defines tables as views of empty Parquet files, which `buildTables` can later replace. */
async function defineEmptyTables(
  connection: DuckDBConnection,
  tables: readonly TableName[],
  folder: WorkFolder,
): Promise<void> {
  await Analysis.run([], {}, (withoutInputs) => buildTables(withoutInputs, tables, folder));
  for (const table of tables) {
    const path = sqlText(tablePath(folder, table));
    await connection.run(`CREATE VIEW ${table} AS FROM read_parquet(${path}, hive_partitioning = false)`);
  }
}

/** Throws if a query of one statement has a mistake that shows without running it. */
async function checkQuery(connection: DuckDBConnection, query: string): Promise<void> {
  const statements = await connection.extractStatements(query).catch(rejectQuery);
  if (statements.count > 1) return;
  const prepared = await statements.prepare(0).catch(rejectQuery);
  prepared.destroySync();
}

/** What a query reads. A function is called only if the query uses a table that is made from archives. */
export type QueryInput = Input | (() => Promise<Input>);

/** Defines the tables that a query can use, and fills those that it does use. */
async function prepareTables(
  connection: DuckDBConnection,
  work: WorkFolder,
  query: string,
  input: QueryInput,
  options: AnalysisOptions,
): Promise<void> {
  const { tableFiles, archives } = splitTableFiles(input);
  const fileTables = await defineTableFiles(connection, tableFiles, work, options);
  const archiveTables = TABLE_NAMES.filter((table) => !fileTables.includes(table));
  const usedTables = await tablesUsedBy(connection, query, archiveTables);
  await defineEmptyTables(connection, archiveTables, work);
  if (tableFiles.length > 0) checkTableSources(fileTables, usedTables, archives !== undefined, options);
  if (usedTables.length === 0) return;
  // The query is checked against empty tables, so that a mistake in it costs no pass over the archives.
  await checkQuery(connection, query);
  const sources = typeof archives === "function" ? await archives() : archives!;
  await Analysis.run(sources, { ...options, spark: undefined }, (analysis) =>
    buildTables(analysis, usedTables, work),
  );
}

/** Builds the tables that a query uses, and calls `run` with a connection that has them. */
async function withTables<T>(
  query: string,
  input: QueryInput,
  options: AnalysisOptions,
  run: (connection: DuckDBConnection, work: WorkFolder) => Promise<T>,
): Promise<T> {
  const work = WorkFolder.temporary();
  let database: DuckDbEngine | undefined;
  try {
    database = await DuckDbEngine.open(work, options);
    const { connection } = database;
    await connection.run("SET TimeZone = 'UTC'");
    await prepareTables(connection, work, query, input, options);
    // On one thread, the order of tied rows and the sums of fractions are the same on every machine.
    await connection.run("SET threads = 1");
    return await run(connection, work);
  } finally {
    await database?.close();
    await work.remove();
  }
}

/** Runs a query, and calls `read` with its result. */
export function withQuery<T>(
  query: string,
  input: QueryInput,
  options: AnalysisOptions,
  read: (result: SqlResult) => Promise<T>,
): Promise<T> {
  return withTables(query, input, options, async (connection) => {
    const result = await connection.stream(query).catch(rejectQuery);
    return read({ columns: result.deduplicatedColumnNames(), batches: batchesOf(result) });
  });
}

/** Writes a query's result as Parquet. */
export function writeQuery(
  query: string,
  input: QueryInput,
  sink: Pick<Sink, "write">,
  options: AnalysisOptions,
): Promise<void> {
  return withTables(query, input, options, async (connection, work) => {
    const resultPath = work.locate("result");
    // The line break ends a comment that the query may end with.
    const copy = `COPY (${query.replace(/[\s;]+$/, "")}\n) TO ${sqlText(resultPath)} (FORMAT parquet)`;
    await connection.run(copy).catch(rejectQuery);
    for await (const chunk of readChunks(resultPath)) await sink.write(chunk);
  });
}

/** Runs a query, and keeps its database and temporary files until `close` is called. */
function openQuery(
  query: string,
  input: Input,
  options: AnalysisOptions,
): Promise<SqlResult & { close(): Promise<void> }> {
  return new Promise((resolve, reject) => {
    const keepOpen = (result: SqlResult): Promise<void> =>
      new Promise((release) => {
        const close = (): Promise<void> => {
          release();
          return cleanedUp;
        };
        resolve({ ...result, close });
      });
    const cleanedUp: Promise<void> = withQuery(query, input, options, keepOpen).catch(reject);
  });
}

/**
 * Runs DuckDB's SQL on the tables `captures`, `pages`, `links`, `images` and `files`, and yields each row as an object.
 * An input that is a Parquet, CSV or JSON file is a table too, named after the file. `Row` is the type that you expect the rows to have. It is not checked against the query.
 */
export function queryArchives<Row extends object = Record<string, SqlValue>>(
  query: string,
  input: Input,
  options: AnalysisOptions = {},
): Reader<Row> {
  async function* rows(): AsyncGenerator<Row, void> {
    const result = await openQuery(query, input, options);
    try {
      for await (const batch of result.batches) {
        for (const values of batch)
          yield Object.fromEntries(result.columns.map((name, i) => [name, values[i]])) as Row;
      }
    } finally {
      await result.close();
    }
  }
  return toReader(rows());
}
