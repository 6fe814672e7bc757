// The body of an archived response, in a form from which any range can be read.
import type { BodyView } from "../message/body.js";
import { firstBytes, startsWith } from "../message/bytes.js";
import { MAX_SMALL_RECORD } from "../read/node/small-record.js";
import { ViewCache } from "./view-cache.js";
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
  /** Whether only reading the body to its end can show that it is sound, and that has not been done lately. */
  readonly isUnchecked?: boolean | undefined;
  /** Reads the body from an offset to its end. It may stop at `until`, where the caller will. */
  chunks(from: number, until?: number): AsyncIterable<Uint8Array>;
  /** If only some ranges were captured, returns the offset of the first missing byte at or after `from`. */
  capturedUntil?(from: number): number;
}

/** A payload is still in its content coding, and content is not. */
type Stage = "payload" | "content";

/** A body up to this size is read whole before the head is sent, so that damage in it gets an error status. */
const MAX_BUFFERED = MAX_SMALL_RECORD;
/** How many bytes are compared to tell whether a payload is really encoded. */
const CODING_PROBE_LENGTH = 16;

/** The sizes of the large bodies that have been read to their end without a fault. */
const checkedSizes = new ViewCache<number>(10_000);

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

/** A body that is read again on each use. One whose size is stated is the last `size` bytes of its record's block. */
function streamedEntity(
  { view, payloadRecord }: Memento,
  body: BodyView,
  stage: Stage,
  coding?: string,
): Entity {
  const { block, filePosition, extent } = payloadRecord.parts;
  // The id and the size tell this record from one in a later file of the same name.
  const key = `${stage} ${payloadRecord.id} ${block.size} ${filePosition.offset} ${filePosition.file}`;
  const checkedSize = checkedSizes.get(view, key);
  const statedSize = body.size;
  async function* chunks(from: number): AsyncIterable<Uint8Array> {
    // In an uncompressed file, the block can seek to the offset instead of reading up to it.
    let position = statedSize === undefined ? 0 : from;
    const source = statedSize === undefined ? body.chunks() : block.chunks(block.size - statedSize + from);
    for await (const chunk of source) {
      if (position + chunk.length > from) yield chunk.subarray(Math.max(0, from - position));
      position += chunk.length;
    }
    if (position > from) checkedSizes.set(view, key, position);
  }
  const isUnchecked = checkedSize === undefined && extent.container !== undefined;
  return { size: statedSize ?? checkedSize, coding, isUnchecked, chunks };
}

async function entityOf(
  memento: Memento,
  body: BodyView,
  stage: Stage,
  maxBuffered: number,
  coding?: string,
): Promise<Entity> {
  const { block } = memento.payloadRecord.parts;
  if (body.size !== undefined && body.size <= maxBuffered && block.peek(block.size).length >= block.size)
    return bufferedEntity(block.peek(block.size).subarray(block.size - body.size), coding);
  const streamed = streamedEntity(memento, body, stage, coding);
  // A body of unknown size is tried unless it is stored in more bytes than would be held.
  if ((streamed.size ?? block.size) > maxBuffered) return streamed;
  const bytes = await firstBytes(body.chunks(), maxBuffered + 1);
  return bytes.length <= maxBuffered ? bufferedEntity(bytes, coding) : streamed;
}

/** The decoded body, as a browser would see it. It is held in memory if it has at most `maxBuffered` bytes. */
export function contentOf(memento: Memento, maxBuffered: number = MAX_BUFFERED): Promise<Entity> {
  const content = memento.payloadResponse?.contentView() ?? blockView(memento.payloadRecord);
  return entityOf(memento, content, "content", maxBuffered);
}

/** The payload as it was archived: without chunking, but still in its content coding. */
export async function payloadOf(memento: Memento): Promise<Entity> {
  const response = memento.payloadResponse;
  if (!response) return entityOf(memento, blockView(memento.payloadRecord), "payload", MAX_BUFFERED);
  const payload = response.payloadView();
  const statedCoding = printableAscii(response.headers.tokens("Content-Encoding").join(", "));
  if (!statedCoding) return entityOf(memento, payload, "payload", MAX_BUFFERED);

  // Some crawlers store the decoded body but keep the Content-Encoding header. Decoding then changes nothing.
  const [stored, decoded] = await Promise.all([
    firstBytes(payload.chunks(), CODING_PROBE_LENGTH),
    firstBytes(response.contentView().chunks(), CODING_PROBE_LENGTH).catch(() => undefined),
  ]);
  const isDecoded = decoded !== undefined && startsWith(decoded, stored.subarray(0, CODING_PROBE_LENGTH));
  return entityOf(memento, payload, "payload", MAX_BUFFERED, isDecoded ? undefined : statedCoding);
}

/** An entity's size. If that is not known, this reads the whole body to count its bytes. */
export async function sizeOf(entity: Entity): Promise<number> {
  if (entity.size !== undefined) return entity.size;
  let size = 0;
  for await (const chunk of entity.chunks(0)) size += chunk.length;
  return size;
}

/**
 * The bytes from `start` up to `end`. A compressed record's checksum is at its end, so unless the body is known to be sound, the rest
 * of it is read before the slice's last bytes are sent.
 */
export async function* sliceChunks(entity: Entity, start: number, end: number): AsyncIterable<Uint8Array> {
  const needsCheck = end === entity.size || entity.isUnchecked === true;
  let remaining = end - start;
  let last: Uint8Array | undefined;
  for await (const chunk of entity.chunks(start, end)) {
    if (chunk.length < remaining) yield chunk;
    else last ??= chunk.subarray(0, remaining);
    remaining -= chunk.length;
    if (last && !needsCheck) break;
  }
  if (last) yield last;
}
