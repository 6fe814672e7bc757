// Makes a collection's runs, merges them, and deletes those that nobody reads any more.
import { randomUUID } from "node:crypto";
import { deletePrefix } from "../../storage/s3/objects.js";
import { splitArchiveName } from "../capture.js";
import { mergeSorted, parseLine } from "./lines.js";
import type { Manifest, ManifestChange, ManifestFile, ManifestLog, ManifestRun } from "./manifest.js";
import { RunReader } from "./run-reader.js";
import { writeRun } from "./run-writer.js";

/** A run is merged with the later ones unless it has this many times as many lines as all of them together. */
const SIZE_RATIO = 4;
/** A run with no more lines than this is always merged with the later ones. */
const SMALL_RUN_LINES = 20_000;
/** How long a merged run stays for the servers that may still read it. */
const GRACE_MS = 3_600_000;

/** Publishes one change that needs new runs. A run is written only once, however many attempts the change takes. */
export class RunPublisher {
  readonly #manifests: ManifestLog;
  readonly #workId: string;
  /** The runs that have been written, by what they were made from. */
  readonly #written = new Map<string, ManifestRun>();

  /** The runs' ids start with `workId`, so that the same work can find them again if this process is killed. */
  constructor(manifests: ManifestLog, workId: string) {
    this.#manifests = manifests;
    this.#workId = workId;
  }

  /** Writes a run with the lines of some files. `sourceRuns` are the ids of the runs that the lines come from, if any. */
  async write(
    { era, sweeps }: Manifest,
    files: readonly ManifestFile[],
    sourceRuns: readonly string[],
    lines: () => AsyncIterable<string[]>,
  ): Promise<ManifestRun> {
    const { prefix } = this.#manifests;
    const archives = files.map(({ name, path, object }) => ({ name, url: path ?? prefix + object! }));
    const inputs = JSON.stringify({ sourceRuns, archives, sweeps });
    let run = this.#written.get(inputs);
    if (!run) {
      const id = `${era}/runs/${this.#workId}-${randomUUID()}/`;
      run = { id, lines: await writeRun(prefix + id, lines(), archives) };
      this.#written.set(inputs, run);
    }
    return run;
  }

  /**
   * Returns a manifest in which some runs are replaced by one. Pass `dropsStaleLines` if the runs may have lines of
   * files that the manifest no longer assigns to them.
   */
  async merge(manifest: Manifest, runs: readonly ManifestRun[], dropsStaleLines: boolean): Promise<Manifest> {
    const ids = runs.map(({ id }) => id);
    const files = manifest.files.filter(({ index }) => index && ids.includes(index.run));
    const names = new Set(files.map(({ name }) => name));
    const readers = ids.map((id) => new RunReader(this.#manifests.prefix + id));
    const isCurrent = (line: string): boolean => names.has(splitArchiveName(parseLine(line).file).name);
    async function* lines(): AsyncIterable<string[]> {
      for await (const batch of mergeSorted(readers.map((reader) => reader.lines("", "\uffff", Infinity))))
        yield dropsStaleLines ? batch.filter(isCurrent) : batch;
    }
    const merged = files.length > 0 ? await this.write(manifest, files, ids, lines) : undefined;

    const nextRuns = manifest.runs.filter(({ id }) => !ids.includes(id));
    const position = manifest.runs.findIndex(({ id }) => id === ids[0]);
    if (merged) nextRuns.splice(position, 0, merged);
    return {
      ...manifest,
      files: manifest.files.map((file) => (names.has(file.name) ? inRun(file, merged!) : file)),
      runs: nextRuns,
      retired: [...manifest.retired, ...ids.map((id) => [id, Date.now()] as const)],
    };
  }

  /** Publishes a change as `ManifestLog.publish` does, and deletes the runs that were written for failed attempts. */
  async publish(change: ManifestChange): Promise<Manifest | undefined> {
    let published: Manifest | undefined;
    const replaced = await this.#manifests.publish(async (latest) => {
      published = await this.#apply(change, latest);
      return published;
    });
    await this.#deleteRunsNotIn(published);
    return replaced;
  }

  async #apply(change: ManifestChange, latest: Manifest): Promise<Manifest | undefined> {
    try {
      return await change(latest);
    } catch (error) {
      // A sweep may have aborted an upload. The old manifest is returned, which conflicts and so causes another attempt.
      if ((await this.#manifests.latest()).sweeps !== latest.sweeps) return latest;
      // Only here is it certain that nothing was published. An upload that fails may still have reached S3.
      await this.#deleteRunsNotIn(undefined);
      throw error;
    }
  }

  async #deleteRunsNotIn(manifest: Manifest | undefined): Promise<void> {
    for (const { id } of this.#written.values())
      if (!manifest?.runs.some((run) => run.id === id)) await deletePrefix(this.#manifests.prefix + id);
  }
}

/** A file's entry, changed to say that its captures are in another run. */
export function inRun(file: ManifestFile, run: ManifestRun): ManifestFile {
  return { ...file, index: { ...file.index!, run: run.id } };
}

/** The latest runs, from the first one that is too small to stay apart from those after it. */
function runsToMerge(runs: readonly ManifestRun[]): ManifestRun[] {
  let laterLines = runs.reduce((sum, { lines }) => sum + lines, 0);
  for (const [position, { lines }] of runs.slice(0, -1).entries()) {
    laterLines -= lines;
    if (lines <= Math.max(SMALL_RUN_LINES, SIZE_RATIO * laterLines)) return runs.slice(position);
  }
  return [];
}

/** Merges the latest runs, so that N captures are in at most about log5(N / 20,000) + 2, and deletes expired runs. */
export async function compact(manifests: ManifestLog, workId: string): Promise<void> {
  const publisher = new RunPublisher(manifests, workId);
  await publisher.publish(async (latest) => {
    const expired = latest.retired.filter(([, time]) => time < Date.now() - GRACE_MS);
    for (const [id] of expired) await deletePrefix(manifests.prefix + id);
    const next = { ...latest, retired: latest.retired.filter((run) => !expired.includes(run)) };
    const runs = runsToMerge(latest.runs);
    if (runs.length > 0) return publisher.merge(next, runs, false);
    return expired.length > 0 ? next : undefined;
  });
}
