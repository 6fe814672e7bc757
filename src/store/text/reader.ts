import { inflateRawSync } from "node:zlib";
import type { Database, SqlValue } from "../../storage/sqlite/database.js";
import { periodOf } from "../../warc/date.js";
import { urlSpan } from "../capture.js";
import { matchExpression, parseQuery, type Query, tiersOf } from "./query.js";
import type {
  HostLinks,
  ListedPage,
  SearchHit,
  SearchOptions,
  SearchResults,
  TextCapture,
} from "./results.js";
import { openText } from "./schema.js";
import { marked, snippet } from "./snippet.js";

const CAPTURE = "url, time AS timestamp, (SELECT name FROM files WHERE id = file) || entry AS file, offset";
/** A word counts for this many times more in a title. */
const TITLE_WEIGHT = 8;
/** Scoring takes a microsecond a match. Of more than this many, those that match in the title go first, and are mostly enough. */
const MANY = 20_000;

/** Some SQL, and the values for it. */
type Clause = [sql: string, values: SqlValue[]];

/** A search as SQL: the texts that match, and the condition on their captures, if there is one. */
function plan(words: string, options: SearchOptions): { query: Query; from: Clause; chosen: Clause } {
  const query = parseQuery(words);
  const tests: Clause[] = [];
  if (options.from ?? options.to) tests.push([" AND time BETWEEN ? AND ?", periodOf(options)]);
  for (const [how, host] of [
    ["", query.host ?? options.host],
    ["NOT", query.unwantedHost],
  ]) {
    const span = host?.trim() && urlSpan(host.trim(), "domain");
    if (span) tests.push([` AND substr(place, 2) ${how} BETWEEN ? AND ?`, [span.from[0], span.to[0]]]);
  }
  const chosen: Clause = [tests.map(([sql]) => sql).join(""), tests.flatMap(([, values]) => values)];
  const filter = chosen[0] && ` AND EXISTS (SELECT 1 FROM hits WHERE text = words.rowid${chosen[0]})`;
  return {
    query,
    chosen,
    from: [`FROM words WHERE words MATCH ?${filter}`, [matchExpression(query), ...chosen[1]]],
  };
}

/** A collection's text index. Its calls block, so a server makes them in another thread. */
export class TextIndex {
  readonly #database: Database;

  private constructor(database: Database) {
    this.#database = database;
  }

  static open(path: string): TextIndex | undefined {
    const database = openText(path, "read");
    return database && new TextIndex(database);
  }

  /** How many files it covers. */
  files(): number {
    return this.#database.get<{ count: number }>("SELECT count(*) AS count FROM files")!.count;
  }

  search(words: string, options: SearchOptions): SearchResults {
    const {
      query,
      from: [from, values],
      chosen,
    } = plan(words, options);
    const database = this.#database;
    return database.snapshot(() => {
      // A filter is slow to test, so the ids that pass it are kept.
      const counting = `SELECT count(*), ${chosen[0] ? "json_group_array(rowid)" : "NULL"} ${from}`;
      const [total, passed] = database.tuples<[number, string | null]>(counting, ...values)[0]!;
      const among = `FROM words WHERE words MATCH ?${passed ? " AND +rowid IN (SELECT value FROM json_each(?))" : ""}`;
      const ranking = `SELECT rowid ${among} ORDER BY bm25(words, ${TITLE_WEIGHT}, 1), rowid LIMIT ? + 0 OFFSET ? + 0`;
      const ids: number[] = [];
      let { limit = 20, offset = 0 } = options;
      for (const tier of total > MANY ? tiersOf(query) : [matchExpression(query)]) {
        const given = passed ? [tier, passed] : [tier];
        const found = database.tuples<[number]>(ranking, ...given, limit, offset).flat();
        for (const id of found) ids.push(id);
        if ((limit -= found.length) === 0) break;
        offset =
          found.length > 0
            ? 0
            : offset - database.tuples<[number]>(`SELECT count(*) ${among}`, ...given)[0]![0];
      }
      return { total, hits: ids.map((id) => this.#hit(id, query, chosen)) };
    });
  }

  /** Every capture that a search finds, a few thousand texts at a time. */
  matches(
    words: string,
    options: SearchOptions,
    after: number,
  ): { captures: TextCapture[]; next: number | undefined } {
    const {
      from: [from, values],
      chosen: [test, chosen],
    } = plan(words, options);
    const ids = this.#database.tuples<[number]>(
      `SELECT rowid ${from} AND rowid > ? ORDER BY rowid LIMIT 2000`,
      ...values,
      after,
    );
    const sql = `SELECT ${CAPTURE} FROM hits WHERE text = ?${test} ORDER BY time`;
    return {
      captures: ids.flatMap(([id]) => this.#database.all<TextCapture>(sql, id, ...chosen)),
      next: ids.at(-1)?.[0],
    };
  }

  /** The URLs that have a title, those with the shortest paths first. */
  pages(after: string, limit: number): { pages: ListedPage[]; next: string | undefined } {
    const sql = `SELECT place, url, max(time) AS timestamp, title, count(*) AS count FROM hits INDEXED BY by_place
      CROSS JOIN texts ON id = text WHERE place > ? AND title <> '' GROUP BY place ORDER BY place LIMIT ? + 0`;
    const rows = this.#database.all<ListedPage & { place: string }>(sql, after, limit + 1);
    return {
      pages: rows
        .slice(0, limit)
        .map(({ url, timestamp, title, count }) => ({ url, timestamp, title, count })),
      next: rows.length > limit ? rows[limit - 1]!.place : undefined,
    };
  }

  hostLinks(): HostLinks {
    return JSON.parse(this.#database.get<{ hosts: string }>("SELECT hosts FROM summary")!.hosts) as HostLinks;
  }

  close(): void {
    this.#database.close();
  }

  #hit(id: number, { wanted }: Query, [test, chosen]: Clause): SearchHit {
    const database = this.#database;
    const { title, body } = database.get<{ title: string; body: Uint8Array }>(
      "SELECT title, body FROM texts WHERE id = ?",
      id,
    )!;
    const among = `FROM hits WHERE text = ?${test}`;
    const spread = `SELECT count(*) AS count, min(time) AS first, max(time) AS last ${among}`;
    return {
      title: marked(title, wanted),
      snippet: snippet(inflateRawSync(body).toString(), wanted),
      ...database.get<Pick<SearchHit, "count" | "first" | "last">>(spread, id, ...chosen)!,
      captures: database.all(`SELECT ${CAPTURE} ${among} ORDER BY time DESC, place LIMIT 10`, id, ...chosen),
    };
  }
}
