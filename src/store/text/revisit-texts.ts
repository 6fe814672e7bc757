// Gives each revisit in the text index the text of its original, which is found as replay finds it.
import { referenceOf, type RevisitReference } from "../../cdx/revisit-rules.js";
import { isSuccess } from "../../content/payload.js";
import { WarcError } from "../../message/problem.js";
import type { Database } from "../../storage/sqlite/database.js";
import { type Capture, keyOf, splitArchiveName } from "../capture.js";
import type { Collection } from "../collection.js";
import { hashOfTerm } from "../lookup-rows.js";
import type { StoreReadOptions } from "../options.js";
import { OriginalFinder } from "../revisits.js";
import { ANY_DIGEST, mayHaveText } from "./job.js";
import { listingKeyOf } from "./schema.js";
import { deleteUnusedTexts, readText, storeText } from "./texts.js";

interface DueRevisit extends Pick<Capture, "url" | "timestamp" | "file" | "offset"> {
  readonly hit: number;
  readonly text: number | null;
  readonly reference: string | null;
}

/** In order of key, neighbouring look-ups read the same blocks of the capture index. */
const DUE_HITS =
  "SELECT hit FROM revisits CROSS JOIN hits ON hits.rowid = hit WHERE is_due ORDER BY substr(place, 2)";
const REVISIT_OF_HIT = `
  SELECT hit, text, reference, url, time AS timestamp, name || entry AS file, offset
  FROM revisits JOIN hits ON hits.rowid = hit JOIN files ON files.id = hits.file WHERE hit = ?`;
const TEXT_OF_CAPTURE = `
  SELECT text FROM hits INDEXED BY by_place CROSS JOIN files ON files.id = hits.file
  WHERE place = ? AND time = ? AND offset = ? AND name || entry = ?`;

/** How many originals that are not hits have their text's id remembered. */
const MAX_REMEMBERED_ORIGINALS = 10_000;

/** Looks up the originals of the revisits that are due. Use it inside a transaction. */
export class RevisitTextResolver {
  readonly #database: Database;
  readonly #collection: Collection;
  readonly #options: StoreReadOptions;
  readonly #finder: OriginalFinder;
  /** The keys, record ids and digests that were looked up for the current revisit. */
  readonly #terms = new Set<string>();
  /** By file and offset, the text ids of originals that had to be read. One error page may have many revisits. */
  readonly #textsRead = new Map<string, number | null>();
  #hasReplacedText = false;

  constructor(database: Database, collection: Collection, options: StoreReadOptions) {
    this.#database = database;
    this.#collection = collection;
    this.#options = options;
    this.#finder = new OriginalFinder(collection, {
      mayScanIndex: true,
      onTerm: (term) => this.#terms.add(term),
    });
  }

  async run(): Promise<void> {
    const database = this.#database;
    const hits = database.tuples<[hit: number]>(DUE_HITS).flat();
    if (hits.length === 0) return;
    database.run("DELETE FROM awaited WHERE hit IN (SELECT hit FROM revisits WHERE is_due)");
    for (const hit of hits) {
      this.#options.signal?.throwIfAborted();
      try {
        await this.#resolve(database.get<DueRevisit>(REVISIT_OF_HIT, hit)!);
      } catch (error) {
        // The revisit stays due, so the next update tries again.
        if (!(error instanceof WarcError)) throw error;
        const { code, detail, file, offset } = error;
        this.#options.onWarning?.({
          code,
          detail: `${detail}, so text search misses a revisit`,
          file,
          offset,
        });
      }
    }
    if (this.#hasReplacedText) deleteUnusedTexts(database);
  }

  async #resolve(due: DueRevisit): Promise<void> {
    const database = this.#database;
    const revisit = await this.#collection.captureAt(due);
    const reference = revisit && (await this.#referenceOf(revisit, due));
    this.#terms.clear();
    const original = revisit && reference && (await this.#finder.find(revisit, reference));
    const text = original ? await this.#textOf(revisit, original) : null;
    if (due.text !== null && due.text !== text) this.#hasReplacedText = true;
    database.run("UPDATE hits SET text = ? WHERE rowid = ?", text, due.hit);
    database.run(
      "UPDATE revisits SET is_due = 0, reference = ?, original_file = ? WHERE hit = ?",
      reference ? JSON.stringify(reference) : null,
      original ? splitArchiveName(original.file).name : null,
      due.hit,
    );
    // Once a capture with the revisit's digest is found, no later file can give it another payload.
    const hasDigest = revisit?.digest !== undefined;
    if (hasDigest && original?.digest === revisit.digest && !reference?.isNotModified) return;
    if (hasDigest) this.#terms.add(ANY_DIGEST);
    for (const term of this.#terms)
      database.run("INSERT OR IGNORE INTO awaited VALUES (?, ?)", hashOfTerm(term), due.hit);
  }

  async #referenceOf(revisit: Capture, { reference }: DueRevisit): Promise<RevisitReference | undefined> {
    if (reference !== null) return JSON.parse(reference) as RevisitReference;
    const record = await this.#collection.record(revisit);
    return record.type === "revisit" ? referenceOf(record) : undefined;
  }

  /** The id of the text that a revisit shows, or `null` if it shows none that is searched. */
  async #textOf(revisit: Capture, original: Capture): Promise<number | null> {
    const hasOwnStatus = revisit.status !== undefined && revisit.status !== 304;
    if (!isSuccess(hasOwnStatus ? revisit.status : original.status)) return null;
    if (!mayHaveText(original.mime)) return null;
    const { url, timestamp, file, offset } = original;
    const listingKey = listingKeyOf(keyOf(url));
    const hit = this.#database.get<{ text: number }>(TEXT_OF_CAPTURE, listingKey, timestamp, offset, file);
    return hit ? hit.text : this.#readOriginal(original);
  }

  /** An original is not a hit itself if it has an error status, or if the text index lacks its file. */
  async #readOriginal(original: Capture): Promise<number | null> {
    const location = `${original.offset} ${original.file}`;
    let id = this.#textsRead.get(location);
    if (id === undefined) {
      const text = await readText(this.#collection, original, this.#options);
      id = text ? storeText(this.#database, text) : null;
      if (this.#textsRead.size >= MAX_REMEMBERED_ORIGINALS) this.#textsRead.clear();
      this.#textsRead.set(location, id);
    }
    return id;
  }
}
