// Adds files to a collection.
import { rmSync } from "node:fs";
import { clusterFilesOf, JobRunner } from "../jobs/runner.js";
import { WarcError } from "../message/problem.js";
import { mapConcurrently } from "../runtime/concurrency.js";
import { absoluteLocation } from "../storage/node/files.js";
import { isHttpUrl, type WarcSource } from "../storage/node/open.js";
import { isRegularFile } from "../storage/node/output-path.js";
import { isS3Url } from "../storage/s3/address.js";
import { reportSourceError } from "../tools/sources.js";
import type { Draft, StoredFile } from "./backend.js";
import type { Capture } from "./capture.js";
import { captureJob, type CaptureRow, indexRowsOf } from "./capture-job.js";
import { checksumOf, currentStamp, fileChanged, type Fingerprint } from "./checksum.js";
import { unusedName } from "./file-names.js";
import { convertToSeekable, type IncomingFile, receive } from "./incoming-file.js";
import type { Ingested, IngestOptions } from "./options.js";
import { needsCopy } from "./in-place.js";

type JobRows = AsyncIterable<CaptureRow[]>;

interface QueuedFile {
  readonly incoming: IncomingFile;
  /** The result of the indexing job, if that has been started. */
  readonly jobRows: JobRows | undefined;
}

/** A source whose path was indexed in place before, when it had other content. */
export interface Replacement {
  /** What became of the source, if the earlier files have to stay. */
  readonly result: Ingested;
  /** The names of the files that it is to replace. */
  readonly outdated: readonly string[];
}

/**
 * One run of `Store.ingest`. For each file the copy is made first, then the ledger's entry, and then the index is
 * committed, so that a crash at any point can be completed by ingesting the file again.
 */
export class Ingest {
  /** What became of each source so far. */
  readonly results: Ingested[] = [];
  /** These are not in `results` yet. Only a committed index can tell whether the outdated files may go. */
  readonly replacements: Replacement[] = [];
  /** The sources that were left out, because they would have had to be converted. */
  readonly refused: string[] = [];
  /** Whether this run continues one that was cut short. */
  readonly isResumed: boolean;
  readonly #draft: Draft;
  readonly #options: IngestOptions;
  readonly #runner: JobRunner<undefined, CaptureRow>;
  /** Files that have been hashed. Threads index them while later files are hashed. */
  readonly #queue: QueuedFile[] = [];
  readonly #filesByChecksum = new Map<string, StoredFile>();
  /** The files that had been indexed in place before this run. A replacement that was cut short leaves two at a path. */
  readonly #filesByPath = new Map<string, StoredFile[]>();
  /** The sources that were found at one of those paths, with the files that had other content there. */
  readonly #changedSources: { readonly result: Ingested; readonly earlier: StoredFile[] }[] = [];
  /** In lower case, because some file systems ignore case. */
  readonly #takenNames = new Set<string>();
  readonly #indexedNames = new Set<string>();

  constructor(draft: Draft, options: IngestOptions) {
    this.isResumed = draft.isResumed;
    this.#draft = draft;
    this.#options = options;
    this.#runner = new JobRunner(captureJob, undefined, options);
  }

  async run(sources: readonly WarcSource[]): Promise<void> {
    await this.#readLedger();
    try {
      const fingerprints = await this.#startOnCluster(sources);
      for (const source of sources) {
        await this.#enqueue(source, fingerprints);
        while (this.#queue.length > 0 && (!this.#queue[0]!.jobRows || this.#runner.isBusy))
          await this.#addNextQueued();
      }
      while (this.#queue.length > 0) await this.#addNextQueued();
      await this.#listReplacements();
    } finally {
      await this.#runner.close();
    }
  }

  /** Adds to the results, and tells the caller. */
  report(result: Ingested): void {
    this.results.push(result);
    this.#options.onFile?.(result);
  }

  /** Learns which files the collection has. Captures of a file that the ledger lacks are removed. */
  async #readLedger(): Promise<void> {
    const { files, index } = this.#draft;
    for (const file of await files.list()) {
      this.#remember(file);
      const { path } = file;
      if (path !== undefined) this.#filesByPath.set(path, [...(this.#filesByPath.get(path) ?? []), file]);
    }
    for (const { name } of await index.files()) {
      if (this.#takenNames.has(name.toLowerCase())) this.#indexedNames.add(name);
      else await index.remove(name);
    }
  }

  #remember(file: StoredFile): void {
    this.#filesByChecksum.set(file.sha256, file);
    if (file.convertedFrom !== undefined) this.#filesByChecksum.set(file.convertedFrom, file);
    this.#takenNames.add(file.name.toLowerCase());
  }

  /** If there is a cluster, it hashes the files that it can reach, and indexes those that are new. */
  async #startOnCluster(sources: readonly WarcSource[]): Promise<Map<WarcSource, Fingerprint>> {
    const { spark } = this.#options;
    if (!spark) return new Map();
    const files = sources.filter((source) => !isHttpUrl(source));
    const items = (await clusterFilesOf(files, [], this.#options)).map(([, item]) => ({
      ...item,
    }));
    if (items.length === 0) return new Map();
    const fetchResult = await spark.run<Fingerprint>("checksum", undefined, items);
    const fingerprints = await mapConcurrently([...items.keys()], (i) => fetchResult(i, 0));

    const checksums = new Set(this.#filesByChecksum.keys());
    const newItems = [];
    for (const [i, { sha256 }] of fingerprints.entries()) {
      if (!checksums.has(sha256)) newItems.push(items[i]!);
      checksums.add(sha256);
    }
    await this.#runner.runOnCluster(
      newItems.map(({ path }) => path),
      newItems.map(({ name }) => name),
    );
    return new Map(items.map(({ name }, i) => [name, fingerprints[i]!]));
  }

  /** Hashes a source, and starts to index it unless it repeats another file. */
  async #enqueue(source: WarcSource, fingerprints: ReadonlyMap<WarcSource, Fingerprint>): Promise<void> {
    // A collection's first file cannot be a repeat, so threads start on it before it is hashed.
    const isFirst = this.#filesByChecksum.size === 0 && this.#queue.length === 0 && fingerprints.size === 0;
    let jobRows: JobRows | undefined;
    if (isFirst && typeof source === "string" && isRegularFile(source) && !needsCopy(source))
      jobRows = await this.#runner.add(absoluteLocation(source), source);

    let incoming: IncomingFile;
    try {
      incoming = await receive(source, this.#draft.scratch, this.#options, fingerprints.get(source));
    } catch (error) {
      reportSourceError(error, this.#options);
      return;
    }
    const { sha256 } = incoming;
    const isRepeat =
      this.#filesByChecksum.has(sha256) || this.#queue.some((queued) => queued.incoming.sha256 === sha256);
    if (isRepeat || incoming.isDeflated) jobRows = undefined;
    else jobRows ??= await this.#runner.add(incoming.path, incoming.label);
    this.#queue.push({ incoming, jobRows });
  }

  async #addNextQueued(): Promise<void> {
    const { incoming, jobRows } = this.#queue.shift()!;
    const result = await this.#add(incoming, jobRows).catch((error: unknown) =>
      reportSourceError(error, this.#options),
    );
    const earlier = this.#filesByPath.get(incoming.path)?.filter(({ name }) => name !== result?.name) ?? [];
    if (result && earlier.length > 0) this.#changedSources.push({ result, earlier });
    else if (result) this.report(result);
    if (incoming.isTemporary) rmSync(incoming.path, { force: true });
  }

  /** Adds a file, or its conversion if it turns out not to be seekable. It returns `undefined` if that is refused. */
  async #add(incoming: IncomingFile, jobRows: JobRows | undefined): Promise<Ingested | undefined> {
    const stored = this.#filesByChecksum.get(incoming.sha256);
    if (stored) return this.#addAgain(stored, incoming);
    if (!incoming.isDeflated) {
      try {
        return await this.#addNew(
          incoming,
          jobRows ?? (await this.#runner.add(incoming.path, incoming.label)),
        );
      } catch (error) {
        if (!(error instanceof WarcError && error.code === "not-seekable")) throw error;
      }
    }
    if (this.#refusesConversion(incoming)) return undefined;
    const seekable = await convertToSeekable(incoming, this.#draft.scratch, this.#options);
    try {
      return await this.#add(seekable, undefined);
    } finally {
      rmSync(seekable.path, { force: true });
    }
  }

  #refusesConversion({ label }: IncomingFile): boolean {
    if (!this.#options.inPlace || this.#options.inPlace === "if-possible") return false;
    this.refused.push(label);
    return true;
  }

  async #addNew(incoming: IncomingFile, jobRows: JobRows): Promise<Ingested> {
    const name = unusedName(incoming, this.#takenNames);
    const rows = this.#indexRowsThenStore(incoming, name, jobRows);
    const { captures } = await this.#draft.index.add({ name, size: incoming.size }, rows);
    this.#indexedNames.add(name);
    return this.#resultOf(incoming, name, incoming.convertedFrom ? "converted" : "added", captures);
  }

  /** The index commits when its rows end, so a file that cannot be read or stored leaves nothing in it. */
  async *#indexRowsThenStore(
    incoming: IncomingFile,
    name: string,
    jobRows: JobRows,
  ): AsyncIterable<Capture[]> {
    yield* indexRowsOf(jobRows, name, this.#options);
    await this.#store(incoming, name);
  }

  /** An earlier file is not outdated if this run has found its content at another path, or copied it in. */
  async #listReplacements(): Promise<void> {
    for (const { result, earlier } of this.#changedSources) {
      const outdated: string[] = [];
      for (const { name, path } of earlier)
        if ((await this.#draft.files.get(name))?.path === path) outdated.push(name);
      if (outdated.length > 0) this.replacements.push({ result, outdated });
      else this.report(result);
    }
  }

  /** Enters a file in the ledger, and copies it in unless it is indexed in place. */
  async #store(incoming: IncomingFile, name: string): Promise<void> {
    const { label, path, size, sha256, stamp, convertedFrom, entries } = incoming;
    const inPlace = this.#options.inPlace && !incoming.isTemporary;
    if ((await currentStamp(path)) !== stamp)
      throw fileChanged(label, "changed while it was read, so it was not added");
    const file = { name, size, sha256, stamp, convertedFrom, entries, path: inPlace ? path : undefined };
    await this.#draft.files.put(file, inPlace ? undefined : path);
    this.#remember(file);
  }

  /** Handles content that the ledger has. Its file may have moved or be damaged, and a crash may have cut off its indexing. */
  async #addAgain(stored: StoredFile, incoming: IncomingFile): Promise<Ingested | undefined> {
    const { files, index } = this.#draft;
    const { name } = stored;
    // Without `inPlace` the user may delete the original next, so a file that was indexed in place is now copied in.
    const movesIn = stored.path !== undefined && !this.#options.inPlace;
    if (movesIn || !(await this.#isIntact(stored, incoming))) {
      if (stored.sha256 !== incoming.sha256 && this.#refusesConversion(incoming)) return undefined;
      await this.#restore(stored, incoming);
    }
    if (this.#indexedNames.has(name)) return this.#resultOf(incoming, name, "known", 0);
    const restored = (await files.get(name))!;
    const jobRows = await this.#runner.add(files.locate(restored), incoming.label);
    const { captures } = await index.add(stored, indexRowsOf(jobRows, name, this.#options));
    this.#indexedNames.add(name);
    return this.#resultOf(incoming, name, incoming.convertedFrom ? "converted" : "added", captures);
  }

  /** Whether a file of the collection still has the content of `incoming`. */
  async #isIntact(stored: StoredFile, incoming: IncomingFile): Promise<boolean> {
    const location = this.#draft.files.locate(stored);
    if (location === incoming.path) {
      // It has just been hashed. But an S3 object that is indexed in place is read by its ETag, which may be new.
      const isReadByEtag = stored.path !== undefined && isS3Url(location);
      return !isReadByEtag || stored.stamp === incoming.stamp;
    }
    // The stamp would not show that a disk has corrupted the file, so it is hashed.
    const checksum = await checksumOf(location, this.#options).catch(() => undefined);
    return checksum?.sha256 === stored.sha256;
  }

  async #restore(stored: StoredFile, incoming: IncomingFile): Promise<void> {
    const { files, scratch } = this.#draft;
    const replacement =
      stored.sha256 === incoming.sha256
        ? incoming
        : await convertToSeekable(incoming, scratch, this.#options);
    if (replacement.sha256 !== stored.sha256)
      throw fileChanged(files.locate(stored), "is damaged, and cannot be made again");
    await this.#store({ ...replacement, convertedFrom: stored.convertedFrom }, stored.name);
  }

  async #resultOf(
    { label }: IncomingFile,
    name: string,
    outcome: Ingested["outcome"],
    captures: number,
  ): Promise<Ingested> {
    const stored = await this.#draft.files.get(name);
    return { source: label, name, outcome, isCopy: stored?.path === undefined, captures };
  }
}
