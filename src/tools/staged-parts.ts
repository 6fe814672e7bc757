// A tool's output in several parts. The parts count as one output: they get their names together, and replace the parts
// of an earlier run together.
import { closeSync, existsSync, openSync, renameSync, rmSync } from "node:fs";
import { dirname } from "node:path";
import { WarcsmithError } from "../message/error.js";
import { isBeingWritten } from "../storage/node/live-files.js";
import { isSameFile, OutputRefused, stillWritten } from "../storage/node/output-path.js";
import { interruptCleanups, PendingFile, syncFolder, unfinishedPaths } from "../storage/node/pending-file.js";
import { isS3Url } from "../storage/s3/address.js";
import { Upload } from "../storage/s3/upload.js";
import {
  hostInName,
  localSeries,
  seriesAmong,
  type SeriesFile,
  splitExtension,
  STAGED_SUFFIX,
  timestampAfter,
} from "../write/node/names.js";
import { withoutRenaming } from "../write/node/outputs.js";
import type { WriteOptions } from "../write/options.js";
import type { Sink } from "../write/sink.js";

/** The parts of one run. */
export interface StagedParts {
  /** A name with this timestamp or a later one cannot be that of an earlier run's part. */
  readonly earliestTimestamp: string;
  readonly openSink: (name: string) => Sink;
  /** Makes the parts the output, once the writer is closed. */
  publish(): Promise<void>;
  /** Removes the parts, and leaves those of an earlier run. */
  discard(): Promise<void>;
}

/** Prepares to write the parts of `path`. It refuses if an earlier run's parts are there and may not be replaced. */
export async function stageParts(
  path: string,
  inputs: readonly unknown[],
  { overwrite, crawlHost }: WriteOptions,
): Promise<StagedParts> {
  const series = isS3Url(path) ? await seriesInS3(path) : localSeries(path);
  // Programs that share a prefix keep their outputs apart by naming their hosts.
  const existing = series.filter(({ host }) => crawlHost === undefined || host === hostInName(crawlHost));
  const input = existing.find((file) => inputs.some((source) => isPart(source, file)));
  if (input) throw new OutputRefused(`${input.path} is also an input; choose another name for the output`);
  const liveFile = existing.find((file) => file.path !== file.finalPath && isBeingWritten(file.path));
  if (liveFile) throw stillWritten(liveFile.path);
  if (existsSync(`${path}.frontier`))
    throw new OutputRefused(`an unfinished crawl to ${path} is there; choose another name for the output`);

  const earlier = existing.filter((file) => !isStaged(file));
  if (earlier.length > 0 && !overwrite) {
    const parts = earlier.length === 1 ? "1 part" : `${earlier.length} parts`;
    throw new OutputRefused(`${path} already exists, as ${parts} from ${earlier[0]!.path}`, "output-exists");
  }
  // These are the parts of a run that was killed. They hold only copies.
  for (const file of existing.filter(isStaged)) rmSync(file.path, { force: true });
  return isS3Url(path) ? new S3Parts(earlier) : new LocalParts(earlier);
}

function isPart(source: unknown, { path }: SeriesFile): boolean {
  return (source instanceof URL ? source.href : source) === path || isSameFile(source, path);
}

function isStaged({ path }: SeriesFile): boolean {
  return !isS3Url(path) && path.endsWith(`${STAGED_SUFFIX}.open`);
}

/** Each part is named `NAME.staged.open` until the last one is complete. */
class LocalParts implements StagedParts {
  readonly earliestTimestamp: string;
  readonly #earlier: readonly SeriesFile[];
  readonly #parts = new Map<string, PendingFile>();
  /** The first part is held open to the end, so that other runs can always see that this one is alive. */
  #heldDescriptor: number | undefined;

  constructor(earlier: readonly SeriesFile[]) {
    this.earliestTimestamp = timestampAfter(earlier);
    this.#earlier = earlier;
  }

  readonly openSink = (name: string): Sink => {
    const file = new PendingFile(name + STAGED_SUFFIX, {});
    this.#heldDescriptor ??= openSync(file.temporaryPath!, "r+");
    this.#parts.set(name, file);
    const close = async (): Promise<void> => {
      await file.finish();
      unfinishedPaths.add(file.temporaryPath!);
    };
    return { ...withoutRenaming(file), name, close };
  };

  async publish(): Promise<void> {
    // Nothing is awaited between the renames, so a signal finds either all of the parts renamed or none.
    for (const [name, file] of this.#parts) renameSync(file.temporaryPath!, name);
    for (const { path } of this.#earlier) rmSync(path, { force: true });
    const [firstName] = this.#parts.keys();
    this.#release();
    await syncFolder(dirname(firstName!));
  }

  discard(): Promise<void> {
    for (const file of this.#parts.values()) rmSync(file.temporaryPath!, { force: true });
    this.#release();
    return Promise.resolve();
  }

  #release(): void {
    for (const file of this.#parts.values()) unfinishedPaths.delete(file.temporaryPath!);
    this.#parts.clear();
    if (this.#heldDescriptor !== undefined) closeSync(this.#heldDescriptor);
    this.#heldDescriptor = undefined;
  }
}

/** S3 cannot rename, so each part appears when it is complete, and is deleted again if the run fails or is stopped. */
class S3Parts implements StagedParts {
  readonly earliestTimestamp: string;
  readonly #earlier: readonly SeriesFile[];
  readonly #urls: string[] = [];
  #isDiscarded = false;
  #lastClosing: Promise<unknown> | undefined;

  constructor(earlier: readonly SeriesFile[]) {
    this.earliestTimestamp = timestampAfter(earlier);
    this.#earlier = earlier;
  }

  readonly openSink = (name: string): Sink => {
    const upload = new Upload(name, {});
    interruptCleanups.add(this.discard);
    const complete = async (): Promise<void> => {
      // After a signal, the tool goes on working until the clean-up is over.
      if (this.#isDiscarded) throw new WarcsmithError("aborted", "the run was stopped");
      await upload.close();
      this.#urls.push(name);
    };
    const close = (): Promise<void> => {
      const closing = complete();
      this.#lastClosing = closing.catch(() => undefined);
      return closing;
    };
    return { name, write: (bytes) => upload.write(bytes), abort: () => upload.abort(), close };
  };

  async publish(): Promise<void> {
    if (this.#isDiscarded) throw new WarcsmithError("aborted", "the run was stopped");
    interruptCleanups.delete(this.discard);
    this.#urls.length = 0;
    await deleteObjects(this.#earlier.map(({ path }) => path));
  }

  readonly discard = async (): Promise<void> => {
    this.#isDiscarded = true;
    await this.#lastClosing;
    // The failure that led here matters more than one in cleaning up. A rerun names any parts that are left.
    await deleteObjects(this.#urls).catch(() => undefined);
    interruptCleanups.delete(this.discard);
  };
}

async function seriesInS3(url: string): Promise<SeriesFile[]> {
  const { listObjects } = await import("../storage/s3/objects.js");
  const urls: string[] = [];
  try {
    for await (const found of listObjects(`${splitExtension(url).prefix}-`)) urls.push(found);
  } catch (error) {
    // An account may be allowed to write but not to list. Any other failure will also fail the first upload.
    if (urls.length > 0) throw error;
  }
  return seriesAmong(url, urls);
}

async function deleteObjects(urls: readonly string[]): Promise<void> {
  const { deleteObject } = await import("../storage/s3/objects.js");
  for (const url of urls) await deleteObject(url);
}
