// A collection in S3 is whatever its latest manifest names. docs/s3.md has the layout.
import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { deleteObject, findObject, listObjects, putObject } from "../../storage/s3/objects.js";
import { type IndexedFile, parseStored, STORE_FORMAT, type StoredFile } from "../backend.js";

export interface Entry extends StoredFile {
  /** Where its copy is, from the collection's prefix on. */
  readonly object?: string | undefined;
  /** The run that has its captures, and their summary. */
  readonly index?: (Omit<IndexedFile, "name" | "size"> & { readonly run: string }) | undefined;
}

export interface RunEntry {
  /** Its prefix, from the collection's on. */
  readonly id: string;
  readonly lines: number;
}

export interface Manifest {
  /** 0 if none was ever published. */
  readonly version: number;
  /** The version of the latest drop. All other objects are under this number, so a drop cannot touch a later collection's. */
  readonly era: number;
  /** How many files were taken out. It is part of a copy's name, for the same reason. */
  readonly removals: number;
  readonly files: readonly Entry[];
  /** The oldest first. */
  readonly runs: readonly RunEntry[];
  /** Runs that were merged, with the time. They stay for a while, since servers may still read them. */
  readonly retired: readonly (readonly [id: string, time: number])[];
  readonly text?: string | undefined;
}

export const NOTHING: Manifest = { version: 0, era: 0, removals: 0, files: [], runs: [], retired: [] };

/** Names count down from this, so that a listing starts with the latest. */
const LAST = 9_999_999_999;
/** An older manifest is deleted. A writer checks for the latest just before it publishes, so it is never this far behind. */
const KEPT = 100;

export function exists({ version, era }: Manifest): boolean {
  return version > era;
}

export class Manifests {
  /** The collection's, with its final slash. */
  readonly prefix: string;
  known: Manifest = NOTHING;

  constructor(prefix: string) {
    this.prefix = prefix;
  }

  async latest(): Promise<Manifest> {
    for await (const url of listObjects(`${this.prefix}manifests/`, { limit: 1 })) {
      const digits = /\/(\d{10})\.json$/.exec(url)?.[1];
      if (digits === undefined) continue;
      if (LAST - Number(digits) === this.known.version) return this.known;
      const bytes = await findObject(url);
      if (!bytes) return this.latest();
      const manifest = parseStored<Manifest>(
        bytes.toString(),
        url,
        "; delete it to go back to the one before",
      );
      if (!Array.isArray(manifest.files) || !Array.isArray(manifest.runs))
        throw new Error(`${url} is damaged: it lacks fields`);
      return (this.known = manifest);
    }
    return (this.known = NOTHING);
  }

  /**
   * Publishes what `change` makes of the latest manifest, by creating the next name if it is absent. If another process
   * was first, `change` is called again. Returns the manifest that was replaced, or nothing if `change` gave nothing.
   */
  async publish(change: (latest: Manifest) => Promise<Manifest | undefined>): Promise<Manifest | undefined> {
    for (let round = 0; ; round++) {
      const latest = await this.latest();
      const changed = await change(latest);
      if (!changed) return undefined;
      // The id tells this process's own manifest from an equal one, if the answer to its upload is lost.
      const next = { ...changed, format: STORE_FORMAT, version: latest.version + 1, id: randomUUID() };
      if (
        (await this.latest()).version === latest.version &&
        (await putObject(this.urlOf(next.version), JSON.stringify(next), true))
      ) {
        this.known = next;
        if (next.version > KEPT) await deleteObject(this.urlOf(next.version - KEPT)).catch(() => undefined);
        return latest;
      }
      await sleep(Math.random() * Math.min(2000, 20 * 2 ** round));
    }
  }

  urlOf(version: number): string {
    return `${this.prefix}manifests/${LAST - version}.json`;
  }
}
