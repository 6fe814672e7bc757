import { BODY_SAMPLE } from "../http/message.js";
import { type Context, errorAt } from "../message/block.js";
import { LF, startsWith } from "../message/bytes.js";
import type { Place } from "../message/headers.js";
import type { Flaw } from "../message/problem.js";
import { arcFraming, versionBlockOverrun } from "../warc/arc.js";
import { type Framing, type Head, isPadding, WARC_MAGIC, warcFraming } from "../warc/head.js";
import type { RecordParts } from "../warc/record.js";
import type { Archive, Content } from "./archive.js";
import { HeldBlock, LargeBlock, type LiveBlock, passingChunks } from "./blocks.js";
import { readHead, readTrailer, type Trailer, usualTrailer } from "./boundaries.js";
import type { Member } from "./members.js";
import { paddingEnd, skipPadding } from "./padding.js";
import { findRecord, type Search } from "./record-search.js";
import { sourceChunks } from "./source.js";

/** Where a record starts. */
interface Start {
  /** In the decompressed content. */
  readonly position: number;
  readonly place: Place;
  /** The member that holds its first byte. */
  readonly member: Member | undefined;
  /** The stored offset, if reading can start there. */
  readonly offset: number | undefined;
}

/** A record that could not be framed. */
export interface Failure extends Start {
  readonly flaw: Flaw;
  readonly head: Head | undefined;
}

export interface Frame extends RecordParts {
  readonly block: LiveBlock;
  readonly position: number;
  /** Of a record that is handed on before its end is seen: reads to that end, and tells what was wrong there. */
  readonly settle: (() => Promise<Failure | undefined>) | undefined;
}

const BYTE_ORDER_MARK = [0xef, 0xbb, 0xbf];
const finished = (): Promise<void> => Promise.resolve();

/** Cuts content into records. A record is checked up to its end before it is handed on, where that is possible. */
export class Framer {
  content: Content;
  /** Where the next record should start. */
  position: number;
  readonly #archive: Archive;
  readonly #context: Context;
  readonly #fetch: ((start: number, end: number) => AsyncIterable<Uint8Array>) | undefined;
  #framing: Framing | undefined;
  /** Only padding lies between this position and the next record. */
  #gapStart: number;
  /** Whether every record so far had a member to itself. */
  #aligned: boolean | undefined;
  #looseTrailers = false;

  constructor(archive: Archive, content: Content, context: Context) {
    const { source } = archive;
    this.#archive = archive;
    this.#context = context;
    this.content = content;
    this.position = this.#gapStart = content.start;
    if (source.kind === "local" && !content.feed)
      this.#fetch = (start, end) => sourceChunks(source, start, end);
  }

  /** The next record, if it is an ordinary one that is wholly in view. This spares most records any `await`. */
  nextInView(): Frame | undefined {
    const { content, position } = this;
    if (this.#framing !== warcFraming) return undefined;
    content.input.release(position);
    const bytes = content.input.view(position, 1);
    if (bytes?.[0] !== WARC_MAGIC[0]) return undefined;
    const start = this.#start();
    const head = warcFraming.parseHead(bytes!, false, this.#context.limits, start.place);
    if (head === "more" || "code" in head || !(head.blockSize! <= content.input.reach)) return undefined;
    const trailer = usualTrailer(content, position + head.size + head.blockSize!, warcFraming);
    return trailer && this.#held(start, head, head.blockSize!, trailer);
  }

  /** The next record, why there is none here, or `undefined` where the content ends or stops at a fault. */
  async next(): Promise<Frame | Failure | undefined> {
    const { input } = this.content;
    const { limits } = this.#context;
    input.release(this.position);
    let bytes = await input.peek(this.position, 1);
    if (isPadding(bytes[0]) || bytes[0] === BYTE_ORDER_MARK[0]) bytes = await this.#skipFiller();
    if (bytes.length === 0) return undefined;

    const start = this.#start();
    const framing = this.#framing ?? (bytes[0] === WARC_MAGIC[0] ? warcFraming : await this.#guessFraming());
    const head = await readHead(input, start.position, framing, limits, start.place);
    if ("code" in head) return this.#otherFraming(framing, { ...start, flaw: head, head: undefined });
    this.#framing = framing;

    const blockStart = start.position + head.size;
    const isOdd =
      head.blockSize === undefined || (framing === arcFraming && head.headers.has("WARC-Filename"));
    const size = isOdd ? await this.#measure(start, head) : head.blockSize;
    if (size === undefined) {
      return {
        ...start,
        head,
        flaw: { code: "bad-length", detail: "the record has no Content-Length, and no clear end" },
      };
    }
    if (size > input.reach) return this.#large(start, head, size);

    const trailer = await readTrailer(this.content, blockStart + size, framing);
    const flaw = this.#judge(start, size, trailer);
    return flaw ? { ...start, head, flaw } : this.#held(start, head, size, trailer);
  }

  #held(start: Start, head: Head, size: number, trailer: Trailer): Frame {
    const blockStart = start.position + head.size;
    const length = this.#accept(start, head, blockStart + size, trailer);
    const block = new HeldBlock(this.content.input, blockStart, size, start.place, this.#fetch);
    return this.#frame(start, head, block, { offset: start.offset, length, finish: finished }, undefined);
  }

  /** Moves to the next record after a failure, or to where the content ends. */
  async skip(failure: Failure): Promise<void> {
    const { input } = this.content;
    let from = failure.position;
    if (from < input.released) {
      // The record was too large to keep. Go back to it if the source allows.
      if (failure.offset === undefined || this.#archive.source.kind === "stream") from = input.released;
      else {
        await input.close();
        this.content = await this.#archive.content(failure.offset, failure.member?.from ?? from, true);
        await this.content.input.peek(from, 1);
      }
    }
    this.moveTo(await findRecord(this.#search(), from, from === failure.position ? failure.head : undefined));
  }

  moveTo(position: number): void {
    this.position = this.#gapStart = position;
  }

  #search(): Search {
    const { content } = this;
    const framing = this.#framing ?? warcFraming;
    return {
      content,
      framing,
      limits: this.#context.limits,
      aligned: this.#aligned === true,
      looseTrailers: this.#looseTrailers,
    };
  }

  #start(): Start {
    const { position } = this;
    const member = this.content.feed?.members.at(position);
    const offset = !member ? position : member.from >= this.#gapStart ? member.offset : undefined;
    return {
      position,
      member,
      offset,
      place: { file: this.#archive.source.name, offset: member?.offset ?? position },
    };
  }

  /** Passes over padding and byte order marks, and returns the bytes after them. */
  async #skipFiller(): Promise<Uint8Array> {
    const { input } = this.content;
    const { place } = this.#start();
    const marked = startsWith(await input.peek(this.position, 3), BYTE_ORDER_MARK);
    const end = await skipPadding(input, this.position + (marked ? 3 : 0));
    if (marked) this.#context.warn?.({ code: "byte-order-mark", detail: "skipped a byte order mark" }, place);
    else if (end > this.position) {
      this.#context.warn?.(
        { code: "padding", detail: `skipped ${end - this.position} bytes of padding` },
        place,
      );
    }
    this.position = end;
    return input.peek(end, 1);
  }

  async #guessFraming(): Promise<Framing> {
    const bytes = await this.content.input.peek(this.position, 1024);
    if (!arcFraming.startsRecord(bytes)) return warcFraming;
    // A damaged version block still says what the file is.
    return bytes[0] === 0x66 ? (this.#framing = arcFraming) : arcFraming;
  }

  /** WARC and ARC files may have been joined into one. */
  async #otherFraming(framing: Framing, failure: Failure): Promise<Frame | Failure | undefined> {
    if (failure.flaw.code !== "garbage" || !this.#framing) return failure;
    const other = framing === warcFraming ? arcFraming : warcFraming;
    const head = await readHead(
      this.content.input,
      failure.position,
      other,
      this.#context.limits,
      failure.place,
    );
    if ("code" in head || (other === arcFraming && !head.headers.has("WARC-Filename"))) return failure;
    this.#framing = other;
    return this.next();
  }

  /** The size of a block whose header does not settle it. */
  async #measure(start: Start, head: Head): Promise<number | undefined> {
    const { input, feed } = this.content;
    const blockStart = start.position + head.size;
    if (head.blockSize !== undefined) {
      if (head.blockSize < 4 || head.blockSize > input.reach) return head.blockSize;
      const tail = await input.peek(blockStart + head.blockSize - 4, 5);
      const memberEnd = feed?.members.endingIn(
        blockStart + head.blockSize - 3,
        blockStart + head.blockSize,
      )?.to;
      if (memberEnd !== undefined) return memberEnd - blockStart;
      if (tail.length < 4) return tail.at(-1) === LF ? head.blockSize - 4 + tail.length : head.blockSize;
      return tail[4] === LF || tail.length === 4
        ? head.blockSize
        : head.blockSize - versionBlockOverrun(tail.subarray(0, 4));
    }
    let end = await findRecord({ ...this.#search(), keep: true }, start.position, head);
    if (start.offset !== undefined && start.member && start.member.to >= blockStart)
      end = Math.min(end, start.member.to);
    if (end === Infinity) return undefined;
    const last = await input.peek(Math.max(blockStart, end - 4), 4);
    let trailer = Math.min(4, end - blockStart);
    while (
      trailer > 0 &&
      paddingEnd(last, Math.min(4, end - blockStart) - trailer) < Math.min(4, end - blockStart)
    )
      trailer--;
    return end - blockStart - trailer;
  }

  /** Whether what follows a block shows that its length is wrong. */
  #judge(start: Start, size: number, { next, exact }: Trailer): Flaw | undefined {
    if (next === "early")
      return { code: "truncated", detail: `the file ends inside the record's ${size}-byte block` };
    if (next === "end") return this.content.feed?.fault;
    // Garbage may follow a sound record, but not within a member of its own.
    if (next === "record" || (exact && !(start.member && start.offset !== undefined))) return undefined;
    return { code: "bad-length", detail: `the record does not end after the ${size} bytes that it states` };
  }

  /** Moves past a sound record, and returns its stored length. */
  #accept(
    { place, offset, member }: Start,
    head: Head,
    blockEnd: number,
    trailer: Trailer,
  ): number | undefined {
    const { warn } = this.#context;
    const { feed } = this.content;
    this.#gapStart = blockEnd;
    this.position = trailer.end;
    if (!trailer.exact && !(this.#framing === arcFraming && head.headers.has("WARC-Filename"))) {
      const count = trailer.end - blockEnd;
      this.#looseTrailers ||= count >= 8;
      warn?.(
        { code: "bad-trailer", detail: `an irregular trailer of ${count} bytes follows the record` },
        place,
      );
    }
    if (!feed) return trailer.end - offset!;

    const end = trailer.member?.end;
    const seekable = offset !== undefined && end !== undefined;
    if (!seekable && this.#aligned !== false) {
      const detail = `records share a ${feed.container.member}, so they have no offsets to seek to`;
      warn?.({ code: "not-seekable", detail }, place);
    } else if (seekable && trailer.member !== member && feed.container.format === "gzip") {
      warn?.({ code: "split-record", detail: "the record spans several gzip members" }, place);
    }
    this.#aligned = seekable && this.#aligned !== false;
    return seekable ? end - offset : undefined;
  }

  #frame(
    start: Start,
    head: Head,
    block: LiveBlock,
    extent: Frame["extent"],
    settle: Frame["settle"],
  ): Frame {
    return {
      head,
      block,
      extent,
      settle,
      place: start.place,
      position: start.position,
      context: this.#context,
    };
  }

  /** A record too large to hold. From a local file it is read twice, so that it too is checked first. */
  async #large(start: Start, head: Head, size: number): Promise<Frame | Failure> {
    const { content } = this;
    const { input } = content;
    const { member, offset, place } = start;
    const blockStart = start.position + head.size;
    const blockEnd = blockStart + size;
    const bytes = await input.peek(blockStart, input.reach);
    // A wildly wrong length shows early, and then the records after this one are still within reach.
    const memberEnd = member?.end === undefined || offset === undefined ? Infinity : member.to - blockStart;
    const endsEarly =
      memberEnd + 8 < input.reach &&
      this.#aligned === true &&
      startsWith(bytes, this.#framing!.trailer, memberEnd - this.#framing!.trailer.length) &&
      startsWith(bytes, WARC_MAGIC, memberEnd) &&
      content.feed?.container.format === "gzip";
    if (bytes.length < input.reach || endsEarly) {
      const next = endsEarly ? "other" : "early";
      return {
        ...start,
        head,
        flaw: this.#judge(start, size, { end: blockEnd, exact: false, member, next })!,
      };
    }
    const prefix = bytes.slice(0, this.#context.limits.headerBytes + 2 * BODY_SAMPLE);

    let settled: Promise<Failure | undefined> | undefined;
    const settle = (): Promise<Failure | undefined> =>
      (settled ??= (async (): Promise<Failure | undefined> => {
        input.release(blockEnd - 1);
        const trailer = await readTrailer(content, blockEnd, this.#framing!);
        const flaw = this.#judge(start, size, trailer);
        if (flaw)
          return { ...start, head, flaw: trailer.next === "early" ? (content.feed?.fault ?? flaw) : flaw };
        extent.length = this.#accept(start, head, blockEnd, trailer);
        return undefined;
      })());
    const finish = async (): Promise<void> => {
      const failure = await settle();
      if (failure) throw errorAt(place, failure.flaw);
    };
    const extent = { offset, length: undefined as number | undefined, finish };

    const archive = this.#archive;
    if (archive.source.kind === "local" && offset !== undefined) {
      const failure = await settle();
      if (failure) return failure;
      const reread = async function* (from: number): AsyncIterable<Uint8Array> {
        const again = await archive.content(offset, member!.from, false);
        try {
          yield* passingChunks(again.input, blockStart + from, blockEnd);
        } finally {
          await again.input.close();
        }
      };
      return this.#frame(start, head, new LargeBlock(prefix, size, place, reread), extent, undefined);
    }

    let opened = false;
    const readOnce = async function* (from: number): AsyncIterable<Uint8Array> {
      opened = true;
      for await (const chunk of passingChunks(input, blockStart + from, blockEnd)) {
        yield chunk;
        if (settled) return;
      }
      await finish();
    };
    const block = new LargeBlock(prefix, size, place, (from) =>
      opened || settled ? undefined : readOnce(from),
    );
    return this.#frame(start, head, block, extent, settle);
  }
}
