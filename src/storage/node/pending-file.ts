// Writes a local file so that it has its final name only when it is complete.
import {
  closeSync,
  existsSync,
  fsync,
  ftruncateSync,
  openSync,
  renameSync,
  rmSync,
  writeSync,
} from "node:fs";
import { dirname } from "node:path";
import { systemReason } from "../../message/error.js";
import { WarcError } from "../../message/problem.js";
import { checkOutput, isRegularFile, isSameFile, isSpecialFile, OutputRefused } from "./output-path.js";

export interface PendingFileOptions {
  /** Whether an existing file may be replaced. */
  readonly overwrite?: boolean | undefined;
  /** If this is above 0, writing resumes at the end of the existing `.open` file, which has this many bytes. */
  readonly position?: number | undefined;
  /** The inputs of the work, none of which may be overwritten. */
  readonly inputs?: readonly unknown[] | undefined;
}

/** The temporary paths of the files and folders that this process is still writing. */
export const unfinishedPaths: Set<string> = new Set();

/** Deletes the files and folders that this process is still writing. */
export function removeUnfinished(): void {
  for (const path of unfinishedPaths) rmSync(path, { recursive: true, force: true });
}

/** Functions to run if this process is interrupted, which abort its S3 uploads and Spark applications. */
export const interruptCleanups: Set<() => Promise<void>> = new Set();

/** An output that is named `NAME.open` until it is complete and synced. A pipe or a device is written in place. */
export class PendingFile {
  /** The final path. */
  readonly name: string;
  /** How many bytes the file already had, if writing was resumed, and otherwise 0. */
  readonly start: number;
  /** Whether closing will replace an existing file. */
  readonly replaces: boolean;
  /** This is `undefined` for an output that is written in place. */
  readonly #temporaryPath: string | undefined;
  readonly #overwrite: boolean;
  #descriptor: number | undefined;
  #isRenamed = false;

  constructor(path: string, { overwrite = false, inputs = [], position = 0 }: PendingFileOptions) {
    checkOutput(path, overwrite, inputs);
    this.name = path;
    this.start = position;
    this.replaces = isRegularFile(path);
    this.#overwrite = overwrite;
    const isResumed = position > 0;
    if (isResumed) this.#temporaryPath = `${path}.open`;
    else if (!isSpecialFile(path)) this.#temporaryPath = chooseTemporaryPath(path, overwrite, inputs);
    try {
      if (this.#temporaryPath) this.#descriptor = openSync(this.#temporaryPath, isResumed ? "a" : "wx");
      else this.#descriptor = openSync(path, "w");
    } catch (cause) {
      throw unwritable(path, cause);
    }
    if (this.#temporaryPath) unfinishedPaths.add(this.#temporaryPath);
  }

  /** Appends bytes. */
  write(bytes: Uint8Array): void {
    try {
      let written = 0;
      while (written < bytes.length) written += writeSync(this.#descriptor!, bytes, written);
    } catch (cause) {
      throw unwritable(this.name, cause);
    }
  }

  /** Waits until all that has been written is on the disk. */
  async sync(): Promise<void> {
    if (this.#temporaryPath) await syncDescriptor(this.#descriptor!);
  }

  /** Syncs the file and gives it its final name. */
  async close(): Promise<void> {
    try {
      await this.sync();
    } finally {
      this.#closeDescriptor();
    }
    if (!this.#temporaryPath) return;
    if (!this.#overwrite && existsSync(this.name)) {
      throw new OutputRefused(
        `${this.name} appeared while it was being written; the new file is ${this.#temporaryPath}`,
      );
    }
    renameSync(this.#temporaryPath, this.name);
    this.#isRenamed = true;
    await syncFolder(dirname(this.name));
  }

  /** Stops writing. The first `keptSize` bytes stay under the temporary name; with `undefined`, the file is deleted. */
  abort(keptSize: number | undefined): Promise<void> {
    if (keptSize !== undefined && this.#temporaryPath && this.#descriptor !== undefined) {
      ftruncateSync(this.#descriptor, keptSize);
    }
    this.#closeDescriptor();
    if (keptSize === undefined && this.#temporaryPath && !this.#isRenamed) {
      rmSync(this.#temporaryPath, { force: true });
    }
    return Promise.resolve();
  }

  #closeDescriptor(): void {
    if (this.#descriptor !== undefined) closeSync(this.#descriptor);
    this.#descriptor = undefined;
    if (this.#temporaryPath) unfinishedPaths.delete(this.#temporaryPath);
  }
}

/**
 * Returns `PATH.open`, or `PATH.2.open` and so on if that is taken. A file that an earlier crash left may be the only
 * copy of its records, so it is never replaced. It is an error, unless it is an input or `overwrite` is set.
 */
function chooseTemporaryPath(path: string, overwrite: boolean, inputs: readonly unknown[]): string {
  const usualPath = `${path}.open`;
  if (!existsSync(usualPath)) return usualPath;
  if (!overwrite && !inputs.some((input) => isSameFile(input, usualPath))) {
    throw new OutputRefused(
      `${usualPath} exists: it is being written, or a crash left it and warcsmith repair can salvage it`,
    );
  }
  let number = 2;
  while (existsSync(`${path}.${number}.open`)) number++;
  return `${path}.${number}.open`;
}

function unwritable(file: string, cause: unknown): WarcError {
  return new WarcError(
    { code: "unwritable", file, offset: 0, detail: `cannot write: ${systemReason(cause)}` },
    { cause },
  );
}

function syncDescriptor(descriptor: number): Promise<void> {
  return new Promise((resolve, reject) => {
    fsync(descriptor, (error) => {
      if (error) reject(error);
      else resolve();
    });
  });
}

/** Makes a rename in a folder durable. */
async function syncFolder(folder: string): Promise<void> {
  // Windows cannot open a folder.
  if (process.platform === "win32") return;
  const descriptor = openSync(folder, "r");
  // Some file systems cannot sync a folder. The data is safe either way, under one name or the other.
  await syncDescriptor(descriptor).catch(() => undefined);
  closeSync(descriptor);
}
