import { type Context, errorAt } from "../message/block.js";
import { KIB, toByteString } from "../message/bytes.js";
import { type Damage, type Problem, WarcError } from "../message/problem.js";
import { describeNonArchive, knownFileKind } from "../warc/file-kind.js";
import type { Archive } from "./archive.js";
import type { Failure, Frame } from "./frame.js";
import { Framer } from "./framer.js";

/** A loss whose end is not yet known. */
interface Loss extends Problem {
  /** Its start in the decompressed content, if that is inside a member. */
  readonly position: number | undefined;
}

/** Gives an archive's sound records, and throws or reports whatever lies between them. */
export class RecordScanner {
  readonly #archive: Archive;
  readonly #framer: Framer;
  readonly #context: Context;
  readonly #start: number;
  readonly #onDamage: ((damage: Damage) => void) | undefined;
  #current: Frame | undefined;
  #loss: Loss | undefined;
  /** Set while nothing has shown that the file is an archive at all. */
  #doubt: WarcError | undefined;
  #begun = false;

  private constructor(
    archive: Archive,
    framer: Framer,
    start: number,
    context: Context,
    onDamage?: (damage: Damage) => void,
  ) {
    this.#archive = archive;
    this.#framer = framer;
    this.#start = start;
    this.#context = context;
    this.#onDamage = onDamage;
  }

  static async open(
    archive: Archive,
    start: number,
    context: Context,
    onDamage?: (damage: Damage) => void,
  ): Promise<RecordScanner> {
    const framer = new Framer(archive, await archive.content(start, 0, true), context);
    return new RecordScanner(archive, framer, start, context, onDamage);
  }

  /** The next record, if getting it needs no waiting. Otherwise call `next`. */
  nextInView(): Frame | undefined {
    const previous = this.#current;
    if (!previous || previous.settle || !previous.block.expireNow()) return undefined;
    return (this.#current = this.#framer.nextInView());
  }

  async next(): Promise<Frame | undefined> {
    const framer = this.#framer;
    const previous = this.#current;
    if (previous) {
      this.#current = undefined;
      await previous.block.expire();
      const failure = previous.settle && (await previous.settle());
      if (failure) await this.#fail(failure);
    }
    for (;;) {
      const found = await framer.next();
      const { feed } = framer.content;
      if (found && "block" in found) {
        this.#begun = true;
        this.#doubt = undefined;
        if (this.#loss) this.#report(found.place.offset, found.position);
        return (this.#current = found);
      }
      if (found) await this.#fail(found);
      else if (feed?.fault) {
        const { code, detail, offset } = feed.fault;
        if (!this.#loss)
          this.#lose(this.#atStart({ code, detail, offset, file: this.#archive.source.name }), undefined);
        await feed.resume();
        framer.moveTo(feed.position);
      } else return this.#end();
    }
  }

  async close(): Promise<void> {
    await this.#current?.block.expire();
    await this.#framer.content.input.close();
  }

  async #fail(failure: Failure): Promise<void> {
    const framer = this.#framer;
    const { input, feed } = framer.content;
    const { member, position, place } = failure;
    // A corrupt member explains whatever looks wrong with its content.
    if (member?.to === Infinity && position >= input.released) {
      for (let ahead = KIB; member.to === Infinity && ahead <= input.reach; ahead *= 2)
        await input.peek(position, ahead);
    }
    const stopped = failure.flaw.code === "truncated" || failure.flaw === feed?.fault;
    const fault =
      feed?.fault && (feed.fault.offset === member?.offset || (stopped && member?.end === undefined))
        ? feed.fault
        : undefined;
    const wholeMember = failure.offset !== undefined;
    const flaw = fault && (wholeMember || stopped) ? fault : failure.flaw;

    if (!this.#begun && this.#start === 0 && flaw.code === "garbage") {
      const bytes = await input.peek(position, 4 * KIB);
      const error = errorAt(place, { code: "not-an-archive", detail: describeNonArchive(bytes) });
      // Another kind of file may well contain an archive, but those records are not its own.
      if (knownFileKind(bytes)) throw error;
      if (!/^(?:WARC-[\w-]+|filedesc):/im.test(toByteString(bytes, 4 * KIB))) this.#doubt = error;
    }
    if (!this.#loss) {
      this.#lose(
        this.#atStart({ ...place, code: flaw.code, detail: flaw.detail }),
        wholeMember ? undefined : position,
      );
    }
    if (flaw === fault && wholeMember) framer.moveTo(feed!.position);
    else await framer.skip(failure);
  }

  /** Garbage at a starting offset means that the offset is wrong, not the file. */
  #atStart(problem: Problem): Problem {
    if (this.#begun || this.#start === 0 || problem.code !== "garbage") return problem;
    return { ...problem, offset: this.#start, code: "bad-offset", detail: "no record starts at this offset" };
  }

  #lose(problem: Problem, position: number | undefined): void {
    const unchecked = problem.code === "bad-checksum" && position !== undefined;
    const detail = unchecked
      ? `${problem.detail}, so records already read from it may be altered`
      : problem.detail;
    if (!this.#onDamage) throw this.#doubt ?? new WarcError({ ...problem, detail });
    this.#begun = true;
    this.#loss = { ...problem, detail, position };
  }

  #report(end: number, endPosition: number): void {
    const { position, ...problem } = this.#loss!;
    this.#loss = undefined;
    const inside = position !== undefined || end === problem.offset;
    const range = inside ? ` (decompressed bytes ${position ?? 0} to ${endPosition})` : "";
    this.#onDamage!({ ...problem, detail: problem.detail + range, end });
  }

  #end(): undefined {
    const { position, content } = this.#framer;
    const place = { file: this.#archive.source.name, offset: this.#start };
    if (this.#doubt) throw this.#doubt;
    if (this.#loss) this.#report(content.feed?.offset ?? position, position);
    else if (this.#archive.source.kind === "local" && this.#start > this.#archive.source.size) {
      throw errorAt(place, { code: "bad-offset", detail: "the file ends before this offset" });
    } else if (!this.#begun && this.#start === 0) {
      if (position > 4)
        throw errorAt(place, {
          code: "not-an-archive",
          detail: "not a WARC or ARC file: it holds only padding",
        });
      this.#context.warn?.({ code: "empty-file", detail: "the file holds no records" }, place);
    }
    return undefined;
  }
}
