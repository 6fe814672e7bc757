import { createHash } from "node:crypto";
import { type Stats, statSync } from "node:fs";
import { unreadable } from "../storage/input.js";
import { nodeEnvironment } from "../read/node/environment.js";
import { isS3Url } from "../storage/s3/address.js";
import type { ReadOptions } from "../read/reader.js";
import { sourceChunks } from "../storage/source.js";
import { WarcError } from "../message/problem.js";
import type { StoredFile } from "./backend.js";

export function stampOf({ size, mtimeMs }: Stats): string {
  return `${size}@${mtimeMs}`;
}

/** What changes whenever a file or an object is written. */
export async function currentStamp(path: string): Promise<string | undefined> {
  const facts = isS3Url(path) && (await (await import("../storage/s3/objects.js")).factsOf(path));
  const stats = facts === false && statSync(path, { throwIfNoEntry: false });
  return facts ? `${facts.size}@${facts.etag}` : stats ? stampOf(stats) : undefined;
}

export type Fingerprint = Pick<StoredFile, "size" | "sha256" | "stamp">;

/** The stamp is from before the reading, so that a change during it shows later. */
export async function fingerprintOf(path: string, options: ReadOptions): Promise<Fingerprint> {
  return { stamp: (await currentStamp(path))!, ...(await checksumOf(path, options)) };
}

/** A file's own name, or if another has it, that with some of its checksum. `taken` is in lower case. */
export function freeName(
  { name, sha256 }: Pick<StoredFile, "name" | "sha256">,
  taken: ReadonlySet<string>,
): string {
  const marked = (digits: number): string => name.replace(/\.|$/, `-${sha256.slice(0, digits)}$&`);
  return [name, marked(8), marked(32)].find((one) => !taken.has(one.toLowerCase()))!;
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

export function fileChanged(file: string, how: string): WarcError {
  return new WarcError({ code: "file-changed", file, offset: 0, detail: `the file ${how}` });
}
