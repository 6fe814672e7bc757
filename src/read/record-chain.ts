// Follows records by their stated lengths, to learn whether they are the file's own or those of a nested archive.
import type { Limits } from "../message/limits.js";
import type { Flaw } from "../message/problem.js";
import { isVersionBlock } from "../warc/arc.js";
import type { Framing, RecordHead } from "../warc/head.js";
import type { ArchiveContent } from "./archive.js";
import { readHead, readTrailer } from "./boundaries.js";

/** The content to search for records, and what the framer has learnt about it. */
export interface SearchContext {
  readonly content: ArchiveContent;
  readonly framing: Framing;
  readonly limits: Limits;
  /** Whether every record so far has had a member to itself. If so, no record starts in the middle of a member. */
  readonly hasMemberPerRecord: boolean;
  /** Whether the file's own records have extra trailers. If so, a double trailer is no sign of a nested archive. */
  readonly hasSurplusTrailers: boolean;
  /** Releases no input, and gives up with `Infinity` at the look-ahead limit. */
  readonly keepInput?: boolean;
}

/** Where a run of consecutive records led. */
export interface RecordChain {
  /** The position after the last whole record. */
  readonly end: number;
  /**
   * - `double-trailer`: the last record has two trailers, as the last record of a nested archive has.
   * - `file-end`: the content ends cleanly after the last record.
   * - `truncated`: the content ends inside a record.
   * - `broken`: a header or a length is wrong.
   * - `too-far`: the records continue past the look-ahead limit.
   */
  readonly ending: "double-trailer" | "file-end" | "truncated" | "broken" | "too-far";
}

/** A header that is only being probed is never reported, so it needs no real location. */
const NO_LOCATION = { file: "", offset: 0 };

/** Parses what may be a header at a position. */
export function probeHead(
  { content, framing, limits }: SearchContext,
  position: number,
): Promise<RecordHead | Flaw> {
  return readHead(content.input, position, framing, limits, NO_LOCATION);
}

/** Steps from record to record, starting at the position `from` and looking at most `lookAhead` bytes past it. */
export async function followRecords(
  search: SearchContext,
  from: number,
  lookAhead: number,
): Promise<RecordChain> {
  const { content, framing } = search;
  const byteAt = async (position: number): Promise<number | undefined> =>
    (await content.input.peek(position, 1))[0];
  let position = from;
  for (;;) {
    const head = await probeHead(search, position);
    if ("code" in head) return { end: position, ending: head.code === "truncated" ? "truncated" : "broken" };
    if (head.blockSize === undefined) return { end: position, ending: "broken" };
    const blockEnd = position + head.size + head.blockSize;
    const isTooFar = blockEnd - from > lookAhead;
    // An uncompressed local file can be checked at any distance. Other content would have to be buffered.
    if (isTooFar && content.input.maxLookahead < Infinity) {
      const endsSooner = (await byteAt(from + lookAhead)) === undefined;
      return { end: position, ending: endsSooner ? "truncated" : "too-far" };
    }
    const { end, next, form } = await readTrailer(content, blockEnd, framing);
    if (next === "truncated") return { end: position, ending: "truncated" };
    if (next === "other") return { end: position, ending: "broken" };
    const hasRoomForTwoTrailers = end - blockEnd >= 2 * framing.trailer.length && !isVersionBlock(head);
    // Zeros are padding, and not a second trailer.
    if (hasRoomForTwoTrailers && (await byteAt(end - 1)) !== 0) return { end, ending: "double-trailer" };
    if (next === "end" || (await byteAt(end)) === undefined)
      return { end, ending: form === "irregular" ? "truncated" : "file-end" };
    if (isTooFar) return { end, ending: "too-far" };
    position = end;
  }
}
