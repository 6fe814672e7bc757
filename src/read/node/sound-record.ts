import { memoryBlock } from "../../message/block.js";
import { MIB, plainBytes, readUint } from "../../message/bytes.js";
import { warcFraming } from "../../warc/head.js";
import { looseRecord, type WarcRecord } from "../../warc/record-types.js";
import { containerAt, GZIP } from "../../codecs/container.js";
import { contextOf } from "../reader.js";
import type { LocalSource } from "../../storage/source.js";
import { loadLibdeflate } from "../../codecs/node/libdeflate.js";
import { nodePlatform } from "../../codecs/node/platform.js";

const MAX_SIZE = 4 * MIB;
const context = contextOf({}, nodePlatform);

/**
 * The usual record, a small WARC record that is plain or alone in a gzip member, without setting up a reader: that takes
 * longer than inflating does. For anything else it gives `undefined`, and the reader has to.
 */
export function soundRecordAt(source: LocalSource, offset: number, length: number): WarcRecord | undefined {
  if (length > MAX_SIZE || length < 20) return undefined;
  let bytes = plainBytes(Buffer.allocUnsafe(length));
  if (source.read(offset, bytes) < length) return undefined;
  if (containerAt(bytes) === GZIP) {
    const size = readUint(bytes, length - 4, 4);
    if (size > MAX_SIZE) return undefined;
    const content = plainBytes(Buffer.allocUnsafe(size));
    const step = loadLibdeflate()?.gunzip(bytes, content);
    if (step?.read !== length || step.written !== size) return undefined;
    bytes = content;
  }
  const place = { file: source.name, offset };
  const head = warcFraming.startsRecord(bytes)
    ? warcFraming.parseHead(bytes, true, context.limits, place)
    : "more";
  if (head === "more" || "code" in head || head.size + head.blockSize! + 4 !== bytes.length) return undefined;
  return looseRecord(head, memoryBlock(bytes.subarray(head.size, -4)), context, place, {
    offset,
    length,
  }) as WarcRecord;
}
