import { createHash } from "node:crypto";
import { unreadable } from "../io/input.js";
import { nodeHost } from "../io/node/host.js";
import type { ReadOptions } from "../io/reader.js";
import { sourceChunks } from "../io/source.js";
import { WarcError } from "../message/problem.js";

/** The size and SHA-256 of a whole file. */
export async function checksumOf(
  path: string,
  { signal, onProgress }: Pick<ReadOptions, "signal" | "onProgress"> = {},
): Promise<{ size: number; sha256: string }> {
  const source = await nodeHost.open(path, { signal });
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
