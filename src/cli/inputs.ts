import { filesUnder, isArchive, isFolder, noArchives } from "../read/node/folders.js";
import { isHttpUrl, type WarcSource } from "../storage/node/open.js";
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
      const before = sources.length;
      const others: string[] = [];
      const listed = async (): Promise<void> => {
        for await (const path of filesUnder(arg))
          (all || (await isArchive(path)) ? sources : others).push(path);
        if (sources.length === before) session.error(noArchives(arg));
      };
      await session.attempt(listed);
      if (others.length > 0) {
        const more = others.length > 1 ? ` and ${others.length - 1} more files that are` : ", which is";
        session.note(`note: passed over ${others[0]}${more} not WARC or ARC`);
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
