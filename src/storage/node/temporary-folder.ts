import { mkdtempSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { systemReason, WarcsmithError } from "../../message/error.js";

/** Makes a private, empty folder in the system's temporary folder, and returns its path. The caller removes it. */
export function makeTemporaryFolder(prefix = "warcsmith-"): string {
  try {
    return mkdtempSync(join(tmpdir(), prefix));
  } catch (cause) {
    const message = `cannot write temporary data in ${tmpdir()} (TMPDIR chooses the folder): ${systemReason(cause)}`;
    throw new WarcsmithError("io-failed", message, { cause });
  }
}
