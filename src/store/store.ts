// The public interface to a store of collections, whichever backend holds it.
import { mkdtempSync, rmSync } from "node:fs";
import { homedir, tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { OptionError, WarcsmithError } from "../message/error.js";
import { quote } from "../message/problem.js";
import { expandS3Prefixes } from "../read/node/folders.js";
import type { Sources, WarcSource } from "../storage/node/open.js";
import { isS3Url } from "../storage/s3/address.js";
import { type Draft, type DraftOptions, isCollectionName, type StoreBackend } from "./backend.js";
import { Collection, type CollectionSummary } from "./collection.js";
import { Ingest } from "./ingest.js";
import { LocalBackend } from "./local/backend.js";
import type { IndexOptions, Ingested, IngestOptions, StoreReadOptions } from "./options.js";
import { rebuildIndex } from "./reindex.js";
import { type Verified, verifyFiles } from "./verify.js";

/** How many collections an error names when the one that was asked for does not exist. */
const MAX_SUGGESTED_NAMES = 20;
/** How many characters of a file's name or path an error quotes. */
const MAX_QUOTED_PATH = 300;

function defaultLocation(): string {
  const { WARCSMITH_STORE, WARCSMITH_HOME, XDG_DATA_HOME, LOCALAPPDATA } = process.env;
  if (WARCSMITH_STORE) return WARCSMITH_STORE;
  if (WARCSMITH_HOME) return join(WARCSMITH_HOME, "store");
  return join(XDG_DATA_HOME || LOCALAPPDATA || join(homedir(), ".local", "share"), "warcsmith");
}

/** Opens a store of collections. The location is a folder, which the first ingest makes, or `s3://BUCKET/PREFIX`. */
export function openStore(location: string = defaultLocation()): Store {
  if (!isS3Url(location)) return new Store(resolve(location), new LocalBackend(location));
  const backend = import("./s3/backend.js").then(({ S3Backend }) => new S3Backend(location));
  return new Store(location, backend);
}

/** Makes a store that is removed when it is closed, or when the process ends. */
export function temporaryStore(): Store {
  const folder = mkdtempSync(join(tmpdir(), "warcsmith-"));
  const remove = (): void => {
    process.off("exit", remove);
    rmSync(folder, { recursive: true, force: true });
  };
  process.on("exit", remove);
  return new Store(folder, new LocalBackend(folder), remove);
}

/** A set of named collections of archive files. Any number of processes may use one store at once. */
export class Store {
  /** The store's absolute path or S3 URL. */
  readonly location: string;
  /** It is a promise because the S3 backend is loaded only when it is needed. */
  readonly #backend: Promise<StoreBackend>;
  /** The same backend once it is loaded, for `close`, which cannot wait. */
  #loadedBackend: StoreBackend | undefined;
  readonly #onClose: (() => void) | undefined;

  /** @internal */
  constructor(location: string, backend: StoreBackend | Promise<StoreBackend>, onClose?: () => void) {
    this.location = location;
    this.#loadedBackend = backend instanceof Promise ? undefined : backend;
    this.#backend = Promise.resolve(backend).then((loaded) => {
      this.#loadedBackend = loaded;
      return loaded;
    });
    this.#onClose = onClose;
  }

  /** Lists the names of the collections, in order. */
  async names(): Promise<string[]> {
    const backend = await this.#backend;
    return backend.names();
  }

  /** Returns a collection as it is now, or `undefined` if there is none of that name. */
  async find(name: string): Promise<Collection | undefined> {
    if (!isCollectionName(name)) return undefined;
    const backend = await this.#backend;
    const parts = await backend.open(name);
    return parts && new Collection(name, parts);
  }

  /** Returns a collection as it is now, and throws `no-such-collection` if there is none of that name. */
  async collection(name: string): Promise<Collection> {
    await this.#requireCollection(name);
    return (await this.find(name))!;
  }

  /** Adds WARC, ARC and WACZ files to a collection. Each file is added whole or not at all, and only once. */
  async ingest(name: string, sources: Sources, options: IngestOptions = {}): Promise<Ingested[]> {
    await this.#checkNewName(name);
    const files = await expandS3Prefixes(sources);
    if (options.inPlace && isS3Url(this.location) && !files.every(isS3Url)) {
      throw new OptionError(
        "a store in S3 can index in place only what is in S3, where all its servers can read it",
      );
    }
    if (options.mode === "append") await this.#requireCollection(name);
    const results = await this.#edit(name, options, (draft) => ingestInto(draft, name, files, options));
    const hasReplaced = results.some(({ outcome }) => outcome === "replaced");
    if (results.length > 0 && (options.text !== false || hasReplaced)) await this.#updateText(name, options);
    return results;
  }

  /** Rebuilds a collection's indexes from its files. Servers use the old capture index until the new one is complete. */
  async reindex(name: string, options: IndexOptions = {}): Promise<CollectionSummary> {
    await this.#requireCollection(name);
    await this.#edit(name, { ...options, rebuild: true }, (draft) => rebuildIndex(draft, options));
    await this.#updateText(name, options);
    const collection = await this.collection(name);
    return collection.summary();
  }

  /** Adds to a collection's text index the files that it lacks. */
  async indexText(name: string, options: StoreReadOptions = {}): Promise<void> {
    await this.#requireCollection(name);
    await this.#updateText(name, { ...options, text: true });
  }

  /** Checks every file of a collection against its checksum. */
  async verify(name: string, options: StoreReadOptions = {}): Promise<Verified> {
    await this.#requireCollection(name);
    const backend = await this.#backend;
    const files = await backend.files(name);
    return verifyFiles(name, files, async () => (await this.collection(name)).index, options);
  }

  /** Removes a collection and the copies in it. Files that were indexed in place stay. */
  async drop(name: string, options: Pick<DraftOptions, "onWait" | "signal"> = {}): Promise<void> {
    const backend = await this.#backend;
    const hasLeftovers = isCollectionName(name) && (await backend.hasLeftovers?.(name).catch(() => false));
    if (!hasLeftovers) await this.#requireCollection(name);
    await backend.drop(name, options);
  }

  /** Takes one file out of a collection. `file` is its name there, or the path at which it was indexed. */
  async dropFile(
    name: string,
    file: string,
    options: Pick<DraftOptions, "onWait" | "signal"> = {},
  ): Promise<void> {
    await this.#requireCollection(name);
    await this.#edit(name, options, async ({ files, index }) => {
      const locations = [file, resolve(file)];
      const ledger = await files.list();
      const found = ledger.find((stored) => stored.name === file || locations.includes(files.locate(stored)));
      if (!found) {
        const message = `the collection ${name} has no file ${quote(file, MAX_QUOTED_PATH)}`;
        throw new WarcsmithError("no-such-file", message);
      }
      await index.remove(found.name);
      await files.remove(found.name);
    });
    await this.#updateText(name, { ...options, text: false });
  }

  /** Closes the store's open indexes. Its collections cannot be used afterwards. */
  close(): void {
    this.#loadedBackend?.close();
    this.#onClose?.();
  }

  async #checkNewName(name: string): Promise<void> {
    if (!isCollectionName(name)) {
      const rule =
        "1 to 64 letters, digits, dots, hyphens and underscores, with a letter or digit at each end";
      throw new OptionError(`a collection's name is ${rule}, not ${quote(name)}`);
    }
    // Some file systems ignore case, and would give both collections one folder.
    const names = await this.names();
    const similar = names.find((other) => other !== name && other.toLowerCase() === name.toLowerCase());
    if (similar)
      throw new OptionError(`the name ${name} differs from the collection ${similar} only in letter case`);
  }

  async #requireCollection(name: string): Promise<void> {
    const names = await this.names();
    if (names.includes(name)) return;
    const hint =
      names.length > 0
        ? `it has ${names.slice(0, MAX_SUGGESTED_NAMES).join(", ")}`
        : "warcsmith ingest makes one";
    const message = `there is no collection ${quote(name)} in ${this.location}; ${hint}`;
    throw new WarcsmithError("no-such-collection", message);
  }

  /** With `text: false` nothing is added, but files that have left the collection still leave its text index. */
  async #updateText(name: string, options: IndexOptions): Promise<void> {
    const backend = await this.#backend;
    const addsFiles = options.text !== false;
    if (addsFiles) options.onText?.();
    else if (!(await backend.open(name))?.hasText()) return;
    const { updateText } = await import("./text/update.js");
    await backend.editText(name, options, (path, parts) =>
      updateText(path, new Collection(name, parts), addsFiles, options),
    );
  }

  /** Opens a collection for changes, and commits them if `change` succeeds. */
  async #edit<T>(name: string, options: DraftOptions, change: (draft: Draft) => Promise<T>): Promise<T> {
    const backend = await this.#backend;
    const draft = await backend.edit(name, options);
    try {
      const result = await change(draft);
      await draft.finish();
      return result;
    } finally {
      await draft.close();
    }
  }
}

async function ingestInto(
  draft: Draft,
  name: string,
  sources: readonly WarcSource[],
  options: IngestOptions,
): Promise<Ingested[]> {
  if (options.mode === "create" && !draft.isNew)
    throw new WarcsmithError("collection-exists", `the collection ${name} exists already`);
  const ingest = new Ingest(draft, options);
  try {
    await ingest.run(sources);
  } catch (error) {
    // Finishing removes a new collection that got no file.
    if (ingest.results.length === 0 && (await draft.files.list()).length === 0) await draft.finish();
    throw error;
  }
  return ingest.results;
}
