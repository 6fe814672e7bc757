// Making a collection's runs, merging them, and deleting those that nobody reads any more.
import { randomUUID } from "node:crypto";
import { deletePrefix } from "../../storage/s3/objects.js";
import { captureOf, merged } from "./lines.js";
import type { Entry, Manifest, Manifests, RunEntry } from "./manifest.js";
import { Run } from "./run.js";
import { writeRun } from "./run-writer.js";

/** A run stays apart only while it is this many times as long as all later ones together, and longer than `SMALL`. */
const RATIO = 4;
const SMALL = 20_000;
const GRACE_MS = 3_600_000;

const fileOfLine = (line: string): string => captureOf(line).file.split("#", 1)[0]!;

/** Writes runs for the attempts to publish one change, each only once. */
export class RunMaker {
  readonly #manifests: Manifests;
  readonly #made = new Map<string, RunEntry>();

  constructor(manifests: Manifests) {
    this.#manifests = manifests;
  }

  /** `recipe` says what the lines are. */
  async make(
    recipe: unknown,
    { era }: Manifest,
    files: readonly Entry[],
    lines: () => AsyncIterable<string[]>,
  ): Promise<RunEntry> {
    const { prefix } = this.#manifests;
    const paths = files.map(({ name, path, object }) => [name, path ?? prefix + object!] as const);
    const key = JSON.stringify([recipe, paths]);
    if (!this.#made.has(key)) {
      const id = `${era}/runs/${randomUUID()}/`;
      this.#made.set(key, { id, lines: await writeRun(prefix + id, lines(), paths) });
    }
    return this.#made.get(key)!;
  }

  /** Replaces some runs by one that has the captures of those of their files that the manifest still has indexed there. */
  async merge(manifest: Manifest, runs: readonly RunEntry[], isThinned: boolean): Promise<Manifest> {
    const ids = new Set(runs.map(({ id }) => id));
    const files = manifest.files.filter(({ index }) => ids.has(index?.run ?? ""));
    const names = new Set(files.map(({ name }) => name));
    const { prefix } = this.#manifests;
    async function* lines(): AsyncIterable<string[]> {
      for await (const batch of merged(
        runs.map(({ id }) => new Run(prefix + id).lines("", "\uffff", Infinity)),
      ))
        yield isThinned ? batch.filter((line) => names.has(fileOfLine(line))) : batch;
    }
    const run = files.length > 0 ? await this.make([...ids], manifest, files, lines) : undefined;
    return {
      ...manifest,
      files: manifest.files.map((file) =>
        names.has(file.name) ? { ...file, index: { ...file.index!, run: run!.id } } : file,
      ),
      runs: manifest.runs.flatMap((other) =>
        other.id === runs[0]!.id ? (run ?? []) : ids.has(other.id) ? [] : other,
      ),
      retired: [...manifest.retired, ...runs.map(({ id }) => [id, Date.now()] as const)],
    };
  }

  /** Publishes a change, and deletes the runs that were made for attempts which failed. */
  async publish(change: (latest: Manifest) => Promise<Manifest | undefined>): Promise<Manifest | undefined> {
    let last: Manifest | undefined;
    const sweep = async (): Promise<void> => {
      for (const { id } of this.#made.values())
        if (!last?.runs.some((run) => run.id === id)) await deletePrefix(this.#manifests.prefix + id);
    };
    // Only if `change` itself fails is it certain that nothing was published.
    const replaced = await this.#manifests.publish(async (latest) => {
      last = undefined;
      return (last = await change(latest).catch((error: unknown) =>
        sweep().then(() => Promise.reject(error)),
      ));
    });
    await sweep();
    return replaced;
  }
}

/** Merges the latest runs, so that a collection of N captures has at most about log5(N / 20,000) + 2. */
export async function compact(manifests: Manifests): Promise<void> {
  const maker = new RunMaker(manifests);
  await maker.publish(async (latest) => {
    const expired = latest.retired.filter(([, time]) => time < Date.now() - GRACE_MS);
    for (const [id] of expired) await deletePrefix(manifests.prefix + id);
    const swept = { ...latest, retired: latest.retired.filter((entry) => !expired.includes(entry)) };
    const later = (at: number): number =>
      latest.runs.slice(at + 1).reduce((sum, { lines }) => sum + lines, 0);
    const first = latest.runs
      .slice(0, -1)
      .findIndex(({ lines }, at) => lines <= Math.max(SMALL, RATIO * later(at)));
    return first >= 0
      ? maker.merge(swept, latest.runs.slice(first), false)
      : expired.length > 0
        ? swept
        : undefined;
  });
}
