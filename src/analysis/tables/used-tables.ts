// Finds which tables a query uses, so that the others need not be built.
import type { DuckDBConnection } from "@duckdb/node-api";
import type { TableName } from "./columns.js";

/** The name of a file of data, in quotes or without them. In `links.parquet`, the word `links` names no table. */
const DATA_FILE_NAME =
  /(?<=['"\s])[^'"\s(),;]+\.(?:parquet|[ct]sv|jsonl?|ndjson)(?:\.gz|\.zst)?(?=['"\s),;]|$)/gi;

/** The candidates that a query mentions where a table could stand. */
async function mentionedTables(
  connection: DuckDBConnection,
  query: string,
  candidates: readonly TableName[],
): Promise<TableName[]> {
  const serialized = await connection.runAndReadAll("SELECT json_serialize_sql($1::VARCHAR)", [query]);
  const syntaxTree = serialized.getRows()[0]![0] as string;
  // Only a SELECT has a syntax tree, and the functions query() and query_table() hide table names from it. In those
  // cases, a table counts as mentioned if its name is anywhere in the text.
  const hasTree = !(JSON.parse(syntaxTree) as { error: boolean }).error;
  if (hasTree && !syntaxTree.includes('"function_name":"query'))
    return candidates.filter((table) => syntaxTree.toLowerCase().includes(`"table_name":"${table}"`));
  const withoutFileNames = query.replace(DATA_FILE_NAME, "");
  return candidates.filter((table) => new RegExp(`\\b${table}\\b`, "i").test(withoutFileNames));
}

/** Whether DuckDB can resolve every name in a query with the tables that it has now. */
async function isResolvable(connection: DuckDBConnection, query: string): Promise<boolean> {
  try {
    const statements = await connection.extractStatements(query);
    for (let index = 0; index < statements.count; index++) {
      const prepared = await statements.prepare(index);
      prepared.destroySync();
    }
    return true;
  } catch {
    return false;
  }
}

/** Returns the candidates that a query needs. None of them may be defined on the connection yet. */
export async function tablesUsedBy(
  connection: DuckDBConnection,
  query: string,
  candidates: readonly TableName[],
): Promise<TableName[]> {
  const mentioned = await mentionedTables(connection, query, candidates);
  // A mention may be of something else with the same name, such as a column or the subquery of a WITH clause.
  return mentioned.length === 0 || (await isResolvable(connection, query)) ? [] : mentioned;
}
