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
import type { RecordStart } from "./framed-record.js";
import type { Member } from "./members.js";

const WINDOW_SIZE = 256 * KIB;
/** Windows overlap by this much, so that no header's first line is missed at a window's edge. */
const WINDOW_OVERLAP = 16 * KIB;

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

/** With a `limit`, it looks no further than that position, and leaves the input buffered. */
async function measure(
  input: ByteInput,
  member: Member,
  { framing, blockStart, statedSize }: MisstatedRecord,
  { mayBeShorter, limit }: { readonly mayBeShorter: boolean; readonly limit?: number },
): Promise<number | undefined> {
  const { trailer } = framing;
  const statedEnd = blockStart + (statedSize ?? Infinity);
  for (let position = blockStart; ; position += WINDOW_SIZE - WINDOW_OVERLAP) {
    if (limit === undefined) input.release(position);
    else if (position + WINDOW_SIZE > limit) return undefined;
    const peeked = await input.peek(position, WINDOW_SIZE + 1);
    const size = Math.min(peeked.length, WINDOW_SIZE, member.contentEnd - position);
    if (size < 0) return undefined;
    const bytes = peeked.subarray(0, size);
    // Another header means that the member has several records, or a nested archive. Only a search can tell those apart.
    if (framing.findHead(toByteString(bytes), 0) >= 0) return undefined;
    // A whole WARC trailer at the stated end means that the length is right, and that garbage follows the record.
    const endsAsStated = statedEnd >= position && startsWith(bytes, trailer, statedEnd - position);
    if (framing.name === "WARC" && endsAsStated) return undefined;
    if (position + size < member.contentEnd && size === WINDOW_SIZE) continue;

    const isSound = member.endOffset !== undefined && position + size === member.contentEnd;
    if (!isSound) return undefined;
    const hasTrailer = size >= trailer.length && startsWith(bytes, trailer, size - trailer.length);
    const blockEnd = member.contentEnd - (hasTrailer ? trailer.length : 0);
    if (blockEnd > statedEnd) return blockEnd - blockStart;
    // Without a trailer, a block that is shorter than stated was cut off, and that is damage.
    const isShorter = hasTrailer && blockEnd < statedEnd && (mayBeShorter || statedSize === undefined);
    return isShorter ? blockEnd - blockStart : undefined;
  }
}
