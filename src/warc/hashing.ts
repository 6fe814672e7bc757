import type { Origin } from "../message/block.js";
import { storedView, type View } from "../message/body.js";
import { MIB } from "../message/bytes.js";
import type { Platform } from "../message/platform.js";
import { Digest } from "./digest.js";
import { HttpRecord } from "./http-record.js";
import type { BaseRecord } from "./record.js";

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

/** The digest of a view. Most views are the tail of a small block, which is hashed where it lies. */
export function digestOfView(
  origin: Origin,
  view: View,
  algorithm: string,
): Digest | undefined | Promise<Digest | undefined> {
  const { block, context } = origin;
  const bytes = view.size !== undefined && block.size <= MIB ? block.peek(block.size) : undefined;
  if (!bytes || bytes.length < block.size) return digestOf(view.chunks(), algorithm, context.platform);
  const digest = context.platform.hash(algorithm, bytes.subarray(block.size - view.size!, block.size));
  return digest && Digest.of(algorithm, digest);
}

export function blockView({ parts }: BaseRecord): View {
  return storedView(parts, 0, undefined);
}

/** What a record's payload digest covers. */
export function payloadView(record: BaseRecord): View {
  return (record instanceof HttpRecord ? record.tryHttp()?.payloadView() : undefined) ?? blockView(record);
}
