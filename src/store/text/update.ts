// Brings the text index up to date, so that it covers a collection's files and no others.
import { reportProblemRow } from "../../jobs/job.js";
import { JobRunner } from "../../jobs/runner.js";
import type { Database } from "../../storage/sqlite/database.js";
import { reportSourceError } from "../../tools/sources.js";
import type { StoredFile } from "../backend.js";
import { hostOfKey, keyOf } from "../capture.js";
import type { Collection } from "../collection.js";
import { closeWriter } from "../index-database.js";
import type { StoreReadOptions } from "../options.js";
import { unchangedFiles } from "../unchanged-files.js";
import { hostLinks } from "./host-links.js";
import { type ExtractedText, type TextHitRow, textJob, type TextRow } from "./job.js";
import { RevisitTextResolver } from "./revisit-texts.js";
import { listingKeyOf, openText } from "./schema.js";
import { deleteUnusedTexts, readText, storeText } from "./texts.js";

/** Counts of links are written to the database when there are this many pairs of hosts in memory. */
const MAX_COUNTED_LINKS = 100_000;

const ADD_LINKS =
  "INSERT INTO links VALUES (?, ?, ?, ?) ON CONFLICT DO UPDATE SET pages = pages + excluded.pages";
const MARK_AWAITING_DUE = `
  UPDATE revisits SET is_due = 1
  WHERE hit IN (SELECT hit FROM awaited WHERE hash IN (SELECT value FROM json_each(?)))`;
const IN_LIST = "IN (SELECT value FROM json_each(?))";

/** Adds one file to the text index. Use it inside a transaction. */
class TextFileWriter {
  readonly #database: Database;
  readonly #collection: Collection;
  readonly #options: StoreReadOptions;
  readonly #fileName: string;
  readonly #fileId: number;
  /** How many pages link from one host to another, by the two hosts with a space between them. */
  readonly #linkCounts = new Map<string, number>();
  /** The hashes of the keys, record ids and digests in the current batch of rows. */
  readonly #termHashes = new Set<number>();

  constructor(database: Database, collection: Collection, file: StoredFile, options: StoreReadOptions) {
    this.#database = database;
    this.#collection = collection;
    this.#options = options;
    this.#fileName = file.name;
    this.#fileId = database.insert("INSERT INTO files VALUES (NULL, ?, ?)", file.name, file.sha256);
  }

  async write(batches: AsyncIterable<TextRow[]>): Promise<void> {
    for await (const rows of batches) {
      for (const row of rows) {
        if (row.kind === "warning") reportProblemRow(row, this.#options);
        else if (row.kind === "terms") for (const hash of row.hashes) this.#termHashes.add(hash);
        else if (row.reference) this.#addRevisit(row);
        else this.#addPage(row, row.text ?? (await this.#readSegmented(row)));
      }
      this.#markAwaitingRevisits();
      if (this.#linkCounts.size > MAX_COUNTED_LINKS) this.#storeLinks();
    }
    this.#storeLinks();
    this.#database.run("UPDATE summary SET stale = 1");
  }

  /** A record's later segments may be in other files, so only the collection can read it whole. */
  async #readSegmented(row: TextHitRow): Promise<ExtractedText | undefined> {
    const capture = await this.#collection.captureAt({ ...row, file: this.#fileName + row.entry });
    return capture && readText(this.#collection, capture, this.#options);
  }

  #insertHit({ timestamp, key, url, entry, offset }: TextHitRow, textId: number | null): number {
    const sql = "INSERT INTO hits VALUES (?, ?, ?, ?, ?, ?, ?)";
    return this.#database.insert(sql, textId, timestamp, listingKeyOf(key), url, this.#fileId, entry, offset);
  }

  #addRevisit(row: TextHitRow): void {
    const hit = this.#insertHit(row, null);
    this.#database.run("INSERT INTO revisits VALUES (?, ?, NULL, 1)", hit, JSON.stringify(row.reference));
  }

  #addPage(row: TextHitRow, text: ExtractedText | undefined): void {
    if (!text) return;
    this.#insertHit(row, storeText(this.#database, text));
    const source = hostOfKey(row.key);
    if (source === "") return;
    const targets = text.hosts.map((host) => hostOfKey(keyOf(`http://${host}/`)));
    for (const target of new Set([source, ...targets])) {
      const hosts = `${source} ${target}`;
      this.#linkCounts.set(hosts, (this.#linkCounts.get(hosts) ?? 0) + 1);
    }
  }

  #markAwaitingRevisits(): void {
    if (this.#termHashes.size === 0) return;
    this.#database.run(MARK_AWAITING_DUE, JSON.stringify([...this.#termHashes]));
    this.#termHashes.clear();
  }

  #storeLinks(): void {
    for (const [hosts, pages] of this.#linkCounts)
      this.#database.run(ADD_LINKS, ...hosts.split(" "), this.#fileId, pages);
    this.#linkCounts.clear();
  }
}

/** The files that are in both the ledger and the capture index. */
async function replayableFiles(collection: Collection): Promise<StoredFile[]> {
  const indexedNames = new Set((await collection.index.files()).map(({ name }) => name));
  const ledger = await collection.files.list();
  return ledger.filter(({ name }) => indexedNames.has(name));
}

/** Removes whatever came from files that the collection no longer has. Use it inside a transaction. */
function removeDroppedFiles(database: Database, files: readonly StoredFile[]): void {
  const checksums = new Map(files.map(({ name, sha256 }) => [name, sha256]));
  const dropped = database
    .all<{ id: number; name: string; sha256: string }>("SELECT * FROM files")
    .filter(({ name, sha256 }) => checksums.get(name) !== sha256);
  // An original may be in a file that the text index never covered, so those files are listed separately.
  const droppedOriginalFiles = database
    .tuples<[name: string]>("SELECT DISTINCT original_file FROM revisits WHERE original_file IS NOT NULL")
    .flat()
    .filter((name) => !checksums.has(name));
  if (dropped.length === 0 && droppedOriginalFiles.length === 0) return;

  const ids = JSON.stringify(dropped.map(({ id }) => id));
  const droppedHits = `SELECT rowid FROM hits WHERE file ${IN_LIST}`;
  database.run(`DELETE FROM awaited WHERE hit IN (${droppedHits})`, ids);
  database.run(`DELETE FROM revisits WHERE hit IN (${droppedHits})`, ids);
  database.run(`DELETE FROM hits WHERE file ${IN_LIST}`, ids);
  database.run(`DELETE FROM links WHERE file ${IN_LIST}`, ids);
  database.run(`DELETE FROM files WHERE id ${IN_LIST}`, ids);

  // A revisit that awaits a term may have reached its original through a revisit in a dropped file.
  const names = JSON.stringify([...dropped.map(({ name }) => name), ...droppedOriginalFiles]);
  const affected = `original_file ${IN_LIST} OR hit IN (SELECT hit FROM awaited)`;
  database.run(`UPDATE revisits SET is_due = 1, original_file = NULL WHERE ${affected}`, names);
  database.run("UPDATE hits SET text = NULL WHERE rowid IN (SELECT hit FROM revisits WHERE is_due)");
  deleteUnusedTexts(database);
  database.run("UPDATE summary SET stale = 1");
}

/** Adds those of the files that the text index lacks, each whole or not at all. */
async function addMissingFiles(
  database: Database,
  collection: Collection,
  files: readonly StoredFile[],
  options: StoreReadOptions,
): Promise<void> {
  const covered = new Set(database.tuples<[name: string]>("SELECT name FROM files").flat());
  const missing = files.filter(({ name }) => !covered.has(name));
  const remaining = await unchangedFiles(collection.files, missing, options);
  const listsTerms = database.get("SELECT 1 FROM awaited LIMIT 1") !== undefined;
  const runner = new JobRunner(textJob, { listsTerms }, { ...options, onWarning: undefined });
  try {
    for await (const [, rows] of runner.each(remaining.map((file) => collection.files.locate(file)))) {
      const file = remaining.shift()!;
      await database
        .transaction(() => new TextFileWriter(database, collection, file, options).write(rows))
        .catch((error: unknown) => reportSourceError(error, options));
    }
  } finally {
    await runner.close();
  }
}

/** Updates the text index at `path`, and returns whether anything changed. Without `addsFiles`, files are only removed. */
export async function updateText(
  path: string,
  collection: Collection,
  addsFiles: boolean,
  options: StoreReadOptions,
): Promise<boolean> {
  const database = openText(path, "write")!;
  try {
    const files = await replayableFiles(collection);
    await database.transaction(() => removeDroppedFiles(database, files));
    if (addsFiles) await addMissingFiles(database, collection, files, options);
    const isStale = database.get("SELECT 1 FROM summary WHERE stale") !== undefined;
    if (!isStale && !database.get("SELECT 1 FROM revisits WHERE is_due LIMIT 1")) return false;
    await database.transaction(async () => {
      await new RevisitTextResolver(database, collection, options).run();
      database.run("UPDATE summary SET stale = 0, hosts = ?", JSON.stringify(hostLinks(database)));
    });
    return true;
  } finally {
    closeWriter(database);
  }
}
