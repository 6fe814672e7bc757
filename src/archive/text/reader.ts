import { inflateRawSync } from "node:zlib";
import type { Database, SqlValue } from "../../io/node/database.js";
import { periodOf } from "../../warc/date.js";
import { EVERYTHING, keySpan, urlSpan } from "../capture.js";
import { matchExpression, parseQuery, type Query } from "./query.js";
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

const CHOSEN =
  "time BETWEEN ? AND ? AND substr(place, 2) BETWEEN ? AND ? AND substr(place, 2) NOT BETWEEN ? AND ?";
const CAPTURE = "url, time AS timestamp, (SELECT name FROM files WHERE id = file) || entry AS file, offset";
/** A word counts for this many times more in a title. */
const TITLE_WEIGHT = 8;

/** A search as SQL: the texts that match, and the values for it and for `CHOSEN`. */
function plan(
  words: string,
  options: SearchOptions,
): { query: Query; from: string; values: SqlValue[]; chosen: SqlValue[] } {
  const query = parseQuery(words);
  const host = (query.host ?? options.host)?.trim();
  const span = host ? urlSpan(host, "domain") : EVERYTHING;
  const barred = query.unwantedHost ? urlSpan(query.unwantedHost, "domain") : keySpan("");
  const chosen = [...periodOf(options), span.from[0], span.to[0], barred.from[0], barred.to[0]];
  const isFiltered = Boolean(host ?? query.unwantedHost ?? options.from ?? options.to);
  const filter = isFiltered ? ` AND EXISTS (SELECT 1 FROM hits WHERE text = words.rowid AND ${CHOSEN})` : "";
  const values = [matchExpression(query), ...(isFiltered ? chosen : [])];
  return { query, chosen, values, from: `FROM words WHERE words MATCH ?${filter}` };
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
    const { query, from, values, chosen } = plan(words, options);
    const { limit = 20, offset = 0 } = options;
    const best = `SELECT rowid ${from} ORDER BY bm25(words, ${TITLE_WEIGHT}, 1), rowid LIMIT ? + 0 OFFSET ? + 0`;
    return this.#database.snapshot(() => {
      const ids = this.#database.tuples<[number]>(best, ...values, limit, offset);
      const isLast = ids.length < limit && (ids.length > 0 || offset === 0);
      return {
        total: isLast
          ? offset + ids.length
          : this.#database.tuples<[number]>(`SELECT count(*) ${from}`, ...values)[0]![0],
        hits: ids.map(([id]) => this.#hit(id, query, chosen)),
      };
    });
  }

  /** Every capture that a search finds, a few thousand texts at a time. */
  matches(
    words: string,
    options: SearchOptions,
    after: number,
  ): { captures: TextCapture[]; next: number | undefined } {
    const { from, values, chosen } = plan(words, options);
    const ids = this.#database.tuples<[number]>(
      `SELECT rowid ${from} AND rowid > ? ORDER BY rowid LIMIT 2000`,
      ...values,
      after,
    );
    const sql = `SELECT ${CAPTURE} FROM hits WHERE text = ? AND ${CHOSEN} ORDER BY time`;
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

  #hit(id: number, { wanted }: Query, chosen: SqlValue[]): SearchHit {
    const database = this.#database;
    const { title, body } = database.get<{ title: string; body: Uint8Array }>(
      "SELECT title, body FROM texts WHERE id = ?",
      id,
    )!;
    const among = `FROM hits WHERE text = ? AND ${CHOSEN}`;
    const spread = `SELECT count(*) AS count, min(time) AS first, max(time) AS last ${among}`;
    return {
      title: marked(title, wanted),
      snippet: snippet(inflateRawSync(body).toString(), wanted),
      ...database.get<Pick<SearchHit, "count" | "first" | "last">>(spread, id, ...chosen)!,
      captures: database.all(`SELECT ${CAPTURE} ${among} ORDER BY time DESC, place LIMIT 10`, id, ...chosen),
    };
  }
}
