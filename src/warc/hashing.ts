// Computes the digests of a record's block and payload.
import type { LocatedBlock } from "../message/block.js";
import { storedView, type BodyView } from "../message/body.js";
import { MIB } from "../message/bytes.js";
import type { Platform } from "../message/platform.js";
import { Digest } from "./digest.js";
import { HttpRecord } from "./http-record.js";
import type { BaseRecord } from "./record.js";

/** A block up to this size is hashed in the reader's buffer, without copying or waiting. */
const MAX_IN_PLACE_SIZE = MIB;

/** Computes the digest of some chunks. The result is `undefined` if the algorithm is unknown. */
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

/** Computes the digest of a view of a block, synchronously if it can. It is `undefined` for an unknown algorithm. */
export function digestOfView(
  { block, context }: LocatedBlock,
  view: BodyView,
  algorithm: string,
): Digest | undefined | Promise<Digest | undefined> {
  // A view that knows its size needs no decoding: it is the last `size` bytes of the block.
  if (view.size !== undefined && block.size <= MAX_IN_PLACE_SIZE) {
    const bytes = block.peek(block.size);
    if (bytes.length >= block.size) {
      const hash = context.platform.hash(algorithm, bytes.subarray(block.size - view.size, block.size));
      return hash && Digest.of(algorithm, hash);
    }
  }
  return digestOf(view.chunks(), algorithm, context.platform);
}

/** Returns the bytes that a record's block digest covers. */
export function blockView(record: BaseRecord): BodyView {
  return storedView(record.parts, 0, undefined);
}

/** Returns the bytes that a record's payload digest covers. */
export function payloadView(record: BaseRecord): BodyView {
  const message = record instanceof HttpRecord ? record.tryHttp() : undefined;
  return message ? message.payloadView() : blockView(record);
}
