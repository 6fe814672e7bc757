import { mkdtempSync, rmSync } from "node:fs";
import { homedir, tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { expanded } from "../read/node/folders.js";
import type { Sources } from "../storage/node/open.js";
import { isS3Url } from "../storage/s3/address.js";
import { quote } from "../message/problem.js";
import { OptionError } from "../message/error.js";
import { type Draft, type DraftOptions, isCollectionName, type StoreBackend } from "./backend.js";
import { Collection, type CollectionSummary } from "./collection.js";
import {
  Ingest,
  type Ingested,
  type IndexOptions,
  type IngestOptions,
  type StoreReadOptions,
} from "./ingest.js";
import { LocalBackend } from "./local/backend.js";
import { rebuildIndex, type Verified, verifyFiles } from "./upkeep.js";

export function defaultStore(): string {
  const { WARCSMITH_STORE, WARCSMITH_HOME, XDG_DATA_HOME, LOCALAPPDATA } = process.env;
  if (WARCSMITH_STORE || WARCSMITH_HOME) return WARCSMITH_STORE || join(WARCSMITH_HOME!, "store");
  return join(XDG_DATA_HOME || LOCALAPPDATA || join(homedir(), ".local", "share"), "warcsmith");
}

/** Opens a store of collections: a folder, which the first ingest makes, or `s3://BUCKET/PREFIX`. */
export function openStore(location: string = defaultStore()): Store {
  if (!isS3Url(location)) return new Store(resolve(location), new LocalBackend(location));
  return new Store(
    location,
    import("./s3/backend.js").then(({ S3Backend }) => new S3Backend(location)),
  );
}

/** A store that is removed when it is closed, or when the process ends. */
export function temporaryStore(): Store {
  const folder = mkdtempSync(join(tmpdir(), "warcsmith-"));
  const remove = (): void => {
    process.off("exit", remove);
    rmSync(folder, { recursive: true, force: true });
  };
  process.on("exit", remove);
  return new Store(folder, new LocalBackend(folder), remove);
}

/** Named collections of archive files. Any number of processes may use one store at once. */
export class Store {
  readonly location: string;
  readonly #backend: Promise<StoreBackend>;
  #opened: StoreBackend | undefined;
  readonly #onClose: (() => void) | undefined;

  /** @internal */
  constructor(location: string, backend: StoreBackend | Promise<StoreBackend>, onClose?: () => void) {
    this.location = location;
    this.#opened = backend instanceof Promise ? undefined : backend;
    this.#backend = Promise.resolve(backend).then((opened) => (this.#opened = opened));
    this.#onClose = onClose;
  }

  async names(): Promise<string[]> {
    return (await this.#backend).names();
  }

  /** The collection as it is now, or `undefined` if there is none of that name. */
  async find(name: string): Promise<Collection | undefined> {
    const parts = isCollectionName(name) ? await (await this.#backend).open(name) : undefined;
    return parts && new Collection(name, parts);
  }

  /** The same, but it throws if there is none. */
  async collection(name: string): Promise<Collection> {
    await this.#require(name);
    return (await this.find(name))!;
  }

  /** Adds WARC, ARC and WACZ files to a collection. Each is added whole or not at all, and only once. */
  async ingest(name: string, sources: Sources, options: IngestOptions = {}): Promise<Ingested[]> {
    if (!isCollectionName(name)) {
      const rule =
        "1 to 64 letters, digits, dots, hyphens and underscores, with a letter or digit at each end";
      throw new OptionError(`a collection's name is ${rule}, not ${quote(name)}`);
    }
    const twin = (await this.names()).find(
      (other) => other !== name && other.toLowerCase() === name.toLowerCase(),
    );
    if (twin)
      throw new OptionError(`the name ${name} differs from the collection ${twin} only in letter case`);
    const all = await expanded(sources);
    if (options.inPlace && isS3Url(this.location) && !all.every(isS3Url))
      throw new OptionError(
        "a store in S3 can index in place only what is in S3, where all its servers can read it",
      );
    if (options.mode === "append") await this.#require(name);
    const done = await this.#edit(name, options, async (draft) => {
      if (options.mode === "create" && !draft.isNew) throw new Error(`the collection ${name} exists already`);
      const ingest = new Ingest(draft, options);
      try {
        await ingest.run(all);
      } catch (error) {
        if (ingest.done.length === 0 && (await draft.files.list()).length === 0) await draft.finish();
        throw error;
      }
      return ingest.done;
    });
    if (done.length > 0)
      await this.#updateText(
        name,
        options,
        done.some(({ outcome }) => outcome === "replaced"),
      );
    return done;
  }

  /** Makes the indexes anew from the files. Servers use the old capture index until the new one is complete. */
  async reindex(name: string, options: IndexOptions = {}): Promise<CollectionSummary> {
    await this.#require(name);
    await this.#edit(name, { ...options, rebuild: true }, (draft) => rebuildIndex(draft, options));
    await this.#updateText(name, options);
    return (await this.collection(name)).summary();
  }

  /** Adds to the text index the files that it lacks. */
  async indexText(name: string, options: StoreReadOptions = {}): Promise<void> {
    await this.#require(name);
    await this.#updateText(name, { ...options, text: true });
  }

  /** Checks every file against its checksum. */
  async verify(name: string, options: StoreReadOptions = {}): Promise<Verified> {
    await this.#require(name);
    return verifyFiles(
      name,
      await (await this.#backend).files(name),
      async () => (await this.collection(name)).index,
      options,
    );
  }

  /** Removes a collection and the copies in it. Files that were indexed in place stay. */
  async drop(name: string, options: Pick<DraftOptions, "onWait" | "signal"> = {}): Promise<void> {
    const backend = await this.#backend;
    if (!(isCollectionName(name) && (await backend.hasRemains?.(name).catch(() => false))))
      await this.#require(name);
    await backend.drop(name, options);
  }

  /** Takes one file out of a collection, by the name that it has there or the path at which it was indexed. */
  async dropFile(
    name: string,
    file: string,
    options: Pick<DraftOptions, "onWait" | "signal"> = {},
  ): Promise<void> {
    await this.#require(name);
    await this.#edit(name, options, async ({ files, index }) => {
      const found = (await files.list()).find(
        (one) => one.name === file || [file, resolve(file)].includes(files.locate(one)),
      );
      if (!found) throw new Error(`the collection ${name} has no file ${quote(file, 300)}`);
      await index.remove(found.name);
      await files.remove(found.name);
    });
    await this.#updateText(name, { ...options, text: false });
  }

  close(): void {
    this.#opened?.close();
    this.#onClose?.();
  }

  async #require(name: string): Promise<void> {
    const names = await this.names();
    if (names.includes(name)) return;
    const others =
      names.length > 0 ? `it has ${names.slice(0, 20).join(", ")}` : "warcsmith ingest makes one";
    throw new Error(`there is no collection ${quote(name)} in ${this.location}; ${others}`);
  }

  /** Even without `text`, what was removed must leave the text index. */
  async #updateText(name: string, options: IndexOptions, hasRemoved = true): Promise<void> {
    const adds = options.text !== false;
    if (!adds && (!hasRemoved || !(await (await this.#backend).open(name))?.hasText())) return;
    if (adds) options.onText?.();
    const { updateText } = await import("./text/update.js");
    await (
      await this.#backend
    ).editText(name, options, (path, parts) => updateText(path, new Collection(name, parts), adds, options));
  }

  async #edit<T>(name: string, options: DraftOptions, work: (draft: Draft) => Promise<T>): Promise<T> {
    const draft = await (await this.#backend).edit(name, options);
    try {
      const result = await work(draft);
      await draft.finish();
      return result;
    } finally {
      await draft.close();
    }
  }
}
