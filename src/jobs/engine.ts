/** Stands for a missing value in a table's lines. */
export const NULL = "\\N";

/**
 * What sorts and joins. Queries keep to the SQL that DuckDB and Spark share, and never hold a user's text. Rows go in and
 * come out as lines of fields between tabs, with no control character in a field.
 */
export interface Engine {
  /** Makes a table of text columns from files of the work folder. */
  load(table: string, columns: readonly string[], parts: readonly string[]): Promise<void>;
  /** Stores a query's result as a table. */
  keep(table: string, query: string): Promise<void>;
  /** Makes a table of `name` and `id`, from 0 in byte order, from the distinct values of a query's column `name`. */
  number(table: string, query: string): Promise<void>;
  /** An expression that gives a row for each of the words that spaces separate in a column. */
  words(column: string): string;
  /** A query's rows in the order of some of its columns, many at a time. */
  lines(query: string, order: string): AsyncIterable<string[]>;
  close(): Promise<void>;
}
