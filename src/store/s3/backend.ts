// Keeps collections under a prefix of S3. Writers take no lock: each publishes on top of the latest manifest.
import { randomUUID } from "node:crypto";
import { LRUCache } from "lru-cache";
import { WorkFolder } from "../../jobs/work-folder.js";
import { mapConcurrently } from "../../runtime/concurrency.js";
import { copyTo, saveAs } from "../../storage/node/files.js";
import { deleteObject, deletePrefix, listObjects } from "../../storage/s3/objects.js";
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
import { CollectionCache } from "./collection-cache.js";
import { S3Draft } from "./draft.js";
import { collectionExists, EMPTY_MANIFEST, type Manifest, type ManifestLog } from "./manifest.js";
import { RecentValue } from "./recent-value.js";

/** The folders of an era. A drop deletes nothing else, because other objects under the prefix are not the store's. */
const ERA_FOLDERS = ["files", "runs", "text"];
const MAX_CACHED_COLLECTIONS = 10_000;

export class S3Backend implements StoreBackend {
  /** The store's prefix, with its final slash. */
  readonly #prefix: string;
  readonly #caches = new LRUCache<string, CollectionCache>({ max: MAX_CACHED_COLLECTIONS });
  readonly #names = new RecentValue(() => this.#listNames());
  /** Holds the text indexes that have been downloaded. */
  #downloadFolder: WorkFolder | undefined;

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

  async edit(name: string, options: DraftOptions): Promise<Draft> {
    const { manifests } = this.#cacheOf(name);
    return new S3Draft(manifests, await manifests.latest(), options, () => this.#forget(name));
  }

  async editText(name: string, _: DraftOptions, edit: TextIndexEdit): Promise<void> {
    const cache = this.#cacheOf(name);
    let isDone = false;
    while (!isDone) {
      this.#forget(name);
      const parts = await cache.open();
      if (!parts) return;
      isDone = await tryEditText(cache.manifests, parts.manifest, (path) => edit(path, parts));
    }
    this.#forget(name);
  }

  async hasLeftovers(name: string): Promise<boolean> {
    const { manifests } = this.#cacheOf(name);
    const { era } = await manifests.latest();
    // Only a key of the form that a draft gives to its copies counts.
    for await (const url of listObjects(`${manifests.prefix}${era}/files/`, { limit: 1 }))
      return /\/files\/\d+-[\da-f]{32}\//.test(url);
    return false;
  }

  /** An empty manifest stays, so that versions never repeat and an ingest that is under way learns of the drop. */
  async drop(name: string): Promise<void> {
    const { manifests } = this.#cacheOf(name);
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

  #cacheOf(name: string): CollectionCache {
    let cache = this.#caches.get(name);
    if (!cache) {
      cache = new CollectionCache(`${this.#prefix}${name}/`, () => {
        this.#downloadFolder ??= WorkFolder.temporary();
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
  edit: (path: string) => Promise<boolean>,
): Promise<boolean> {
  const { prefix } = manifests;
  const hasSameText = (latest: Manifest): boolean => latest.text === base.text && latest.era === base.era;
  // The text of a file that was dropped meanwhile must not come back.
  const hasAllFiles = (latest: Manifest): boolean =>
    latest.removals === base.removals && latest.files.length >= base.files.length;
  const folder = WorkFolder.temporary();
  const path = folder.locate("text.sqlite");
  let isPublished = false;
  try {
    if (base.text !== undefined) await saveAs(prefix + base.text, path, {});
    const hasChanged = await edit(path);
    if (!hasChanged) return true;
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

/** Deletes the eras and manifests of a collection up to a version. */
async function deleteUpTo(manifests: ManifestLog, version: number): Promise<void> {
  for await (const url of listObjects(manifests.prefix, { folders: true })) {
    const era = /\/(\d+)\/$/.exec(url)?.[1];
    if (era === undefined || Number(era) > version) continue;
    for (const folder of ERA_FOLDERS) await deletePrefix(`${url}${folder}/`);
  }
  // The names count down, so the older manifests sort last.
  const olderManifests: string[] = [];
  for await (const url of listObjects(`${manifests.prefix}manifests/`))
    if (url >= manifests.urlOf(version)) olderManifests.push(url);
  await mapConcurrently(olderManifests, deleteObject);
}
