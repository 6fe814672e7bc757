// Changes to a collection in S3. Nobody sees them until `finish` publishes them all on top of the latest manifest.
import { sortedLines } from "../../jobs/sort.js";
import { PartWriter, linesOfPart, type WorkFolder } from "../../jobs/work-folder.js";
import { WarcsmithError } from "../../message/error.js";
import { copyTo } from "../../storage/node/files.js";
import { deletePrefix, objectMetadata } from "../../storage/s3/objects.js";
import { Upload } from "../../storage/s3/upload.js";
import type {
  Draft,
  DraftOptions,
  IndexedFile,
  IndexWriter,
  StoredFile,
  WritableFileStore,
} from "../backend.js";
import type { Capture } from "../capture.js";
import { CaptureCounter } from "../facets.js";
import { fileChanged } from "../checksum.js";
import { deleteUnusedCopies } from "./leftovers.js";
import { formatLine, parseLine } from "./lines.js";
import { LocalFolder } from "./local-folder.js";
import { collectionExists, type Manifest, type ManifestFile, type ManifestLog } from "./manifest.js";
import { rebase } from "./rebase.js";
import { compact, inRun, RunPublisher } from "./run-publisher.js";
import { ManifestFileStore } from "./snapshot.js";

/** Stands for the run of a file that this draft indexed, until that run is written. */
const PENDING_RUN = "";
/** How many digits of a file's checksum are in the key of its copy. */
const CHECKSUM_DIGITS = 32;

const hasPendingRun = (file: ManifestFile): boolean => file.index?.run === PENDING_RUN;

/** A draft's ledger. Copies are uploaded at once, under keys that no published manifest names yet. */
class DraftFileStore extends ManifestFileStore implements WritableFileStore {
  readonly #base: Manifest;

  constructor(prefix: string, base: Manifest, files: readonly ManifestFile[]) {
    super(prefix, files);
    this.#base = base;
  }

  async put(file: StoredFile, copyFrom?: string): Promise<void> {
    const previous = this.filesByName.get(file.name);
    const object = copyFrom === undefined ? undefined : await this.#upload(copyFrom, file, previous);
    this.filesByName.set(file.name, { ...file, object, index: previous?.index });
  }

  async remove(name: string): Promise<void> {
    this.filesByName.delete(name);
  }

  setIndex(name: string, index: ManifestFile["index"]): void {
    const file = this.filesByName.get(name);
    if (file) this.filesByName.set(name, { ...file, index });
  }

  /** Returns the key of the copy. */
  async #upload(source: string, file: StoredFile, previous: ManifestFile | undefined): Promise<string> {
    const { era, removals } = this.#base;
    const object =
      previous?.object ?? `${era}/files/${removals}-${file.sha256.slice(0, CHECKSUM_DIGITS)}/${file.name}`;
    const url = this.prefix + object;
    // An ingest that was killed may have uploaded it already. But if the ledger has the file, its copy is being repaired.
    const isUploaded = async (): Promise<boolean> =>
      !previous && (await objectMetadata(url))?.size === file.size;
    if (await isUploaded()) return object;
    try {
      await copyTo(source, new Upload(url, { overwrite: true }), file.sha256);
    } catch (error) {
      // Another ingest of the same file may have finished first, and aborted this upload as a leftover.
      if (!(await isUploaded())) throw error;
    }
    return object;
  }
}

export class S3Draft implements Draft {
  readonly isNew: boolean;
  readonly isResumed: boolean;
  readonly scratch: string;
  readonly files: DraftFileStore;
  readonly index: IndexWriter;
  readonly #manifests: ManifestLog;
  /** The manifest that was the latest when the draft was opened. */
  readonly #base: Manifest;
  readonly #baseFiles: ReadonlyMap<string, ManifestFile>;
  readonly #workId: string;
  readonly #options: DraftOptions;
  readonly #onFinish: () => void;
  readonly #localFolder = LocalFolder.create();
  /** Holds the unsorted lines. If a cluster is to sort them, it is a folder that the cluster can reach. */
  readonly #workFolder: WorkFolder;
  /** For each file that was indexed, the files in the work folder that have its lines. */
  readonly #lineFiles = new Map<string, string[]>();
  #isMarkedUnfinished = false;

  /** `onFinish` is called when `finish` ends, even if it failed, because it may have published something. */
  constructor(
    manifests: ManifestLog,
    base: Manifest,
    workId: string,
    options: DraftOptions,
    onFinish: () => void,
  ) {
    this.#manifests = manifests;
    this.#base = base;
    this.#baseFiles = new Map(base.files.map((file) => [file.name, file]));
    this.#workId = workId;
    this.#options = options;
    this.#onFinish = onFinish;
    this.#workFolder = options.spark?.folder() ?? this.#localFolder;
    this.isNew = !collectionExists(base);
    this.isResumed = base.unfinished?.[workId] !== undefined;
    this.scratch = this.#localFolder.path;
    const files = options.rebuild ? base.files.map((file) => ({ ...file, index: undefined })) : base.files;
    this.files = new DraftFileStore(manifests.prefix, base, files);
    this.index = {
      files: () => this.files.indexedFiles(),
      add: (file, batches) => this.#addToIndex(file, batches),
      remove: async (name) => this.files.setIndex(name, undefined),
    };
  }

  async markUnfinished(): Promise<void> {
    this.#isMarkedUnfinished = true;
  }

  async finish(): Promise<void> {
    try {
      if (this.#hasChanges()) await this.#publish();
      await compact(this.#manifests, this.#workId);
    } finally {
      this.#onFinish();
    }
  }

  async close(): Promise<void> {
    await this.#localFolder.remove();
  }

  async #publish(): Promise<void> {
    const publisher = new RunPublisher(this.#manifests, this.#workId);
    let published = this.#base;
    const replaced = await publisher.publish(async (latest) => {
      published = this.#withMark(await this.#applyTo(latest, publisher), latest);
      return published;
    });
    await deleteUnusedCopies(this.#manifests.prefix, this.#copiesLeftOut(published, replaced!), published);
  }

  /** The keys of the copies that the previous manifest or this draft has, and the next manifest does not. */
  #copiesLeftOut(next: Manifest, previous: Manifest): string[] {
    const kept = new Set(next.files.map(({ object }) => object));
    const files = [...previous.files, ...this.files.filesByName.values()];
    return files.flatMap(({ object }) => (object === undefined || kept.has(object) ? [] : [object]));
  }

  #withMark(next: Manifest, previous: Manifest): Manifest {
    if (!this.#isMarkedUnfinished) return next;
    const copies = new Set([
      ...(previous.unfinished?.[this.#workId] ?? []),
      ...this.#copiesLeftOut(next, previous),
    ]);
    return { ...next, unfinished: { ...previous.unfinished, [this.#workId]: [...copies] } };
  }

  #hasChanges(): boolean {
    const { filesByName } = this.files;
    if (filesByName.size !== this.#baseFiles.size) return true;
    return [...filesByName.values()].some((file) => this.#baseFiles.get(file.name) !== file);
  }

  async #addToIndex(
    { name, size }: Pick<StoredFile, "name" | "size">,
    batches: AsyncIterable<readonly Capture[]>,
  ): Promise<IndexedFile> {
    const counter = new CaptureCounter();
    const lineFiles: string[] = [];
    const spill = new PartWriter(this.#workFolder, (lineFile) => lineFiles.push(lineFile));
    for await (const batch of batches) {
      for (const capture of batch) counter.count(capture);
      if (batch.length > 0) await spill.add(batch.map(formatLine).join("\n"));
      // Only the totals are needed here. The facets are counted when the run is written.
      counter.takeTallies();
    }
    await spill.flush();
    const { captures, first, last } = counter;
    this.#lineFiles.set(name, lineFiles);
    this.files.setIndex(name, { run: PENDING_RUN, captures, first, last });
    return { name, size, captures, first, last };
  }

  /** The manifest that results from applying this draft to the latest one. The runs that it needs are written here. */
  async #applyTo(latest: Manifest, publisher: RunPublisher): Promise<Manifest> {
    await this.#checkCollection(latest);
    const { files, removals, staleRuns, draftNames } = rebase(
      latest,
      this.#baseFiles,
      this.files.filesByName,
    );
    if (removals !== this.#base.removals) await this.#checkNewCopies(files, latest);

    let next: Manifest = {
      ...latest,
      files,
      removals,
      text: this.#options.dropsText ? undefined : latest.text,
    };
    for (const run of latest.runs) if (staleRuns.has(run.id)) next = await publisher.merge(next, [run], true);
    const pending = next.files.filter(hasPendingRun);
    if (pending.length === 0) return next;
    const run = await publisher.write(latest, pending, [], () => this.#sortedLines(pending, draftNames));
    return {
      ...next,
      files: next.files.map((file) => (hasPendingRun(file) ? inRun(file, run) : file)),
      runs: [...next.runs, run],
    };
  }

  /** Throws if another process has dropped or made the collection, or got in the way of a removal, since the draft was opened. */
  async #checkCollection(latest: Manifest): Promise<void> {
    if (latest.era !== this.#base.era) {
      await deletePrefix(`${this.#manifests.prefix}${this.#base.era}/files/`);
      throw new WarcsmithError("conflict", "the collection was dropped meanwhile, so nothing was changed");
    }
    if (this.#options.mode === "create" && this.isNew && collectionExists(latest))
      throw new WarcsmithError("collection-exists", "another ingest made the collection meanwhile");
    // Each of two drops may have counted on the other's copy of an original.
    const removesFiles = this.#base.files.some(({ name }) => !this.files.filesByName.has(name));
    if (removesFiles && latest.removals !== this.#base.removals) {
      const message = "another file was dropped meanwhile, so this drop changed nothing; run it again";
      throw new WarcsmithError("conflict", message);
    }
  }

  /** Another process may have added and dropped the same file, and so deleted the copy that this draft uploaded. */
  async #checkNewCopies(files: readonly ManifestFile[], latest: Manifest): Promise<void> {
    const publishedObjects = new Set(latest.files.map(({ object }) => object));
    for (const { name, object } of files) {
      if (!object || publishedObjects.has(object)) continue;
      if (!(await objectMetadata(this.#manifests.prefix + object)))
        throw fileChanged(name, "was dropped while it was being added; ingest it again");
    }
  }

  async *#sortedLines(
    files: readonly ManifestFile[],
    draftNames: ReadonlyMap<string, string>,
  ): AsyncIterable<string[]> {
    const lineFiles: string[] = [];
    for (const { name } of files) {
      const draftName = draftNames.get(name)!;
      for (const lineFile of this.#lineFiles.get(draftName)!)
        lineFiles.push(name === draftName ? lineFile : await this.#renameInLines(lineFile, draftName, name));
    }
    yield* sortedLines(this.#workFolder, lineFiles, this.#options.spark);
  }

  /** Rewrites the lines of a file whose name another process has taken. It returns the new file of lines. */
  async #renameInLines(lineFile: string, oldName: string, newName: string): Promise<string> {
    const captures = linesOfPart(await this.#workFolder.read(lineFile)).map(parseLine);
    const lines = captures.map((capture) => {
      const file = newName + capture.file.slice(oldName.length);
      return `${formatLine({ ...capture, file })}\n`;
    });
    return this.#workFolder.put(lines.join(""));
  }
}
