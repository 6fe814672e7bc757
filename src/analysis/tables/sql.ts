// Runs a user's SQL on the tables, with DuckDB. DuckDB is optional, so no exported declaration may name its types.
import type { DuckDBConnection, DuckDBResult, DuckDBValueConverter, Json } from "@duckdb/node-api";
import { DuckDbEngine, sqlText } from "../../jobs/duckdb.js";
import { WorkFolder } from "../../jobs/work-folder.js";
import { messageOf, OptionError, WarcsmithError } from "../../message/error.js";
import { type Reader, toReader } from "../../read/reader.js";
import { readChunks } from "../../storage/node/files.js";
import { withOutputs } from "../../write/node/outputs.js";
import { Analysis, type AnalysisOptions, type Input } from "../analysis.js";
import { isoTime, jsonInteger, TABLE_NAMES, type TableName } from "./columns.js";
import { writeTables } from "./export.js";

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

/** Defines every table as a view of an empty Parquet file, which `buildTables` can later replace. */
async function defineEmptyTables(connection: DuckDBConnection, folder: WorkFolder): Promise<void> {
  await Analysis.run([], {}, (withoutInputs) => buildTables(withoutInputs, TABLE_NAMES, folder));
  for (const table of TABLE_NAMES) {
    const path = sqlText(tablePath(folder, table));
    await connection.run(`CREATE VIEW ${table} AS FROM read_parquet(${path}, hive_partitioning = false)`);
  }
}

/** Checks a query as far as that is possible without running it, and returns the tables that it uses. */
async function checkQuery(connection: DuckDBConnection, query: string): Promise<TableName[]> {
  const serialized = await connection.runAndReadAll("SELECT json_serialize_sql($1::VARCHAR)", [query]);
  const syntaxTree = serialized.getRows()[0]![0] as string;
  const statements = await connection.extractStatements(query).catch(rejectQuery);

  // Only a SELECT has a syntax tree, and the functions query() and query_table() hide table names from it. In those
  // cases, a table counts as used if its name is anywhere in the text.
  const hasTree = !(JSON.parse(syntaxTree) as { error: boolean }).error;
  if (!hasTree || syntaxTree.includes('"function_name":"query'))
    return TABLE_NAMES.filter((table) => new RegExp(`\\b${table}\\b`, "i").test(query));

  const prepared = await statements.prepare(0).catch(rejectQuery);
  prepared.destroySync();
  return TABLE_NAMES.filter((table) => syntaxTree.toLowerCase().includes(`"table_name":"${table}"`));
}

/** Builds the tables that a query uses, runs it, and calls `read` with its result. */
export function withQuery<T>(
  query: string,
  input: Input,
  options: AnalysisOptions,
  read: (result: SqlResult) => Promise<T>,
): Promise<T> {
  return Analysis.run(input, { ...options, spark: undefined }, async (analysis) => {
    const database = await DuckDbEngine.open(analysis.workFolder, options);
    const { connection } = database;
    try {
      await connection.run("SET TimeZone = 'UTC'");
      // The query is checked against empty tables, so that a mistake in it costs no pass over the archives.
      await defineEmptyTables(connection, analysis.workFolder);
      const tables = await checkQuery(connection, query);
      if (tables.length > 0) await buildTables(analysis, tables, analysis.workFolder);
      // On one thread, the order of tied rows and the sums of fractions are the same on every machine.
      await connection.run("SET threads = 1");
      const result = await connection.stream(query).catch(rejectQuery);
      return await read({ columns: result.deduplicatedColumnNames(), batches: batchesOf(result) });
    } finally {
      await database.close();
    }
  });
}

/** Writes a query's result as Parquet. */
export function writeQuery(
  query: string,
  input: Input,
  path: string,
  options: AnalysisOptions,
): Promise<void> {
  return withOutputs([path], { overwrite: options.overwrite, inputs: [input].flat() }, async ([sink]) => {
    const work = WorkFolder.temporary();
    try {
      const resultPath = work.locate("result");
      // The line break ends a comment that the query may end with.
      const copy = `COPY (${query.replace(/[\s;]+$/, "")}\n) TO ${sqlText(resultPath)} (FORMAT parquet)`;
      await withQuery(copy, input, options, async ({ batches }) => {
        for await (const _ of batches) {
          // The statement is complete only once its result, a row count, has been read.
        }
      });
      for await (const chunk of readChunks(resultPath)) await sink!.write(chunk);
    } finally {
      await work.remove();
    }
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
 * `Row` is the type that you expect the rows to have. It is not checked against the query.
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
