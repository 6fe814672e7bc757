// Keeps collections under a prefix of S3. Writers take no lock: each publishes on top of the latest manifest.
import { randomUUID } from "node:crypto";
import { LRUCache } from "lru-cache";
import { mapConcurrently } from "../../runtime/concurrency.js";
import { copyTo, saveAs } from "../../storage/node/files.js";
import { deleteObject, listObjects } from "../../storage/s3/objects.js";
import { Upload } from "../../storage/s3/upload.js";
import {
  type CollectionParts,
  type Draft,
  type DraftOptions,
  type FileStore,
  isCollectionName,
  type StoreBackend,
  type TextIndexEdit,
} from "../backend.js";
import { requireEmptyLog } from "../index-database.js";
import { CollectionCache } from "./collection-cache.js";
import { S3Draft } from "./draft.js";
import { deleteUpTo, forgetWork, hasLeftovers, sweep } from "./leftovers.js";
import { LocalFolder } from "./local-folder.js";
import { collectionExists, EMPTY_MANIFEST, type Manifest, type ManifestLog } from "./manifest.js";
import { RecentValue } from "./recent-value.js";

const MAX_CACHED_COLLECTIONS = 10_000;

export class S3Backend implements StoreBackend {
  /** The store's prefix, with its final slash. */
  readonly #prefix: string;
  readonly #caches = new LRUCache<string, CollectionCache>({ max: MAX_CACHED_COLLECTIONS });
  readonly #names = new RecentValue(() => this.#listNames());
  /** Holds the text indexes that have been downloaded. */
  #downloadFolder: LocalFolder | undefined;
  #hasTidiedLocally = false;

  constructor(prefix: string) {
    this.#prefix = prefix.replace(/\/*$/, "/");
  }

  names(): Promise<string[]> {
    return this.#names.get();
  }

  async files(name: string): Promise<FileStore> {
    return (await this.open(name))!.files;
  }

  open(name: string): Promise<CollectionParts | undefined> {
    return this.#cacheOf(name).open();
  }

  async edit(name: string, workId: string, options: DraftOptions): Promise<Draft> {
    const manifests = await this.#prepareChange(name);
    this.#forget(name);
    const base = await manifests.latest();
    // The drop of an earlier collection of this name may have been cut short.
    if (!collectionExists(base) && base.era > 0) await deleteUpTo(manifests, base.era - 1);
    return new S3Draft(manifests, base, workId, options, () => this.#forget(name));
  }

  async editText(name: string, { rebuild = false }: DraftOptions, edit: TextIndexEdit): Promise<void> {
    const manifests = await this.#prepareChange(name);
    let isDone = false;
    while (!isDone) {
      this.#forget(name);
      const parts = await this.#cacheOf(name).open();
      if (!parts) return;
      isDone = await tryEditText(manifests, parts.manifest, rebuild, (path) => edit(path, parts));
    }
    this.#forget(name);
  }

  async finishWork(name: string, workId: string): Promise<void> {
    const manifests = await this.#prepareChange(name);
    await sweep(manifests, workId);
    await forgetWork(manifests, workId);
    this.#forget(name);
  }

  hasLeftovers(name: string): Promise<boolean> {
    return hasLeftovers(this.#cacheOf(name).manifests);
  }

  /** An empty manifest stays, so that versions never repeat and an ingest that is under way learns of the drop. */
  async drop(name: string): Promise<void> {
    const manifests = await this.#prepareChange(name);
    const replaced = await manifests.publish(async (latest) => ({
      ...EMPTY_MANIFEST,
      era: latest.version + 1,
    }));
    this.#forget(name);
    await deleteUpTo(manifests, replaced!.version);
  }

  close(): void {
    void this.#downloadFolder?.remove();
  }

  async #prepareChange(name: string): Promise<ManifestLog> {
    const { manifests } = this.#cacheOf(name);
    await manifests.checkServer();
    if (!this.#hasTidiedLocally) LocalFolder.removeAbandoned();
    this.#hasTidiedLocally = true;
    return manifests;
  }

  #cacheOf(name: string): CollectionCache {
    let cache = this.#caches.get(name);
    if (!cache) {
      cache = new CollectionCache(`${this.#prefix}${name}/`, () => {
        this.#downloadFolder ??= LocalFolder.create();
        return this.#downloadFolder;
      });
      this.#caches.set(name, cache);
    }
    return cache;
  }

  /** Makes this process see its own change to a collection at once. */
  #forget(name: string): void {
    this.#cacheOf(name).latestManifest.forget();
    this.#names.forget();
  }

  async #listNames(): Promise<string[]> {
    const folders: string[] = [];
    for await (const url of listObjects(this.#prefix, { folders: true }))
      folders.push(url.split("/").at(-2)!);
    const names = folders.filter(isCollectionName);
    // A collection whose manifest cannot be read is listed, so that opening it says what is wrong.
    const exists = await mapConcurrently(names, (name) =>
      this.#cacheOf(name)
        .latestManifest.get()
        .then(collectionExists, () => true),
    );
    return names.filter((_, i) => exists[i]).sort();
  }
}

/** Downloads, edits and publishes the text index of `base`. It returns `false` if another process got in between. */
async function tryEditText(
  manifests: ManifestLog,
  base: Manifest,
  startsEmpty: boolean,
  edit: (path: string) => Promise<boolean>,
): Promise<boolean> {
  const { prefix } = manifests;
  const hasSameText = (latest: Manifest): boolean =>
    latest.text === base.text && latest.era === base.era && latest.sweeps === base.sweeps;
  // The text of a file that was dropped meanwhile must not come back.
  const hasAllFiles = (latest: Manifest): boolean =>
    latest.removals === base.removals && latest.files.length >= base.files.length;
  const folder = LocalFolder.create();
  const path = folder.locate("text.sqlite");
  let isPublished = false;
  try {
    if (base.text !== undefined && !startsEmpty) await saveAs(prefix + base.text, path, {});
    const hasChanged = await edit(path);
    if (!hasChanged) return true;
    requireEmptyLog(path);
    const object = `${base.era}/text/${randomUUID()}.sqlite`;
    await copyTo(path, new Upload(prefix + object, { overwrite: true }));
    const replaced = await manifests.publish(async (latest) =>
      hasSameText(latest) && hasAllFiles(latest) ? { ...latest, text: object } : undefined,
    );
    isPublished = replaced !== undefined;
    const unused = isPublished ? base.text : object;
    if (unused !== undefined) await deleteObject(prefix + unused);
    return isPublished;
  } catch (error) {
    // If another process has replaced the text index, it has deleted the old one too, which explains the failure.
    if (isPublished || hasSameText(await manifests.latest())) throw error;
    return false;
  } finally {
    await folder.remove();
  }
}
