// Decompresses a file's members into one stream of content, and records where each member starts and ends.
import { type Container, SIGNATURE_SIZE, startsMember } from "../codecs/container.js";
import { KIB, MIB, NO_BYTES } from "../message/bytes.js";
import type { Decompressor } from "../message/platform.js";
import type { Flaw } from "../message/problem.js";
import type { ByteInput, ChunkFeed } from "../storage/input.js";
import type { Source } from "../storage/source.js";
import { isPadding } from "../warc/head.js";
import { findMember } from "./member-search.js";
import { type Member, MemberList } from "./members.js";
import { skipPadding } from "./padding.js";

/**
 * Describes consecutive members in a form that is cheap to send between threads. It holds the offset and the content size
 * of each member in turn, and finally the offset after the last member.
 */
export type MemberTable = Float64Array;

/** Consecutive intact members that have been decompressed in advance. */
export interface MemberBatch {
  readonly content: Uint8Array;
  readonly members: MemberTable;
}

/** Decompresses parts of a file before the feed reaches them. */
export interface ReadAhead {
  /** Whether it is worth calling `take` for the member at this offset. */
  mayHave(offset: number): boolean;
  /** The members that start at exactly this offset, if there are any. The batch is valid until the next call. */
  take(offset: number): Promise<MemberBatch | undefined>;
  close(): Promise<void>;
}

/** Why the content stops before the end of the file. */
export interface MemberFault extends Flaw {
  /** The offset of the bad member, or of the garbage that is there in place of one. */
  readonly offset: number;
  /** Whether the member's end was found despite the fault. */
  readonly ended: boolean;
}

export interface MemberFeedOptions {
  readonly source: Source;
  /** The source's bytes as they are stored. */
  readonly stored: ByteInput;
  readonly container: Container;
  readonly decompressor: Decompressor;
  readonly readAhead?: ReadAhead | undefined;
  /** Called for each run of padding between members. */
  readonly onPadding?: ((offset: number) => void) | undefined;
}

/** How much of the current member stays buffered, so that it can be searched for the next member if it is corrupt. */
const LOOK_BACK = 4 * MIB;
/** Members stay in the list for this long after their content is released, because trailers are checked backwards. */
const MEMBER_HISTORY = 128 * KIB;
/** The output buffer starts small, which keeps reading a single record cheap, and doubles with each chunk. */
const MIN_OUTPUT = 128 * KIB;
const MAX_OUTPUT = 4 * MIB;
/** No new member is started after this much output, so that the output is still in the CPU cache when it is parsed. */
const TARGET_OUTPUT = MIB;
/** The input that is requested from a file is sized for content that compresses by this factor. */
const ASSUMED_RATIO = 16;

/** The content of a compressed file. It stops at a fault, and continues when `resume` has found the next member. */
export class MemberFeed implements ChunkFeed {
  readonly members: MemberList = new MemberList();
  readonly container: Container;
  fault: MemberFault | undefined;
  /** The offset of the next stored byte. */
  offset: number;
  /** The position of the next byte of content. */
  position: number;
  readonly #options: MemberFeedOptions;
  /** The member that is being decompressed. It is `undefined` between members. */
  #current: Member | undefined;
  #output = NO_BYTES;

  constructor(options: MemberFeedOptions, offset: number, position: number) {
    this.#options = options;
    this.container = options.container;
    this.offset = offset;
    this.position = position;
  }

  async next(released: number): Promise<Uint8Array | undefined> {
    const { source, stored, readAhead } = this.#options;
    this.members.dropBefore(released - MEMBER_HISTORY);
    if (source.kind === "local") await source.yieldIfDue();
    const output = this.#growOutput();
    const target = Math.min(output.length / 2, TARGET_OUTPUT);
    let filled = 0;

    while (!this.fault && filled < (this.#current ? output.length : target)) {
      if (!this.#current && readAhead?.mayHave(this.offset)) {
        if (filled > 0) break;
        const batch = await readAhead.take(this.offset);
        if (batch) return this.#addBatch(batch);
      }
      stored.release(Math.max(this.#current?.offset ?? this.offset, this.offset - LOOK_BACK));
      const inputSize = this.#inputSize();
      const input = stored.view(this.offset, inputSize) ?? (await stored.peek(this.offset, inputSize));
      if (!this.#current) {
        if (input.length === 0) break;
        if (isPadding(input[0])) {
          if (filled > 0) break;
          this.#options.onPadding?.(this.offset);
          this.offset = await skipPadding(stored, this.offset);
          continue;
        }
        if (!startsMember(this.container, input)) {
          const detail = `found other bytes in place of the next ${this.container.memberName}`;
          this.fault = { code: "garbage", detail, offset: this.offset, ended: false };
          break;
        }
        this.#current = this.members.add(this.offset, this.position);
      }
      const inputEnd = this.offset + input.length;
      filled += this.#decompress(this.#current, input, output.subarray(filled));
      // Getting more input may mean waiting, so return what there is.
      if (filled > 0 && this.offset === inputEnd) break;
    }
    return filled > 0 ? output.subarray(0, filled) : undefined;
  }

  /** Moves past the fault, to the next member that belongs to this file or to the end of the file. */
  async resume(): Promise<void> {
    const fault = this.fault!;
    const from = Math.max(fault.offset, this.offset - LOOK_BACK);
    this.offset = await findMember(this.#options, fault, from, this.offset);
    this.fault = undefined;
  }

  async close(): Promise<void> {
    this.#options.decompressor.close();
    await this.#options.readAhead?.close();
    await this.#options.stored.close();
  }

  #growOutput(): Uint8Array {
    const size = Math.min(Math.max(2 * this.#output.length, MIN_OUTPUT), MAX_OUTPUT);
    if (size > this.#output.length) this.#output = new Uint8Array(size);
    return this.#output;
  }

  /**
   * How many stored bytes to request. A member decompresses fastest when all of it is buffered, and a local file can supply
   * that without waiting. A stream is asked for as little as possible.
   */
  #inputSize(): number {
    if (this.#options.source.kind === "local") return this.#output.length / ASSUMED_RATIO;
    return this.#current ? 1 : SIGNATURE_SIZE;
  }

  /** Decompresses more of a member, and returns how many bytes it wrote. */
  #decompress(member: Member, input: Uint8Array, output: Uint8Array): number {
    const { read, written, ended, flaw: decoderFlaw } = this.#options.decompressor.step(input, output);
    this.offset += read;
    this.position += written;
    let flaw = decoderFlaw;
    if (input.length === 0 && written === 0 && !ended)
      flaw ??= { code: "truncated", detail: `the file ends before the ${this.container.memberName} does` };
    if (ended || flaw) {
      this.#current = undefined;
      member.contentEnd = this.position;
      if (flaw) this.fault = { ...flaw, offset: member.offset, ended };
      else member.endOffset = this.offset;
    }
    return written;
  }

  /** Moves past members that were decompressed in advance, and returns their content. */
  #addBatch({ content, members }: MemberBatch): Uint8Array {
    for (let i = 0; i + 2 < members.length; i += 2) {
      const member = this.members.add(members[i]!, this.position);
      this.position += members[i + 1]!;
      this.offset = members[i + 2]!;
      member.contentEnd = this.position;
      member.endOffset = this.offset;
    }
    return content;
  }
}
