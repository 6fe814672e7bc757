import { basename } from "node:path";
import type { Sources } from "../storage/node/open.js";
import { type Candidate, candidateOf, keyOf } from "../tools/dedupe/identity.js";
import type { Original } from "../tools/dedupe/originals.js";
import { withRereadable } from "../tools/rereadable.js";
import { eachRecord } from "../tools/sources.js";
import type { Written } from "../write/files.js";
import type { Originals } from "../capture/archiver.js";
import type { Frontier } from "./frontier.js";

/** The payloads that a crawl has stored, kept with its frontier so that they survive an interruption. */
export class StoredPayloads implements Originals {
  readonly #frontier: Frontier;

  constructor(frontier: Frontier) {
    this.#frontier = frontier;
  }

  find({ sha256 }: Candidate): Original | undefined {
    const row = this.#frontier.get<Original>(
      "SELECT id, url, date, digest FROM payloads WHERE sha256 = ?",
      keyOf(sha256),
    );
    return row && { ...row, id: row.id ?? undefined };
  }

  /** Until its record is written, a payload has a file but no end, and a resumed crawl forgets it. */
  add(candidate: Candidate, written: Promise<Written | undefined>): void {
    const key = keyOf(candidate.sha256);
    this.#insert(candidate, "");
    void written.then((place) => {
      if (place)
        this.#frontier.run(
          "UPDATE payloads SET file = ?, end = ? WHERE sha256 = ?",
          basename(place.file),
          place.offset + place.length,
          key,
        );
    });
  }

  /** Reads earlier archives. Their payloads are hashed anew, since a stated digest may be wrong. */
  async learn(sources: Sources): Promise<void> {
    await eachRecord(sources, { types: ["response"], onDamage: () => undefined }, async (streamed) => {
      const candidate = await withRereadable(streamed, (record) => candidateOf(record, 1));
      if (candidate) this.#insert(candidate, null);
    });
  }

  /** A second payload with the same indexed digest is ignored, since replay could not tell the two apart. */
  #insert({ record, url, date, sha256, indexed }: Candidate, file: string | null): void {
    const id = /^[a-z][\w+.-]*:[^\s<>]+$/i.test(record.id ?? "") ? record.id! : null;
    this.#frontier.run(
      "INSERT OR IGNORE INTO payloads VALUES (?, ?, ?, ?, ?, ?, NULL)",
      keyOf(sha256),
      indexed.raw,
      id,
      url,
      date.toISOString(),
      file,
    );
  }
}
