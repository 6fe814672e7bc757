import { KIB, LF, NO_BYTES, startsWith, toByteString } from "../message/bytes.js";
import type { FilePosition } from "../message/headers.js";
import type { Limits } from "../message/limits.js";
import type { Flaw } from "../message/problem.js";
import { type Framing, type Head, WARC_MAGIC, warcFraming } from "../warc/head.js";
import type { Content } from "./archive.js";
import type { ByteInput } from "../storage/input.js";
import type { Member } from "./members.js";
import { paddingEnd } from "./padding.js";

/** Padding beyond this much is not counted as part of the record before it. */
const MAX_TRAILER = 64 * KIB;

/** Parses the header at a position, looking as far as that takes. */
export async function readHead(
  input: ByteInput,
  position: number,
  framing: Framing,
  limits: Limits,
  place: FilePosition,
): Promise<Head | Flaw> {
  for (let wanted = 1; ;) {
    const bytes = await input.peek(position, wanted);
    const complete = bytes.length < wanted;
    const head = framing.parseHead(bytes, complete, limits, place);
    if (head !== "more") return head;
    if (complete) return { code: "truncated", detail: "the file ends inside a record's header" };
    // Asking for little keeps a live stream flowing; asking for much keeps a huge header from being parsed often.
    wanted = bytes.length < 8 * KIB ? bytes.length + 1 : 2 * bytes.length;
  }
}

/** What follows a block. */
export interface Trailer {
  /** The position after the line ends and padding. */
  readonly end: number;
  /** Whether the standard trailer is there, alone or with more padding after it. */
  readonly form: "exact" | "padded" | "irregular";
  /** The sound member that ends with the record. */
  readonly member: Member | undefined;
  /**
   * What comes next: `record` also when a member's end settles the matter, `end` of the content, `other` bytes,
   * or nothing because the content ends `early`, inside the block.
   */
  readonly next: "record" | "end" | "other" | "early";
}

/** The usual trailer, if it is there and can be seen without waiting. */
export function usualTrailer(
  { input, feed }: Content,
  blockEnd: number,
  framing: Framing,
): Trailer | undefined {
  const end = blockEnd + framing.trailer.length;
  const bytes = input.view(blockEnd, feed ? end - blockEnd : 16);
  if (!bytes || !startsWith(bytes, framing.trailer)) return undefined;
  const member = feed?.members.endingIn(end, end);
  const sound =
    member !== undefined || (framing === warcFraming && startsWith(bytes, WARC_MAGIC, end - blockEnd));
  return sound ? { end, form: "exact", member, next: "record" } : undefined;
}

export async function readTrailer(content: Content, blockEnd: number, framing: Framing): Promise<Trailer> {
  const { input, feed } = content;
  const size = framing.trailer.length;
  // Starting one byte early shows whether the block itself is all there.
  let bytes = await input.peek(blockEnd - 1, 1 + size);
  if (bytes.length === 0) return { end: blockEnd, form: "irregular", member: undefined, next: "early" };
  const standard = startsWith(bytes, framing.trailer, 1);
  let member = standard ? feed?.members.endingIn(blockEnd + size, blockEnd + size) : undefined;
  if (member) return { end: blockEnd + size, form: "exact", member, next: "record" };
  // A crash can leave zeros in place of the end of a file, and they are no trailer.
  const zeroed = bytes[0] === 0 && bytes[1] === 0;

  let count = paddingEnd(bytes, 1);
  while (count + 8 > bytes.length && count <= MAX_TRAILER) {
    const more = await input.peek(blockEnd - 1, count + 8);
    const grew = more.length > bytes.length;
    count = paddingEnd((bytes = more), count);
    if (!grew) break;
  }
  const length = Math.min(count - 1, MAX_TRAILER);
  // A member's end may have come to light meanwhile. The result must not depend on when it does.
  member = standard ? feed?.members.endingIn(blockEnd + size, blockEnd + size) : undefined;
  if (member) return { end: blockEnd + size, form: "exact", member, next: "record" };

  const end = blockEnd + length;
  const form = !standard ? "irregular" : length === size ? "exact" : "padded";
  // Zeros ahead of the trailer are the end of a block whose stated length is too small.
  const cutShort = bytes[1] === 0 && bytes.subarray(1, 1 + length).includes(LF);
  if (cutShort) return { end, form, member: undefined, next: "other" };
  member = feed?.members.endingIn(blockEnd, end);
  if (member) return { end, form, member, next: "record" };
  if (zeroed) return { end, form, member, next: "other" };
  if (length === MAX_TRAILER) return { end, form, member, next: "record" };
  let after = count < bytes.length ? bytes.subarray(count) : NO_BYTES;
  if (after.length === 0) return { end, form, member, next: "end" };
  if (framing.name === "ARC") {
    // Only a whole line tells an ARC header from text. In mid-line, part of a URL would pass for one too.
    const midLine = length === 0 && bytes[0] !== LF;
    after = await input.peek(end, 16 * KIB);
    if (midLine && !/^(?:https?|dns|ftp|filedesc):/.test(toByteString(after, 10)))
      return { end, form, member, next: "other" };
  }
  return { end, form, member, next: framing.startsRecord(after) ? "record" : "other" };
}
