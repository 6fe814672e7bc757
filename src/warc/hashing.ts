import type { Platform } from "../message/platform.js";
import { Digest } from "./digest.js";

/** The digest of some bytes, or `undefined` if the algorithm is unknown. */
export async function digestOf(
  chunks: AsyncIterable<Uint8Array>,
  algorithm: string,
  platform: Platform,
): Promise<Digest | undefined> {
  const hasher = platform.hasher(algorithm);
  if (!hasher) return undefined;
  for await (const chunk of chunks) hasher.update(chunk);
  return Digest.of(algorithm, hasher.digest());
}
