// Finds the size of a block when the record's header does not give it reliably.
import { LF } from "../message/bytes.js";
import { type RecordHead, isPadding } from "../warc/head.js";
import type { ArchiveContent } from "./archive.js";
import type { RecordStart } from "./framed-record.js";
import type { SearchContext } from "./record-chain.js";
import { findRecord } from "./record-search.js";

/** How many bytes at the stated end of an ARC version block may turn out to belong to what follows it. */
const TAIL_SIZE = 4;

/** The real size of an ARC file's version block. Writers disagree on whether its length counts the blank lines after it. */
export async function versionBlockSize(
  { input, feed }: ArchiveContent,
  blockStart: number,
  statedSize: number,
): Promise<number> {
  if (statedSize < TAIL_SIZE || statedSize > input.maxLookahead) return statedSize;
  const statedEnd = blockStart + statedSize;
  const tailStart = statedEnd - TAIL_SIZE;
  const tail = await input.peek(tailStart, TAIL_SIZE + 1);
  const member = feed?.members.endingBetween(tailStart + 1, statedEnd);
  if (member) return member.contentEnd - blockStart;

  // The block ends with its last line feed if the end of the file, or the next record's URL, comes right after that.
  const lineFeed = tail.subarray(0, TAIL_SIZE).lastIndexOf(LF);
  if (lineFeed < 0) return statedSize;
  const fileEndsThere = tail.length < TAIL_SIZE && lineFeed === tail.length - 1;
  const nextRecordHasBegun = tail.length > TAIL_SIZE && tail[TAIL_SIZE] !== LF;
  return fileEndsThere || nextRecordHasBegun ? tailStart + lineFeed + 1 - blockStart : statedSize;
}

/**
 * The size of a block that has no Content-Length. It ends with its member or before the next record. Returns `undefined`
 * if neither is within the look-ahead limit.
 */
export async function unstatedBlockSize(
  search: SearchContext,
  start: RecordStart,
  head: RecordHead,
): Promise<number | undefined> {
  const blockStart = start.position + head.size;
  let recordEnd = await findRecord({ ...search, keepInput: true }, start.position, head);
  if (start.offset !== undefined && start.member && start.member.contentEnd >= blockStart)
    recordEnd = Math.min(recordEnd, start.member.contentEnd);
  if (recordEnd === Infinity) return undefined;

  // Padding in the last few bytes is the trailer, and not part of the block.
  const tailStart = Math.max(blockStart, recordEnd - search.framing.trailer.length);
  const tailSize = recordEnd - tailStart;
  const tail = (await search.content.input.peek(tailStart, tailSize)).subarray(0, tailSize);
  const blockEnd = tailStart + tail.findLastIndex((byte) => !isPadding(byte)) + 1;
  return blockEnd - blockStart;
}
