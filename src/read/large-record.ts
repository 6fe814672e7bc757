import { BODY_SAMPLE } from "../http/message.js";
import { type Context, errorAt } from "../message/block.js";
import { startsWith } from "../message/bytes.js";
import { type Framing, type Head, WARC_MAGIC } from "../warc/head.js";
import type { Archive, Content } from "./archive.js";
import { LargeBlock, passingChunks } from "./blocks.js";
import { readTrailer, type Trailer } from "./boundaries.js";
import { GZIP } from "../codecs/container.js";
import { type Failure, type Frame, isTidy, judge, type Start } from "./frame.js";

/** What framing a large record needs from the framer. */
export interface Surroundings {
  readonly archive: Archive;
  readonly content: Content;
  readonly context: Context;
  readonly framing: Framing;
  /** So far every record had a member to itself. */
  readonly aligned: boolean;
  /** Moves past the record, and returns its stored length. */
  accept(trailer: Trailer): number | undefined;
}

/**
 * Frames a record too large to hold. From a local file it is checked first like any other, and decompressed again
 * if its body is read. From a stream it is handed on at once, and checked when its end goes by.
 */
export async function frameLarge(
  around: Surroundings,
  start: Start,
  head: Head,
  size: number,
): Promise<Frame | Failure> {
  const { archive, content, context, framing } = around;
  const { input, feed } = content;
  const { member, offset, place, position } = start;
  const blockStart = position + head.size;
  const blockEnd = blockStart + size;

  // A wildly wrong length shows early, and then the records after this one are still within reach.
  const bytes = await input.peek(blockStart, input.reach);
  const memberEnd = member?.end === undefined ? Infinity : member.to - blockStart;
  const endsWithMember =
    around.aligned &&
    feed?.container === GZIP &&
    memberEnd + WARC_MAGIC.length < input.reach &&
    startsWith(bytes, [...framing.trailer, ...WARC_MAGIC], memberEnd - framing.trailer.length);
  if (endsWithMember || bytes.length < input.reach) {
    return {
      ...start,
      head,
      flaw: judge(content, start, size, { form: "irregular", next: endsWithMember ? "other" : "early" })!,
    };
  }
  const prefix = bytes.slice(0, context.limits.headerBytes + 2 * BODY_SAMPLE);

  let settled: Promise<Failure | undefined> | undefined;
  const readToEnd = async (): Promise<Failure | undefined> => {
    input.release(blockEnd - 1);
    const trailer = await readTrailer(content, blockEnd, framing);
    const flaw = judge(content, start, size, trailer);
    if (flaw) return { ...start, head, flaw: (trailer.next === "early" && feed?.fault) || flaw };
    extent.length = around.accept(trailer);
    extent.storedIn = isTidy(start, head, trailer) ? archive : undefined;
    return undefined;
  };
  const settle = (): Promise<Failure | undefined> => (settled ??= readToEnd());
  const finish = async (): Promise<void> => {
    const failure = await settle();
    if (failure) throw errorAt(place, failure.flaw);
  };
  const extent = {
    offset,
    length: undefined as number | undefined,
    finish,
    container: feed?.container.format,
    storedIn: undefined as Archive | undefined,
  };

  async function* readAgain(from: number): AsyncIterable<Uint8Array> {
    const again = await archive.content(offset!, member!.from, false);
    try {
      yield* passingChunks(again.input, blockStart + from, blockEnd);
    } finally {
      await again.input.close();
    }
  }
  if (archive.source.kind === "local" && offset !== undefined) {
    const block = new LargeBlock(prefix, size, place, readAgain);
    return (await settle()) ?? { head, block, extent, settle: undefined, place, position, context };
  }

  let opened = false;
  async function* readOnce(from: number): AsyncIterable<Uint8Array> {
    opened = true;
    for await (const chunk of passingChunks(input, blockStart + from, blockEnd)) {
      yield chunk;
      if (settled) return;
    }
    await finish();
  }
  const block = new LargeBlock(prefix, size, place, (from) =>
    opened || settled ? undefined : readOnce(from),
  );
  return { head, block, extent, settle, place, position, context };
}
