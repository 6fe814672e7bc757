import { closeSync, openSync, readSync, unlinkSync, writeSync } from "node:fs";
import type * as Os from "node:os";
import { join } from "node:path";
import { messageOf } from "../../message/error.js";
import type { LocalSource } from "../source.js";
import { descriptorSource } from "./file-source.js";
import { require } from "../../runtime/require.js";

/** Temporary space on disk. The file has no name once it is open, so even a killed process leaves nothing behind. */
export class ScratchFile {
  size = 0;
  #open = true;
  readonly #folder = (require("node:os") as typeof Os).tmpdir();
  readonly #descriptor: number;

  constructor() {
    const path = join(this.#folder, `warcsmith-${crypto.randomUUID()}`);
    this.#descriptor = this.#attempt(() => openSync(path, "wx+", 0o600));
    unlinkSync(path);
  }

  append(bytes: Uint8Array): void {
    for (let at = 0; at < bytes.length;) {
      const count = this.#attempt(() => writeSync(this.#descriptor, bytes, at, bytes.length - at, this.size));
      at += count;
      this.size += count;
    }
  }

  read(position: number, into: Uint8Array): number {
    return readSync(this.#descriptor, into, 0, into.length, position);
  }

  /** What is written so far. Closing the source closes the file. */
  asSource(name: string): LocalSource {
    return descriptorSource(this.#descriptor, 0, this.size, name, () => this.close());
  }

  close(): void {
    if (this.#open) closeSync(this.#descriptor);
    this.#open = false;
  }

  #attempt(action: () => number): number {
    try {
      return action();
    } catch (cause) {
      throw new Error(
        `cannot write temporary data in ${this.#folder} (TMPDIR chooses the folder): ${messageOf(cause)}`,
        { cause },
      );
    }
  }
}
