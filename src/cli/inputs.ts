import { readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { isHttpUrl, type WarcSource } from "../io/node/host.js";
import { readWarc } from "../io/node/read.js";
import { WarcError } from "../message/problem.js";
import type { Session } from "./session.js";
import { isTerminal } from "./terminal.js";
import { UsageError } from "./usage.js";

export const INPUTS_HELP = "files, folders or URLs; - or nothing reads standard input";

/** The archives that a command's arguments name. A folder gives the archives anywhere under it, in order of name, or with `all` every file. */
export async function resolveInputs(
  args: readonly string[],
  session: Session,
  all = false,
): Promise<WarcSource[]> {
  if (args.length === 0 && isTerminal(0)) throw new UsageError("name a file to read, or pipe one in");
  const sources: WarcSource[] = [];
  for (const arg of args.length > 0 ? args : ["-"]) {
    if (arg === "-") sources.push(standardInput());
    else if (isHttpUrl(arg) || !isFolder(arg)) sources.push(arg);
    else {
      const [before, others] = [sources.length, [] as string[]];
      for (const path of filesUnder(arg)) (all || (await isArchive(path)) ? sources : others).push(path);
      if (others.length > 0) {
        const more = others.length > 1 ? ` and ${others.length - 1} more files that are` : ", which is";
        session.note(`note: passed over ${others[0]}${more} not WARC or ARC`);
      }
      if (sources.length === before) {
        session.error({ code: "unreadable", file: arg, offset: 0, detail: "the folder holds no archives" });
      }
    }
  }
  return sources;
}

function standardInput(): WarcSource {
  return {
    name: "<stdin>",
    destroy: () => process.stdin.destroy(),
    [Symbol.asyncIterator]: () => process.stdin[Symbol.asyncIterator](),
  } as WarcSource;
}

function isFolder(path: string): boolean {
  try {
    return statSync(path).isDirectory();
  } catch {
    return false; // Reading it will say what is wrong.
  }
}

/** Links to folders are not followed, since they can loop. */
function* filesUnder(folder: string): Iterable<string> {
  for (const entry of readdirSync(folder, { withFileTypes: true }).sort((a, b) =>
    a.name < b.name ? -1 : 1,
  )) {
    const path = join(folder, entry.name);
    if (entry.isDirectory()) yield* filesUnder(path);
    else if (entry.isFile() || (entry.isSymbolicLink() && !isFolder(path))) yield path;
  }
}

/** By content. A file that is named like an archive counts as one, so that it is reported if it is ruined. */
async function isArchive(path: string): Promise<boolean> {
  if (/\.(?:w?arc|wat|wet|wacz)(?:\.(?:gz|zst|lz4|xz))?(?:\.open)?$/i.test(path)) return true;
  const reader = readWarc(path, { threads: 1 });
  try {
    return !(await reader.next()).done;
  } catch (error) {
    return !(error instanceof WarcError && error.code === "not-an-archive");
  } finally {
    await reader.close();
  }
}
