// Steps through the intact records of one archive, and throws or reports the damage between them.
import { type ReadContext, errorAt } from "../message/block.js";
import { KIB, toByteString } from "../message/bytes.js";
import { type Damage, type Flaw, type Problem, WarcError } from "../message/problem.js";
import { describeNonArchive, knownFileKind } from "../warc/file-kind.js";
import type { Archive } from "./archive.js";
import type { FramedRecord, FramingFailure } from "./framed-record.js";
import { Framer } from "./framer.js";
import type { MemberFault, MemberFeed } from "./member-feed.js";

/** Damage whose end is not yet known. It is reported when the next intact record, or the end of the file, is found. */
interface PendingDamage extends Problem {
  /** Where it starts in the uncompressed content, if that is in the middle of a member. */
  readonly position: number | undefined;
}

type DamageListener = (damage: Damage) => void;

/** How much of a file is examined to say what it is, when it does not start like an archive. */
const SAMPLE_SIZE = 4 * KIB;
/** A file that holds no more padding than one trailer counts as empty. */
const MAX_EMPTY_SIZE = 4;

/** Without an `onDamage` listener, the first damage throws. With one, the cursor skips to the next intact record. */
export class RecordCursor {
  readonly #archive: Archive;
  readonly #framer: Framer;
  readonly #context: ReadContext;
  readonly #startOffset: number;
  readonly #onDamage: DamageListener | undefined;
  #current: FramedRecord | undefined;
  #pendingDamage: PendingDamage | undefined;
  /** Set while nothing has shown that the file is an archive at all. It is thrown if no record is ever found. */
  #notAnArchive: WarcError | undefined;
  /** True until the first record or damage. */
  #isAtStart = true;

  private constructor(
    archive: Archive,
    framer: Framer,
    startOffset: number,
    context: ReadContext,
    onDamage?: DamageListener,
  ) {
    this.#archive = archive;
    this.#framer = framer;
    this.#startOffset = startOffset;
    this.#context = context;
    this.#onDamage = onDamage;
  }

  static async open(
    archive: Archive,
    startOffset: number,
    context: ReadContext,
    onDamage?: DamageListener,
  ): Promise<RecordCursor> {
    const framer = new Framer(archive, await archive.openContent(startOffset, 0, "main"), context);
    return new RecordCursor(archive, framer, startOffset, context, onDamage);
  }

  /** The next record, if getting it needs no waiting. If this returns `undefined`, call `next`. */
  nextBuffered(): FramedRecord | undefined {
    const previous = this.#current;
    if (!previous || previous.checkEnd || !previous.block.tryExpire()) return undefined;
    this.#current = this.#framer.nextBuffered();
    return this.#current;
  }

  /** The next record, or `undefined` at the end of the archive. */
  async next(): Promise<FramedRecord | undefined> {
    if (this.#current) await this.#leave(this.#current);
    for (;;) {
      const result = await this.#framer.next();
      if (result && "block" in result) return this.#enter(result);
      const { feed } = this.#framer.content;
      if (result) await this.#skipFailedRecord(result);
      else if (feed?.fault) await this.#skipFailedMember(feed, feed.fault);
      else break;
    }
    this.#checkEndOfArchive();
    return undefined;
  }

  async close(): Promise<void> {
    await this.#current?.block.expire();
    await this.#framer.content.input.close();
  }

  #enter(record: FramedRecord): FramedRecord {
    this.#isAtStart = false;
    this.#notAnArchive = undefined;
    if (this.#pendingDamage) this.#reportDamage(record.filePosition.offset, record.position);
    this.#current = record;
    return record;
  }

  async #leave(record: FramedRecord): Promise<void> {
    this.#current = undefined;
    await record.block.expire();
    const failure = record.checkEnd && (await record.checkEnd());
    if (failure) await this.#skipFailedRecord(failure);
  }

  async #skipFailedMember(feed: MemberFeed, { code, detail, offset }: MemberFault): Promise<void> {
    this.#beginDamage({ code, detail, offset, file: this.#archive.source.name }, undefined);
    await feed.resume();
    this.#framer.moveTo(feed.position);
  }

  async #skipFailedRecord(failure: FramingFailure): Promise<void> {
    const { feed } = this.#framer.content;
    const memberFault = await this.#memberFaultBehind(failure);
    const { code, detail }: Flaw = memberFault ?? failure.flaw;
    const isSeekable = failure.offset !== undefined;
    if (this.#isAtStart && this.#startOffset === 0 && code === "garbage") await this.#checkFileKind(failure);
    this.#beginDamage({ ...failure.location, code, detail }, isSeekable ? undefined : failure.position);
    // If the record's own member is corrupt, none of that member's content is worth searching.
    if (memberFault && isSeekable) this.#framer.moveTo(feed!.position);
    else await this.#framer.skip(failure);
  }

  /** The fault of a corrupt member, if that is the real cause of a record's failure. */
  async #memberFaultBehind({
    member,
    position,
    offset,
    flaw,
  }: FramingFailure): Promise<MemberFault | undefined> {
    const { input, feed } = this.#framer.content;
    // Decompress the rest of the member, as far as the buffer allows, because its checksum is at its end.
    if (member && position >= input.released) {
      for (let size = KIB; member.contentEnd === Infinity && size <= input.maxLookahead; size *= 2)
        await input.peek(position, size);
    }
    const fault = feed?.fault;
    if (!fault) return undefined;
    const isInThisMember = fault.offset === member?.offset;
    const contentRanOut = flaw.code === "truncated" || flaw === fault;
    const isCause = contentRanOut
      ? isInThisMember || member?.endOffset === undefined
      : isInThisMember && offset !== undefined;
    return isCause ? fault : undefined;
  }

  /** Decides whether a file that starts with garbage is a damaged archive or some other kind of file. */
  async #checkFileKind({ position, location }: FramingFailure): Promise<void> {
    const bytes = await this.#framer.content.input.peek(position, SAMPLE_SIZE);
    const error = errorAt(location, { code: "not-an-archive", detail: describeNonArchive(bytes) });
    // Another kind of file, such as a tar file, may contain an archive, but those records are not its own.
    if (knownFileKind(bytes)) throw error;
    const hasArchiveFields = /^(?:WARC-[\w-]+|filedesc):/im.test(toByteString(bytes, SAMPLE_SIZE));
    if (!hasArchiveFields) this.#notAnArchive = error;
  }

  /** Starts a range of damage, or throws if there is no listener. Consecutive failures are one range. */
  #beginDamage(cause: Problem, position: number | undefined): void {
    if (this.#pendingDamage) return;
    let problem = cause;
    if (cause.code === "garbage" && this.#isAtStart && this.#startOffset > 0) {
      // Garbage at the offset that the caller chose means that the offset is wrong, and not the file.
      problem = {
        ...cause,
        offset: this.#startOffset,
        code: "bad-offset",
        detail: "no record starts at this offset",
      };
    } else if (cause.code === "bad-checksum" && position !== undefined) {
      problem = { ...cause, detail: `${cause.detail}, so records already read from it may be altered` };
    }
    if (!this.#onDamage) throw this.#notAnArchive ?? new WarcError(problem);
    this.#isAtStart = false;
    this.#pendingDamage = { ...problem, position };
  }

  #reportDamage(endOffset: number, endPosition: number): void {
    const { position, ...problem } = this.#pendingDamage!;
    this.#pendingDamage = undefined;
    // Offsets cannot describe damage within one member, so the message adds positions.
    const isWithinMember = position !== undefined || endOffset === problem.offset;
    const range = isWithinMember ? ` (decompressed bytes ${position ?? 0} to ${endPosition})` : "";
    this.#onDamage!({ ...problem, detail: problem.detail + range, end: endOffset });
  }

  /** Reports damage that runs to the end of the file, or a file in which nothing was found. */
  #checkEndOfArchive(): void {
    const { position, content } = this.#framer;
    const { source } = this.#archive;
    const location = { file: source.name, offset: this.#startOffset };
    if (this.#notAnArchive) throw this.#notAnArchive;
    if (this.#pendingDamage) {
      this.#reportDamage(content.feed?.offset ?? position, position);
    } else if (source.kind === "local" && this.#startOffset > source.size) {
      throw errorAt(location, { code: "bad-offset", detail: "the file ends before this offset" });
    } else if (this.#isAtStart && this.#startOffset === 0) {
      if (position > MAX_EMPTY_SIZE)
        throw errorAt(location, {
          code: "not-an-archive",
          detail: "not a WARC or ARC file: it holds only padding",
        });
      this.#context.warn?.({ code: "empty-file", detail: "the file holds no records" }, location);
    }
  }
}
