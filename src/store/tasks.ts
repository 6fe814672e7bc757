// The queries of a text index, as tasks. They block and may take long, so a server runs them in other threads.
import { statSync } from "node:fs";
import { LRUCache } from "lru-cache";
import { defineTasks } from "../threads/task.js";
import { TextIndex } from "./text/reader.js";

/** The text indexes that this thread has open, by path. */
const openIndexes = new LRUCache<string, { fileId: string; index: TextIndex }>({
  max: 8,
  dispose: ({ index }) => index.close(),
});

/** `undefined` if the first writer has not created the index's tables yet. */
function indexAt(path: string): TextIndex | undefined {
  // A reindex replaces the file under the same path, and then the new file has to be opened.
  const { ino, birthtimeMs } = statSync(path);
  const fileId = `${ino} ${birthtimeMs}`;
  const cached = openIndexes.get(path);
  if (cached?.fileId === fileId) return cached.index;
  openIndexes.delete(path);
  const index = TextIndex.open(path);
  if (index) openIndexes.set(path, { fileId, index });
  return index;
}

/** Makes a task of a query. The task takes the index's path in place of the open index. */
function taskFor<Args extends unknown[], Result>(
  query: (index: TextIndex, ...args: Args) => Result,
): (path: string, ...args: Args) => Result {
  return (path, ...args) => query(indexAt(path)!, ...args);
}

export const storeTasks = defineTasks("store", {
  textFiles: (path: string): number => indexAt(path)?.fileCount() ?? 0,
  search: taskFor((index, ...args: Parameters<TextIndex["search"]>) => index.search(...args)),
  matches: taskFor((index, ...args: Parameters<TextIndex["matches"]>) => index.matches(...args)),
  pages: taskFor((index, ...args: Parameters<TextIndex["pages"]>) => index.pages(...args)),
  hostLinks: taskFor((index) => index.hostLinks()),
});
