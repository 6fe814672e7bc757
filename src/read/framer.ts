// Splits an archive's uncompressed content into records.
import type { ReadContext } from "../message/block.js";
import { KIB, MIB, startsWith, toByteString } from "../message/bytes.js";
import type { Flaw } from "../message/problem.js";
import { MAX_LOOKAHEAD } from "../storage/input.js";
import { sourceChunks } from "../storage/source.js";
import { arcFraming, isVersionBlock } from "../warc/arc.js";
import { type Framing, type RecordHead, isPadding, WARC_MAGIC, warcFraming } from "../warc/head.js";
import type { Archive, ArchiveContent } from "./archive.js";
import { unstatedBlockSize, versionBlockSize } from "./block-size.js";
import { type DirectRead, RandomAccessBlock } from "./blocks.js";
import { bufferedTrailer, readHead, readTrailer, type RecordTrailer } from "./boundaries.js";
import {
  flawAfterBlock,
  type FramedRecord,
  type FramingFailure,
  hasReusableMember,
  type RecordStart,
} from "./framed-record.js";
import { frameLargeRecord } from "./large-record.js";
import type { MemberFeed } from "./member-feed.js";
import { skipPadding } from "./padding.js";
import { followRecords, type SearchContext } from "./record-chain.js";
import { findRecord } from "./record-search.js";
import { blockSizeByMember, blockSizeWithLineEnds } from "./member-length.js";

const BYTE_ORDER_MARK = [0xef, 0xbb, 0xbf];
/** The "f" of `filedesc://`, with which an ARC file's version block starts. */
const VERSION_BLOCK_FIRST_BYTE = 0x66;
/** The size of two WARC trailers. */
const DOUBLE_TRAILER_SIZE = 8;
/** A longer run of padding has room for a record, which a crash may have replaced with zeros. */
const SUSPICIOUS_TRAILER_SIZE = 128;
const NO_LENGTH: Flaw = { code: "bad-length", detail: "the record has no Content-Length, and no clear end" };

const alreadyFinished = (): Promise<void> => Promise.resolve();

/** Frames one record after another. Wherever possible, a record is checked up to its end before it is returned. */
export class Framer {
  content: ArchiveContent;
  /** Where the next record should start. */
  position: number;
  readonly #archive: Archive;
  readonly #context: ReadContext;
  readonly #readDirectly: DirectRead | undefined;
  /** WARC or ARC, once a record has shown which. */
  #framing: Framing | undefined;
  /** Only padding lies between this position and the next record. */
  #gapStart: number;
  /** Whether every record so far has had a member to itself. It is `undefined` before the first record. */
  #hasMemberPerRecord: boolean | undefined;
  #hasSurplusTrailers = false;
  /** The records up to this position are known not to belong to a nested archive. */
  #verifiedUpTo = 0;

  constructor(archive: Archive, content: ArchiveContent, context: ReadContext) {
    const { source } = archive;
    this.#archive = archive;
    this.#context = context;
    this.content = content;
    this.position = content.start;
    this.#gapStart = content.start;
    if (source.kind === "local" && !content.feed)
      this.#readDirectly = (start, end) => sourceChunks(source, start, end);
  }

  /** A fast path without `await`, for an ordinary WARC record that is already buffered. If it fails, call `next`. */
  nextBuffered(): FramedRecord | undefined {
    const { content, position } = this;
    if (this.#framing !== warcFraming) return undefined;
    content.input.release(position);
    const bytes = content.input.view(position, 1);
    if (!bytes || bytes[0] !== WARC_MAGIC[0]) return undefined;
    const start = this.#recordStart();
    const head = warcFraming.parseHead(bytes, false, this.#context.limits, start.location);
    if (head === "more" || "code" in head) return undefined;
    const size = head.blockSize;
    if (size === undefined || size > content.input.maxLookahead) return undefined;
    const trailer = bufferedTrailer(content, position + head.size + size, warcFraming);
    return trailer && this.#toFramedRecord(start, head, size, trailer);
  }

  /** The next record, or why there is none here. It is `undefined` where the content ends or stops at a corrupt member. */
  async next(): Promise<FramedRecord | FramingFailure | undefined> {
    const { input } = this.content;
    input.release(this.position);
    let bytes = await input.peek(this.position, 1);
    if (isPadding(bytes[0]) || bytes[0] === BYTE_ORDER_MARK[0]) bytes = await this.#skipFiller();
    if (bytes.length === 0) return undefined;

    const start = this.#recordStart();
    const framing = this.#framing ?? (bytes[0] === WARC_MAGIC[0] ? warcFraming : await this.#guessFraming());
    const head = await readHead(input, start.position, framing, this.#context.limits, start.location);
    if ("code" in head) {
      const failure = { ...start, flaw: head, head: undefined };
      return head.code === "bad-length"
        ? this.#tryMeasuredLength(framing, failure)
        : this.#tryOtherFraming(framing, failure);
    }
    this.#framing = framing;

    const blockStart = start.position + head.size;
    let size = head.blockSize ?? (await unstatedBlockSize(this.#searchContext(), start, head));
    if (isVersionBlock(head)) size = await versionBlockSize(this.content, blockStart, size!);
    if (size === undefined) return { ...start, head, flaw: NO_LENGTH };
    const result = await this.#frameBlock(framing, start, head, size);
    const mayHaveWrongLength = "flaw" in result && head.blockSize !== undefined && !isVersionBlock(head);
    return mayHaveWrongLength ? this.#tryMeasuredLength(framing, result) : result;
  }

  /** Checks that a record ends after a block of the given size. */
  async #frameBlock(
    framing: Framing,
    start: RecordStart,
    head: RecordHead,
    size: number,
  ): Promise<FramedRecord | FramingFailure> {
    const blockEnd = start.position + head.size + size;
    if (size > this.content.input.maxLookahead) {
      const accept = (trailer: RecordTrailer): number | undefined =>
        this.#accept(start, head, blockEnd, trailer);
      const framer = { ...this.#searchContext(), archive: this.#archive, context: this.#context, accept };
      return frameLargeRecord(framer, start, head, size);
    }

    const trailer = await readTrailer(this.content, blockEnd, framing);
    if (trailer.form !== "exact" && !isVersionBlock(head)) {
      const { input } = this.content;
      const record = { start, framing, blockStart: start.position + head.size, statedSize: head.blockSize };
      const realSize = await blockSizeWithLineEnds(input, record, trailer);
      if (realSize !== undefined) {
        const { limits } = this.#context;
        const measured = await readHead(input, start.position, framing, limits, start.location, realSize);
        if (!("code" in measured)) return this.#frameBlock(framing, start, measured, realSize);
      }
    }
    const blockContinues = await this.#stopsAtNestedArchive(blockEnd, trailer);
    const flaw = flawAfterBlock(
      this.content,
      start,
      size,
      blockContinues ? { next: "other", form: "irregular" } : trailer,
    );
    return flaw ? { ...start, head, flaw } : this.#toFramedRecord(start, head, size, trailer);
  }

  /** Frames a failed record again, if it has an intact member to itself and only its stated length is wrong. */
  async #tryMeasuredLength(
    framing: Framing,
    failure: FramingFailure,
  ): Promise<FramedRecord | FramingFailure> {
    const { position, location } = failure;
    const { limits } = this.#context;
    const headFor = (size: number): Promise<RecordHead | Flaw> =>
      readHead(this.content.input, position, framing, limits, location, size);
    // Any size will do to find where a header ends whose length is not a number.
    const statedHead = failure.head ?? (await headFor(0));
    if ("code" in statedHead) return failure;
    const blockStart = position + statedHead.size;
    const record = { start: failure, framing, blockStart, statedSize: failure.head?.blockSize };
    const size = await blockSizeByMember(this.#archive, this.content, record);
    if (size === undefined) return failure;
    await this.#rewindTo(failure);
    const head = await headFor(size);
    if ("code" in head) return failure;
    this.#framing = framing;
    return this.#frameBlock(framing, this.#recordStart(), head, size);
  }

  /** Moves to the first record after a failure, or to the end of the content. */
  async skip(failure: FramingFailure): Promise<void> {
    const from = await this.#rewindTo(failure);
    if (!this.#framing && (await this.#arcHeaderComesFirst(from))) this.#framing = arcFraming;
    const head = from === failure.position ? failure.head : undefined;
    this.moveTo(await findRecord(this.#searchContext(), from, head));
  }

  moveTo(position: number): void {
    this.position = position;
    this.#gapStart = position;
  }

  /** Goes back to the start of a failed record, or as near as the source allows, and returns that position. */
  async #rewindTo({ position, offset, member }: FramingFailure): Promise<number> {
    const { input } = this.content;
    if (position >= input.released) return position;
    // The record was too large to stay in the buffer.
    if (offset === undefined || this.#archive.source.kind === "stream") return input.released;
    await input.close();
    this.content = await this.#archive.openContent(offset, member?.contentStart ?? position, "main");
    await this.content.input.peek(position, 1);
    return position;
  }

  /** Finds the format of a file whose first header is destroyed. The file's own headers come before any in a payload. */
  async #arcHeaderComesFirst(from: number): Promise<boolean> {
    const text = toByteString(await this.content.input.peek(from, MIB), MIB);
    const arcIndex = arcFraming.findHead(text, 1);
    const warcIndex = warcFraming.findHead(text, 1);
    return arcIndex >= 0 && (warcIndex < 0 || arcIndex < warcIndex);
  }

  #toFramedRecord(start: RecordStart, head: RecordHead, size: number, trailer: RecordTrailer): FramedRecord {
    const { offset, location, position } = start;
    const blockStart = position + head.size;
    const length = this.#accept(start, head, blockStart + size, trailer);
    const block = new RandomAccessBlock(this.content.input, blockStart, size, location, this.#readDirectly);
    const extent = {
      offset,
      length,
      finish: alreadyFinished,
      container: this.content.feed?.container.format,
      storedIn: hasReusableMember(start, head, trailer) ? this.#archive : undefined,
    };
    return {
      head,
      block,
      extent,
      checkEnd: undefined,
      filePosition: location,
      position,
      context: this.#context,
    };
  }

  #searchContext(): SearchContext {
    return {
      content: this.content,
      framing: this.#framing ?? warcFraming,
      limits: this.#context.limits,
      hasMemberPerRecord: this.#hasMemberPerRecord === true,
      hasSurplusTrailers: this.#hasSurplusTrailers,
    };
  }

  #recordStart(): RecordStart {
    const { position } = this;
    const member = this.content.feed?.members.at(position);
    const offset = member?.offset ?? position;
    // A compressed record is seekable only if nothing but padding comes before it in its member.
    const isSeekable = !member || member.contentStart >= this.#gapStart;
    const location = { file: this.#archive.source.name, offset };
    return { position, member, offset: isSeekable ? offset : undefined, location };
  }

  /** Skips a byte order mark and padding, and returns the bytes after them. */
  async #skipFiller(): Promise<Uint8Array> {
    const { input } = this.content;
    const { warn } = this.#context;
    const { location } = this.#recordStart();
    const hasMark = startsWith(await input.peek(this.position, BYTE_ORDER_MARK.length), BYTE_ORDER_MARK);
    const end = await skipPadding(input, this.position + (hasMark ? BYTE_ORDER_MARK.length : 0));
    if (hasMark) warn?.({ code: "byte-order-mark", detail: "skipped a byte order mark" }, location);
    else if (end > this.position)
      warn?.({ code: "padding", detail: `skipped ${end - this.position} bytes of padding` }, location);
    this.position = end;
    return input.peek(end, 1);
  }

  async #guessFraming(): Promise<Framing> {
    const bytes = await this.content.input.peek(this.position, KIB);
    if (!arcFraming.startsRecord(bytes)) return warcFraming;
    // A version block shows that the file is an ARC file, even if the block turns out to be damaged.
    if (bytes[0] === VERSION_BLOCK_FIRST_BYTE) this.#framing = arcFraming;
    return arcFraming;
  }

  /**
   * Whether a length that is too small ends the block exactly where an archive in its payload starts. At first sight that
   * looks like an intact record without a trailer, followed by the next record.
   */
  async #stopsAtNestedArchive(blockEnd: number, { end, next, member }: RecordTrailer): Promise<boolean> {
    const lacksTrailer = end === blockEnd && next === "record" && !member;
    if (!lacksTrailer || end < this.#verifiedUpTo || this.#hasSurplusTrailers) return false;
    const chain = await followRecords(this.#searchContext(), end, MAX_LOOKAHEAD);
    this.#verifiedUpTo = chain.end;
    return chain.ending === "double-trailer";
  }

  /** Switches between WARC and ARC if that explains a failure, because files of both kinds are sometimes concatenated. */
  async #tryOtherFraming(
    framing: Framing,
    failure: FramingFailure,
  ): Promise<FramedRecord | FramingFailure | undefined> {
    if (failure.flaw.code !== "garbage" || !this.#framing) return failure;
    const other = framing === warcFraming ? arcFraming : warcFraming;
    const head = await readHead(
      this.content.input,
      failure.position,
      other,
      this.#context.limits,
      failure.location,
    );
    if ("code" in head || (other === arcFraming && !isVersionBlock(head))) return failure;
    this.#framing = other;
    return this.next();
  }

  /** Moves past an intact record, reports its quirks, and returns its stored length if it is seekable. */
  #accept(
    start: RecordStart,
    head: RecordHead,
    blockEnd: number,
    trailer: RecordTrailer,
  ): number | undefined {
    const { feed } = this.content;
    this.#gapStart = blockEnd;
    this.position = trailer.end;
    if (trailer.form !== "exact" && !isVersionBlock(head))
      this.#noteIrregularTrailer(start, trailer.end - blockEnd);
    return feed ? this.#acceptMembers(feed, start, trailer) : trailer.end - start.offset!;
  }

  #noteIrregularTrailer({ location }: RecordStart, size: number): void {
    if (size >= DOUBLE_TRAILER_SIZE) this.#hasSurplusTrailers = true;
    const caution = size > SUSPICIOUS_TRAILER_SIZE ? "; if they are zeros, records may have stood there" : "";
    const detail = `an irregular trailer of ${size} bytes follows the record${caution}`;
    this.#context.warn?.({ code: "bad-trailer", detail }, location);
  }

  /** Notes how a record lines up with the compressed members, and returns its stored length if it is seekable. */
  #acceptMembers(
    { container }: MemberFeed,
    { location, offset, member }: RecordStart,
    trailer: RecordTrailer,
  ): number | undefined {
    const { warn } = this.#context;
    const endOffset = trailer.member?.endOffset;
    if (offset === undefined || endOffset === undefined) {
      if (this.#hasMemberPerRecord !== false) {
        const detail = `several records are in one ${container.memberName}, so they have no offsets to seek to`;
        warn?.({ code: "not-seekable", detail }, location);
      }
      this.#hasMemberPerRecord = false;
      return undefined;
    }
    if (trailer.member !== member && container.format === "gzip")
      warn?.({ code: "split-record", detail: "the record spans several gzip members" }, location);
    this.#hasMemberPerRecord ??= true;
    return endOffset - offset;
  }
}
