import { copyTo } from "../../storage/node/files.js";
import { deleteObject, deletePrefix, factsOf } from "../../storage/s3/objects.js";
import { Upload } from "../../storage/s3/upload.js";
import { mapConcurrently } from "../../runtime/concurrency.js";
import { sortedLines } from "../../jobs/sort.js";
import { Spill, spilled, WorkFolder } from "../../jobs/work-folder.js";
import type { Draft, DraftOptions, WritableFileStore, IndexedFile, StoredFile } from "../backend.js";
import type { Capture } from "../capture.js";
import { Census } from "../census.js";
import { fileChanged } from "../checksum.js";
import { captureOf, lineOf } from "./lines.js";
import { type Entry, exists, type Manifest, type Manifests } from "./manifest.js";
import { rebased } from "./rebase.js";
import { compact, RunMaker } from "./runs.js";
import { Snapshot } from "./snapshot.js";

/** The run of a file that this draft indexed, until that run is written. */
const PENDING = "";

/** Changes to a collection, which nobody sees until `finish` publishes all of them on top of whatever is the latest then. */
export class S3Draft extends Snapshot {
  readonly isNew: boolean;
  readonly scratch: string;
  readonly shelf: WritableFileStore;
  readonly index: Draft["index"];
  readonly #manifests: Manifests;
  readonly #base: Manifest;
  readonly #options: DraftOptions;
  readonly #local = WorkFolder.temporary();
  readonly #work: WorkFolder;
  /** The unsorted lines of each file that was indexed. */
  readonly #parts = new Map<string, string[]>();

  constructor(manifests: Manifests, base: Manifest, options: DraftOptions) {
    super(
      manifests.prefix,
      options.rebuild ? base.files.map((file) => ({ ...file, index: undefined })) : base.files,
      [],
    );
    this.#manifests = manifests;
    this.#base = base;
    this.#options = options;
    this.#work = options.spark?.folder() ?? this.#local;
    this.isNew = !exists(base);
    this.scratch = this.#local.path;
    this.shelf = {
      list: () => this.list(),
      get: (name) => this.get(name),
      locate: (file) => this.locate(file),
      open: (file, entry) => this.open(file, entry),
      put: (file, from) => this.#put(file, from),
      remove: async (name) => void this.entries.delete(name),
    };
    this.index = {
      files: () => this.files(),
      add: (file, batches) => this.#add(file, batches),
      remove: async (name) => this.#setIndex(name, undefined),
    };
  }

  async finish(): Promise<void> {
    const before = new Map(this.#base.files.map((file) => [file.name, file]));
    if (
      before.size === this.entries.size &&
      [...this.entries].every(([name, file]) => before.get(name) === file)
    )
      return;
    const maker = new RunMaker(this.#manifests);
    let next!: Manifest;
    const replaced = (await maker.publish(
      async (latest) => (next = await this.#onto(latest, before, maker)),
    ))!;
    const used = new Set(next.files.map(({ path, object }) => path ?? this.prefix + object!));
    const objects = [...replaced.files, ...this.entries.values()].flatMap(({ object }) =>
      object && !used.has(this.prefix + object) ? object : [],
    );
    const text = replaced.text && !next.text ? [replaced.text] : [];
    await mapConcurrently([...new Set(objects), ...text], (object) => deleteObject(this.prefix + object));
    await compact(this.#manifests);
  }

  async close(): Promise<void> {
    await this.#local.remove();
  }

  async #put(file: StoredFile, from: string | undefined): Promise<void> {
    const known = this.entries.get(file.name);
    const { era, removals } = this.#base;
    const object =
      from === undefined
        ? undefined
        : (known?.object ?? `${era}/files/${removals}-${file.sha256.slice(0, 32)}/${file.name}`);
    // An ingest that was killed may have uploaded it. If the ledger has it, the copy there is what is being mended.
    if (object && (known || (await factsOf(this.prefix + object))?.size !== file.size))
      await copyTo(from!, new Upload(this.prefix + object, { overwrite: true }), file.sha256);
    this.entries.set(file.name, { ...file, object, index: known?.index });
  }

  async #add(
    { name, size }: Pick<StoredFile, "name" | "size">,
    batches: AsyncIterable<readonly Capture[]>,
  ): Promise<IndexedFile> {
    const census = new Census();
    const parts: string[] = [];
    const spill = new Spill(this.#work, (part) => parts.push(part));
    for await (const batch of batches) {
      for (const capture of batch) census.count(capture);
      if (batch.length > 0) await spill.add(batch.map(lineOf).join("\n"));
      census.take();
    }
    await spill.flush();
    const { captures, first, last } = census;
    this.#parts.set(name, parts);
    this.#setIndex(name, { run: PENDING, captures, first, last });
    return { name, size, captures, first, last };
  }

  #setIndex(name: string, index: Entry["index"]): void {
    const file = this.entries.get(name);
    if (file) this.entries.set(name, { ...file, index });
  }

  async #onto(latest: Manifest, before: ReadonlyMap<string, Entry>, maker: RunMaker): Promise<Manifest> {
    if (latest.era !== this.#base.era) {
      await deletePrefix(`${this.prefix}${this.#base.era}/files/`);
      throw new Error("the collection was dropped meanwhile, so nothing was changed");
    }
    if (this.#options.mode === "create" && exists(latest))
      throw new Error("another ingest made the collection meanwhile");
    const { files, removals, thinned, ownNames } = rebased(latest, before, this.entries);
    const inLatest = new Set(latest.files.map(({ object }) => object));
    for (const { name, object } of removals === this.#base.removals ? [] : files)
      if (object && !inLatest.has(object) && !(await factsOf(this.prefix + object)))
        throw fileChanged(name, "was dropped while it was being added; ingest it again");

    let next: Manifest = {
      ...latest,
      files,
      removals,
      text: this.#options.rebuild ? undefined : latest.text,
    };
    for (const run of latest.runs) if (thinned.has(run.id)) next = await maker.merge(next, [run], true);
    const fresh = next.files.filter(({ index }) => index?.run === PENDING);
    if (fresh.length === 0) return next;
    const run = await maker.make("own", latest, fresh, () =>
      this.#sorted(fresh.map(({ name }) => [name, ownNames.get(name)!])),
    );
    return {
      ...next,
      files: next.files.map((file) =>
        file.index?.run === PENDING ? { ...file, index: { ...file.index, run: run.id } } : file,
      ),
      runs: [...next.runs, run],
    };
  }

  async *#sorted(names: readonly (readonly [final: string, own: string])[]): AsyncIterable<string[]> {
    const parts: string[] = [];
    for (const [final, own] of names) {
      for (const part of this.#parts.get(own)!) {
        const renamed = (capture: Capture): string =>
          `${lineOf({ ...capture, file: final + capture.file.slice(own.length) })}\n`;
        parts.push(
          final === own
            ? part
            : await this.#work.put(
                spilled(await this.#work.read(part))
                  .map(captureOf)
                  .map(renamed)
                  .join(""),
              ),
        );
      }
    }
    yield* sortedLines(this.#work, parts, this.#options.spark);
  }
}
