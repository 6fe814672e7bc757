// Measures a block whose stated length is wrong, by the compressed member that holds the record.
//
// A member that has passed its checks is as its writer left it. If it holds one record and nothing else, then only the
// length is at fault. The decision uses nothing outside the member, so that a reader which starts at this record, as
// replay does, agrees with one that has read the whole file.
import { GZIP } from "../codecs/container.js";
import { KIB, startsWith, toByteString } from "../message/bytes.js";
import type { ByteInput } from "../storage/input.js";
import type { Framing } from "../warc/head.js";
import type { Archive, ArchiveContent } from "./archive.js";
import type { RecordTrailer } from "./boundaries.js";
import type { RecordStart } from "./framed-record.js";
import type { Member } from "./members.js";

const WINDOW_SIZE = 256 * KIB;
/** Windows overlap by this much, so that no header's first line is missed at a window's edge. */
const WINDOW_OVERLAP = 16 * KIB;
/** How much of a block is searched for the end of an HTTP header. */
const HTTP_HEAD_SAMPLE = 16 * KIB;

/** A record that does not end where its header says. */
export interface MisstatedRecord {
  readonly start: RecordStart;
  readonly framing: Framing;
  readonly blockStart: number;
  /** It is `undefined` if the length is not a number. */
  readonly statedSize: number | undefined;
}

/** The block's real size, or `undefined` if the member does not show it beyond doubt. */
export async function blockSizeByMember(
  archive: Archive,
  content: ArchiveContent,
  record: MisstatedRecord,
): Promise<number | undefined> {
  const { member, offset, position } = record.start;
  if (!member || offset === undefined) return undefined;
  // Other formats' writers split large records across frames, so only a gzip member's end says that a length is too large.
  const mayBeShorter = content.feed?.container === GZIP;
  if (archive.source.kind === "stream") {
    const { input } = content;
    if (position < input.released) return undefined;
    return measure(input, member, record, { mayBeShorter, limit: position + input.maxLookahead });
  }
  const second = await archive.openContent(offset, member.contentStart, "reread");
  try {
    await second.input.peek(position, 1);
    return await measure(second.input, second.feed!.members.at(position), record, { mayBeShorter });
  } finally {
    await second.input.close();
  }
}

/**
 * The real size of a buffered block whose stated length leaves out only its last line ends, so that they look like a long
 * trailer. Some writers do add line ends, so the HTTP message's own length has to confirm it.
 */
export async function blockSizeWithLineEnds(
  input: ByteInput,
  { start, framing, blockStart, statedSize }: MisstatedRecord,
  trailer: RecordTrailer,
): Promise<number | undefined> {
  if (!trailer.member || trailer.member !== start.member || start.offset === undefined) return undefined;
  const size = trailer.member.contentEnd - framing.trailer.length - blockStart;
  if (statedSize === undefined || size <= statedSize) return undefined;
  const afterBlock = await input.peek(blockStart + size, framing.trailer.length);
  if (!startsWith(afterBlock, framing.trailer)) return undefined;
  const sampleSize = Math.min(size, HTTP_HEAD_SAMPLE);
  const sample = (await input.peek(blockStart, sampleSize)).subarray(0, sampleSize);
  return httpMessageSize(sample) === size ? size : undefined;
}

/** The size that an HTTP message gives for itself, header included, if these bytes start one that has a `Content-Length`. */
function httpMessageSize(bytes: Uint8Array): number | undefined {
  const text = toByteString(bytes, HTTP_HEAD_SAMPLE);
  const blankLine = /\n\r?\n/.exec(text);
  if (!blankLine) return undefined;
  const head = text.slice(0, blankLine.index + blankLine[0].length);
  const bodySize = /\ncontent-length:[ \t]*(\d{1,15})[ \t]*\r?\n/i.exec(head)?.[1];
  return bodySize === undefined ? undefined : head.length + Number(bodySize);
}

/** With a `limit`, it looks no further than that position, and leaves the input buffered. */
async function measure(
  input: ByteInput,
  member: Member,
  { framing, blockStart, statedSize }: MisstatedRecord,
  { mayBeShorter, limit }: { readonly mayBeShorter: boolean; readonly limit?: number },
): Promise<number | undefined> {
  const { trailer } = framing;
  const statedEnd = blockStart + (statedSize ?? Infinity);
  let httpSize: number | undefined;
  let needsConfirmation = false;
  for (let position = blockStart; ; position += WINDOW_SIZE - WINDOW_OVERLAP) {
    if (limit === undefined) input.release(position);
    else if (position + WINDOW_SIZE > limit) return undefined;
    const peeked = await input.peek(position, WINDOW_SIZE + 1);
    const size = Math.min(peeked.length, WINDOW_SIZE, member.contentEnd - position);
    if (size < 0) return undefined;
    const bytes = peeked.subarray(0, size);
    if (position === blockStart) httpSize = httpMessageSize(bytes);
    // Another header means that the member has several records, or a nested archive.
    if (framing.findHead(toByteString(bytes), 0) >= 0) needsConfirmation = true;
    // A whole WARC trailer at the stated end suggests that the length is right, and that garbage follows the record.
    const endsAsStated = statedEnd >= position && startsWith(bytes, trailer, statedEnd - position);
    if (framing.name === "WARC" && endsAsStated) needsConfirmation = true;
    // Either is taken for content only if the HTTP message's own length fills the member exactly.
    if (needsConfirmation && (httpSize === undefined || position > blockStart + httpSize)) return undefined;
    if (position + size < member.contentEnd && size === WINDOW_SIZE) continue;

    const isSound = member.endOffset !== undefined && position + size === member.contentEnd;
    if (!isSound) return undefined;
    const hasTrailer = size >= trailer.length && startsWith(bytes, trailer, size - trailer.length);
    const blockEnd = member.contentEnd - (hasTrailer ? trailer.length : 0);
    if (needsConfirmation && !(hasTrailer && blockEnd - blockStart === httpSize)) return undefined;
    if (blockEnd > statedEnd) return blockEnd - blockStart;
    // Without a trailer, a block that is shorter than stated was cut off, and that is damage.
    const isShorter = hasTrailer && blockEnd < statedEnd && (mayBeShorter || statedSize === undefined);
    return isShorter ? blockEnd - blockStart : undefined;
  }
}
