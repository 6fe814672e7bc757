// Stands in for the look-up rows of files that were indexed in format 1, without writing to the store.
import { JobRunner } from "../jobs/runner.js";
import { MIB } from "../message/bytes.js";
import type { CaptureIndex, IndexedFile } from "./backend.js";
import { type Capture, EVERYTHING, keySpan, splitArchiveName } from "./capture.js";
import { captureJob, indexRowsOf } from "./capture-job.js";
import type { Collection } from "./collection.js";
import { LookupRowWriter, MARKER_KEY } from "./lookup-rows.js";
import { unchangedFiles } from "./unchanged-files.js";

/** Format 1 has no record ids, so only the archives can give them. They are read again if they are no larger than this. */
const MAX_BYTES_TO_REREAD = 1024 * MIB;

/** Look-up rows in memory, by key. */
type RowsByKey = Map<string, Capture[]>;

const ignore = (): void => undefined;

/** The look-up rows that an index lacks. They are made when they are first needed, and kept while the index is open. */
export class LookupFallback {
  static readonly #byIndex = new WeakMap<CaptureIndex, LookupFallback>();
  readonly #collection: Collection;
  readonly #fileNames: ReadonlySet<string>;
  /** Whether the archives are small enough to be read again, so that every original can be found. */
  readonly isComplete: boolean;
  #rows: Promise<RowsByKey> | undefined;

  private constructor(collection: Collection, oldFiles: readonly IndexedFile[]) {
    this.#collection = collection;
    this.#fileNames = new Set(oldFiles.map(({ name }) => name));
    this.isComplete = oldFiles.reduce((sum, { size }) => sum + size, 0) <= MAX_BYTES_TO_REREAD;
  }

  static async of(collection: Collection): Promise<LookupFallback> {
    const existing = LookupFallback.#byIndex.get(collection.index);
    if (existing) return existing;
    const files = await collection.index.files();
    const marked = new Set<string>();
    for await (const markers of collection.pages(keySpan(MARKER_KEY)))
      for (const { file } of markers) marked.add(file);
    const oldFiles = files.filter(({ name }) => !marked.has(name));
    // Another request may have made one meanwhile, and the archives should be read only once.
    const fallback =
      LookupFallback.#byIndex.get(collection.index) ?? new LookupFallback(collection, oldFiles);
    LookupFallback.#byIndex.set(collection.index, fallback);
    return fallback;
  }

  /** The rows with a key. Unless `isComplete`, the first call reads the whole index, and the rows have no record ids. */
  async rows(key: string): Promise<Capture[]> {
    if (this.#fileNames.size === 0) return [];
    this.#rows ??= this.#makeRows();
    const rowsByKey = await this.#rows.catch((error: unknown) => {
      this.#rows = undefined;
      throw error;
    });
    // A file may have been dropped since the rows were made.
    const indexed = new Set((await this.#collection.index.files()).map(({ name }) => name));
    return (rowsByKey.get(key) ?? []).filter(({ file }) => indexed.has(splitArchiveName(file).name));
  }

  async #makeRows(): Promise<RowsByKey> {
    const rowsByKey: RowsByKey = new Map();
    const keep = (row: Capture): void => {
      if (!row.key.startsWith(MARKER_KEY)) return;
      if (!rowsByKey.has(row.key)) rowsByKey.set(row.key, []);
      rowsByKey.get(row.key)!.push(row);
    };
    await (this.isComplete ? this.#readArchives(keep) : this.#readIndex(keep));
    return rowsByKey;
  }

  /** Damage was reported when the files were ingested, and a file that has changed cannot give an original. */
  async #readArchives(keep: (row: Capture) => void): Promise<void> {
    const { files } = this.#collection;
    const oldFiles = (await files.list()).filter(({ name }) => this.#fileNames.has(name));
    const runner = new JobRunner(captureJob, undefined, {});
    try {
      for (const file of await unchangedFiles(files, oldFiles, { onError: ignore })) {
        const jobRows = await runner.add(files.locate(file));
        for await (const rows of indexRowsOf(jobRows, file.name, { onDamage: ignore })) rows.forEach(keep);
      }
    } finally {
      await runner.close();
    }
  }

  async #readIndex(keep: (row: Capture) => void): Promise<void> {
    const writersByArchive = new Map<string, LookupRowWriter>();
    for await (const captures of this.#collection.pages(EVERYTHING)) {
      for (const capture of captures) {
        if (!this.#fileNames.has(splitArchiveName(capture.file).name)) continue;
        if (!writersByArchive.has(capture.file))
          writersByArchive.set(capture.file, new LookupRowWriter(keep));
        writersByArchive.get(capture.file)!.add(capture, undefined);
      }
    }
    for (const writer of writersByArchive.values()) writer.flush();
  }
}
