// The payloads that a crawl has stored. They are kept in the frontier, so that they survive an interruption.
import { basename } from "node:path";
import type { PayloadIndex } from "../../capture/archiver.js";
import type { Database } from "../../storage/sqlite/database.js";
import { type DedupeCandidate, digestKey } from "../../tools/dedupe/identity.js";
import type { DedupeOriginal } from "../../tools/dedupe/originals.js";
import type { Written } from "../../write/files.js";

/** The `file` of a payload whose record is still waiting to be written. */
const NOT_YET_WRITTEN = "";
/** A record id that `WARC-Refers-To` can hold. Other tools' archives may have ids that are not URIs. */
const URI = /^[a-z][\w+.-]*:[^\s<>]+$/i;

export class FrontierPayloads implements PayloadIndex {
  readonly #database: Database;

  constructor(database: Database) {
    this.#database = database;
  }

  find({ sha256 }: DedupeCandidate): DedupeOriginal | undefined {
    const row = this.#database.get<DedupeOriginal>(
      "SELECT id, url, date, digest FROM payloads WHERE sha256 = ?",
      digestKey(sha256),
    );
    return row && { ...row, id: row.id ?? undefined };
  }

  add(candidate: DedupeCandidate, written: Promise<Written | undefined>): void {
    const key = digestKey(candidate.sha256);
    this.#insert(candidate, NOT_YET_WRITTEN);
    void written.then((position) => {
      if (!position) return;
      const end = position.offset + position.length;
      this.#database.run(
        "UPDATE payloads SET file = ?, end = ? WHERE sha256 = ?",
        basename(position.file),
        end,
        key,
      );
    });
  }

  /** Adds a payload that is stored in the archive of an earlier crawl. */
  addFromEarlierCrawl(candidate: DedupeCandidate): void {
    this.#insert(candidate, null);
  }

  /** Forgets the payloads whose records an earlier run had not written when it ended. */
  forgetUnwritten(): void {
    this.#database.run("DELETE FROM payloads WHERE file = ?", NOT_YET_WRITTEN);
  }

  /** Forgets the payloads whose records end beyond this offset of a file. */
  forgetBeyond(fileName: string, offset: number): void {
    this.#database.run("DELETE FROM payloads WHERE file = ? AND end > ?", fileName, offset);
  }

  /** A second payload with the same indexed digest is ignored, since replay could not tell the two apart. */
  #insert({ record, url, date, sha256, indexed }: DedupeCandidate, fileName: string | null): void {
    const id = record.id !== undefined && URI.test(record.id) ? record.id : null;
    this.#database.run(
      "INSERT OR IGNORE INTO payloads (sha256, digest, id, url, date, file) VALUES (?, ?, ?, ?, ?, ?)",
      digestKey(sha256),
      indexed.raw,
      id,
      url,
      date.toISOString(),
      fileName,
    );
  }
}
