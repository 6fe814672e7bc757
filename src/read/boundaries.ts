// Reads what lies on either side of a block: the record's header, and its trailer.
import { KIB, LF, startsWith, toByteString } from "../message/bytes.js";
import type { FilePosition } from "../message/headers.js";
import type { Limits } from "../message/limits.js";
import type { Flaw } from "../message/problem.js";
import type { ByteInput } from "../storage/input.js";
import { type Framing, type RecordHead, WARC_MAGIC, warcFraming } from "../warc/head.js";
import type { ArchiveContent } from "./archive.js";
import type { Member } from "./members.js";
import { paddingEnd } from "./padding.js";

/** Padding beyond this size is not counted as part of the record before it. */
const MAX_TRAILER = 64 * KIB;
/** Enough bytes to recognise a WARC version line, such as `WARC/1.1`. */
const VERSION_LINE_SIZE = 8;
/** Enough bytes for a trailer and the version line after it. */
const TRAILER_AND_VERSION_SIZE = 16;
const MAX_ARC_HEADER_LINE = 16 * KIB;
const ARC_URL_START = /^(?:https?|dns|ftp|filedesc):/;
/** Enough bytes for `ARC_URL_START` to match. */
const ARC_SCHEME_SIZE = 10;
/** Almost all headers are smaller than this. */
const USUAL_HEADER_SIZE = 8 * KIB;

/** Parses the header at a position, reading as much input as that takes. */
export async function readHead(
  input: ByteInput,
  position: number,
  framing: Framing,
  limits: Limits,
  location: FilePosition,
  measuredSize?: number,
): Promise<RecordHead | Flaw> {
  let requested = 1;
  for (;;) {
    const bytes = await input.peek(position, requested);
    const atEnd = bytes.length < requested;
    const head = framing.parseHead(bytes, atEnd, limits, location, measuredSize);
    if (head !== "more") return head;
    if (atEnd) return { code: "truncated", detail: "the file ends inside a record's header" };
    // Asking for one more byte never waits on a live stream for data that the header does not need. Doubling the request
    // keeps a huge header from being parsed many times.
    requested = bytes.length < USUAL_HEADER_SIZE ? bytes.length + 1 : 2 * bytes.length;
  }
}

/** What follows a block. */
export interface RecordTrailer {
  /** The position after the line ends and any padding. */
  readonly end: number;
  /** `exact` is the standard trailer alone, `padded` is that with more padding, and `irregular` is anything else. */
  readonly form: "exact" | "padded" | "irregular";
  /** The intact member that ends with the record, if there is one. */
  readonly member: Member | undefined;
  /**
   * What comes after the trailer:
   * - `record`: another record, or the end of a member, which is as good a proof that this record ends here.
   * - `end`: the end of the content.
   * - `other`: other bytes.
   * - `truncated`: nothing, because the content ends inside the block.
   */
  readonly next: "record" | "end" | "other" | "truncated";
}

/** A fast path for the usual case: a standard trailer that is already buffered. Otherwise it returns `undefined`. */
export function bufferedTrailer(
  { input, feed }: ArchiveContent,
  blockEnd: number,
  framing: Framing,
): RecordTrailer | undefined {
  const size = framing.trailer.length;
  const end = blockEnd + size;
  const bytes = input.view(blockEnd, feed ? size : TRAILER_AND_VERSION_SIZE);
  if (!bytes || !startsWith(bytes, framing.trailer)) return undefined;
  const member = feed?.members.endingBetween(end, end);
  const isConfirmed =
    member !== undefined || (framing === warcFraming && startsWith(bytes, WARC_MAGIC, size));
  return isConfirmed ? { end, form: "exact", member, next: "record" } : undefined;
}

/** Reads and classifies whatever follows the block that ends at `blockEnd`. */
export async function readTrailer(
  content: ArchiveContent,
  blockEnd: number,
  framing: Framing,
): Promise<RecordTrailer> {
  const { input, feed } = content;
  const standardEnd = blockEnd + framing.trailer.length;
  // `bytes` starts with the block's last byte, which shows whether the whole block is there.
  let bytes = await input.peek(blockEnd - 1, 1 + framing.trailer.length);
  if (bytes.length === 0) return { end: blockEnd, form: "irregular", member: undefined, next: "truncated" };
  const isStandard = startsWith(bytes, framing.trailer, 1);
  let member = isStandard ? feed?.members.endingBetween(standardEnd, standardEnd) : undefined;
  if (member) return { end: standardEnd, form: "exact", member, next: "record" };
  // A crash can leave zeros in place of the end of a file. Zeros that begin inside the block are not a trailer.
  const endsInZeros = bytes[0] === 0 && bytes[1] === 0;

  // Read on until the padding and the version line after it are both buffered.
  let afterPadding = paddingEnd(bytes, 1);
  while (afterPadding + VERSION_LINE_SIZE > bytes.length && afterPadding <= MAX_TRAILER) {
    const previousLength = bytes.length;
    bytes = await input.peek(blockEnd - 1, afterPadding + VERSION_LINE_SIZE);
    afterPadding = paddingEnd(bytes, afterPadding);
    if (bytes.length <= previousLength) break;
  }
  // Reading on may have reached the member's end. The result must not depend on when that happens.
  member = isStandard ? feed?.members.endingBetween(standardEnd, standardEnd) : undefined;
  if (member) return { end: standardEnd, form: "exact", member, next: "record" };

  const size = Math.min(afterPadding - 1, MAX_TRAILER);
  const end = blockEnd + size;
  const form = formOf(isStandard, end === standardEnd);
  // Zeros before the line ends are the rest of a block whose stated length is too small.
  const blockContinues = bytes[1] === 0 && bytes.subarray(1, 1 + size).includes(LF);
  if (blockContinues) return { end, form, member: undefined, next: "other" };
  member = feed?.members.endingBetween(blockEnd, end);
  if (member) return { end, form, member, next: "record" };
  if (endsInZeros) return { end, form, member, next: "other" };
  if (size === MAX_TRAILER) return { end, form, member, next: "record" };
  if (afterPadding >= bytes.length) return { end, form, member, next: "end" };

  const isMidLine = size === 0 && bytes[0] !== LF;
  const startsRecord =
    framing.name === "ARC"
      ? await startsArcRecord(input, end, framing, isMidLine)
      : framing.startsRecord(bytes.subarray(afterPadding));
  return { end, form, member, next: startsRecord ? "record" : "other" };
}

function formOf(startsWithStandardTrailer: boolean, hasStandardSize: boolean): RecordTrailer["form"] {
  if (!startsWithStandardTrailer) return "irregular";
  return hasStandardSize ? "exact" : "padded";
}

/** An ARC header has no magic bytes, so it takes a whole line to tell one from ordinary text. */
async function startsArcRecord(
  input: ByteInput,
  position: number,
  framing: Framing,
  isMidLine: boolean,
): Promise<boolean> {
  const bytes = await input.peek(position, MAX_ARC_HEADER_LINE);
  // In the middle of a line, the end of a header's URL would pass for a header too, so a known scheme is required.
  if (isMidLine && !ARC_URL_START.test(toByteString(bytes, ARC_SCHEME_SIZE))) return false;
  return framing.startsRecord(bytes);
}
