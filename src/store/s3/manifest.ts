// Reads and publishes manifests. A collection in S3 is whatever its latest manifest names. docs/s3.md has the layout.
import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { deleteObject, findObject, listObjects, putObject } from "../../storage/s3/objects.js";
import type { IndexedFile, StoredFile } from "../backend.js";
import { damagedJson, parseStoredJson, STORE_FORMAT } from "../stored-format.js";
import { probeConditionalWrites } from "./conditional-writes.js";

/** A file's entry in a manifest. */
export interface ManifestFile extends StoredFile {
  /** The key of its copy, relative to the collection's prefix. A file that was indexed in place has none. */
  readonly object?: string | undefined;
  /** The id of the run that has its captures, and their summary. */
  readonly index?: (Omit<IndexedFile, "name" | "size"> & { readonly run: string }) | undefined;
}

/** A run's entry in a manifest. A run is a sorted part of the index, which never changes. */
export interface ManifestRun {
  /** Its prefix, relative to the collection's. */
  readonly id: string;
  readonly lines: number;
}

export interface Manifest {
  /** Counts the manifests that have been published, and is 0 before the first. */
  readonly version: number;
  /**
   * The version at which the collection was last dropped. All other objects are under this number, so a drop that is
   * slow to delete them cannot touch a later collection of the same name.
   */
  readonly era: number;
  /** How many files have been taken out. It is part of a copy's key, so that a slow deletion cannot touch a later copy. */
  readonly removals: number;
  readonly files: readonly ManifestFile[];
  /** The oldest run comes first. */
  readonly runs: readonly ManifestRun[];
  /** Runs that were merged into others, with the time. They stay for a while, because servers may still read them. */
  readonly retired: readonly (readonly [id: string, time: number])[];
  /** The key of the text index, relative to the collection's prefix. */
  readonly text?: string | undefined;
  /** How often leftovers have been deleted. A run or text index that was begun at a lower count is never published. */
  readonly sweeps?: number | undefined;
  /** The work that has begun and not finished, by its id. Each has the keys of the copies that it has to delete. */
  readonly unfinished?: Readonly<Record<string, readonly string[]>> | undefined;
}

/** Makes the next manifest from the latest one, or returns `undefined` to publish nothing. */
export type ManifestChange = (latest: Manifest) => Promise<Manifest | undefined>;

export const EMPTY_MANIFEST: Manifest = { version: 0, era: 0, removals: 0, files: [], runs: [], retired: [] };

/** The numbers in manifests' names count down from this, so that a listing starts with the latest. */
const FIRST_NUMBER = 9_999_999_999;
/** Older manifests are deleted. A writer checks for the latest just before it publishes, so it is never this far behind. */
const MANIFESTS_KEPT = 100;
/** After a conflict, a writer waits a random time of up to this long, and twice as long after each further conflict. */
const FIRST_BACKOFF_MS = 20;
const MAX_BACKOFF_MS = 2000;

/** Whether a manifest describes a collection, and not one that was dropped or never made. */
export function collectionExists({ version, era }: Manifest): boolean {
  return version > era;
}

/** The sequence of one collection's manifests. */
export class ManifestLog {
  /** The collection's prefix, with its final slash. */
  readonly prefix: string;
  #lastSeen: Manifest = EMPTY_MANIFEST;
  #isServerChecked = false;

  constructor(prefix: string) {
    this.prefix = prefix;
  }

  /** The latest manifest. While that stays the same, so does the returned object. */
  async latest(): Promise<Manifest> {
    this.#lastSeen = await this.#fetchLatest();
    return this.#lastSeen;
  }

  /** Throws unless the server can keep writers apart. Call it before uploading anything. */
  async checkServer(): Promise<void> {
    if (!this.#isServerChecked) await probeConditionalWrites(this.prefix);
    this.#isServerChecked = true;
  }

  /**
   * Publishes what `change` makes of the latest manifest, by creating the next name if it is absent. If another process
   * was first, `change` is called again. It returns the manifest that was replaced, if one was published.
   */
  async publish(change: ManifestChange): Promise<Manifest | undefined> {
    for (let conflicts = 0; ; conflicts++) {
      const latest = await this.latest();
      const changed = await change(latest);
      if (!changed) return undefined;
      if (await this.#tryPublish(changed, latest)) return latest;
      await sleep(Math.random() * Math.min(MAX_BACKOFF_MS, FIRST_BACKOFF_MS * 2 ** conflicts));
    }
  }

  urlOf(version: number): string {
    return `${this.prefix}manifests/${FIRST_NUMBER - version}.json`;
  }

  async #fetchLatest(): Promise<Manifest> {
    for await (const url of listObjects(`${this.prefix}manifests/`, { limit: 1 })) {
      const number = /\/(\d{10})\.json$/.exec(url)?.[1];
      if (number === undefined) continue;
      if (FIRST_NUMBER - Number(number) === this.#lastSeen.version) return this.#lastSeen;
      const bytes = await findObject(url);
      // A drop may have deleted it since it was listed.
      if (!bytes) return this.#fetchLatest();
      const manifest = parseStoredJson<Manifest>(
        bytes.toString(),
        url,
        "delete it to go back to the one before",
      );
      if (!Array.isArray(manifest.files) || !Array.isArray(manifest.runs))
        throw damagedJson(url, "it lacks fields");
      return manifest;
    }
    return EMPTY_MANIFEST;
  }

  /** Returns `false` if another process has published since `base`. */
  async #tryPublish(changed: Manifest, base: Manifest): Promise<boolean> {
    // If the answer to the upload is lost, the id tells this process's manifest from an equal one of another process.
    const next = { ...changed, format: STORE_FORMAT, version: base.version + 1, id: randomUUID() };
    if ((await this.latest()).version !== base.version) return false;
    const onlyIfAbsent = true;
    if (!(await putObject(this.urlOf(next.version), JSON.stringify(next), onlyIfAbsent))) return false;
    this.#lastSeen = next;
    if (next.version > MANIFESTS_KEPT)
      await deleteObject(this.urlOf(next.version - MANIFESTS_KEPT)).catch(() => undefined);
    return true;
  }
}
