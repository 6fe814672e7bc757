// The folder of one local collection: its state, the paths in it, and making, tidying and removing it.
import { existsSync, mkdirSync, readdirSync, readFileSync, renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import { WarcsmithError } from "../../message/error.js";
import { requireEmptyLog } from "../index-database.js";
import { parseStoredJson } from "../stored-format.js";
import { writeStoredJson } from "./json-file.js";
import { WORK_FOLDER } from "./lock.js";
import { SqliteIndex } from "./sqlite-index.js";

/** What `collection.json` holds. */
export interface CollectionState {
  /** The number in the index file's name. A rebuilt index is a new file, so servers can keep reading the old one. */
  readonly generation: number;
  /** The number in the text index's name. If it is absent, it is the same as `generation`. */
  readonly textGeneration?: number | undefined;
  /** Whether an ingest has indexed the captures of all its files. */
  readonly complete: boolean;
  /** The ids of the work that has begun and not finished. */
  readonly unfinished?: readonly string[] | undefined;
}

export const STATE_FILE = "collection.json";

/** Matches an index file, or SQLite's journal, log or shared memory for it. The group is the index file's name. */
const INDEX_FILE = /^((?:index|text)-\d+\.sqlite)(?:-wal|-shm|-journal)?$/;
/** Matches a JSON file that was still being written. */
const UNFINISHED_JSON = /\.json(?:\.\d+)?\.open$/;

export function textGenerationOf({ generation, textGeneration }: CollectionState): number {
  return textGeneration ?? generation;
}

/** Only the holder of the collection's lock may call the methods that change anything. */
export class CollectionFolder {
  readonly path: string;
  readonly scratchPath: string;
  /** The collection is renamed from here when it is made, and to here when it is removed, so it is whole or absent. */
  readonly #stagingPath: string;

  constructor(storeFolder: string, name: string) {
    this.path = join(storeFolder, name);
    this.scratchPath = join(this.path, "scratch");
    this.#stagingPath = join(storeFolder, WORK_FOLDER, `${name}.aside`);
  }

  indexPath({ generation }: CollectionState): string {
    return join(this.path, `index-${generation}.sqlite`);
  }

  textPath(state: CollectionState): string {
    return join(this.path, `text-${textGenerationOf(state)}.sqlite`);
  }

  /** Returns `undefined` if there is no collection. A newer format is refused. */
  readState(): CollectionState | undefined {
    const path = join(this.path, STATE_FILE);
    if (!existsSync(path)) return undefined;
    const text = readFileSync(path, "utf8");
    const { format: _, ...state } = parseStoredJson<CollectionState & { format: number }>(text, path);
    return state;
  }

  writeState(state: CollectionState): Promise<void> {
    return writeStoredJson(join(this.path, STATE_FILE), state);
  }

  /** Whether a killed process was making or removing the collection. */
  hasLeftovers(): boolean {
    return existsSync(this.#stagingPath);
  }

  async create(): Promise<CollectionState> {
    if (existsSync(this.path)) {
      const message = `${this.path} exists and is not a collection; choose another name or store`;
      throw new WarcsmithError("store-unusable", message);
    }
    this.#clearStaging();
    const state = { generation: 1, complete: false };
    for (const part of ["files", "ledger"]) mkdirSync(join(this.#stagingPath, part), { recursive: true });
    const indexPath = join(this.#stagingPath, `index-${state.generation}.sqlite`);
    new SqliteIndex(indexPath, "write").close();
    requireEmptyLog(indexPath);
    await writeStoredJson(join(this.#stagingPath, STATE_FILE), state);
    renameSync(this.#stagingPath, this.path);
    return state;
  }

  /** Removes the collection, or what a killed removal left of it. */
  remove(): void {
    this.#clearStaging();
    if (!existsSync(join(this.path, STATE_FILE))) return;
    renameSync(this.path, this.#stagingPath);
    this.#clearStaging();
  }

  /** Deletes temporary files, and the indexes that the state does not name. It never deletes anything in `files`. */
  tidy(): void {
    const state = this.readState();
    if (!state) return;
    rmSync(this.scratchPath, { recursive: true, force: true });
    const currentIndexes = new Set([this.indexPath(state), this.textPath(state)]);
    for (const name of readdirSync(this.path)) {
      const index = INDEX_FILE.exec(name)?.[1];
      const isOldIndex = index !== undefined && !currentIndexes.has(join(this.path, index));
      if (isOldIndex || UNFINISHED_JSON.test(name)) rmSync(join(this.path, name), { force: true });
    }
    const ledger = join(this.path, "ledger");
    for (const name of readdirSync(ledger)) if (UNFINISHED_JSON.test(name)) rmSync(join(ledger, name));
  }

  #clearStaging(): void {
    rmSync(this.#stagingPath, { recursive: true, force: true });
  }
}
