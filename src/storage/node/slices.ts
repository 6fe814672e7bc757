// Treats parts of one open file as sources of their own, so that any number of them need only one descriptor.
import type { LocalSource } from "../source.js";
import { ScratchFile } from "./scratch-file.js";

/** Returns the source for `size` bytes of another source, from `start`. Closing it leaves that source open. */
export function sliceOf(whole: LocalSource, start: number, size: number, name: string): LocalSource {
  const shared = whole.shared && { descriptor: whole.shared.descriptor, start: whole.shared.start + start };
  const read = (position: number, into: Uint8Array): number =>
    whole.read(start + position, into.subarray(0, Math.max(0, size - position)));
  return { ...whole, name, size, shared, read, close: () => undefined };
}

/** Keeps temporary copies one after another in a single file, which is made when the first of them is. */
export class TemporaryCopies {
  #file: ScratchFile | undefined;

  /** Returns a source for the bytes that `fill` appends. Only one copy can be made at a time. */
  async add(
    name: string,
    fill: (append: (bytes: Uint8Array) => void) => Promise<void>,
  ): Promise<LocalSource> {
    this.#file ??= new ScratchFile();
    const file = this.#file;
    const start = file.size;
    await fill((bytes) => file.append(bytes));
    return sliceOf(file.asSource(name), start, file.size - start, name);
  }

  /** Deletes all the copies. */
  close(): void {
    this.#file?.close();
  }
}
