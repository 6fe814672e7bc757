// SQL conditions on the `hits` table of a text index, which has one row for each capture.
import type { SqliteValue } from "../../storage/sqlite/database.js";
import { periodOf } from "../../warc/date.js";
import { type Capture, urlSpan } from "../capture.js";
import type { TextQuery } from "./query.js";
import type { SearchOptions } from "./results.js";

/** A part of an SQL statement, and the values of its placeholders. */
export interface SqlFragment {
  readonly sql: string;
  readonly values: readonly SqliteValue[];
}

/** The records of the captures that a reader may not see. */
export type HiddenRecords = readonly Pick<Capture, "file" | "offset">[];

/** Every condition starts with ` AND`, so that it can be appended to a `WHERE` clause. This one allows every row. */
const NO_CONDITION: SqlFragment = { sql: "", values: [] };

function periodCondition(options: SearchOptions): SqlFragment {
  const hasPeriod = Boolean(options.from ?? options.to);
  return hasPeriod ? { sql: " AND time BETWEEN ? AND ?", values: periodOf(options) } : NO_CONDITION;
}

function hostCondition(host: string | undefined, operator: "BETWEEN" | "NOT BETWEEN"): SqlFragment {
  const domain = host?.trim();
  if (!domain) return NO_CONDITION;
  const { from, to } = urlSpan(domain, "domain");
  // The `place` column is one digit followed by the capture's key.
  return { sql: ` AND substr(place, 2) ${operator} ? AND ?`, values: [from[0], to[0]] };
}

/** Leaves out hidden captures, and also revisits whose text no visible original has. */
export function visibilityCondition(hidden: HiddenRecords): SqlFragment {
  if (hidden.length === 0) return NO_CONDITION;
  const hiddenList = JSON.stringify(hidden.map(({ file, offset }) => `${offset} ${file}`));
  const isVisible = (row: string): string =>
    `${row}.offset || ' ' || (SELECT name FROM files WHERE files.id = ${row}.file) || ${row}.entry
      NOT IN (SELECT value FROM json_each(?))`;
  return {
    sql: ` AND ${isVisible("hits")} AND EXISTS (SELECT 1 FROM hits AS original
      WHERE original.text = hits.text AND original.rowid NOT IN (SELECT hit FROM revisits) AND ${isVisible("original")})`,
    values: [hiddenList, hiddenList],
  };
}

/** Which captures count for a search. Its SQL is empty if they all do. */
export function searchCondition(
  query: TextQuery,
  options: SearchOptions,
  hidden: HiddenRecords,
): SqlFragment {
  const conditions = [
    periodCondition(options),
    hostCondition(query.host ?? options.host, "BETWEEN"),
    hostCondition(query.excludedHost, "NOT BETWEEN"),
    visibilityCondition(hidden),
  ];
  return {
    sql: conditions.map(({ sql }) => sql).join(""),
    values: conditions.flatMap(({ values }) => values),
  };
}
