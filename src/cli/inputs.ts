// Turns a command's file arguments into sources for the reader.
import { filesUnder, isArchive, isFolder, noArchivesError } from "../read/node/folders.js";
import { isHttpUrl, type WarcSource } from "../storage/node/open.js";
import { UsageError } from "./exit-status.js";
import type { CommandSession } from "./session.js";
import { isTerminal } from "./terminal.js";

/** The help of the argument that names a command's inputs. */
export const INPUTS_HELP = "files, folders or URLs; with - or no argument, standard input is read";

/**
 * Returns the sources that a command's arguments name. A folder stands for the archives at any depth under it, in
 * order of name. With `includeAllFiles`, it stands for all of its files, whether they are archives or not.
 */
export async function resolveInputs(
  args: readonly string[],
  session: CommandSession,
  includeAllFiles = false,
): Promise<WarcSource[]> {
  if (args.length === 0) {
    if (isTerminal(0)) throw new UsageError("name a file to read, or pipe one in");
    return [standardInput()];
  }
  const sources: WarcSource[] = [];
  for (const arg of args) {
    if (arg === "-") sources.push(standardInput());
    else if (isHttpUrl(arg) || !isFolder(arg)) sources.push(arg);
    else for (const path of await listFolder(arg, session, includeAllFiles)) sources.push(path);
  }
  return sources;
}

async function listFolder(
  folder: string,
  session: CommandSession,
  includeAllFiles: boolean,
): Promise<string[]> {
  const included: string[] = [];
  const skipped: string[] = [];
  await session.attempt(async () => {
    for await (const path of filesUnder(folder)) {
      if (includeAllFiles || (await isArchive(path))) included.push(path);
      else skipped.push(path);
    }
    if (included.length === 0) session.inputFailed(noArchivesError(folder));
  });
  if (skipped.length === 1) session.note(`note: passed over ${skipped[0]}, which is not WARC or ARC`);
  if (skipped.length > 1)
    session.note(
      `note: passed over ${skipped[0]} and ${skipped.length - 1} more files that are not WARC or ARC`,
    );
  return included;
}

/** Standard input as a source with a name. `process.stdin` is not touched until the source is used. */
function standardInput(): WarcSource {
  return {
    name: "<stdin>",
    destroy: () => process.stdin.destroy(),
    [Symbol.asyncIterator]: () => process.stdin[Symbol.asyncIterator](),
  } as WarcSource;
}
