import type { DuckDBValueConverter, Json } from "@duckdb/node-api";
import { bytesOf } from "../../storage/node/files.js";
import { type Reader, toReader } from "../../read/reader.js";
import { Duck, sqlText } from "../../jobs/duckdb.js";
import { WorkFolder } from "../../jobs/work-folder.js";
import { messageOf, OptionError } from "../../message/error.js";
import { withOutputs } from "../../write/node/outputs.js";
import { Analysis, type AnalysisOptions, type Input } from "../analysis.js";
import { isoTime, plainInteger, type TableName, TABLES } from "./columns.js";
import { writeTables } from "./export.js";

/** A number stays one, unless it is an integer too large for that. A time is ISO text. */
export type SqlValue = Json;

export interface SqlResult {
  readonly columns: string[];
  readonly batches: AsyncIterable<SqlValue[][]>;
}

function refusal(cause: unknown): OptionError {
  const known = /Table with name/.test(messageOf(cause))
    ? `\nThe tables are ${Object.keys(TABLES).join(", ")}.`
    : "";
  return new OptionError(messageOf(cause).replace(known ? /\n.*/s : /$/, known), { cause });
}

async function converter(): Promise<DuckDBValueConverter<Json>> {
  const { DuckDBDecimalValue, DuckDBTimestampTZValue, DuckDBTimestampValue, JsonDuckDBValueConverter } =
    await import("@duckdb/node-api");
  return (value, type, nested) => {
    if (typeof value === "bigint") return plainInteger(value);
    if (value instanceof DuckDBDecimalValue) return value.toDouble();
    if ((value instanceof DuckDBTimestampTZValue || value instanceof DuckDBTimestampValue) && value.isFinite)
      return isoTime(Number(value.micros / 1000n));
    return JsonDuckDBValueConverter(value, type, nested);
  };
}

/** Builds the tables that a query names, and lets `use` read its result. */
export function withQuery<T>(
  query: string,
  input: Input,
  options: AnalysisOptions,
  use: (result: SqlResult) => Promise<T>,
): Promise<T> {
  return Analysis.run(input, { ...options, spark: undefined }, async (analysis) => {
    const duck = await Duck.open(analysis.work, options);
    const { connection } = duck;
    try {
      await connection.run("SET TimeZone = 'UTC'");
      const pathOf = (table: TableName): string => analysis.work.locate(`${table}.parquet`);
      const build = (tables: TableName[], from: Analysis): Promise<unknown> =>
        withOutputs(tables.map(pathOf), { overwrite: true }, (sinks) =>
          writeTables(from, tables, "parquet", sinks),
        );
      // Empty tables first, so that a mistake in the query costs no pass over the archives.
      const all = Object.keys(TABLES) as TableName[];
      await Analysis.run([], {}, (nothing) => build(all, nothing));
      for (const table of all)
        await connection.run(
          `CREATE VIEW ${table} AS FROM read_parquet(${sqlText(pathOf(table))}, hive_partitioning = false)`,
        );
      const named = await tablesIn(duck, query, all);
      if (named.length > 0) await build(named, analysis);
      // On one thread, rows that tie and sums of fractions come out the same on every machine.
      await connection.run("SET threads = 1");
      const result = await connection.stream(query).catch((cause: unknown) => Promise.reject(refusal(cause)));
      return await use({
        columns: result.deduplicatedColumnNames(),
        batches: result.yieldConvertedRows(await converter()),
      });
    } finally {
      await duck.close();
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
      const copy = `COPY (${query.replace(/[\s;]+$/, "")}\n) TO ${sqlText(work.locate("result"))} (FORMAT parquet)`;
      await withQuery(copy, input, options, async ({ batches }) => {
        for await (const _ of batches);
      });
      for await (const chunk of bytesOf(work.locate("result"))) await sink!.write(chunk);
    } finally {
      await work.remove();
    }
  });
}

async function tablesIn(
  { connection }: Duck,
  query: string,
  all: readonly TableName[],
): Promise<TableName[]> {
  const parsed = await connection.runAndReadAll("SELECT json_serialize_sql($1::VARCHAR)", [query]);
  const tree = parsed.getRows()[0]![0] as string;
  // Only a plain SELECT has a tree. For any other statement, a table's name anywhere in it has to do.
  const isSelect = !(JSON.parse(tree) as { error: boolean }).error && !/"function_name":"query/.test(tree);
  const statements = await connection
    .extractStatements(query)
    .catch((cause: unknown) => Promise.reject(refusal(cause)));
  if (isSelect)
    (await statements.prepare(0).catch((cause: unknown) => Promise.reject(refusal(cause)))).destroySync();
  return all.filter((table) =>
    isSelect
      ? tree.toLowerCase().includes(`"table_name":"${table}"`)
      : new RegExp(`\\b${table}\\b`, "i").test(query),
  );
}

/** Runs DuckDB's SQL on the tables `captures`, `pages`, `links`, `images` and `files`, and gives each row as an object. */
export function queryArchives(
  query: string,
  input: Input,
  options: AnalysisOptions = {},
): Reader<Record<string, SqlValue>> {
  async function* rows(): AsyncGenerator<Record<string, SqlValue>, void> {
    let release = (): void => undefined;
    let ended = Promise.resolve();
    const { columns, batches } = await new Promise<SqlResult>((resolve, reject) => {
      ended = withQuery(
        query,
        input,
        options,
        (result) => (resolve(result), new Promise<void>((done) => (release = done))),
      ).catch(reject);
    });
    try {
      for await (const batch of batches)
        for (const row of batch) yield Object.fromEntries(columns.map((name, i) => [name, row[i]!]));
    } finally {
      release();
      await ended;
    }
  }
  return toReader(rows());
}
