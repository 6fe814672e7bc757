// The source for a local file.
import { closeSync, createReadStream, fstatSync, openSync, readSync } from "node:fs";
import { ArgumentError, WarcsmithError } from "../../message/error.js";
import { yieldToEventLoop } from "../../runtime/concurrency.js";
import { dataSource, type LocalSource, type Source } from "../source.js";

/** How long synchronous reading may block the event loop before giving it a turn. */
const MAX_BLOCKING_SECONDS = 0.01;

/** Opens a file. A pipe or a device is not seekable, so it becomes a stream. */
export function fileSource(path: string, name: string): Source {
  if (path.includes("\0")) throw new ArgumentError("a path cannot have a NUL character");
  const descriptor = openSync(path, "r");
  const stats = fstatSync(descriptor);
  if (stats.isFile()) return descriptorSource(descriptor, 0, stats.size, name, () => closeSync(descriptor));
  if (!stats.isDirectory()) return dataSource(createReadStream(path, { fd: descriptor }), { name });
  closeSync(descriptor);
  throw new WarcsmithError("io-failed", "it is a folder");
}

/**
 * Makes the source for `size` bytes of an open file, from the position `start`. It reads synchronously, because an
 * asynchronous read costs ten times as much as a small cached one. So that the rest of the program keeps running,
 * callers give the event loop a turn when the source says so.
 */
export function descriptorSource(
  descriptor: number,
  start: number,
  size: number,
  name: string,
  onClose: () => void,
): LocalSource {
  let nextYieldTime = process.uptime() + MAX_BLOCKING_SECONDS;
  let isOpen = true;
  return {
    kind: "local",
    name,
    size,
    shared: { descriptor, start },
    read(position, into) {
      if (!isOpen) throw new WarcsmithError("closed", "the file is closed");
      const length = Math.min(into.length, size - position);
      let filled = 0;
      while (filled < length) {
        const count = readSync(descriptor, into, filled, length - filled, start + position + filled);
        if (count === 0)
          throw new WarcsmithError("file-changed", "the file became shorter while it was read");
        filled += count;
      }
      return filled;
    },
    shouldYield: () => process.uptime() >= nextYieldTime,
    yieldIfDue() {
      if (!this.shouldYield()) return undefined;
      nextYieldTime = process.uptime() + MAX_BLOCKING_SECONDS;
      return yieldToEventLoop();
    },
    close() {
      if (isOpen) onClose();
      isOpen = false;
    },
  };
}
