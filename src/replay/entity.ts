// The body of an archived response, in a form from which any range can be read.
import type { BodyView } from "../message/body.js";
import { firstBytes, MIB, startsWith } from "../message/bytes.js";
import { blockView } from "../warc/hashing.js";
import { printableAscii } from "./http.js";
import type { Memento } from "./lookup/memento.js";

/** A body to send. */
export interface Entity {
  /** The whole body, if it is small enough to hold in memory. */
  readonly bytes?: Uint8Array | undefined;
  /** The body's size, if that is known without reading it. */
  readonly size: number | undefined;
  /** The content coding that the body is still in, such as `gzip`. */
  readonly coding?: string | undefined;
  /** Reads the body from an offset to its end. */
  chunks(from: number): AsyncIterable<Uint8Array>;
  /** If only some ranges were captured, returns the offset of the first missing byte at or after `from`. */
  capturedUntil?(from: number): number;
}

/** A body up to this size is read whole before the head is sent, so that damage in it gets an error status. */
const MAX_BUFFERED = 2 * MIB;
/** How many bytes are compared to tell whether a payload is really encoded. */
const CODING_PROBE_LENGTH = 16;

export function bufferedEntity(bytes: Uint8Array, coding?: string): Entity {
  return {
    bytes,
    coding,
    size: bytes.length,
    async *chunks(from) {
      yield bytes.subarray(from);
    },
  };
}

async function* skipBytes(chunks: AsyncIterable<Uint8Array>, count: number): AsyncIterable<Uint8Array> {
  let remaining = count;
  for await (const chunk of chunks) {
    if (remaining < chunk.length) yield chunk.subarray(Math.max(0, remaining));
    remaining -= chunk.length;
  }
}

/** A body whose size is known needs no decoding: it is the last `size` bytes of its record's block. */
async function entityOf(
  memento: Memento,
  body: BodyView,
  maxBuffered: number,
  coding?: string,
): Promise<Entity> {
  const { block } = memento.payloadRecord.parts;
  const { size } = body;
  if (size === undefined || size <= maxBuffered) {
    const isInMemory = size !== undefined && block.peek(block.size).length >= block.size;
    const bytes = isInMemory
      ? block.peek(block.size).subarray(block.size - size)
      : await firstBytes(body.chunks(), maxBuffered + 1);
    if (bytes.length <= maxBuffered) return bufferedEntity(bytes, coding);
  }
  if (size === undefined) return { size, coding, chunks: (from) => skipBytes(body.chunks(), from) };
  // In an uncompressed file, the block can seek to the offset instead of reading up to it.
  return { size, coding, chunks: (from) => block.chunks(block.size - size + from) };
}

/** The decoded body, as a browser would see it. It is held in memory if it has at most `maxBuffered` bytes. */
export function contentOf(memento: Memento, maxBuffered: number = MAX_BUFFERED): Promise<Entity> {
  const content = memento.payloadResponse?.contentView() ?? blockView(memento.payloadRecord);
  return entityOf(memento, content, maxBuffered);
}

/** The payload as it was archived: without chunking, but still in its content coding. */
export async function payloadOf(memento: Memento): Promise<Entity> {
  const response = memento.payloadResponse;
  if (!response) return entityOf(memento, blockView(memento.payloadRecord), MAX_BUFFERED);
  const payload = response.payloadView();
  const statedCoding = printableAscii(response.headers.tokens("Content-Encoding").join(", "));
  if (!statedCoding) return entityOf(memento, payload, MAX_BUFFERED);

  // Some crawlers store the decoded body but keep the Content-Encoding header. Decoding then changes nothing.
  const [stored, decoded] = await Promise.all([
    firstBytes(payload.chunks(), CODING_PROBE_LENGTH),
    firstBytes(response.contentView().chunks(), CODING_PROBE_LENGTH).catch(() => undefined),
  ]);
  const isDecoded = decoded !== undefined && startsWith(decoded, stored.subarray(0, CODING_PROBE_LENGTH));
  return entityOf(memento, payload, MAX_BUFFERED, isDecoded ? undefined : statedCoding);
}

/** An entity's size. If that is not known, this reads the whole body to count its bytes. */
export async function sizeOf(entity: Entity): Promise<number> {
  if (entity.size !== undefined) return entity.size;
  let size = 0;
  for await (const chunk of entity.chunks(0)) size += chunk.length;
  return size;
}
