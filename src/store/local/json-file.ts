import { utf8 } from "../../message/bytes.js";
import { PendingFile } from "../../storage/node/pending-file.js";
import { STORE_FORMAT } from "../stored-format.js";

/** Writes one of the store's JSON files, with its format version. An existing file is replaced atomically. */
export async function writeStoredJson(path: string, value: object): Promise<void> {
  const file = new PendingFile(path, { overwrite: true });
  try {
    file.write(utf8(`${JSON.stringify({ format: STORE_FORMAT, ...value }, undefined, 2)}\n`));
    await file.close();
  } catch (error) {
    await file.abort(undefined);
    throw error;
  }
}
