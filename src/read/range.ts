import { indexOfBytes, KIB } from "../message/bytes.js";
import type { Decompressor } from "../message/platform.js";
import { type Container, startsMember } from "../codecs/container.js";
import type { LocalSource } from "../storage/source.js";

/** Read past a range's end, so that its last member is usually in view as a whole. */
const SLACK = 128 * KIB;
const MAX_GUESSES = 32;

/**
 * Decompresses the members that start in a range of a file, without knowing where the first one is. The guess can
 * be wrong, so whoever uses the result must find its own position among the members.
 */
export class RangeDecoder {
  readonly #source: Pick<LocalSource, "read">;
  readonly #container: Container;
  readonly #decompressor: Decompressor;
  #buffer = new Uint8Array(0);

  constructor(source: Pick<LocalSource, "read">, container: Container, decompressor: Decompressor) {
    this.#source = source;
    this.#container = container;
    this.#decompressor = decompressor;
  }

  /** Fills `output`, and returns each member's offset and size, then the offset after them. */
  decode(start: number, end: number, output: Uint8Array): Float64Array {
    const size = end - start + SLACK;
    if (this.#buffer.length < size) this.#buffer = new Uint8Array(size);
    let base = start;
    let bytes = this.#buffer.subarray(0, this.#source.read(start, this.#buffer.subarray(0, size)));
    let members: number[] = [];
    let at = 0;
    let filled = 0;
    let after = start;

    for (let guesses = 0; base + at < end;) {
      if (members.length === 0 || !startsMember(this.#container, bytes.subarray(at))) {
        // Members that lead to other bytes were most likely a payload's.
        const guess = indexOfBytes(bytes, this.#container.magic, at);
        if (guess < 0 || base + guess >= end || ++guesses > MAX_GUESSES) break;
        at = guess;
        filled = 0;
        members = [];
      }
      const offset = base + at;
      let written = 0;
      let step = this.#decompressor.step(bytes.subarray(at), output.subarray(filled));
      for (; ; step = this.#decompressor.step(bytes, output.subarray(filled + written))) {
        at += step.read;
        written += step.written;
        if (step.ended || step.flaw || filled + written === output.length) break;
        base = base + at;
        at = 0;
        bytes = this.#buffer.subarray(0, this.#source.read(base, this.#buffer));
        if (bytes.length === 0) break;
      }
      if (step.ended && !step.flaw) {
        members.push(offset, written);
        filled = filled + written;
        after = base + at;
        continue;
      }
      this.#decompressor.reset();
      if (members.length > 0 || base !== start || !step.flaw) break;
      at = offset - base + 1;
    }
    return Float64Array.from([...members, after]);
  }
}
