// Makes the text index cover a collection's files, and no others.
import type { Database } from "../../storage/sqlite/database.js";
import { report } from "../../jobs/job.js";
import { JobRunner } from "../../jobs/runner.js";
import { WarcError } from "../../message/problem.js";
import { passOn } from "../../tools/sources.js";
import type { TargetRecord } from "../../warc/record.js";
import type { StoredFile } from "../backend.js";
import { hostOfKey, keyOf } from "../capture.js";
import type { Collection } from "../collection.js";
import type { StoreReadOptions } from "../ingest.js";
import { soundFiles } from "../upkeep.js";
import { hostLinks } from "./host-links.js";
import { type Hit, type Text, textJob, textOf, type TextRow } from "./job.js";
import { openText, placeOf } from "./schema.js";
import { fold } from "./words.js";

const FIND_ORIGINALS = `UPDATE hits SET text = coalesce(
    (SELECT o.text FROM hits o WHERE o.digest = hits.digest AND o.refers IS NULL),
    (SELECT o.text FROM hits o WHERE o.place = hits.refers AND o.time BETWEEN hits.since AND hits.until
      AND o.refers IS NULL ORDER BY o.time DESC))
  WHERE text IS NULL`;
const UNHELD =
  "SELECT id FROM texts WHERE NOT EXISTS (SELECT 1 FROM hits WHERE text = texts.id AND refers IS NULL)";

function removeFiles(database: Database, ids: readonly number[]): void {
  for (const [table, column] of Object.entries({ hits: "file", links: "file", files: "id" }))
    database.run(
      `DELETE FROM ${table} WHERE ${column} IN (SELECT value FROM json_each(?))`,
      JSON.stringify(ids),
    );
  database.exec(`UPDATE hits SET text = NULL WHERE text IN (${UNHELD}); DELETE FROM words WHERE rowid IN (${UNHELD});
    DELETE FROM texts WHERE id IN (${UNHELD}); UPDATE summary SET stale = 1`);
}

function idOfText(database: Database, { hash, title, deflated, folded }: Text): number {
  const known = database.get<{ id: number }>("SELECT id FROM texts WHERE hash = ?", hash);
  if (known) return known.id;
  const id = database.insert("INSERT INTO texts VALUES (NULL, ?, ?, ?)", hash, title, deflated);
  database.run("INSERT INTO words (rowid, title, body) VALUES (?, ?, ?)", id, fold(title), folded);
  return id;
}

async function joinedText(
  collection: Collection,
  hit: Hit,
  name: string,
  options: StoreReadOptions,
): Promise<Text | undefined> {
  const warn = ({ code, detail }: Pick<WarcError, "code" | "detail">): void =>
    options.onWarning?.({ code, detail, file: name, offset: hit.offset });
  try {
    const capture = await collection.captureAt({ ...hit, file: name + hit.entry });
    return capture && (await textOf((await collection.record(capture)) as TargetRecord, warn));
  } catch (error) {
    if (!(error instanceof WarcError)) throw error;
    warn(error);
    return undefined;
  }
}

async function addFile(
  database: Database,
  collection: Collection,
  { name, sha256 }: StoredFile,
  batches: AsyncIterable<TextRow[]>,
  options: StoreReadOptions,
): Promise<void> {
  const file = database.insert("INSERT INTO files VALUES (NULL, ?, ?)", name, sha256);
  const links = new Map<string, number>();
  const storeLinks = (): void => {
    const sql =
      "INSERT INTO links VALUES (?, ?, ?, ?) ON CONFLICT DO UPDATE SET pages = pages + excluded.pages";
    for (const [pair, pages] of links) database.run(sql, ...pair.split(" "), file, pages);
    links.clear();
  };
  for await (const rows of batches) {
    for (const row of rows) {
      if (row.kind === "warning") {
        report(row, options);
        continue;
      }
      const { key, original } = row;
      const text = row.text ?? (original ? undefined : await joinedText(collection, row, name, options));
      if (!text && !original) continue;
      database.run(
        "INSERT INTO hits VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
        text ? idOfText(database, text) : null,
        row.timestamp,
        placeOf(key),
        row.url,
        file,
        row.entry,
        row.offset,
        row.digest ?? null,
        ...(original ? [placeOf(original[0]), original[1], original[2]] : [null, null, null]),
      );
      const own = hostOfKey(key);
      if (!text || own === "") continue;
      for (const host of new Set([own, ...text.hosts.map((other) => hostOfKey(keyOf(`http://${other}/`)))]))
        links.set(`${own} ${host}`, (links.get(`${own} ${host}`) ?? 0) + 1);
    }
    if (links.size > 100_000) storeLinks();
  }
  storeLinks();
  database.run("UPDATE summary SET stale = 1");
}

/** Each file is added whole or not at all. Without `adds`, files are only taken out. Returns whether anything changed. */
export async function updateText(
  path: string,
  collection: Collection,
  adds: boolean,
  options: StoreReadOptions,
): Promise<boolean> {
  const database = openText(path, "write")!;
  const pool = new JobRunner(textJob, undefined, { ...options, onWarning: undefined });
  try {
    const indexed = new Set((await collection.index.files()).map(({ name }) => name));
    const lacking = new Map(
      (await collection.files.list())
        .filter(({ name }) => indexed.has(name))
        .map((file) => [file.name, file]),
    );
    const gone = database
      .all<{ id: number; name: string; sha256: string }>("SELECT * FROM files")
      .filter(({ name, sha256 }) => !(lacking.get(name)?.sha256 === sha256 && lacking.delete(name)));
    if (gone.length > 0)
      await database.transaction(() =>
        removeFiles(
          database,
          gone.map(({ id }) => id),
        ),
      );

    const files = adds ? await soundFiles(collection.files, [...lacking.values()], options) : [];
    let at = 0;
    for await (const [, rows] of pool.each(files.map((file) => collection.files.locate(file)))) {
      const file = files[at++]!;
      await database
        .transaction(() => addFile(database, collection, file, rows, options))
        .catch((error: unknown) => passOn(error, options));
    }
    if (!database.get("SELECT 1 FROM summary WHERE stale")) return false;
    await database.transaction(() => {
      database.run(FIND_ORIGINALS);
      database.run("UPDATE summary SET stale = 0, hosts = ?", JSON.stringify(hostLinks(database)));
    });
    // The file has to be whole without its log, since it may be uploaded.
    database.exec("PRAGMA wal_checkpoint(TRUNCATE)");
    return true;
  } finally {
    await pool.close();
    database.close();
  }
}
