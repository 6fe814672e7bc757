// The interface to the SQL engine that sorts and joins a job's rows: DuckDB on one machine, or Spark on a cluster.

/** The text that stands for a missing value in a table's lines. */
export const NULL_FIELD = "\\N";

/**
 * Sorts and joins tables that may be larger than memory. Queries use only the SQL that DuckDB and Spark share, and
 * never contain a user's text. Rows go in and come out as lines of tab-separated fields without control characters.
 */
export interface SqlEngine {
  /** Creates a table of text columns from files in the work folder. */
  load(table: string, columns: readonly string[], parts: readonly string[]): Promise<void>;
  /** Stores a query's result as a table. */
  createTable(table: string, query: string): Promise<void>;
  /**
   * Creates a table that numbers the distinct values of a query's column `name`. Its columns are `name` and `id`, and
   * the ids count from 0 in the byte order of the names.
   */
  createNumberedTable(table: string, query: string): Promise<void>;
  /** Returns an SQL expression that gives one row for each space-separated word in a column. */
  words(column: string): string;
  /** Yields a query's rows in batches, sorted by the columns that `order` lists. */
  lines(query: string, order: string): AsyncIterable<string[]>;
  close(): Promise<void>;
}
