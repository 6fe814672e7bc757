// What this process has fetched of one collection in S3. All of it can be fetched again.
import { randomUUID } from "node:crypto";
import type { WorkFolder } from "../../jobs/work-folder.js";
import { saveAs } from "../../storage/node/files.js";
import { Database } from "../../storage/sqlite/database.js";
import type { CollectionParts } from "../backend.js";
import { collectionExists, type Manifest, ManifestLog } from "./manifest.js";
import { RecentValue } from "./recent-value.js";
import { RunReader } from "./run-reader.js";
import { ManifestFileStore, ManifestIndex } from "./snapshot.js";

/** How long searches that are under way may still use a text index that has been replaced. */
const GRACE_MS = 60_000;

interface OpenS3Collection extends CollectionParts {
  readonly manifest: Manifest;
}

export class CollectionCache {
  readonly manifests: ManifestLog;
  readonly latestManifest: RecentValue<Manifest>;
  readonly #downloadFolder: () => WorkFolder;
  #runsById = new Map<string, RunReader>();
  #opened: OpenS3Collection | undefined;
  #textDownload: { readonly object: string; readonly path: Promise<string> } | undefined;

  constructor(prefix: string, downloadFolder: () => WorkFolder) {
    this.manifests = new ManifestLog(prefix);
    this.latestManifest = new RecentValue(() => this.manifests.latest());
    this.#downloadFolder = downloadFolder;
  }

  /** The collection as its latest manifest describes it, or `undefined` if it does not exist. */
  async open(): Promise<OpenS3Collection | undefined> {
    const manifest = await this.latestManifest.get();
    if (!collectionExists(manifest)) return undefined;
    if (this.#opened?.manifest === manifest) return this.#opened;
    const { prefix } = this.manifests;
    // A run that stays keeps its reader, and so what that has fetched.
    const readerOf = (id: string): RunReader => this.#runsById.get(id) ?? new RunReader(prefix + id);
    this.#runsById = new Map(manifest.runs.map(({ id }) => [id, readerOf(id)]));
    const files = new ManifestFileStore(prefix, manifest.files);
    this.#opened = {
      manifest,
      files,
      index: new ManifestIndex(files, [...this.#runsById.values()]),
      hasText: () => manifest.text !== undefined,
      textPath: () => this.#textPath(),
    };
    return this.#opened;
  }

  /** Downloads the text index when it is first needed, and again whenever it has been replaced. */
  async #textPath(): Promise<string | undefined> {
    const { text: object } = await this.latestManifest.get();
    if (this.#textDownload?.object !== object) {
      this.#removeDownloadLater();
      this.#textDownload = object === undefined ? undefined : { object, path: this.#download(object) };
    }
    try {
      return await this.#textDownload?.path;
    } catch (error) {
      // A writer deletes the old text index as soon as it has replaced it, so there may be a newer one to try.
      this.#textDownload = undefined;
      this.latestManifest.forget();
      if ((await this.latestManifest.get()).text === object) throw error;
      return this.#textPath();
    }
  }

  async #download(object: string): Promise<string> {
    const path = this.#downloadFolder().locate(`${randomUUID()}.sqlite`);
    await saveAs(this.manifests.prefix + object, path, {});
    return path;
  }

  #removeDownloadLater(): void {
    this.#textDownload?.path.then(
      (path) => setTimeout(() => Database.remove(path), GRACE_MS).unref(),
      () => undefined,
    );
  }
}
