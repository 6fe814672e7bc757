import { LF } from "../message/bytes.js";
import { type Head, isPadding } from "../warc/head.js";
import type { Content } from "./archive.js";
import type { Start } from "./frame.js";
import { findRecord, type Search } from "./record-search.js";

/** Writers of ARC disagree on whether the version block's length counts the blank lines after it. */
export async function versionBlockSize(
  { input, feed }: Content,
  blockStart: number,
  stated: number,
): Promise<number> {
  if (stated < 4 || stated > input.reach) return stated;
  const blockEnd = blockStart + stated;
  const tail = await input.peek(blockEnd - 4, 5);
  const memberEnd = feed?.members.endingIn(blockEnd - 3, blockEnd)?.to;
  if (memberEnd !== undefined) return memberEnd - blockStart;
  // The block ends with its last line feed, if the file or the next record's URL follows that at once.
  const lineFeed = tail.subarray(0, 4).lastIndexOf(LF);
  const overruns = tail.length < 4 ? lineFeed === tail.length - 1 : tail.length > 4 && tail[4] !== LF;
  return overruns && lineFeed >= 0 ? stated - 3 + lineFeed : stated;
}

/** A block without a stated length ends with its member, or at the next record. `undefined` if neither is in reach. */
export async function unstatedBlockSize(
  search: Search,
  start: Start,
  head: Head,
): Promise<number | undefined> {
  const blockStart = start.position + head.size;
  let end = await findRecord({ ...search, keep: true }, start.position, head);
  if (start.offset !== undefined && start.member && start.member.to >= blockStart)
    end = Math.min(end, start.member.to);
  if (end === Infinity) return undefined;
  const from = Math.max(blockStart, end - search.framing.trailer.length);
  const last = (await search.content.input.peek(from, end - from)).subarray(0, end - from);
  return from + last.findLastIndex((byte) => !isPadding(byte)) + 1 - blockStart;
}
