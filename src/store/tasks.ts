// Queries of a text index, which may take long and so can run in another thread.
import { statSync } from "node:fs";
import { defineTasks } from "../threads/task.js";
import { TextIndex } from "./text/reader.js";

const MAX_OPEN = 8;
const open = new Map<string, TextIndex>();

/** A file that has replaced another under the same name is a new index. */
function textAt(path: string): TextIndex | undefined {
  const { ino, birthtimeMs } = statSync(path);
  const key = `${ino} ${birthtimeMs} ${path}`;
  const index = open.get(key) ?? TextIndex.open(path);
  open.delete(key);
  if (index) open.set(key, index);
  for (const [other, old] of open) {
    if (other === key || (open.size <= MAX_OPEN && !other.endsWith(` ${path}`))) continue;
    old.close();
    open.delete(other);
  }
  return index;
}

type Args<Name extends keyof TextIndex> = Parameters<TextIndex[Name]>;
type Result<Name extends keyof TextIndex> = ReturnType<TextIndex[Name]>;

export const storeTasks = defineTasks("store", {
  textFiles: (path: string): number => textAt(path)?.files() ?? 0,
  search: (path: string, ...args: Args<"search">): Result<"search"> => textAt(path)!.search(...args),
  matches: (path: string, ...args: Args<"matches">): Result<"matches"> => textAt(path)!.matches(...args),
  pages: (path: string, ...args: Args<"pages">): Result<"pages"> => textAt(path)!.pages(...args),
  hostLinks: (path: string): Result<"hostLinks"> => textAt(path)!.hostLinks(),
});
