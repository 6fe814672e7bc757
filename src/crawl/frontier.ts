import { existsSync, writeFileSync } from "node:fs";
import { basename } from "node:path";
import { Database } from "../storage/sqlite/database.js";
import { messageOf } from "../message/error.js";
import type { Written } from "../write/files.js";
import type { Outcome } from "./options.js";

/** A URL to fetch. */
export interface Task {
  readonly id: number;
  readonly url: string;
  readonly kind: "seed" | "link" | "asset";
  /** Links from a seed. */
  readonly depth: number;
  /** Assets between it and a page: a frame's stylesheet's font has 3. */
  readonly nesting: number;
  /** The URLs that redirected to it, one a line. */
  readonly via: string;
}

export type State = "queued" | "captured" | "failed" | "skipped";

const FORMAT_VERSION = 1;

/** `file` and `end` say where a row's records end, so that a resumed crawl knows what its archive must hold. */
const SCHEMA = `
  CREATE TABLE urls (
    id INTEGER PRIMARY KEY AUTOINCREMENT, url TEXT NOT NULL UNIQUE, host TEXT NOT NULL, kind TEXT NOT NULL,
    depth INTEGER NOT NULL, nesting INTEGER NOT NULL, via TEXT NOT NULL, state TEXT NOT NULL DEFAULT 'queued',
    reason TEXT, bytes INTEGER NOT NULL DEFAULT 0, file TEXT, end INTEGER);
  CREATE INDEX queue ON urls (host, id) WHERE state = 'queued';
  CREATE TABLE excluded (url TEXT PRIMARY KEY, reason TEXT NOT NULL) WITHOUT ROWID;
  CREATE TABLE payloads (sha256 TEXT PRIMARY KEY, digest TEXT NOT NULL UNIQUE, id TEXT, url TEXT, date TEXT, file TEXT, end INTEGER);
  CREATE TABLE facts (name TEXT PRIMARY KEY, value TEXT NOT NULL);
  PRAGMA user_version = ${FORMAT_VERSION};`;

const EXAMPLES = 5;

/** A crawl's state, in SQLite. Changes become permanent together, at `commit`. */
export class Frontier extends Database {
  static open(path: string): Frontier {
    let frontier: Frontier | undefined;
    try {
      // It holds the seeds as they were given, so it is private.
      if (!existsSync(path)) writeFileSync(path, "", { flag: "a", mode: 0o600 });
      frontier = new Frontier(path);
      // The lock lasts as long as the process, so two crawls cannot share an output.
      frontier.exec(
        "PRAGMA locking_mode = EXCLUSIVE; PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; PRAGMA cache_size = -16000; BEGIN IMMEDIATE",
      );
      if (frontier.checkVersion(FORMAT_VERSION) === 0) frontier.exec(SCHEMA);
      frontier.commit();
      return frontier;
    } catch (cause) {
      frontier?.close();
      throw new Error(
        `cannot use ${path}: ${messageOf(cause).replace("database is locked", "another crawl is using it")}`,
        { cause },
      );
    }
  }

  fact(name: string): string | undefined {
    return this.get<{ value: string }>("SELECT value FROM facts WHERE name = ?", name)?.value;
  }

  setFact(name: string, value: string): void {
    this.run("INSERT OR REPLACE INTO facts VALUES (?, ?)", name, value);
  }

  known(url: URL): (Pick<Task, "kind" | "depth"> & { readonly state: State }) | undefined {
    return this.get("SELECT kind, depth, state FROM urls WHERE url = ?", url.href);
  }

  /** Queues a URL unless it is known, and says whether it did. `again` queues it even so. */
  add(url: URL, { kind, depth, nesting, via }: Omit<Task, "id" | "url">, again = false): boolean {
    const insert = `INSERT OR ${again ? "REPLACE" : "IGNORE"} INTO urls (url, host, kind, depth, nesting, via) VALUES (?, ?, ?, ?, ?, ?)`;
    if (this.run(insert, url.href, url.host, kind, depth, nesting, via) > 0) return true;
    if (kind === "seed") this.run("UPDATE urls SET kind = 'seed' WHERE url = ?", url.href);
    this.run("UPDATE urls SET depth = ? WHERE url = ? AND depth > ?", depth, url.href, depth);
    return false;
  }

  /** Notes a link that is not followed. It may yet be fetched as an asset. */
  exclude(url: string, reason: string): void {
    this.run("INSERT OR IGNORE INTO excluded VALUES (?, ?)", url.slice(0, 4200), reason);
  }

  /** Returns whether the URL was still queued. A captured URL's reason is a remark, such as its status. */
  settle(url: string, state: State, reason: string | undefined, written?: Written, bytes = 0): boolean {
    const end = written ? written.offset + written.length : null;
    const update =
      "UPDATE urls SET state = ?, reason = ?, bytes = ?, file = ?, end = ? WHERE url = ? AND state = 'queued'";
    return (
      this.run(update, state, reason ?? null, bytes, written ? basename(written.file) : null, end, url) > 0
    );
  }

  count(condition: string): number {
    return this.get<{ n: number }>(`SELECT count(*) AS n FROM urls WHERE ${condition}`)!.n;
  }

  /** The URLs that failed or were skipped, grouped by reason, the commonest first. */
  outcomes(which: "failed" | "skipped"): Outcome[] {
    const rows =
      which === "failed"
        ? "SELECT url, reason FROM urls WHERE state != 'skipped' AND reason IS NOT NULL"
        : "SELECT url, reason FROM urls WHERE state = 'skipped' UNION ALL SELECT url, reason FROM excluded WHERE url NOT IN (SELECT url FROM urls)";
    return this.all<{ reason: string; count: number }>(
      `SELECT reason, count(*) AS count FROM (${rows}) GROUP BY reason ORDER BY count DESC, reason LIMIT 100`,
    ).map(({ reason, count }) => ({
      reason,
      count,
      urls: this.all<{ url: string }>(
        `SELECT url FROM (${rows}) WHERE reason = ? LIMIT ${EXAMPLES}`,
        reason,
      ).map(({ url }) => url),
    }));
  }

  commit(): void {
    this.exec("COMMIT; BEGIN");
  }

  finish(remove: boolean): void {
    this.exec("COMMIT");
    this.close();
    if (remove) Frontier.remove(this.path);
  }
}
