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
import { WarcError } from "../../message/problem.js";
import { systemReason } from "../../message/error.js";
import { checkOutput, isRegularFile, isSameFile, isSpecialFile, OutputRefused } from "./output-path.js";

export interface PendingOptions {
  readonly overwrite?: boolean | undefined;
  /** Carries on with the `.open` file, which has this many bytes. */
  readonly position?: number | undefined;
  /** Sources that must not be overwritten. */
  readonly inputs?: readonly unknown[] | undefined;
}

/** The temporary names of the files and folders that this process is writing. */
export const unfinished: Set<string> = new Set();

export function removeUnfinished(): void {
  for (const path of unfinished) rmSync(path, { recursive: true, force: true });
}

/** What else to undo if this process is stopped: uploads, and Spark's applications. */
export const undoings: Set<() => Promise<void>> = new Set();

function unwritable(file: string, cause: unknown): WarcError {
  return new WarcError(
    { code: "unwritable", file, offset: 0, detail: `cannot write: ${systemReason(cause)}` },
    { cause },
  );
}

function sync(descriptor: number): Promise<void> {
  return new Promise((resolve, reject) => fsync(descriptor, (error) => (error ? reject(error) : resolve())));
}

/** An output that is called `NAME.open` until it is complete and synced. A pipe or a device is written in place. */
export class PendingFile {
  readonly name: string;
  readonly start: number;
  /** Whether closing will replace a file. */
  readonly replaces: boolean;
  readonly #temporary: string | undefined;
  readonly #overwrite: boolean;
  #descriptor: number | undefined;
  #complete = false;

  constructor(path: string, { overwrite = false, inputs = [], position = 0 }: PendingOptions) {
    checkOutput(path, overwrite, inputs);
    this.name = path;
    this.start = position;
    this.replaces = isRegularFile(path);
    this.#overwrite = overwrite;
    if (position > 0) this.#temporary = `${path}.open`;
    else if (!isSpecialFile(path)) {
      // What an earlier crash left behind may be the only copy of its records, so it is never replaced.
      this.#temporary = `${path}.open`;
      if (
        existsSync(this.#temporary) &&
        !overwrite &&
        !inputs.some((input) => isSameFile(input, `${path}.open`))
      ) {
        const message = `${this.#temporary} exists: it is being written, or a crash left it and warcsmith repair can salvage it`;
        throw new OutputRefused(message);
      }
      for (let n = 2; existsSync(this.#temporary); n++) this.#temporary = `${path}.${n}.open`;
    }
    try {
      this.#descriptor = this.#temporary
        ? openSync(this.#temporary, position > 0 ? "a" : "wx")
        : openSync(path, "w");
    } catch (cause) {
      throw unwritable(path, cause);
    }
    if (this.#temporary) unfinished.add(this.#temporary);
  }

  write(bytes: Uint8Array): void {
    try {
      for (let at = 0; at < bytes.length;) at += writeSync(this.#descriptor!, bytes, at);
    } catch (cause) {
      throw unwritable(this.name, cause);
    }
  }

  async sync(): Promise<void> {
    if (this.#temporary) await sync(this.#descriptor!);
  }

  async close(): Promise<void> {
    try {
      await this.sync();
    } finally {
      this.#release();
    }
    if (!this.#temporary) return;
    if (!this.#overwrite && existsSync(this.name)) {
      throw new OutputRefused(
        `${this.name} appeared while it was being written; the new file is ${this.#temporary}`,
      );
    }
    renameSync(this.#temporary, this.name);
    this.#complete = true;
    if (process.platform === "win32") return; // It cannot open a folder.
    const folder = openSync(dirname(this.name), "r");
    // Some file systems cannot sync a folder. The data is safe either way, under one name or the other.
    await sync(folder).catch(() => undefined);
    closeSync(folder);
  }

  /** Leaves the first `keep` bytes under the temporary name, or with `undefined` removes the file. */
  abort(keep: number | undefined): Promise<void> {
    if (this.#temporary && this.#descriptor !== undefined && keep !== undefined)
      ftruncateSync(this.#descriptor, keep);
    this.#release();
    if (this.#temporary && !this.#complete && keep === undefined) rmSync(this.#temporary, { force: true });
    return Promise.resolve();
  }

  #release(): void {
    if (this.#descriptor !== undefined) closeSync(this.#descriptor);
    this.#descriptor = undefined;
    unfinished.delete(this.#temporary!);
  }
}
