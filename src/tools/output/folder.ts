// Writes an output that is several files in a folder. They are made in a temporary folder, and appear together.
import { randomBytes } from "node:crypto";
import { existsSync, mkdirSync, renameSync, rmSync, statSync } from "node:fs";
import { join, resolve } from "node:path";
import { WorkFolder } from "../../jobs/work-folder.js";
import { systemReason, WarcsmithError } from "../../message/error.js";
import { joinLocation, makeFolder } from "../../storage/node/files.js";
import { checkOutput, isRegularFile, isSameFile, OutputRefused } from "../../storage/node/output-path.js";
import { type PendingFileOptions, unfinishedPaths } from "../../storage/node/pending-file.js";
import { isS3Url } from "../../storage/s3/address.js";
import { withOutputs } from "../../write/node/outputs.js";
import type { Sink } from "../../write/sink.js";
import { refuseCompression } from "./names.js";

/** A local folder or an S3 prefix, whose files change only once all of the new ones are complete. */
export class OutputFolder {
  readonly path: string;
  readonly #options: PendingFileOptions;
  readonly #staging: WorkFolder;
  readonly #newNames = new Set<string>();
  /** The existing files that are replaced or removed. */
  readonly #oldNames = new Set<string>();

  private constructor(path: string, options: PendingFileOptions) {
    this.path = path;
    this.#options = options;
    this.#staging = isS3Url(path) ? WorkFolder.temporary() : createLocalStaging(path);
  }

  /** Calls `work`, and then puts the files that it wrote in the folder. If either fails, the folder stays as it was. */
  static async write<T>(
    path: string,
    options: PendingFileOptions,
    work: (folder: OutputFolder) => Promise<T>,
  ): Promise<T> {
    refuseCompression(path, "this output is a folder");
    const folder = new OutputFolder(path, options);
    try {
      const result = await work(folder);
      await folder.#publish();
      return result;
    } finally {
      // The staging folder is no longer listed if it holds the only copy of earlier files.
      if (unfinishedPaths.has(folder.#staging.path)) await folder.#staging.remove();
    }
  }

  /** Whether the folder has a file of this name from before. */
  async has(name: string): Promise<boolean> {
    const path = joinLocation(this.path, name);
    if (!isS3Url(path)) return isRegularFile(path);
    const { outputExists } = await import("../../storage/s3/objects.js");
    return outputExists(path);
  }

  /** Opens new files, and calls `work` with a sink for each. Existing files are refused before the work starts. */
  async withFiles<T>(names: readonly string[], work: (sinks: Sink[]) => Promise<T>): Promise<T> {
    const { overwrite, inputs = [] } = this.#options;
    for (const name of names) {
      const path = joinLocation(this.path, name);
      checkOutput(path, overwrite, inputs);
      if (await this.has(name)) {
        if (!overwrite) throw new OutputRefused(`${path} already exists`, "output-exists");
        this.#oldNames.add(name);
      }
      this.#newNames.add(name);
    }
    const stagedPaths = names.map((name) => this.#staging.locate(name));
    return withOutputs(stagedPaths, {}, work);
  }

  /** Has a file removed when the new files appear, if it exists and is not an input. */
  async removeOnSuccess(name: string): Promise<void> {
    const path = joinLocation(this.path, name);
    const isInput = this.#options.inputs?.some((input) => input === path || isSameFile(input, path));
    if (!isInput && (await this.has(name))) this.#oldNames.add(name);
  }

  async #publish(): Promise<void> {
    const change: FolderChange = {
      folder: this.path,
      staging: this.#staging.path,
      backup: this.#staging.child().path,
      newNames: [...this.#newNames],
      oldNames: [...this.#oldNames],
      overwrite: this.#options.overwrite ?? false,
    };
    if (!isS3Url(this.path)) return swapLocalFiles(change);
    const { swapObjects } = await import("./s3-folder.js");
    return swapObjects(change);
  }
}

/** The files that enter and leave a folder. */
export interface FolderChange {
  readonly folder: string;
  /** The local folder that holds the new files. */
  readonly staging: string;
  /** An empty folder within that, for the old files until the change is complete. */
  readonly backup: string;
  readonly newNames: readonly string[];
  readonly oldNames: readonly string[];
  readonly overwrite: boolean;
}

/** The staging folder is inside the output, or beside one that does not exist yet, so that its files can be renamed. */
function createLocalStaging(folder: string): WorkFolder {
  const exists = existsSync(folder);
  if (exists && !statSync(folder).isDirectory()) throw new OutputRefused(`${folder} is a file, not a folder`);
  const suffix = `${randomBytes(4).toString("hex")}.open`;
  const path = exists ? join(folder, suffix) : `${resolve(folder)}.${suffix}`;
  makeFolder(path);
  unfinishedPaths.add(path);
  return new WorkFolder(path);
}

/**
 * Moves all the old files out before it moves any new one in, so that not even a crash leaves a mixture. It never waits,
 * so no signal is handled half way.
 */
function swapLocalFiles({ folder, staging, backup, newNames, oldNames, overwrite }: FolderChange): void {
  for (const name of newNames) checkOutput(join(folder, name), overwrite, []);
  const presentNames = oldNames.filter((name) => existsSync(join(folder, name)));
  const movedOut: string[] = [];
  const movedIn: string[] = [];
  try {
    mkdirSync(folder, { recursive: true });
    for (const name of presentNames) {
      renameSync(join(folder, name), join(backup, name));
      movedOut.push(name);
    }
    for (const name of newNames) {
      renameSync(join(staging, name), join(folder, name));
      movedIn.push(name);
    }
  } catch (cause) {
    // If undoing the change fails too, the old files must outlive this process.
    unfinishedPaths.delete(staging);
    for (const name of movedIn) rmSync(join(folder, name));
    for (const name of movedOut) renameSync(join(backup, name), join(folder, name));
    unfinishedPaths.add(staging);
    throw new WarcsmithError("io-failed", `cannot write in ${folder}: ${systemReason(cause)}`, { cause });
  }
}
