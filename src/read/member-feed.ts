import { KIB, MIB, NO_BYTES } from "../message/bytes.js";
import type { Decompressor } from "../message/platform.js";
import type { Flaw } from "../message/problem.js";
import { type Container, startsMember } from "../codecs/container.js";
import type { Feed, ByteInput } from "../storage/input.js";
import { findMember } from "./member-search.js";
import { type Member, Members } from "./members.js";
import { isPadding } from "../warc/head.js";
import { skipPadding } from "./padding.js";
import type { Source } from "../storage/source.js";

/** Consecutive sound members, decompressed by some other thread. */
export interface Batch {
  readonly bytes: Uint8Array;
  /** Each member's stored offset and content size, and last the stored offset after them. */
  readonly members: Float64Array;
}

/** Decompresses parts of a file before the feed reaches them. */
export interface ReadAhead {
  /** Whether it is time to call `take`, for a member at this offset. */
  offers(offset: number): boolean;
  /** The members from exactly this offset on, if they are ready made. They hold until the next call. */
  take(offset: number): Promise<Batch | undefined>;
  close(): Promise<void>;
}

/** Why the decompressed stream stops short. */
export interface Fault extends Flaw {
  /** Where the bad member, or the garbage in place of one, is stored. */
  readonly offset: number;
  /** The member's end is known in spite of the fault. */
  readonly ended: boolean;
}

export interface MemberFeedParts {
  readonly source: Source;
  readonly stored: ByteInput;
  readonly container: Container;
  readonly decompressor: Decompressor;
  readonly ahead?: ReadAhead | undefined;
  readonly onPadding?: ((offset: number) => void) | undefined;
}

/** How much of a stream is kept behind a member that is being read, to search it if the member is bad. */
const LOOK_BACK = 4 * MIB;
const MAX_OUTPUT = 4 * MIB;
/** No further member is begun after this much, so that the output is still in the processor's cache when it is used. */
const ENOUGH = MIB;

/** Decompresses member after member as one stream. It stops at a fault, until `resume` finds the next member. */
export class MemberFeed implements Feed {
  readonly members: Members = new Members();
  readonly container: Container;
  fault: Fault | undefined;
  /** The next stored byte. */
  offset: number;
  /** The next decompressed byte. */
  position: number;
  readonly #parts: MemberFeedParts;
  #current: Member | undefined;
  #output = NO_BYTES;

  constructor(parts: MemberFeedParts, offset: number, position: number) {
    this.#parts = parts;
    this.container = parts.container;
    this.offset = offset;
    this.position = position;
  }

  async next(released: number): Promise<Uint8Array | undefined> {
    const { source, stored, ahead } = this.#parts;
    this.members.forget(released - 128 * KIB);
    if (source.kind === "local") await source.pause();
    // Starting small keeps the reading of one record cheap.
    const size = Math.min(Math.max(2 * this.#output.length, 128 * KIB), MAX_OUTPUT);
    if (size > this.#output.length) this.#output = new Uint8Array(size);
    const output = this.#output;
    let filled = 0;

    while (!this.fault && filled < (this.#current ? output.length : Math.min(output.length / 2, ENOUGH))) {
      if (!this.#current && ahead?.offers(this.offset)) {
        if (filled > 0) break;
        const batch = await ahead.take(this.offset);
        if (batch) return this.#adopt(batch);
      }
      stored.release(Math.max(this.#current?.offset ?? this.offset, this.offset - LOOK_BACK));
      // A member decompresses fastest when all of it is in view, and on a file looking further costs no waiting.
      const wanted = source.kind === "local" ? output.length >> 4 : this.#current ? 1 : 8;
      const input = stored.view(this.offset, wanted) ?? (await stored.peek(this.offset, wanted));
      if (!this.#current) {
        if (input.length === 0) break;
        if (isPadding(input[0])) {
          if (filled > 0) break;
          this.#parts.onPadding?.(this.offset);
          this.offset = await skipPadding(stored, this.offset);
          continue;
        }
        if (!startsMember(this.container, input)) {
          const detail = `found other bytes in place of the next ${this.container.member}`;
          this.fault = { code: "garbage", detail, offset: this.offset, ended: false };
          break;
        }
        this.#current = this.members.add(this.offset, this.position);
      }
      const before = this.offset;
      filled += this.#step(this.#current, input, output.subarray(filled));
      if (filled > 0 && this.offset - before === input.length) break; // More input may mean waiting.
    }
    return filled > 0 ? output.subarray(0, filled) : undefined;
  }

  /** Moves past the fault, to the next member that belongs to this file or to the file's end. */
  async resume(): Promise<void> {
    const fault = this.fault!;
    const from = Math.max(fault.offset, this.offset - LOOK_BACK);
    this.offset = await findMember(this.#parts, fault, from, this.offset);
    this.fault = undefined;
  }

  async close(): Promise<void> {
    this.#parts.decompressor.close();
    await this.#parts.ahead?.close();
    await this.#parts.stored.close();
  }

  /** Returns how many bytes it wrote. */
  #step(member: Member, input: Uint8Array, output: Uint8Array): number {
    const step = this.#parts.decompressor.step(input, output);
    this.offset += step.read;
    this.position += step.written;
    const starved = input.length === 0 && step.written === 0 && !step.ended;
    const flaw: Flaw | undefined =
      step.flaw ??
      (starved
        ? { code: "truncated", detail: `the file ends before the ${this.container.member} does` }
        : undefined);
    if (step.ended || flaw) {
      this.#current = undefined;
      member.to = this.position;
      if (flaw) this.fault = { ...flaw, offset: member.offset, ended: step.ended };
      else member.end = this.offset;
    }
    return step.written;
  }

  #adopt({ bytes, members }: Batch): Uint8Array {
    for (let i = 0; i + 2 < members.length; i += 2) {
      const member = this.members.add(members[i]!, this.position);
      member.to = this.position += members[i + 1]!;
      member.end = this.offset = members[i + 2]!;
    }
    return bytes;
  }
}
