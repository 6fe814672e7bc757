// The payloads that a crawl has stored. They are kept in the frontier, so that they survive an interruption.
import { basename } from "node:path";
import type { PayloadIndex } from "../../capture/archiver.js";
import type { Sources } from "../../storage/node/open.js";
import type { Database } from "../../storage/sqlite/database.js";
import { type DedupeCandidate, digestKey } from "../../tools/dedupe/identity.js";
import { type KeyedOriginal, referableId } from "../../tools/dedupe/named-originals.js";
import { type DedupeOriginal, toOriginal } from "../../tools/dedupe/originals.js";
import type { Written } from "../../write/files.js";
import { eachEarlierPayload } from "./earlier-payloads.js";

/** The `file` of a payload whose record is still waiting to be written. */
const NOT_YET_WRITTEN = "";

export class FrontierPayloads implements PayloadIndex {
  readonly #database: Database;

  constructor(database: Database) {
    this.#database = database;
  }

  find({ sha256, indexed }: DedupeCandidate): DedupeOriginal | undefined {
    // A payload that is known only from a revisit is listed under that revisit's digest, which is usually a SHA-1.
    return this.#withKey(digestKey(sha256)) ?? this.#withKey(digestKey(indexed));
  }

  add(candidate: DedupeCandidate, written: Promise<Written | undefined>): void {
    const key = digestKey(candidate.sha256);
    this.#insert({ key, original: toOriginal(candidate) }, NOT_YET_WRITTEN);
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

  /** Adds the payloads that earlier crawls stored and, with `followsRevisits`, those that their revisits refer to. */
  addFromEarlierCrawls(archives: Sources, { followsRevisits }: { followsRevisits: boolean }): Promise<void> {
    return eachEarlierPayload(archives, followsRevisits, (payload) => this.#insert(payload, null));
  }

  /** Forgets the payloads whose records an earlier run had not written when it ended. */
  forgetUnwritten(): void {
    this.#database.run("DELETE FROM payloads WHERE file = ?", NOT_YET_WRITTEN);
  }

  /** Forgets the payloads whose records end beyond this offset of a file. */
  forgetBeyond(fileName: string, offset: number): void {
    this.#database.run("DELETE FROM payloads WHERE file = ? AND end > ?", fileName, offset);
  }

  #withKey(key: string): DedupeOriginal | undefined {
    const row = this.#database.get<DedupeOriginal>(
      "SELECT id, url, date, digest FROM payloads WHERE sha256 = ?",
      key,
    );
    return row && { ...row, id: row.id ?? undefined };
  }

  /** A second payload with the same indexed digest is ignored, since replay could not tell the two apart. */
  #insert({ key, original: { digest, id, url, date } }: KeyedOriginal, fileName: string | null): void {
    this.#database.run(
      "INSERT OR IGNORE INTO payloads (sha256, digest, id, url, date, file) VALUES (?, ?, ?, ?, ?, ?)",
      key,
      digest,
      referableId(id) ?? null,
      url,
      date,
      fileName,
    );
  }
}
