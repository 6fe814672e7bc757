import { closeSync, createReadStream, fstatSync, openSync, readSync } from "node:fs";
import { dataSource, type LocalSource, type Source } from "../source.js";
import { yieldToEventLoop } from "../../runtime/concurrency.js";

/** How long reading may keep the event loop waiting, in seconds. */
const TURN = 0.01;

/** Opens a file. A pipe or a device becomes a stream. */
export function fileSource(path: string, name: string): Source {
  const descriptor = openSync(path, "r");
  const stats = fstatSync(descriptor);
  if (stats.isFile()) return descriptorSource(descriptor, 0, stats.size, name, () => closeSync(descriptor));
  if (!stats.isDirectory()) return dataSource(createReadStream(path, { fd: descriptor }), { name });
  closeSync(descriptor);
  throw new Error("it is a folder");
}

/**
 * Part of an open file. It is read synchronously, because a trip to the thread pool costs ten times what a
 * small cached read does; `pause` keeps the rest of the program running.
 */
export function descriptorSource(
  descriptor: number,
  start: number,
  size: number,
  name: string,
  close: () => void,
): LocalSource {
  let due = process.uptime() + TURN;
  let open = true;
  return {
    kind: "local",
    name,
    size,
    shared: { descriptor, start },
    read(position, into) {
      if (!open) throw new Error("the file is closed");
      const wanted = Math.min(into.length, size - position);
      let count = 0;
      while (count < wanted) {
        const got = readSync(descriptor, into, count, wanted - count, start + position + count);
        if (got === 0) throw new Error("the file became shorter while it was read");
        count += got;
      }
      return count;
    },
    isDue: () => process.uptime() >= due,
    pause() {
      if (!this.isDue()) return undefined;
      due = process.uptime() + TURN;
      return yieldToEventLoop();
    },
    close() {
      if (open) close();
      open = false;
    },
  };
}
