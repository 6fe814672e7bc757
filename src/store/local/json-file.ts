import { PendingFile } from "../../storage/node/pending-file.js";
import { utf8 } from "../../message/bytes.js";
import { STORE_FORMAT } from "../backend.js";

/** Replaces one of the store's JSON files in one step. */
export async function writeStored(path: string, value: object): Promise<void> {
  const file = new PendingFile(path, { overwrite: true });
  try {
    file.write(utf8(`${JSON.stringify({ format: STORE_FORMAT, ...value }, undefined, 2)}\n`));
    await file.close();
  } catch (error) {
    await file.abort(undefined);
    throw error;
  }
}
