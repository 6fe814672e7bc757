// Adds and removes the rows of the text index's `texts` and `words` tables.
import { WarcError } from "../../message/problem.js";
import type { Database } from "../../storage/sqlite/database.js";
import type { TargetRecord } from "../../warc/record.js";
import type { Capture } from "../capture.js";
import type { Collection } from "../collection.js";
import type { StoreReadOptions } from "../options.js";
import { type ExtractedText, extractText } from "./job.js";
import { fold } from "./words.js";

/** Stores a text unless an equal one is there, and returns its id. */
export function storeText(database: Database, { hash, title, deflated, folded }: ExtractedText): number {
  const existing = database.get<{ id: number }>("SELECT id FROM texts WHERE hash = ?", hash);
  if (existing) return existing.id;
  const id = database.insert("INSERT INTO texts VALUES (NULL, ?, ?, ?)", hash, title, deflated);
  database.run("INSERT INTO words (rowid, title, body) VALUES (?, ?, ?)", id, fold(title), folded);
  return id;
}

/** Deletes the texts that no hit has any more. */
export function deleteUnusedTexts(database: Database): void {
  const unused = "SELECT id FROM texts WHERE NOT EXISTS (SELECT 1 FROM hits WHERE text = texts.id)";
  database.run(`DELETE FROM words WHERE rowid IN (${unused})`);
  database.run(`DELETE FROM texts WHERE id IN (${unused})`);
}

/** Reads the text of one capture, with all its segments. A record that cannot be read gives a warning and no text. */
export async function readText(
  collection: Collection,
  capture: Capture,
  { onWarning }: StoreReadOptions,
): Promise<ExtractedText | undefined> {
  const warn = ({ code, detail }: Pick<WarcError, "code" | "detail">): void =>
    onWarning?.({ code, detail, file: capture.file, offset: capture.offset });
  try {
    return await extractText((await collection.record(capture)) as TargetRecord, warn);
  } catch (error) {
    if (!(error instanceof WarcError)) throw error;
    warn(error);
    return undefined;
  }
}
