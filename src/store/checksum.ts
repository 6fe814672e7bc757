// Identifies a file by its content, and notices when it has changed.
import { createHash } from "node:crypto";
import { type Stats, statSync } from "node:fs";
import { WarcError } from "../message/problem.js";
import { nodeEnvironment } from "../read/node/environment.js";
import type { ReadOptions } from "../read/reader.js";
import { unreadable } from "../storage/input.js";
import { isS3Url } from "../storage/s3/address.js";
import { sourceChunks } from "../storage/source.js";
import type { StoredFile } from "./backend.js";

export type Fingerprint = Pick<StoredFile, "size" | "sha256" | "stamp">;

/** A local file's stamp, which changes whenever the file is written. */
export function stampOf({ size, mtimeMs }: Stats): string {
  return `${size}@${mtimeMs}`;
}

/** The stamp of a local file or an S3 object, or `undefined` if it does not exist. */
export async function currentStamp(path: string): Promise<string | undefined> {
  if (isS3Url(path)) {
    const { objectMetadata } = await import("../storage/s3/objects.js");
    const facts = await objectMetadata(path);
    return facts && `${facts.size}@${facts.etag}`;
  }
  const stats = statSync(path, { throwIfNoEntry: false });
  return stats && stampOf(stats);
}

/** Hashes a file. The stamp is taken first, so that a change during the reading is noticed later. */
export async function fingerprintOf(path: string, options: ReadOptions): Promise<Fingerprint> {
  const stamp = (await currentStamp(path))!;
  return { stamp, ...(await checksumOf(path, options)) };
}

/** The size and SHA-256 of a whole file. */
export async function checksumOf(
  path: string,
  { signal, onProgress }: Pick<ReadOptions, "signal" | "onProgress"> = {},
): Promise<{ size: number; sha256: string }> {
  const source = await nodeEnvironment.open(path, { signal });
  const hash = createHash("sha256");
  let size = 0;
  try {
    for await (const chunk of sourceChunks(source, 0, Infinity)) {
      signal?.throwIfAborted();
      hash.update(chunk);
      size += chunk.length;
      onProgress?.({ file: path, offset: size, size: source.kind === "local" ? source.size : undefined });
    }
  } catch (error) {
    throw error instanceof WarcError || signal?.aborted ? error : unreadable(path, size, error);
  } finally {
    source.close();
  }
  return { size, sha256: hash.digest("hex") };
}

/** The error for a file that is no longer what was ingested. `predicate` completes the sentence "the file ...". */
export function fileChanged(file: string, predicate: string): WarcError {
  return new WarcError({ code: "file-changed", file, offset: 0, detail: `the file ${predicate}` });
}
