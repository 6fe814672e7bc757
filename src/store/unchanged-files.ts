import { mapConcurrently } from "../runtime/concurrency.js";
import { reportSourceError } from "../tools/sources.js";
import type { FileStore, StoredFile } from "./backend.js";
import type { StoreReadOptions } from "./options.js";

/** Returns those of a collection's files that are as they were ingested. Each other one goes to `onError`, or throws. */
export async function unchangedFiles(
  fileStore: FileStore,
  files: readonly StoredFile[],
  options: Pick<StoreReadOptions, "onError">,
): Promise<StoredFile[]> {
  const isUnchanged = async (file: StoredFile): Promise<boolean> => {
    try {
      const source = await fileStore.open(file);
      // A remote file is checked only when it is first used.
      if (source.kind !== "local") await source.size!();
      source.close();
      return true;
    } catch (error) {
      reportSourceError(error, options);
      return false;
    }
  };
  const verdicts = await mapConcurrently(files, isUnchanged);
  return files.filter((_, i) => verdicts[i]);
}
