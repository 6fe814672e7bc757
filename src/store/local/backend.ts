import { existsSync, mkdirSync, readdirSync, readFileSync, renameSync, rmSync, statSync } from "node:fs";
import { join, resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { Database } from "../../storage/sqlite/database.js";
import { messageOf, systemReason } from "../../message/error.js";
import {
  type CollectionParts,
  type Draft,
  type DraftOptions,
  type FileStore,
  parseStored,
  type StoreBackend,
} from "../backend.js";
import { writeStored } from "./json-file.js";
import { LocalFileStore } from "./file-store.js";
import { SqliteIndex } from "./sqlite-index.js";

/** What `collection.json` holds. */
interface State {
  /** Names the index files. A rebuilt index is a new file, so that servers can go on reading the old one. */
  readonly generation: number;
  /** Whether an ingest has come to its end. */
  readonly complete: boolean;
}

const STATE = "collection.json";
/** How long requests that are under way may still use an index that has been replaced. */
const GRACE_MS = 60_000;

/** Collections as folders. docs/store.md has the layout. */
export class LocalBackend implements StoreBackend {
  readonly location: string;
  readonly #open = new Map<string, CollectionParts & { version: string; index: SqliteIndex }>();

  constructor(folder: string) {
    this.location = resolve(folder);
    if (statSync(this.location, { throwIfNoEntry: false })?.isDirectory() === false)
      throw new Error(`the store ${folder} is not a folder`);
  }

  async names(): Promise<string[]> {
    if (!existsSync(this.location)) return [];
    return readdirSync(this.location)
      .filter((name) => name[0] !== "." && existsSync(join(this.location, name, STATE)))
      .sort();
  }

  async files(name: string): Promise<FileStore> {
    this.#state(name);
    return new LocalFileStore(join(this.location, name));
  }

  async open(name: string): Promise<CollectionParts | undefined> {
    const stats = statSync(`${this.location}/${name}/${STATE}`, { throwIfNoEntry: false });
    const version = stats && `${stats.ino}@${stats.mtimeMs}`;
    const known = this.#open.get(name);
    if (known?.version === version) return known;
    this.#open.delete(name);
    if (known) setTimeout(() => known.index.close(), GRACE_MS).unref();
    if (!version) return undefined;
    const { generation } = this.#state(name)!;
    const text = this.#indexPath(name, generation, "text");
    const parts = {
      version,
      index: new SqliteIndex(this.#indexPath(name, generation), "read"),
      files: new LocalFileStore(join(this.location, name)),
      hasText: (): boolean => existsSync(text),
      textPath: async (): Promise<string | undefined> => (existsSync(text) ? text : undefined),
    };
    this.#open.set(name, parts);
    return parts;
  }

  async edit(name: string, options: DraftOptions): Promise<Draft> {
    const folder = join(this.location, name);
    const scratch = join(folder, "scratch");
    const lock = await this.#lock(name, options);
    try {
      const before = this.#state(name);
      if (!before && existsSync(folder))
        throw new Error(`${folder} exists and is not a collection; choose another name or store`);
      const state = before ?? (await this.#create(name));
      const generation = state.generation + (options.rebuild ? 1 : 0);
      const path = this.#indexPath(name, generation);
      if (options.rebuild) Database.remove(path);
      else if (!existsSync(path))
        throw new Error(`the index ${path} is missing; warcsmith reindex rebuilds it`);
      rmSync(scratch, { recursive: true, force: true });
      mkdirSync(scratch);
      const files = new LocalFileStore(folder);
      const index = new SqliteIndex(path, "write");
      return {
        files,
        index,
        scratch,
        isNew: !state.complete,
        finish: async () => {
          if (!state.complete && (await files.list()).length === 0) {
            index.close();
            return this.#remove(name);
          }
          if (!state.complete || options.rebuild)
            await writeStored(join(folder, STATE), { generation, complete: true });
          for (const kind of options.rebuild ? ["index", "text"] : [])
            Database.remove(this.#indexPath(name, state.generation, kind));
          return undefined;
        },
        async close() {
          index.close();
          rmSync(scratch, { recursive: true, force: true });
          lock.close();
        },
      };
    } catch (error) {
      lock.close();
      throw error;
    }
  }

  async editText(
    name: string,
    options: DraftOptions,
    work: (path: string, parts: CollectionParts) => Promise<boolean>,
  ): Promise<void> {
    const lock = await this.#lock(name, options);
    try {
      const parts = await this.open(name);
      if (parts) await work(this.#indexPath(name, this.#state(name)!.generation, "text"), parts);
    } finally {
      lock.close();
    }
  }

  async drop(name: string, options: DraftOptions): Promise<void> {
    const lock = await this.#lock(name, options);
    try {
      this.#remove(name);
    } finally {
      lock.close();
    }
  }

  close(): void {
    for (const { index } of this.#open.values()) index.close();
    this.#open.clear();
  }

  #indexPath(name: string, generation: number, kind = "index"): string {
    return join(this.location, name, `${kind}-${generation}.sqlite`);
  }

  #state(name: string): State | undefined {
    const path = join(this.location, name, STATE);
    return existsSync(path) ? parseStored<State>(readFileSync(path, "utf8"), path) : undefined;
  }

  /** Where a collection is while it is made or removed, so that it is there either whole or not at all. */
  #aside(name: string): string {
    const path = join(this.location, ".work", `${name}.aside`);
    rmSync(path, { recursive: true, force: true });
    return path;
  }

  async #create(name: string): Promise<State> {
    const aside = this.#aside(name);
    const state = { generation: 1, complete: false };
    for (const part of ["files", "ledger"]) mkdirSync(join(aside, part), { recursive: true });
    new SqliteIndex(join(aside, "index-1.sqlite"), "write").close();
    await writeStored(join(aside, STATE), state);
    renameSync(aside, join(this.location, name));
    return state;
  }

  #remove(name: string): void {
    renameSync(join(this.location, name), this.#aside(name));
    this.#aside(name);
  }

  /** SQLite's locks are portable, and the system lets go of them when their process dies. */
  async #lock(name: string, { onWait, signal }: DraftOptions): Promise<Database> {
    let lock: Database;
    try {
      mkdirSync(join(this.location, ".work"), { recursive: true });
      lock = new Database(join(this.location, ".work", `${name}.lock`));
    } catch (cause) {
      throw new Error(`cannot write to the store ${this.location}: ${systemReason(cause)}`, { cause });
    }
    for (let waited = false; ; waited = true) {
      try {
        lock.exec("BEGIN EXCLUSIVE");
        return lock;
      } catch (error) {
        if (messageOf(error).includes("locked") && !signal?.aborted) {
          if (!waited) onWait?.();
          await sleep(100);
          continue;
        }
        lock.close();
        signal?.throwIfAborted();
        throw error;
      }
    }
  }
}
