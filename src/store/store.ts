// The public interface to a store of collections, whichever backend holds it.
import { rmSync } from "node:fs";
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { OptionError, WarcsmithError } from "../message/error.js";
import { quote } from "../message/problem.js";
import { expandS3Prefixes } from "../read/node/folders.js";
import type { Sources, WarcSource } from "../storage/node/open.js";
import { isS3Url } from "../storage/s3/address.js";
import { type Draft, type DraftOptions, isCollectionName, type StoreBackend } from "./backend.js";
import { Collection, type CollectionSummary } from "./collection.js";
import { namesInLedger, refuseIfNeeded, removeFiles, removeOutdated } from "./drop-files.js";
import { asLocation, conversionsRefused, refuseCopies } from "./in-place.js";
import { Ingest } from "./ingest.js";
import { LocalBackend } from "./local/backend.js";
import type {
  DropFileOptions,
  IndexOptions,
  Ingested,
  IngestOptions,
  ReindexOptions,
  StoreReadOptions,
} from "./options.js";
import { rebuildIndex, rebuildText } from "./reindex.js";
import { type Verified, verifyCollection } from "./verify.js";
import { workIdOf } from "./work-id.js";
import { makeTemporaryFolder } from "../storage/node/temporary-folder.js";

/** How many collections an error names when the one that was asked for does not exist. */
const MAX_SUGGESTED_NAMES = 20;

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
  const folder = makeTemporaryFolder();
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
    const files = (await expandS3Prefixes(sources)).map(asLocation);
    if (options.inPlace && isS3Url(this.location) && !files.every(isS3Url)) {
      throw new OptionError(
        "a store in S3 can index in place only what is in S3, where all its servers can read it",
      );
    }
    if (options.inPlace && options.inPlace !== "if-possible") refuseCopies(files);
    if (options.mode === "append") await this.#requireCollection(name);
    const workId = workIdOf("ingest", files);
    const ingest = await this.#edit(name, workId, options, (draft) =>
      ingestInto(draft, name, files, options),
    );
    const refusal = await this.#replaceOutdated(name, workId, ingest, options);
    const mayHaveRemoved = ingest.replacements.length > 0 || ingest.isResumed;
    if (ingest.results.length > 0 && (options.text !== false || mayHaveRemoved))
      await this.#updateText(name, options);
    // The work stays unfinished, so that a run which allows copies can complete it, even with the mode `create`.
    if (ingest.refused.length > 0) throw conversionsRefused(ingest.refused);
    await this.#finishWork(name, workId, options);
    if (refusal) throw refusal;
    return ingest.results;
  }

  /**
   * Rebuilds a collection's indexes from its files. Servers use each old index until the new one is complete. If a file
   * cannot be read, the old index is kept, and this throws.
   */
  async reindex(name: string, options: ReindexOptions = {}): Promise<CollectionSummary> {
    await this.#requireCollection(name);
    const workId = workIdOf("reindex");
    const dropsText = options.text === false;
    const rebuilding = { ...options, rebuild: true, dropsText };
    await this.#edit(name, workId, rebuilding, (draft) => rebuildIndex(draft, options));
    if (!dropsText) {
      options.onText?.();
      const backend = await this.#backend;
      await backend.editText(name, rebuilding, (path, parts) =>
        rebuildText(path, new Collection(name, parts), options),
      );
    }
    await this.#finishWork(name, workId, options);
    const collection = await this.collection(name);
    return collection.summary();
  }

  /** Adds to a collection's text index the files that it lacks. */
  async indexText(name: string, options: StoreReadOptions = {}): Promise<void> {
    await this.#requireCollection(name);
    await this.#updateText(name, { ...options, text: true });
    await this.#finishWork(name, workIdOf("reindex"), options);
  }

  /** Checks every file of a collection against its checksum, and that every revisit has its original. */
  async verify(name: string, options: StoreReadOptions = {}): Promise<Verified> {
    await this.#requireCollection(name);
    const backend = await this.#backend;
    const files = await backend.files(name);
    return verifyCollection(name, files, () => this.collection(name), options);
  }

  /** Removes a collection and the copies in it. Files that were indexed in place stay. */
  async drop(name: string, options: Pick<DraftOptions, "onWait" | "signal"> = {}): Promise<void> {
    const backend = await this.#backend;
    const exists = (await this.names()).includes(name);
    const hasLeftovers = !exists && isCollectionName(name) && (await backend.hasLeftovers(name));
    if (!hasLeftovers) await this.#requireCollection(name);
    await backend.drop(name, options);
  }

  /**
   * Takes one file, or several, out of a collection. Each is given by its name there, or by the path at which it was
   * indexed. If the files that stay need their records, nothing is dropped, and this throws `originals-needed`.
   */
  async dropFile(
    name: string,
    files: string | readonly string[],
    options: DropFileOptions = {},
  ): Promise<void> {
    await this.#requireCollection(name);
    const namesOrPaths = [files].flat();
    const workId = workIdOf("drop", namesOrPaths);
    await this.#edit(name, workId, options, async (draft) => {
      const names = await namesInLedger(draft, name, namesOrPaths);
      if (!options.force && names.length > 0)
        await refuseIfNeeded(await this.collection(name), names, options.signal);
      await draft.markUnfinished();
      await removeFiles(draft, names);
    });
    await this.#updateText(name, { ...options, text: false });
    await this.#finishWork(name, workId, options);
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

  /** Takes out the files that an ingest has outdated. It returns an error if other files need any of them. */
  async #replaceOutdated(
    name: string,
    workId: string,
    ingest: Ingest,
    options: IngestOptions,
  ): Promise<WarcsmithError | undefined> {
    if (ingest.replacements.length === 0) return undefined;
    const { onWait, signal } = options;
    const refusals = await this.#edit(name, workId, { onWait, signal }, async (draft) =>
      removeOutdated(draft, await this.collection(name), ingest.replacements, signal),
    );
    for (const replacement of ingest.replacements) {
      const { result } = replacement;
      ingest.report(refusals.has(replacement) ? result : { ...result, outcome: "replaced" });
    }
    return refusals.size > 0
      ? new WarcsmithError("originals-needed", [...refusals.values()].join("; "))
      : undefined;
  }

  async #finishWork(name: string, workId: string, options: DraftOptions): Promise<void> {
    const backend = await this.#backend;
    await backend.finishWork(name, workId, options);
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
  async #edit<T>(
    name: string,
    workId: string,
    options: DraftOptions,
    change: (draft: Draft) => Promise<T>,
  ): Promise<T> {
    const backend = await this.#backend;
    const draft = await backend.edit(name, workId, options);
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
): Promise<Ingest> {
  if (options.mode === "create") {
    if (!draft.isNew && !draft.isResumed)
      throw new WarcsmithError("collection-exists", `the collection ${name} exists already`);
    await draft.markUnfinished();
  }
  const ingest = new Ingest(draft, options);
  try {
    await ingest.run(sources);
  } catch (error) {
    // Finishing removes a new collection that got no file.
    if (ingest.results.length === 0 && (await draft.files.list()).length === 0) await draft.finish();
    throw error;
  }
  return ingest;
}
