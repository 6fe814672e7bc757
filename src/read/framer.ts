import type { Context } from "../message/block.js";
import { MIB, startsWith, toByteString } from "../message/bytes.js";
import { arcFraming, isVersionBlock } from "../warc/arc.js";
import { type Framing, type Head, isPadding, WARC_MAGIC, warcFraming } from "../warc/head.js";
import type { Archive, Content } from "./archive.js";
import { unstatedBlockSize, versionBlockSize } from "./block-size.js";
import { HeldBlock } from "./blocks.js";
import { readHead, readTrailer, type Trailer, usualTrailer } from "./boundaries.js";
import { type Failure, type Frame, isTidy, judge, type Start } from "./frame.js";
import { REACH } from "../storage/input.js";
import { frameLarge } from "./large-record.js";
import { skipPadding } from "./padding.js";
import { findRecord, follow, type Search } from "./record-search.js";
import { sourceChunks } from "../storage/source.js";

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
  /** The records up to here are known to be the file's own. */
  #followedTo = 0;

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
    let size = head.blockSize ?? (await unstatedBlockSize(this.#search(), start, head));
    if (isVersionBlock(head)) size = await versionBlockSize(this.content, blockStart, size!);
    if (size === undefined) {
      return {
        ...start,
        head,
        flaw: { code: "bad-length", detail: "the record has no Content-Length, and no clear end" },
      };
    }
    if (size > input.reach) {
      const accept = (trailer: Trailer): number | undefined =>
        this.#accept(start, head, blockStart + size, trailer);
      return frameLarge(
        { ...this.#search(), archive: this.#archive, context: this.#context, accept },
        start,
        head,
        size,
      );
    }

    const trailer = await readTrailer(this.content, blockStart + size, framing);
    const runsOn = await this.#leadsIntoPayload(blockStart + size, trailer);
    const flaw = judge(this.content, start, size, runsOn ? { next: "other", form: "irregular" } : trailer);
    return flaw ? { ...start, head, flaw } : this.#held(start, head, size, trailer);
  }

  #held(start: Start, head: Head, size: number, trailer: Trailer): Frame {
    const blockStart = start.position + head.size;
    const length = this.#accept(start, head, blockStart + size, trailer);
    const block = new HeldBlock(this.content.input, blockStart, size, start.place, this.#fetch);
    const { offset, place, position } = start;
    const extent = {
      offset,
      length,
      finish: finished,
      container: this.content.feed?.container.format,
      storedIn: isTidy(start, head, trailer) ? this.#archive : undefined,
    };
    return { head, block, extent, settle: undefined, place, position, context: this.#context };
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
    if (!this.#framing) {
      // The file's start is ruined. Its own kind of header comes before any in a payload.
      const text = toByteString(await this.content.input.peek(from, MIB), MIB);
      if (arcFraming.findHead(text, 1) >>> 0 < warcFraming.findHead(text, 1) >>> 0)
        this.#framing = arcFraming;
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

  /** A length that stops where a payload starts looks like a missing trailer, if that payload is an archive. */
  async #leadsIntoPayload(blockEnd: number, { end, next, member }: Trailer): Promise<boolean> {
    if (end > blockEnd || next !== "record" || member || end < this.#followedTo || this.#looseTrailers)
      return false;
    const { ending, stop } = await follow(this.#search(), end, REACH);
    this.#followedTo = stop;
    return ending === "closed";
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
    if ("code" in head || (other === arcFraming && !isVersionBlock(head))) return failure;
    this.#framing = other;
    return this.next();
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
    if (trailer.form !== "exact" && !isVersionBlock(head)) {
      const count = trailer.end - blockEnd;
      this.#looseTrailers ||= count >= 8;
      const doubt = count > 128 ? "; if they are zeros, records may have stood there" : "";
      warn?.(
        { code: "bad-trailer", detail: `an irregular trailer of ${count} bytes follows the record${doubt}` },
        place,
      );
    }
    if (!feed) return trailer.end - offset!;

    const end = trailer.member?.end;
    const seekable = offset !== undefined && end !== undefined;
    if (!seekable && this.#aligned !== false) {
      const detail = `several records are in one ${feed.container.member}, so they have no offsets to seek to`;
      warn?.({ code: "not-seekable", detail }, place);
    } else if (seekable && trailer.member !== member && feed.container.format === "gzip") {
      warn?.({ code: "split-record", detail: "the record spans several gzip members" }, place);
    }
    this.#aligned = seekable && this.#aligned !== false;
    return seekable ? end - offset : undefined;
  }
}
