// Finds the next record after a damaged one.
//
// The next text that parses as a header need not be one of the file's own, because a payload may itself be an archive.
// So the search follows the chain of records from each candidate. A nested archive starts where its payload starts, and
// ends in two trailers: its own and the outer record's. The file's own records continue to the end of the file.
import { startsWithStatusLine } from "../http/head.js";
import { KIB, toByteString } from "../message/bytes.js";
import { parseCount } from "../message/fields.js";
import { MAX_LOOKAHEAD } from "../storage/input.js";
import { isVersionBlock } from "../warc/arc.js";
import { type RecordHead, warcFraming } from "../warc/head.js";
import { followRecords, probeHead, type RecordChain, type SearchContext } from "./record-chain.js";

/** What can still be learnt from a damaged record's header. The numbers are positions in the content. */
interface DamagedRecord {
  readonly blockStart: number;
  /** Where the block ends according to its Content-Length. */
  readonly statedEnd: number | undefined;
  readonly payloadStart: number;
  /** Whether its URL or media type says that it holds an archive. */
  readonly isLabelledAsArchive: boolean;
}

/** Text that parses as a header, and how it lies in relation to the damaged record. */
interface HeaderCandidate {
  /** Whether it is inside the damaged record's block, as far as the stated length tells. */
  readonly isInsideBlock: boolean;
  /** Whether it is exactly at the start of the damaged record's block or payload. */
  readonly startsPayload: boolean;
  /** Whether a trailer comes right before it. */
  readonly followsTrailer: boolean;
}

/** Whether the damaged record holds a nested archive. */
type Nesting = "no" | "perhaps" | "yes";

/** The search window starts small, because the next record is usually near, and then doubles. */
const MIN_WINDOW = 8 * KIB;
const MAX_WINDOW = 256 * KIB;
/** Consecutive windows overlap by this much, so that a header's first line is whole in one of them. */
const OVERLAP = 4 * KIB;
const ARCHIVE_LABEL =
  /^content-type: *application\/(?:x-)?(?:warc(?!-)|tar)|^warc-target-uri:.*\.(?:w?arc|tar)\b/im;
/** The blank line after an HTTP header, and the size line of the first chunk if there is one. */
const HTTP_HEAD_END = /\n\r?\n(?:[\da-f]{1,16}\r\n)?/i;
const FIELD_LINE = /^[\w-]+:[ -~\x80-\xff]*$/;
const WARC_FIELD = /^WARC-[\w-]+:/im;
/** A version line that is not at the very start of the text. */
const LATER_VERSION_LINE = /[^]WARC\/\d\.\d+\r?\n/;

/**
 * The position of the file's first own record after the damaged one at `from`, or of the end of the content. `head` is the
 * damaged record's header, if that could be parsed.
 */
export async function findRecord(
  search: SearchContext,
  from: number,
  head: RecordHead | undefined,
): Promise<number> {
  const { framing, hasMemberPerRecord, keepInput } = search;
  const { input, feed } = search.content;
  const startsMember = (position: number): boolean => feed?.members.at(position).contentStart === position;
  const damagedStartsMember = startsMember(from);
  const damaged = await examineDamagedRecord(search, from, head);
  const statedEnd = damaged?.statedEnd;
  if (
    statedEnd !== undefined &&
    statedEnd - from < input.maxLookahead &&
    (await recordEndsAt(search, statedEnd))
  )
    return statedEnd + framing.trailer.length;

  // Only the first candidate can show whether there is a nested archive. Until then this is `undefined`.
  let nesting: Nesting | undefined = damaged ? undefined : "no";
  let window = "";
  let windowStart = from;
  let atContentEnd = false;
  let position = head && (damaged || keepInput) ? from + head.size : from + 1;

  for (;;) {
    if (keepInput && position - from > MAX_LOOKAHEAD) return Infinity;
    if (!atContentEnd && position + OVERLAP >= windowStart + window.length) {
      // The window includes the bytes before the position, where a trailer would be.
      windowStart = Math.max(from, position - warcFraming.trailer.length);
      if (!keepInput) input.release(windowStart);
      const size = Math.min(Math.max(MIN_WINDOW, 2 * window.length), MAX_WINDOW);
      window = toByteString(await input.peek(windowStart, size), size);
      atContentEnd = window.length < size;
    }
    const index = framing.findHead(window, position - windowStart);
    if (index < 0) {
      if (atContentEnd) return windowStart + window.length;
      position = windowStart + window.length - OVERLAP;
      continue;
    }
    // An ARC header is found by its line. If the record before it broke off in mid-line, it starts with its member instead.
    const lineEnd = windowStart + window.indexOf("\n", index);
    const memberStart = framing.name === "ARC" ? feed?.members.at(lineEnd).contentStart : undefined;
    const start = Math.max(windowStart + index, memberStart ?? 0);
    position = start + 1;
    const bothStartMembers = damagedStartsMember && startsMember(start);
    if (damagedStartsMember && hasMemberPerRecord && !bothStartMembers) continue;
    const candidateHead = await probeHead(search, start);
    if ("code" in candidateHead || !candidateHead.headers.has("WARC-Type")) continue;

    const candidate: HeaderCandidate = {
      isInsideBlock: damaged !== undefined && start >= damaged.blockStart && start < (statedEnd ?? Infinity),
      startsPayload: start === damaged?.blockStart || start === damaged?.payloadStart,
      followsTrailer: window.endsWith(String.fromCharCode(...framing.trailer), index),
    };
    const isLikelyNested = candidate.startsPayload || nesting === "yes";
    if (bothStartMembers && (hasMemberPerRecord || !isLikelyNested)) return start;
    nesting ??= nestingShownBy(candidate, damaged!);
    // An ARC version block in the middle of a file starts another archive, which is either nested or concatenated.
    if (nesting === "no" && isVersionBlock(candidateHead)) nesting = "perhaps";

    const chain = await followRecords(search, start, nesting === "yes" ? input.maxLookahead : MAX_LOOKAHEAD);
    if (!isNestedChain(search, chain, candidate, nesting, statedEnd)) return start;
    if (chain.ending === "double-trailer") nesting = "no";
    position = Math.max(position, chain.end);
  }
}

function nestingShownBy(firstCandidate: HeaderCandidate, damaged: DamagedRecord): Nesting {
  if (firstCandidate.startsPayload) return "yes";
  if (!firstCandidate.isInsideBlock) return "no";
  if (damaged.isLabelledAsArchive) return "yes";
  return firstCandidate.followsTrailer ? "no" : "perhaps";
}

/** Whether the records that follow a candidate belong to an archive inside the damaged record. */
function isNestedChain(
  search: SearchContext,
  chain: RecordChain,
  candidate: HeaderCandidate,
  nesting: Nesting,
  statedEnd: number | undefined,
): boolean {
  const hasStatedEnd = statedEnd !== undefined;
  const staysInside = candidate.isInsideBlock && chain.end <= (statedEnd ?? Infinity);
  switch (chain.ending) {
    case "double-trailer":
      return nesting !== "no" || (search.framing === warcFraming && !search.hasSurplusTrailers);
    case "file-end":
      // The file may be cut exactly where a nested record ends.
      return nesting === "yes" && staysInside && hasStatedEnd;
    case "truncated":
      return staysInside && (nesting !== "no" || hasStatedEnd);
    case "broken":
      return nesting === "yes" || (nesting === "perhaps" && staysInside);
    case "too-far":
      return candidate.startsPayload || (nesting === "yes" && staysInside && hasStatedEnd);
  }
}

/** Reads what it can from a header that may itself be damaged. Returns `undefined` if no header can be made out. */
async function examineDamagedRecord(
  { content, framing }: SearchContext,
  from: number,
  head: RecordHead | undefined,
): Promise<DamagedRecord | undefined> {
  const sampleSize = (head?.size ?? 0) + 2 * MIN_WINDOW;
  const text = toByteString(await content.input.peek(from, sampleSize), sampleSize);
  const headerSize = head?.size ?? indexAfter(/\n\r?\n/, text);
  const fields = text.slice(0, headerSize).trimEnd();
  // If the header's own blank line is destroyed, the one that was found is the trailer, and no field comes before it.
  const lastLine = fields.slice(fields.lastIndexOf("\n") + 1);
  if (framing === warcFraming && !FIELD_LINE.test(lastLine)) return undefined;
  if (!head && (!WARC_FIELD.test(fields) || LATER_VERSION_LINE.test(fields))) return undefined;

  const blockSize = head ? head.blockSize : parseCount(/^content-length: *(\d+)$/im.exec(fields)?.[1]);
  const httpHeadSize = startsWithStatusLine(text, headerSize)
    ? indexAfter(HTTP_HEAD_END, text.slice(headerSize))
    : 0;
  return {
    blockStart: from + headerSize,
    statedEnd: blockSize === undefined ? undefined : from + headerSize + blockSize,
    payloadStart: from + headerSize + httpHeadSize,
    isLabelledAsArchive: ARCHIVE_LABEL.test(text.slice(0, headerSize + httpHeadSize)),
  };
}

/** The index after the first match of a pattern, or 0 if there is none. */
function indexAfter(pattern: RegExp, text: string): number {
  const match = pattern.exec(text);
  return match ? match.index + match[0].length : 0;
}

/** Whether a trailer and another record follow this position. One of a WARC trailer's four bytes may be wrong. */
async function recordEndsAt({ content, framing }: SearchContext, blockEnd: number): Promise<boolean> {
  const { trailer } = framing;
  const bytes = await content.input.peek(blockEnd, OVERLAP);
  const wrongBytes = trailer.filter((byte, i) => bytes[i] !== byte).length;
  return (
    bytes.length >= trailer.length &&
    wrongBytes <= trailer.length / 4 &&
    framing.startsRecord(bytes.subarray(trailer.length))
  );
}
