// A fast path for reading one small record whose offset and length are known, as replay does for every request.
import { containerAt, GZIP } from "../../codecs/container.js";
import { loadLibdeflate } from "../../codecs/node/libdeflate.js";
import { nodePlatform } from "../../codecs/node/platform.js";
import { memoryBlock } from "../../message/block.js";
import { MIB, plainBytes, readUint } from "../../message/bytes.js";
import type { LocalSource } from "../../storage/source.js";
import { warcFraming } from "../../warc/head.js";
import { detachedRecord, type WarcRecord } from "../../warc/record-types.js";
import { contextOf } from "../reader.js";

/** The size of an empty gzip member. No record is smaller. */
const MIN_SIZE = 20;
/** A larger record is streamed, so that a slow client does not keep it in memory. */
export const MAX_SMALL_RECORD: number = 2 * MIB;
const context = contextOf({}, nodePlatform);

/**
 * Reads a small, intact WARC record that is uncompressed or alone in a gzip member. It avoids setting up a reader, which
 * takes longer than inflating such a record. For any other record it returns `undefined`, and the caller streams it.
 */
export function tryReadSmallRecord(
  source: LocalSource,
  offset: number,
  length: number,
): WarcRecord | undefined {
  if (length < MIN_SIZE || length > MAX_SMALL_RECORD) return undefined;
  const stored = plainBytes(Buffer.allocUnsafe(length));
  if (source.read(offset, stored) < length) return undefined;
  const bytes = containerAt(stored) === GZIP ? inflateWholeMember(stored) : stored;
  if (!bytes || !warcFraming.startsRecord(bytes)) return undefined;

  const location = { file: source.name, offset };
  const head = warcFraming.parseHead(bytes, true, context.limits, location);
  if (head === "more" || "code" in head || head.blockSize === undefined) return undefined;
  const blockEnd = head.size + head.blockSize;
  if (blockEnd + warcFraming.trailer.length !== bytes.length) return undefined;
  const block = memoryBlock(bytes.subarray(head.size, blockEnd));
  return detachedRecord(head, block, context, location, { offset, length }) as WarcRecord;
}

/** Returns `undefined` unless `member` is exactly one small, intact gzip member and libdeflate is available. */
function inflateWholeMember(member: Uint8Array): Uint8Array | undefined {
  // A member's last four bytes are the size of its content.
  const size = readUint(member, member.length - 4, 4);
  if (size > MAX_SMALL_RECORD) return undefined;
  const content = plainBytes(Buffer.allocUnsafe(size));
  const step = loadLibdeflate()?.gunzip(member, content);
  return step?.read === member.length && step.written === size ? content : undefined;
}
