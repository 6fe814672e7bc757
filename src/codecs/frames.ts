import { KIB, readUint } from "../message/bytes.js";
import type { Decompressor, Step } from "../message/platform.js";
import type { Flaw } from "../message/problem.js";

/** How a frame went wrong, and whether it could still be followed to its end. */
export interface FrameFailure {
  readonly flaw: Flaw;
  readonly ended: boolean;
}

/**
 * Reads one frame as straight-line code: it yields a number to be given that many bytes, and yields bytes to
 * output them.
 */
export type FrameReader = Generator<number | Uint8Array, FrameFailure | undefined, Uint8Array>;

export interface FrameFormat {
  /** Reads the rest of a frame, given its first four bytes. */
  read(magic: Uint8Array): FrameReader;
  /** A faster way for a sound frame that is all in `input` and fits `output`. */
  whole?(input: Uint8Array, output: Uint8Array): Step | undefined;
  close?(): void;
}

/** zstd and LZ4 share these: magic `5? 2A 4D 18`, a 32-bit size, and bytes that mean nothing to a decoder. */
export function isSkippableFrame(bytes: Uint8Array): boolean {
  return readUint(bytes, 0, 4) >>> 4 === 0x184d2a5;
}

export function brokenFrame(detail: string): FrameFailure {
  return { flaw: { code: "bad-compression", detail }, ended: false };
}

/** Drives a `FrameReader` with input and output of any size. */
export class FrameDecompressor implements Decompressor {
  readonly #format: FrameFormat;
  #reader: FrameReader | undefined;
  /** The bytes being gathered for the reader, or being output from it, and how far that has come. */
  #piece: Uint8Array = new Uint8Array(0);
  #gathering = false;
  #done = 0;

  constructor(format: FrameFormat) {
    this.#format = format;
  }

  step(input: Uint8Array, output: Uint8Array): Step {
    if (!this.#reader) {
      const whole = this.#format.whole?.(input, output);
      if (whole) return whole;
      this.#reader = this.#frame();
      this.#done = this.#piece.length;
    }
    let read = 0;
    let written = 0;
    for (;;) {
      const left = this.#piece.length - this.#done;
      const count = Math.min(left, this.#gathering ? input.length - read : output.length - written);
      if (this.#gathering) {
        this.#piece.set(input.subarray(read, read + count), this.#done);
        read += count;
      } else {
        output.set(this.#piece.subarray(this.#done, this.#done + count), written);
        written += count;
      }
      this.#done += count;
      if (count < left) return { read, written, ended: false };

      const next = this.#reader.next(this.#piece);
      if (next.done) {
        this.#reader = undefined;
        return { read, written, ended: next.value?.ended ?? true, flaw: next.value?.flaw };
      }
      this.#gathering = typeof next.value === "number";
      this.#piece = typeof next.value === "number" ? new Uint8Array(next.value) : next.value;
      this.#done = 0;
    }
  }

  reset(): void {
    this.#reader?.return(undefined);
    this.#reader = undefined;
  }

  close(): void {
    this.reset();
    this.#format.close?.();
  }

  *#frame(): FrameReader {
    const magic = yield 4;
    if (!isSkippableFrame(magic)) return yield* this.#format.read(magic);
    for (let left = readUint(yield 4, 0, 4); left > 0; left -= 64 * KIB) yield Math.min(left, 64 * KIB);
    return undefined;
  }
}
