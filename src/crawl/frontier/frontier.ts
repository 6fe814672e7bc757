// A crawl's state on disk: its queue, and what became of each URL. No code outside this folder uses its SQL.
import { basename } from "node:path";
import { Database } from "../../storage/sqlite/database.js";
import type { Written } from "../../write/files.js";
import { type CrawlReason, describeReason } from "../reasons.js";
import type { CrawlUrlEvent } from "../report.js";
import { FrontierPayloads } from "./payloads.js";
import { closeFrontierDatabase, openFrontierDatabase } from "./schema.js";
import { countByState, type FrontierSummary, summarize, totalBytes } from "./summary.js";
import type { CrawlTask, RedirectHop, UrlProvenance, UrlState } from "./task.js";

/** What became of a URL that was queued. */
export interface UrlResult {
  readonly state: Exclude<UrlState, "queued">;
  /** A captured URL may have a reason too, such as an error status. */
  readonly reason?: CrawlReason | undefined;
  /** The position of the URL's last record. */
  readonly written?: Written | undefined;
  /** The size of its response. */
  readonly bytes?: number | undefined;
}

/**
 * What is stored about the crawl as a whole.
 *
 * - `started`: the timestamp of its first run.
 * - `rotates`: `true` or `false`, for whether it writes a series of archives.
 * - `seeded`: set once its sitemaps have been read.
 * - `written`: set once all its records are in its archives.
 */
export type CrawlFact = "started" | "rotates" | "seeded" | "written";

type TaskRow = Omit<CrawlTask, "redirects"> & { readonly redirects: string | null };

const TASK_COLUMNS = "id, url, kind, source, depth, nesting, redirects";
/** An excluded URL can have any length, so it is cut. This is a little more than a queued URL may have. */
const MAX_EXCLUDED_LENGTH = 4200;

/** A crawl's state, in an SQLite file. Changes become permanent together, at the next `commit`. */
export class Frontier {
  readonly payloads: FrontierPayloads;
  /** Called whenever a URL leaves the queue or is first excluded. It must not throw. */
  onUrlResult: ((event: CrawlUrlEvent) => void) | undefined;
  readonly #database: Database;
  #counts: Record<UrlState, number>;

  /** Opens the file, or creates it. It throws if another crawl has it open. */
  constructor(path: string) {
    this.#database = openFrontierDatabase(path);
    this.payloads = new FrontierPayloads(this.#database);
    this.#counts = countByState(this.#database);
  }

  fact(name: CrawlFact): string | undefined {
    return this.#database.get<{ value: string }>("SELECT value FROM facts WHERE name = ?", name)?.value;
  }

  setFact(name: CrawlFact, value: string): void {
    this.#database.run("INSERT OR REPLACE INTO facts VALUES (?, ?)", name, value);
  }

  // Adding URLs.

  /** What is known of a URL, or `undefined` if it was never queued. */
  find(url: string): (Pick<CrawlTask, "kind" | "depth"> & { readonly state: UrlState }) | undefined {
    return this.#database.get("SELECT kind, depth, state FROM urls WHERE url = ?", url);
  }

  /** Queues a URL if it is new. A known URL keeps its state, but can become a seed or get a smaller depth. */
  enqueue(url: URL, provenance: UrlProvenance): void {
    const { kind, depth } = provenance;
    const isNew = this.#insert(url, provenance);
    if (isNew) return;
    if (kind === "seed") this.#database.run("UPDATE urls SET kind = 'seed' WHERE url = ?", url.href);
    this.#database.run("UPDATE urls SET depth = ? WHERE url = ? AND depth > ?", depth, url.href, depth);
  }

  /** Puts a URL at the end of the queue, and forgets whatever was known of it. */
  requeue(url: URL, provenance: UrlProvenance): void {
    const previous = this.find(url.href);
    if (previous) {
      this.#database.run("DELETE FROM urls WHERE url = ?", url.href);
      this.#counts[previous.state]--;
    }
    this.#insert(url, provenance);
  }

  /** Notes a URL that was seen but is not queued. An excluded link may still be queued later, as an asset. */
  exclude(url: URL, reason: CrawlReason): void {
    const storedUrl = url.href.slice(0, MAX_EXCLUDED_LENGTH);
    const insert = "INSERT OR IGNORE INTO excluded (url, reason, detail) VALUES (?, ?, ?)";
    const inserted = this.#database.run(insert, storedUrl, reason.code, reason.detail ?? null);
    if (inserted > 0 && !this.find(storedUrl)) this.#report(storedUrl, { state: "skipped", reason });
  }

  // Taking URLs from the queue.

  /** The id and host of each queued URL after some id, in the order of the queue. */
  queuedHostsAfter(id: number, limit: number): { id: number; host: string }[] {
    // Without NOT INDEXED, SQLite would read the whole queue from its index by host, and then sort it.
    const query =
      "SELECT id, host FROM urls NOT INDEXED WHERE id > ? AND state = 'queued' ORDER BY id LIMIT ?";
    return this.#database.all(query, id, limit);
  }

  /** One host's queued tasks after some id, in the order of the queue. */
  queuedTasksAfter(host: string, id: number, limit: number): CrawlTask[] {
    const query = `SELECT ${TASK_COLUMNS} FROM urls WHERE host = ? AND state = 'queued' AND id > ? ORDER BY id LIMIT ?`;
    return this.#database.all<TaskRow>(query, host, id, limit).map(toTask);
  }

  /** A task as it is now, or `undefined` if it has been completed or queued again since it was read. */
  queuedTask(id: number): CrawlTask | undefined {
    const row = this.#database.get<TaskRow>(
      `SELECT ${TASK_COLUMNS} FROM urls WHERE id = ? AND state = 'queued'`,
      id,
    );
    return row && toTask(row);
  }

  /** Takes a URL out of the queue, and stores its result. It does nothing if the URL is not queued. */
  complete(url: string, result: UrlResult): void {
    const { state, reason, written, bytes = 0 } = result;
    const updated = this.#database.run(
      `UPDATE urls SET state = ?, reason = ?, detail = ?, bytes = ?, file = ?, end = ?
       WHERE url = ? AND state = 'queued'`,
      state,
      reason?.code ?? null,
      reason?.detail ?? null,
      bytes,
      written ? basename(written.file) : null,
      written ? written.offset + written.length : null,
      url,
    );
    if (updated === 0) return;
    this.#counts.queued--;
    this.#counts[state]++;
    this.#report(url, result);
  }

  /** Skips every URL that is still queued. */
  skipQueued(reason: CrawlReason): void {
    const query = "SELECT url FROM urls INDEXED BY queue WHERE state = 'queued' LIMIT 1000";
    for (;;) {
      const rows = this.#database.all<{ url: string }>(query);
      if (rows.length === 0) return;
      for (const { url } of rows) this.complete(url, { state: "skipped", reason });
    }
  }

  // Counting.

  /** How many URLs are in each state. It needs no query. */
  get counts(): Readonly<Record<UrlState, number>> {
    return this.#counts;
  }

  hasSeeds(): boolean {
    return this.#database.get("SELECT 1 FROM urls WHERE kind = 'seed' LIMIT 1") !== undefined;
  }

  /** How many of the URLs that count against the page limit have been requested. See `countsAsPage`. */
  countFetchedPages(): number {
    const query = `SELECT count(*) AS count FROM urls
      WHERE kind != 'asset' AND source = 'direct' AND state IN ('captured', 'failed')`;
    return this.#database.get<{ count: number }>(query)!.count;
  }

  /** The total size of the responses of all completed URLs. */
  totalBytes(): number {
    return totalBytes(this.#database);
  }

  summarize(): FrontierSummary {
    return summarize(this.#database);
  }

  // Resuming.

  /** Where the last known record ends among the first `size` bytes of an archive, or 0 if there is none. */
  lastRecordEnd(fileName: string, size: number): number {
    const query = "SELECT max(end) AS end FROM urls WHERE file = ? AND end <= ?";
    return this.#database.get<{ end: number | null }>(query, fileName, size)!.end ?? 0;
  }

  /** Forgets the records that end beyond this offset of an archive, queues their URLs again, and commits. */
  forgetRecordsBeyond(fileName: string, offset: number): void {
    this.#database.run(
      `UPDATE urls SET state = 'queued', reason = NULL, detail = NULL, bytes = 0, file = NULL, end = NULL
       WHERE file = ? AND end > ?`,
      fileName,
      offset,
    );
    this.payloads.forgetBeyond(fileName, offset);
    this.#counts = countByState(this.#database);
    this.commit();
  }

  commit(): void {
    this.#database.exec("COMMIT; BEGIN");
  }

  /** Commits, and closes the file. */
  close(): void {
    closeFrontierDatabase(this.#database);
  }

  /** Closes the file, and deletes it. */
  remove(): void {
    this.close();
    Database.remove(this.#database.path);
  }

  /** Returns `false` if the URL was known already. */
  #insert(url: URL, { kind, source, depth, nesting, redirects }: UrlProvenance): boolean {
    const inserted = this.#database.run(
      "INSERT OR IGNORE INTO urls (url, host, kind, source, depth, nesting, redirects) VALUES (?, ?, ?, ?, ?, ?, ?)",
      url.href,
      url.host,
      kind,
      source,
      depth,
      nesting,
      redirects.length > 0 ? JSON.stringify(redirects) : null,
    );
    this.#counts.queued += inserted;
    return inserted > 0;
  }

  #report(url: string, { state, reason }: UrlResult): void {
    this.onUrlResult?.({ url, state, code: reason?.code, reason: reason && describeReason(reason) });
  }
}

function toTask(row: TaskRow): CrawlTask {
  return { ...row, redirects: row.redirects === null ? [] : (JSON.parse(row.redirects) as RedirectHop[]) };
}
