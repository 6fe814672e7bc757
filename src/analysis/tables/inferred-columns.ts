// Works out the columns of a table from rows that are JSON objects.
import type { Column, ColumnType, TableRow, TableValue } from "./columns.js";

/** The type of each column so far. A column that has had only `null` has no type yet. */
export type InferredTypes = Map<string, ColumnType | undefined>;

function typeOf(value: unknown): ColumnType | undefined {
  if (value === null) return undefined;
  if (typeof value === "number") return Number.isSafeInteger(value) ? "long" : "double";
  return typeof value === "boolean" ? "boolean" : "text";
}

function isNumeric(type: ColumnType): boolean {
  return type === "long" || type === "double";
}

/** The narrowest type that holds the values of both types. */
function commonType(a: ColumnType | undefined, b: ColumnType | undefined): ColumnType | undefined {
  if (a === undefined || b === undefined || a === b) return a ?? b;
  return isNumeric(a) && isNumeric(b) ? "double" : "text";
}

/** Widens the types so that they fit a row. */
export function addRowTypes(types: InferredTypes, row: object): void {
  for (const [name, value] of Object.entries(row))
    types.set(name, commonType(types.get(name), typeOf(value)));
}

/** Widens the types so that they fit those that another task found. */
export function mergeTypes(types: InferredTypes, others: InferredTypes): void {
  for (const [name, type] of others) types.set(name, commonType(types.get(name), type));
}

export function columnsOf(types: InferredTypes): Column[] {
  return [...types].map(([name, type = "text"]) => ({ name, type }));
}

/** An object's values in the order of the columns. In a text column, any other value is written as JSON. */
export function toTableRow(row: Record<string, unknown>, columns: readonly Column[]): TableRow {
  return columns.map(({ name, type }) => {
    if (!Object.hasOwn(row, name) || row[name] === null) return undefined;
    const value = row[name];
    return type === "text" && typeof value !== "string" ? JSON.stringify(value) : (value as TableValue);
  });
}
