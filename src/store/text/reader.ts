// Queries a collection's text index. schema.ts describes its tables.
import { inflateRawSync } from "node:zlib";
import type { Database } from "../../storage/sqlite/database.js";
import { type HiddenRecords, searchCondition, type SqlFragment, visibilityCondition } from "./conditions.js";
import { matchExpression, parseQuery, type TextQuery, titleFirstExpressions } from "./query.js";
import type {
  HostLinks,
  ListedPage,
  PageList,
  SearchHit,
  SearchOptions,
  SearchResults,
  TextCapture,
} from "./results.js";
import { openText } from "./schema.js";
import { markMatches, snippet } from "./snippet.js";

/** The columns of `hits` that make a `TextCapture`. */
const CAPTURE_COLUMNS =
  "url, time AS timestamp, (SELECT name FROM files WHERE id = file) || entry AS file, offset";
/** In ranking, a word in the title counts this many times as much as one in the text. */
const TITLE_WEIGHT = 8;
/**
 * Scoring takes about a microsecond for each match. With more matches than this, those that match in the title are
 * ranked first and on their own, which usually fills the page without scoring the rest.
 */
const MAX_RANKED_TOGETHER = 20_000;
const DEFAULT_LIMIT = 20;
const CAPTURES_PER_HIT = 10;
const TEXTS_PER_BATCH = 2000;

/** The `FROM` and `WHERE` clauses for the texts that match a query and have a capture that meets the condition. */
function matchingTexts(query: TextQuery, condition: SqlFragment): SqlFragment {
  const hasCapture =
    condition.sql && ` AND EXISTS (SELECT 1 FROM hits WHERE text = words.rowid${condition.sql})`;
  return {
    sql: `FROM words WHERE words MATCH ?${hasCapture}`,
    values: [matchExpression(query), ...condition.values],
  };
}

/** The same for an FTS5 expression. `allowedIds`, if given, is a JSON array of the only texts to consider. */
function matchingTextsAmong(expression: string, allowedIds: string | null): SqlFragment {
  const sql = "FROM words WHERE words MATCH ?";
  if (allowedIds === null) return { sql, values: [expression] };
  // The plus sign keeps SQLite from running the full-text query once for each id.
  return { sql: `${sql} AND +rowid IN (SELECT value FROM json_each(?))`, values: [expression, allowedIds] };
}

/** A collection's text index, open for reading. Its methods block, so a server calls them in another thread. */
export class TextIndex {
  readonly #database: Database;

  private constructor(database: Database) {
    this.#database = database;
  }

  /** `undefined` if the first writer has not created the tables yet. */
  static open(path: string): TextIndex | undefined {
    const database = openText(path, "read");
    return database && new TextIndex(database);
  }

  /** The number of archive files that the index covers. */
  fileCount(): number {
    return this.#count({ sql: "FROM files", values: [] });
  }

  /** One page of results, the best match first. */
  search(words: string, options: SearchOptions, hidden: HiddenRecords = []): SearchResults {
    const query = parseQuery(words);
    const condition = searchCondition(query, options, hidden);
    const matching = matchingTexts(query, condition);
    return this.#database.snapshot(() => {
      // A condition is slow to test, so the ids that meet it are collected while counting, and reused for ranking.
      const idColumn = condition.sql ? "json_group_array(rowid)" : "NULL";
      const { total, allowedIds } = this.#database.get<{ total: number; allowedIds: string | null }>(
        `SELECT count(*) AS total, ${idColumn} AS allowedIds ${matching.sql}`,
        ...matching.values,
      )!;
      const expressions =
        total > MAX_RANKED_TOGETHER ? titleFirstExpressions(query) : [matchExpression(query)];
      const tiers = expressions.map((expression) => matchingTextsAmong(expression, allowedIds));
      const hits = this.#rankedIds(tiers, options).map((id) => this.#hit(id, query, condition));
      return { total, hits };
    });
  }

  /** Every capture that a search finds, in batches. `after` is 0 at first, and then the previous batch's `next`. */
  matches(
    words: string,
    options: SearchOptions,
    after: number,
    hidden: HiddenRecords,
  ): { captures: TextCapture[]; next: number | undefined } {
    const query = parseQuery(words);
    const condition = searchCondition(query, options, hidden);
    const matching = matchingTexts(query, condition);
    const idsSql = `SELECT rowid ${matching.sql} AND rowid > ? ORDER BY rowid LIMIT ${TEXTS_PER_BATCH}`;
    const ids = this.#database.tuples<[number]>(idsSql, ...matching.values, after).flat();
    const capturesSql = `SELECT ${CAPTURE_COLUMNS} FROM hits WHERE text = ?${condition.sql} ORDER BY time`;
    return {
      captures: ids.flatMap((id) => this.#database.all<TextCapture>(capturesSql, id, ...condition.values)),
      next: ids.at(-1),
    };
  }

  /** The URLs that have a title, those with the shortest paths first. `after` is empty, or an earlier list's `next`. */
  pages(after: string, limit: number, hidden: HiddenRecords): PageList {
    const condition = visibilityCondition(hidden);
    const sql = `SELECT place AS cursor, url, max(time) AS timestamp, title, count(*) AS count
      FROM hits INDEXED BY by_place CROSS JOIN texts ON id = text
      WHERE place > ? AND title <> ''${condition.sql} GROUP BY place ORDER BY place LIMIT ? + 0`;
    // One extra row shows whether the list continues.
    const rows = this.#database.all<ListedPage & { cursor: string }>(
      sql,
      after,
      ...condition.values,
      limit + 1,
    );
    return {
      pages: rows
        .slice(0, limit)
        .map(({ url, timestamp, title, count }) => ({ url, timestamp, title, count })),
      next: rows.length > limit ? rows[limit - 1]!.cursor : undefined,
    };
  }

  /** The graph of hosts, as it was computed when the index was last updated. */
  hostLinks(): HostLinks {
    const { hosts } = this.#database.get<{ hosts: string }>("SELECT hosts FROM summary")!;
    return JSON.parse(hosts) as HostLinks;
  }

  close(): void {
    this.#database.close();
  }

  #count({ sql, values }: SqlFragment): number {
    return this.#database.get<{ count: number }>(`SELECT count(*) AS count ${sql}`, ...values)!.count;
  }

  /** The ids of one page of texts. Each tier is ranked by BM25 on its own, and comes before the next. */
  #rankedIds(tiers: readonly SqlFragment[], { limit = DEFAULT_LIMIT, offset = 0 }: SearchOptions): number[] {
    const ids: number[] = [];
    let toSkip = offset;
    for (const tier of tiers) {
      // SQLite plans a statement again for each value of a bare `LIMIT ?`, which `+ 0` prevents.
      const sql = `SELECT rowid ${tier.sql} ORDER BY bm25(words, ${TITLE_WEIGHT}, 1), rowid LIMIT ? + 0 OFFSET ? + 0`;
      const rows = this.#database.tuples<[number]>(sql, ...tier.values, limit - ids.length, toSkip);
      for (const [id] of rows) ids.push(id);
      if (ids.length === limit) break;
      toSkip = rows.length > 0 ? 0 : toSkip - this.#count(tier);
    }
    return ids;
  }

  #hit(textId: number, { required }: TextQuery, condition: SqlFragment): SearchHit {
    const database = this.#database;
    const { title, body } = database.get<{ title: string; body: Uint8Array }>(
      "SELECT title, body FROM texts WHERE id = ?",
      textId,
    )!;
    const fromCaptures = `FROM hits WHERE text = ?${condition.sql}`;
    const values = [textId, ...condition.values];
    const totalsSql = `SELECT count(*) AS count, min(time) AS first, max(time) AS last ${fromCaptures}`;
    const latestSql = `SELECT ${CAPTURE_COLUMNS} ${fromCaptures} ORDER BY time DESC, place LIMIT ${CAPTURES_PER_HIT}`;
    return {
      title: markMatches(title, required),
      snippet: snippet(inflateRawSync(body).toString(), required),
      ...database.get<Pick<SearchHit, "count" | "first" | "last">>(totalsSql, ...values)!,
      captures: database.all(latestSql, ...values),
    };
  }
}
