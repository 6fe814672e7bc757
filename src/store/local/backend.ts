// Keeps collections as folders on a local disk. docs/store.md has the layout.
import { existsSync, mkdirSync, readdirSync, readFileSync, renameSync, rmSync, statSync } from "node:fs";
import { join, resolve } from "node:path";
import { WarcsmithError } from "../../message/error.js";
import { Database } from "../../storage/sqlite/database.js";
import type {
  CollectionParts,
  Draft,
  DraftOptions,
  FileStore,
  StoreBackend,
  TextIndexEdit,
} from "../backend.js";
import { parseStoredJson, REINDEX_REMEDY } from "../stored-format.js";
import { LocalFileStore } from "./file-store.js";
import { writeStoredJson } from "./json-file.js";
import { type CollectionLock, lockCollection, WORK_FOLDER } from "./lock.js";
import { SqliteIndex } from "./sqlite-index.js";

/** What `collection.json` holds. */
interface CollectionState {
  /** The number in the names of the index files. A rebuilt index is a new file, so servers can keep reading the old one. */
  readonly generation: number;
  /** Whether an ingest has finished. */
  readonly complete: boolean;
}

interface OpenLocalCollection extends CollectionParts {
  /** Identifies the `collection.json` from which it was opened. */
  readonly stateStamp: string;
  readonly index: SqliteIndex;
}

const STATE_FILE = "collection.json";
/** How long requests that are under way may still use an index that has been replaced. */
const GRACE_MS = 60_000;

export class LocalBackend implements StoreBackend {
  readonly #folder: string;
  readonly #openCollections = new Map<string, OpenLocalCollection>();

  constructor(folder: string) {
    this.#folder = resolve(folder);
    if (statSync(this.#folder, { throwIfNoEntry: false })?.isDirectory() === false)
      throw new WarcsmithError("store-unusable", `the store ${folder} is not a folder`);
  }

  async names(): Promise<string[]> {
    if (!existsSync(this.#folder)) return [];
    return readdirSync(this.#folder)
      .filter((name) => !name.startsWith(".") && existsSync(this.#statePath(name)))
      .sort();
  }

  async files(name: string): Promise<FileStore> {
    // This refuses a collection of a newer format.
    this.#readState(name);
    return new LocalFileStore(join(this.#folder, name));
  }

  async open(name: string): Promise<CollectionParts | undefined> {
    const stats = statSync(this.#statePath(name), { throwIfNoEntry: false });
    const stateStamp = stats && `${stats.ino}@${stats.mtimeMs}`;
    const previous = this.#openCollections.get(name);
    if (previous?.stateStamp === stateStamp) return previous;
    this.#openCollections.delete(name);
    if (previous) setTimeout(() => previous.index.close(), GRACE_MS).unref();
    if (!stateStamp) return undefined;

    const { generation } = this.#readState(name)!;
    const textPath = this.#indexPath(name, "text", generation);
    const collection: OpenLocalCollection = {
      stateStamp,
      index: new SqliteIndex(this.#indexPath(name, "index", generation), "read"),
      files: new LocalFileStore(join(this.#folder, name)),
      hasText: () => existsSync(textPath),
      textPath: async () => (existsSync(textPath) ? textPath : undefined),
    };
    this.#openCollections.set(name, collection);
    return collection;
  }

  async edit(name: string, options: DraftOptions): Promise<Draft> {
    const lock = await lockCollection(this.#folder, name, options);
    try {
      const state = this.#readState(name) ?? (await this.#create(name));
      return this.#openDraft(name, state, Boolean(options.rebuild), lock);
    } catch (error) {
      lock.close();
      throw error;
    }
  }

  async editText(name: string, options: DraftOptions, edit: TextIndexEdit): Promise<void> {
    const lock = await lockCollection(this.#folder, name, options);
    try {
      const parts = await this.open(name);
      if (parts) await edit(this.#indexPath(name, "text", this.#readState(name)!.generation), parts);
    } finally {
      lock.close();
    }
  }

  async drop(name: string, options: DraftOptions): Promise<void> {
    const lock = await lockCollection(this.#folder, name, options);
    try {
      this.#remove(name);
    } finally {
      lock.close();
    }
  }

  close(): void {
    for (const { index } of this.#openCollections.values()) index.close();
    this.#openCollections.clear();
  }

  #openDraft(name: string, state: CollectionState, rebuilds: boolean, lock: CollectionLock): Draft {
    const generation = rebuilds ? state.generation + 1 : state.generation;
    const indexPath = this.#indexPath(name, "index", generation);
    if (rebuilds) Database.remove(indexPath);
    else if (!existsSync(indexPath))
      throw new WarcsmithError("index-unusable", `the index ${indexPath} is missing; ${REINDEX_REMEDY}`);
    const scratch = join(this.#folder, name, "scratch");
    rmSync(scratch, { recursive: true, force: true });
    mkdirSync(scratch);
    const files = new LocalFileStore(join(this.#folder, name));
    const index = new SqliteIndex(indexPath, "write");

    const finish = async (): Promise<void> => {
      if (!state.complete && (await files.list()).length === 0) {
        index.close();
        this.#remove(name);
        return;
      }
      index.checkpoint();
      if (!state.complete || rebuilds)
        await writeStoredJson(this.#statePath(name), { generation, complete: true });
      if (rebuilds) {
        Database.remove(this.#indexPath(name, "index", state.generation));
        Database.remove(this.#indexPath(name, "text", state.generation));
      }
    };
    const close = async (): Promise<void> => {
      index.close();
      rmSync(scratch, { recursive: true, force: true });
      lock.close();
    };
    return { files, index, scratch, isNew: !state.complete, finish, close };
  }

  #statePath(name: string): string {
    // A server calls this for each request, and `join` is slower.
    return `${this.#folder}/${name}/${STATE_FILE}`;
  }

  #indexPath(name: string, kind: "index" | "text", generation: number): string {
    return join(this.#folder, name, `${kind}-${generation}.sqlite`);
  }

  #readState(name: string): CollectionState | undefined {
    const path = this.#statePath(name);
    return existsSync(path) ? parseStoredJson<CollectionState>(readFileSync(path, "utf8"), path) : undefined;
  }

  /**
   * Clears and returns the path where a collection is while it is made or removed. It is renamed from or to there, so
   * the store has it either whole or not at all.
   */
  #clearStagingPath(name: string): string {
    const path = join(this.#folder, WORK_FOLDER, `${name}.aside`);
    rmSync(path, { recursive: true, force: true });
    return path;
  }

  async #create(name: string): Promise<CollectionState> {
    const folder = join(this.#folder, name);
    if (existsSync(folder)) {
      const message = `${folder} exists and is not a collection; choose another name or store`;
      throw new WarcsmithError("store-unusable", message);
    }
    const staging = this.#clearStagingPath(name);
    const state = { generation: 1, complete: false };
    for (const part of ["files", "ledger"]) mkdirSync(join(staging, part), { recursive: true });
    const index = new SqliteIndex(join(staging, `index-${state.generation}.sqlite`), "write");
    index.checkpoint();
    index.close();
    await writeStoredJson(join(staging, STATE_FILE), state);
    renameSync(staging, folder);
    return state;
  }

  #remove(name: string): void {
    const staging = this.#clearStagingPath(name);
    renameSync(join(this.#folder, name), staging);
    rmSync(staging, { recursive: true, force: true });
  }
}
