// Keeps collections as folders on a local disk. docs/store.md has the layout.
import { existsSync, mkdirSync, readdirSync, type Stats, statSync } from "node:fs";
import { resolve } from "node:path";
import { systemReason, WarcsmithError } from "../../message/error.js";
import type {
  CollectionParts,
  Draft,
  DraftOptions,
  FileStore,
  StoreBackend,
  TextIndexEdit,
} from "../backend.js";
import { REINDEX_REMEDY } from "../stored-format.js";
import { CollectionFolder, type CollectionState, STATE_FILE, textGenerationOf } from "./collection-folder.js";
import { LocalFileStore } from "./file-store.js";
import { type CollectionLock, lockCollection } from "./lock.js";
import { SqliteIndex } from "./sqlite-index.js";

interface OpenLocalCollection extends CollectionParts {
  /** Identifies the `collection.json` from which it was opened. */
  readonly stateStamp: string;
  readonly index: SqliteIndex;
}

/** How long requests that are under way may still use an index that has been replaced. */
const GRACE_MS = 60_000;

export class LocalBackend implements StoreBackend {
  readonly #folder: string;
  readonly #openCollections = new Map<string, OpenLocalCollection>();

  constructor(folder: string) {
    this.#folder = resolve(folder);
    let stats: Stats | undefined;
    try {
      stats = statSync(this.#folder);
    } catch (cause) {
      // The first ingest makes a folder that does not exist.
      if ((cause as NodeJS.ErrnoException).code === "ENOENT") return;
      throw new WarcsmithError("store-unusable", `cannot use the store ${folder}: ${systemReason(cause)}`, {
        cause,
      });
    }
    if (!stats.isDirectory())
      throw new WarcsmithError("store-unusable", `the store ${folder} is not a folder`);
  }

  async names(): Promise<string[]> {
    if (!existsSync(this.#folder)) return [];
    return readdirSync(this.#folder)
      .filter((name) => !name.startsWith(".") && existsSync(this.#statePath(name)))
      .sort();
  }

  async files(name: string): Promise<FileStore> {
    const folder = new CollectionFolder(this.#folder, name);
    // This refuses a collection of a newer format.
    folder.readState();
    return new LocalFileStore(folder.path);
  }

  async open(name: string): Promise<CollectionParts | undefined> {
    const stats = statSync(this.#statePath(name), { throwIfNoEntry: false });
    const stateStamp = stats && `${stats.ino}@${stats.mtimeMs}`;
    const previous = this.#openCollections.get(name);
    if (previous?.stateStamp === stateStamp) return previous;
    this.#openCollections.delete(name);
    if (previous) setTimeout(() => previous.index.close(), GRACE_MS).unref();
    if (!stateStamp) return undefined;

    const folder = new CollectionFolder(this.#folder, name);
    const state = folder.readState()!;
    const textPath = folder.textPath(state);
    const collection: OpenLocalCollection = {
      stateStamp,
      index: new SqliteIndex(folder.indexPath(state), "read"),
      files: new LocalFileStore(folder.path),
      hasText: () => existsSync(textPath),
      textPath: async () => (existsSync(textPath) ? textPath : undefined),
    };
    this.#openCollections.set(name, collection);
    return collection;
  }

  async edit(name: string, workId: string, options: DraftOptions): Promise<Draft> {
    const lock = await lockCollection(this.#folder, name, options);
    try {
      const folder = new CollectionFolder(this.#folder, name);
      const state = folder.readState() ?? (await folder.create());
      return openDraft(folder, state, workId, options, lock);
    } catch (error) {
      lock.close();
      throw error;
    }
  }

  editText(name: string, options: DraftOptions, edit: TextIndexEdit): Promise<void> {
    return this.#whileLocked(name, options, async (folder) => {
      const parts = await this.open(name);
      if (!parts) return;
      const state = folder.readState()!;
      const next = options.rebuild ? { ...state, textGeneration: textGenerationOf(state) + 1 } : state;
      folder.tidy();
      try {
        await edit(folder.textPath(next), parts);
        if (options.rebuild) await folder.writeState(next);
      } finally {
        folder.tidy();
      }
    });
  }

  async finishWork(name: string, workId: string, options: DraftOptions): Promise<void> {
    // Each draft has tidied the folder, so usually there is no need to wait for the lock again.
    if (!new CollectionFolder(this.#folder, name).readState()?.unfinished?.includes(workId)) return;
    await this.#whileLocked(name, options, async (folder) => {
      const state = folder.readState();
      const unfinished = state?.unfinished?.filter((id) => id !== workId);
      if (state) await folder.writeState({ ...state, unfinished });
    });
  }

  async hasLeftovers(name: string): Promise<boolean> {
    return new CollectionFolder(this.#folder, name).hasLeftovers();
  }

  drop(name: string, options: DraftOptions): Promise<void> {
    return this.#whileLocked(name, options, async (folder) => folder.remove());
  }

  close(): void {
    for (const { index } of this.#openCollections.values()) index.close();
    this.#openCollections.clear();
  }

  async #whileLocked(
    name: string,
    options: DraftOptions,
    work: (folder: CollectionFolder) => Promise<void>,
  ): Promise<void> {
    const lock = await lockCollection(this.#folder, name, options);
    try {
      await work(new CollectionFolder(this.#folder, name));
    } finally {
      lock.close();
    }
  }

  #statePath(name: string): string {
    // A server calls this for each request, and `join` is slower.
    return `${this.#folder}/${name}/${STATE_FILE}`;
  }
}

function openDraft(
  folder: CollectionFolder,
  state: CollectionState,
  workId: string,
  { rebuild, dropsText }: DraftOptions,
  lock: CollectionLock,
): Draft {
  folder.tidy();
  const generation = rebuild ? state.generation + 1 : state.generation;
  const textGeneration = textGenerationOf(state) + (dropsText ? 1 : 0);
  const indexPath = folder.indexPath({ ...state, generation });
  if (!rebuild && !existsSync(indexPath))
    throw new WarcsmithError("index-unusable", `the index ${indexPath} is missing; ${REINDEX_REMEDY}`);
  const index = new SqliteIndex(indexPath, "write");
  const files = new LocalFileStore(folder.path);
  mkdirSync(folder.scratchPath);
  let unfinished = state.unfinished ?? [];
  const isResumed = unfinished.includes(workId);

  const markUnfinished = async (): Promise<void> => {
    if (isResumed) return;
    unfinished = [...unfinished, workId];
    await folder.writeState({ ...state, unfinished });
  };
  const finish = async (): Promise<void> => {
    index.close();
    if (!state.complete && (await files.list()).length === 0) folder.remove();
    else if (!state.complete || rebuild)
      await folder.writeState({ generation, textGeneration, complete: true, unfinished });
  };
  const close = async (): Promise<void> => {
    try {
      index.close();
      folder.tidy();
    } finally {
      lock.close();
    }
  };
  return {
    files,
    index,
    scratch: folder.scratchPath,
    isNew: !state.complete,
    isResumed,
    markUnfinished,
    finish,
    close,
  };
}
