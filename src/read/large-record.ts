// Frames a record that is too large to buffer.
import { GZIP } from "../codecs/container.js";
import { BODY_SAMPLE_SIZE } from "../http/message.js";
import { type ReadContext, errorAt } from "../message/block.js";
import { startsWith } from "../message/bytes.js";
import type { Limits } from "../message/limits.js";
import type { Flaw } from "../message/problem.js";
import { type RecordHead, WARC_MAGIC } from "../warc/head.js";
import type { Archive } from "./archive.js";
import { consumeRange, LargeBlock } from "./blocks.js";
import { readTrailer, type RecordTrailer } from "./boundaries.js";
import {
  flawAfterBlock,
  type FramedRecord,
  type FramingFailure,
  hasReusableMember,
  type RecordStart,
} from "./framed-record.js";
import type { SearchContext } from "./record-chain.js";

/** What `frameLargeRecord` needs from the framer. */
export interface FramerState extends SearchContext {
  readonly archive: Archive;
  readonly context: ReadContext;
  /** Moves past the record, and returns its stored length. */
  accept(trailer: RecordTrailer): number | undefined;
}

/** How much of a large block stays in memory: enough to parse an HTTP header and to sniff the body after it. */
export function largeBlockPrefixSize(limits: Limits): number {
  return limits.headerBytes + 2 * BODY_SAMPLE_SIZE;
}

/**
 * In a local file, the record is checked to its end first, like any other, and decompressed again if its body is read.
 * From a stream it is returned at once, and checked when reading reaches its end.
 */
export async function frameLargeRecord(
  framer: FramerState,
  start: RecordStart,
  head: RecordHead,
  size: number,
): Promise<FramedRecord | FramingFailure> {
  const { archive, content, context, framing } = framer;
  const { input, feed } = content;
  const { member, offset, location, position } = start;
  const blockStart = position + head.size;
  const blockEnd = blockStart + size;

  const firstBytes = await input.peek(blockStart, input.maxLookahead);
  const earlyFlaw = checkFirstBytes(framer, start, blockStart, size, firstBytes);
  if (earlyFlaw) return { ...start, head, flaw: earlyFlaw };
  const prefix = firstBytes.slice(0, largeBlockPrefixSize(context.limits));

  // `length` and `storedIn` are filled in when the end has been checked.
  const extent = {
    offset,
    length: undefined as number | undefined,
    finish,
    container: feed?.container.format,
    storedIn: undefined as Archive | undefined,
  };
  const record = { head, extent, filePosition: location, position, context };
  let endCheck: Promise<FramingFailure | undefined> | undefined;
  let hasBeenRead = false;

  async function skipToEnd(): Promise<FramingFailure | undefined> {
    input.release(blockEnd - 1);
    const trailer = await readTrailer(content, blockEnd, framing);
    const flaw = flawAfterBlock(content, start, size, trailer);
    // If the content stopped at a corrupt member, that is the real cause of the truncation.
    const cause = trailer.next === "truncated" ? feed?.fault : undefined;
    if (flaw) return { ...start, head, flaw: cause ?? flaw };
    extent.length = framer.accept(trailer);
    extent.storedIn = hasReusableMember(start, head, trailer) ? archive : undefined;
    return undefined;
  }

  function checkEnd(): Promise<FramingFailure | undefined> {
    endCheck ??= skipToEnd();
    return endCheck;
  }

  async function finish(): Promise<void> {
    const failure = await checkEnd();
    if (failure) throw errorAt(location, failure.flaw);
  }

  async function* decompressAgain(from: number): AsyncIterable<Uint8Array> {
    const reopened = await archive.openContent(offset!, member!.contentStart, "reread");
    try {
      yield* consumeRange(reopened.input, blockStart + from, blockEnd);
    } finally {
      await reopened.input.close();
    }
  }

  async function* streamOnce(from: number): AsyncIterable<Uint8Array> {
    hasBeenRead = true;
    for await (const chunk of consumeRange(input, blockStart + from, blockEnd)) {
      yield chunk;
      if (endCheck) return;
    }
    await finish();
  }

  if (archive.source.kind === "local" && offset !== undefined) {
    const failure = await checkEnd();
    return (
      failure ?? {
        ...record,
        block: new LargeBlock(prefix, size, location, decompressAgain),
        checkEnd: undefined,
      }
    );
  }
  const open = (from: number): AsyncIterable<Uint8Array> | undefined =>
    hasBeenRead || endCheck ? undefined : streamOnce(from);
  return { ...record, block: new LargeBlock(prefix, size, location, open), checkEnd };
}

/** Detects a length that is far too large from the block's first bytes, while the records after it are still buffered. */
function checkFirstBytes(
  { content, framing, hasMemberPerRecord }: SearchContext,
  start: RecordStart,
  blockStart: number,
  size: number,
  bytes: Uint8Array,
): Flaw | undefined {
  const { maxLookahead: reach } = content.input;
  const memberEndIndex =
    start.member?.endOffset === undefined ? Infinity : start.member.contentEnd - blockStart;
  const endsWithMember =
    hasMemberPerRecord &&
    content.feed?.container === GZIP &&
    memberEndIndex + WARC_MAGIC.length < reach &&
    startsWith(bytes, [...framing.trailer, ...WARC_MAGIC], memberEndIndex - framing.trailer.length);
  if (!endsWithMember && bytes.length >= reach) return undefined;
  return flawAfterBlock(content, start, size, {
    form: "irregular",
    next: endsWithMember ? "other" : "truncated",
  });
}
