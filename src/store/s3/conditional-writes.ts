// Checks that an S3 server honours conditional writes. They are all that keeps two writers from losing each other's work.
import { randomUUID } from "node:crypto";
import { WarcsmithError } from "../../message/error.js";
import { deleteObject, putObject } from "../../storage/s3/objects.js";
import { S3Error } from "../../storage/s3/error.js";

/** It is always the same object, so that the next probe deletes one that a killed process left. */
const PROBE_NAME = ".warcsmith-probe";
/** Another process's probe may delete the object between two writes, so one write that succeeds proves nothing. */
const MAX_WRITES = 10;
/** The statuses with which servers reject a header that they do not support. */
const UNSUPPORTED_STATUSES = new Set([400, 405, 501]);

function unusable(prefix: string, verb: "ignores" | "rejects", cause?: unknown): WarcsmithError {
  const fault = `its server ${verb} conditional writes (If-None-Match: *)`;
  const remedy = "keep the store on a local disk, from which files in S3 can be indexed in place";
  const message = `cannot change ${prefix}: ${fault}, without which two writers could lose each other's files; ${remedy}`;
  return new WarcsmithError("store-unusable", message, { cause });
}

function isUnsupported(error: unknown): boolean {
  if (error instanceof S3Error) return UNSUPPORTED_STATUSES.has(error.status);
  return error instanceof Error && isUnsupported(error.cause);
}

/** Returns `false` if the server says that the object exists. */
async function create(prefix: string): Promise<boolean> {
  const url = prefix + PROBE_NAME;
  const onlyIfAbsent = true;
  try {
    return await putObject(url, randomUUID(), onlyIfAbsent);
  } catch (error) {
    if (!isUnsupported(error)) throw error;
    // If a plain write fails too, the condition was not the cause, and that write's error is thrown.
    await putObject(url, randomUUID());
    throw unusable(prefix, "rejects", error);
  }
}

/** Throws `store-unusable` unless the server both creates an absent object and refuses to replace it. */
export async function probeConditionalWrites(prefix: string): Promise<void> {
  // Keys that may not delete can still ingest.
  const deleteProbe = (): Promise<boolean> =>
    deleteObject(prefix + PROBE_NAME).then(
      () => true,
      () => false,
    );
  let hasCreated = false;
  try {
    for (let writes = 0; writes < MAX_WRITES; writes++) {
      if (await create(prefix)) hasCreated = true;
      else if (hasCreated || !(await deleteProbe())) return;
    }
    throw unusable(prefix, hasCreated ? "ignores" : "rejects");
  } finally {
    await deleteProbe();
  }
}
