// Decompresses a byte range of a file independently of the rest, so that several threads can share the file.
import { type Container, startsMember } from "../codecs/container.js";
import { indexOfBytes, KIB } from "../message/bytes.js";
import type { Decompressor } from "../message/platform.js";
import type { LocalSource } from "../storage/source.js";
import type { MemberTable } from "./member-feed.js";

/** This much is read past the end of a range, so that its last member is usually buffered whole. */
const OVERREAD = 128 * KIB;
const MAX_GUESSES = 32;

/**
 * Decompresses the members that start in a range. It has to guess where the first one is by searching for magic bytes, and
 * it may pick a member of a nested archive. So the caller must use the result only from an offset that it knows is right.
 */
export class RangeDecoder {
  readonly #source: Pick<LocalSource, "read">;
  readonly #container: Container;
  readonly #decompressor: Decompressor;
  #buffer = new Uint8Array(0);
  /** The part of `#buffer` that holds stored bytes. */
  #window = this.#buffer;
  /** The offset of the window's first byte. */
  #windowStart = 0;
  /** The offset of the next byte to decompress. */
  #offset = 0;

  constructor(source: Pick<LocalSource, "read">, container: Container, decompressor: Decompressor) {
    this.#source = source;
    this.#container = container;
    this.#decompressor = decompressor;
  }

  /** Writes the content of consecutive intact members to `output`, and returns their offsets and sizes. */
  decode(start: number, end: number, output: Uint8Array): MemberTable {
    const windowSize = end - start + OVERREAD;
    if (this.#buffer.length < windowSize) this.#buffer = new Uint8Array(windowSize);
    this.#offset = start;
    this.#fillWindow(windowSize);
    let table: number[] = [];
    let filled = 0;
    let lastMemberEnd = start;
    let guesses = 0;

    while (this.#offset < end) {
      if (table.length === 0 || !startsMember(this.#container, this.#unreadBytes())) {
        const index = indexOfBytes(this.#window, this.#container.magic, this.#offset - this.#windowStart);
        guesses++;
        if (index < 0 || this.#windowStart + index >= end || guesses > MAX_GUESSES) break;
        // Members that are followed by other bytes most likely belong to a nested archive, so they are dropped.
        this.#offset = this.#windowStart + index;
        table = [];
        filled = 0;
      }
      const memberStart = this.#offset;
      const result = this.#decodeMember(output.subarray(filled));
      if (typeof result === "number") {
        table.push(memberStart, result);
        filled += result;
        lastMemberEnd = this.#offset;
        continue;
      }
      this.#decompressor.reset();
      const wasWrongGuess = result === "corrupt" && table.length === 0 && this.#windowStart === start;
      if (!wasWrongGuess) break;
      this.#offset = memberStart + 1;
    }
    return Float64Array.from([...table, lastMemberEnd]);
  }

  /** Decompresses one member, and returns its content size. It is incomplete if the output or the file ends first. */
  #decodeMember(output: Uint8Array): number | "corrupt" | "incomplete" {
    let size = 0;
    for (;;) {
      const { read, written, ended, flaw } = this.#decompressor.step(
        this.#unreadBytes(),
        output.subarray(size),
      );
      this.#offset += read;
      size += written;
      if (flaw) return "corrupt";
      if (ended) return size;
      if (size === output.length) return "incomplete";
      this.#fillWindow(this.#buffer.length);
      if (this.#window.length === 0) return "incomplete";
    }
  }

  #fillWindow(size: number): void {
    const count = this.#source.read(this.#offset, this.#buffer.subarray(0, size));
    this.#window = this.#buffer.subarray(0, count);
    this.#windowStart = this.#offset;
  }

  #unreadBytes(): Uint8Array {
    return this.#window.subarray(this.#offset - this.#windowStart);
  }
}
