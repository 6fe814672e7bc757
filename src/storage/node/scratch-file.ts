import { closeSync, openSync, readSync, unlinkSync, writeSync } from "node:fs";
import type * as Os from "node:os";
import { join } from "node:path";
import { messageOf, WarcsmithError } from "../../message/error.js";
import { require } from "../../runtime/require.js";
import type { LocalSource } from "../source.js";
import { descriptorSource } from "./file-source.js";

/** A temporary file. It is unlinked as soon as it is open, so even a killed process leaves nothing behind. */
export class ScratchFile {
  /** How many bytes have been appended. */
  size = 0;
  #isOpen = true;
  readonly #folder = (require("node:os") as typeof Os).tmpdir();
  readonly #descriptor: number;

  constructor() {
    const path = join(this.#folder, `warcsmith-${crypto.randomUUID()}`);
    this.#descriptor = this.#explainingFailure(() => openSync(path, "wx+", 0o600));
    unlinkSync(path);
  }

  append(bytes: Uint8Array): void {
    for (let offset = 0; offset < bytes.length;) {
      const count = this.#explainingFailure(() =>
        writeSync(this.#descriptor, bytes, offset, bytes.length - offset, this.size),
      );
      offset += count;
      this.size += count;
    }
  }

  /** Fills `into` from a position, as far as there are bytes, and returns how many it read. */
  read(position: number, into: Uint8Array): number {
    return readSync(this.#descriptor, into, 0, into.length, position);
  }

  /** Returns a source for the bytes written so far. Closing the source closes the file. */
  asSource(name: string): LocalSource {
    return descriptorSource(this.#descriptor, 0, this.size, name, () => this.close());
  }

  close(): void {
    if (this.#isOpen) closeSync(this.#descriptor);
    this.#isOpen = false;
  }

  #explainingFailure(action: () => number): number {
    try {
      return action();
    } catch (cause) {
      throw new WarcsmithError(
        "io-failed",
        `cannot write temporary data in ${this.#folder} (TMPDIR chooses the folder): ${messageOf(cause)}`,
        { cause },
      );
    }
  }
}
