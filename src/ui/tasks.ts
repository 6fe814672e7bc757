// The work that may take long. It is done in other threads, so that replay goes on meanwhile.
import { statSync } from "node:fs";
import { TextIndex } from "../archive/text/reader.js";
import { assetsOf } from "../markup/document.js";
import { diffCaptures } from "./diff.js";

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

export const TASKS = {
  textFiles: (path: string): number => textAt(path)?.files() ?? 0,
  search: (path: string, ...args: Args<"search">): Result<"search"> => textAt(path)!.search(...args),
  matches: (path: string, ...args: Args<"matches">): Result<"matches"> => textAt(path)!.matches(...args),
  pages: (path: string, ...args: Args<"pages">): Result<"pages"> => textAt(path)!.pages(...args),
  hostLinks: (path: string): Result<"hostLinks"> => textAt(path)!.hostLinks(),
  assets: assetsOf,
  diff: diffCaptures,
};

export interface TaskRequest {
  readonly task: keyof typeof TASKS;
  readonly args: unknown[];
}

export type TaskReply = { readonly value: unknown } | { readonly error: string; readonly isUsage: boolean };
