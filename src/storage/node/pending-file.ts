// Writes a local file so that it has its final name only when it is complete.
import {
  closeSync,
  existsSync,
  fstatSync,
  fsync,
  ftruncateSync,
  openSync,
  readSync,
  renameSync,
  rmSync,
  statSync,
  writeSync,
} from "node:fs";
import { dirname } from "node:path";
import { MIB } from "../../message/bytes.js";
import { systemReason } from "../../message/error.js";
import { WarcError } from "../../message/problem.js";
import {
  checkOutput,
  isRegularFile,
  isSameFile,
  isSpecialFile,
  OutputRefused,
  refuseLiveFile,
} from "./output-path.js";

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
  #temporaryPath: string | undefined;
  readonly #overwrite: boolean;
  #descriptor: number | undefined;
  /** Whether the file under the temporary name is this one, and `abort` may delete it. */
  #mayDelete = true;

  constructor(path: string, { overwrite = false, inputs = [], position = 0 }: PendingFileOptions) {
    checkOutput(path, overwrite, inputs);
    this.name = path;
    this.start = position;
    this.replaces = isRegularFile(path);
    this.#overwrite = overwrite;
    const isResumed = position > 0;
    if (isResumed) refuseLiveFile(`${path}.open`);
    if (isResumed) this.#temporaryPath = `${path}.open`;
    else if (!isSpecialFile(path)) this.#temporaryPath = chooseTemporaryPath(path, overwrite, inputs);
    try {
      if (this.#temporaryPath) this.#descriptor = openSync(this.#temporaryPath, isResumed ? "a+" : "wx+");
      else this.#descriptor = openSync(path, "w");
    } catch (cause) {
      throw unwritable(path, cause);
    }
    if (this.#temporaryPath) unfinishedPaths.add(this.#temporaryPath);
  }

  /** Where the file is until it is closed. This is `undefined` for an output that is written in place. */
  get temporaryPath(): string | undefined {
    return this.#temporaryPath;
  }

  /** Appends bytes. */
  write(bytes: Uint8Array): void {
    try {
      writeFully(this.#descriptor!, bytes);
    } catch (cause) {
      throw unwritable(this.name, cause);
    }
  }

  /** Waits until all that has been written is on the disk. */
  async sync(): Promise<void> {
    if (this.#temporaryPath) await syncDescriptor(this.#descriptor!);
  }

  /** Syncs and closes the file, but leaves it under its temporary name. */
  async finish(): Promise<void> {
    try {
      if (this.#temporaryPath && !this.#isStillInPlace()) this.#restore();
      await this.sync();
    } catch (cause) {
      throw unwritable(this.name, cause);
    } finally {
      this.#closeDescriptor();
    }
  }

  /** Syncs the file and gives it its final name. */
  async close(): Promise<void> {
    await this.finish();
    if (!this.#temporaryPath) return;
    if (!this.#overwrite && existsSync(this.name)) {
      this.#mayDelete = false;
      throw new OutputRefused(
        `${this.name} appeared while it was being written; the new file is ${this.#temporaryPath}`,
      );
    }
    await renameDurably(this.#temporaryPath, this.name);
    this.#mayDelete = false;
  }

  /** Stops writing. The first `keptSize` bytes stay under the temporary name; with `undefined`, the file is deleted. */
  abort(keptSize: number | undefined): Promise<void> {
    if (keptSize !== undefined && this.#temporaryPath && this.#descriptor !== undefined) {
      ftruncateSync(this.#descriptor, keptSize);
    }
    this.#closeDescriptor();
    if (keptSize === undefined && this.#temporaryPath && this.#mayDelete) {
      this.#mayDelete = false;
      rmSync(this.#temporaryPath, { force: true });
    }
    return Promise.resolve();
  }

  #isStillInPlace(): boolean {
    return (
      statSync(this.#temporaryPath!, { throwIfNoEntry: false })?.ino === fstatSync(this.#descriptor!).ino
    );
  }

  /** Copies the file to a new temporary name. Someone who could not see that it was in use has removed or moved it. */
  #restore(): void {
    const path = freeTemporaryPath(this.name);
    const copy = openSync(path, "wx+");
    const original = this.#descriptor!;
    unfinishedPaths.delete(this.#temporaryPath!);
    unfinishedPaths.add(path);
    this.#temporaryPath = path;
    this.#descriptor = copy;
    try {
      copyContent(original, copy);
    } finally {
      closeSync(original);
    }
  }

  #closeDescriptor(): void {
    if (this.#temporaryPath && this.#descriptor !== undefined) this.#mayDelete = this.#isStillInPlace();
    if (this.#descriptor !== undefined) closeSync(this.#descriptor);
    this.#descriptor = undefined;
    if (this.#temporaryPath) unfinishedPaths.delete(this.#temporaryPath);
  }
}

/** Refuses an output that a running program is writing under one of its temporary names. */
export function refuseLiveOutput(path: string): void {
  refuseLiveFile(`${path}.open`);
  for (let number = 2; existsSync(`${path}.${number}.open`); number++)
    refuseLiveFile(`${path}.${number}.open`);
}

/**
 * A file that an earlier crash left may be the only copy of its records, so it is never replaced. It is an error,
 * unless it is an input or `overwrite` is set. A file that is still being written is always an error.
 */
function chooseTemporaryPath(path: string, overwrite: boolean, inputs: readonly unknown[]): string {
  refuseLiveOutput(path);
  const usualPath = `${path}.open`;
  if (existsSync(usualPath) && !overwrite && !inputs.some((input) => isSameFile(input, usualPath))) {
    throw new OutputRefused(
      `${usualPath} exists: it is being written, or a crash left it and warcsmith repair can salvage it`,
    );
  }
  return freeTemporaryPath(path);
}

/** Returns `PATH.open`, or `PATH.2.open` and so on if that is taken. */
function freeTemporaryPath(path: string): string {
  if (!existsSync(`${path}.open`)) return `${path}.open`;
  let number = 2;
  while (existsSync(`${path}.${number}.open`)) number++;
  return `${path}.${number}.open`;
}

function writeFully(descriptor: number, bytes: Uint8Array): void {
  let written = 0;
  while (written < bytes.length) written += writeSync(descriptor, bytes, written);
}

function copyContent(from: number, to: number): void {
  const buffer = new Uint8Array(MIB);
  let position = 0;
  for (;;) {
    const count = readSync(from, buffer, 0, buffer.length, position);
    if (count === 0) return;
    writeFully(to, buffer.subarray(0, count));
    position += count;
  }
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

/** Gives a finished file its final name, in a way that survives a power cut. */
export async function renameDurably(temporaryPath: string, path: string): Promise<void> {
  try {
    renameSync(temporaryPath, path);
  } catch (cause) {
    throw unwritable(path, cause);
  }
  await syncFolder(dirname(path));
}

/** Makes a rename in a folder durable. */
export async function syncFolder(folder: string): Promise<void> {
  // Windows cannot open a folder.
  if (process.platform === "win32") return;
  const descriptor = openSync(folder, "r");
  // Some file systems cannot sync a folder. The data is safe either way, under one name or the other.
  await syncDescriptor(descriptor).catch(() => undefined);
  closeSync(descriptor);
}
