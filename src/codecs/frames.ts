// Turns a generator that parses one zstd or LZ4 frame into a `Decompressor`, which takes input in chunks of any size.
import { KIB, readUint } from "../message/bytes.js";
import type { Decompressor, DecompressorStep } from "../message/platform.js";
import type { Flaw } from "../message/problem.js";

/** What is wrong with a frame. */
export interface FrameFailure {
  readonly flaw: Flaw;
  /** Whether the frame could still be read to its end, so that the next frame's offset is known. */
  readonly ended: boolean;
}

/**
 * A generator that parses one frame. To read input it yields a byte count, and is resumed with that many bytes. To write
 * output it yields the bytes. It returns `undefined` if the frame is intact.
 */
export type FrameReader = Generator<number | Uint8Array, FrameFailure | undefined, Uint8Array>;

/** What differs between zstd and LZ4. */
export interface FrameFormat {
  /** Reads the rest of a frame, after its four magic bytes. */
  read(magic: Uint8Array): FrameReader;
  /** A fast path for an intact frame that is all in `input` and fits in `output`. Otherwise it returns `undefined`. */
  decompressWhole?(input: Uint8Array, output: Uint8Array): DecompressorStep | undefined;
  close?(): void;
}

/** A skippable frame is read and dropped this many bytes at a time. */
const SKIP_SIZE = 64 * KIB;

/** Both zstd and LZ4 have skippable frames: the magic `5? 2A 4D 18`, a 32-bit size, and data that a decoder ignores. */
export function isSkippableFrame(bytes: Uint8Array): boolean {
  return readUint(bytes, 0, 4) >>> 4 === 0x184d2a5;
}

/** The failure of a frame whose end cannot be found. */
export function brokenFrame(detail: string): FrameFailure {
  return { flaw: { code: "bad-compression", detail }, ended: false };
}

/** Runs a `FrameReader` for each frame, with input and output buffers of any size. */
export class FrameDecompressor implements Decompressor {
  readonly #format: FrameFormat;
  #reader: FrameReader | undefined;
  /** Either input that is being collected for the reader, or output of the reader that is being copied out. */
  #buffer: Uint8Array = new Uint8Array(0);
  #isCollectingInput = false;
  /** How many bytes of `#buffer` have been filled or copied out. */
  #bufferPosition = 0;

  constructor(format: FrameFormat) {
    this.#format = format;
  }

  step(input: Uint8Array, output: Uint8Array): DecompressorStep {
    if (!this.#reader) {
      const wholeFrame = this.#format.decompressWhole?.(input, output);
      if (wholeFrame) return wholeFrame;
      this.#reader = this.#readFrame();
      this.#bufferPosition = this.#buffer.length;
    }
    let read = 0;
    let written = 0;
    for (;;) {
      const remaining = this.#buffer.length - this.#bufferPosition;
      const available = this.#isCollectingInput ? input.length - read : output.length - written;
      const count = Math.min(remaining, available);
      if (this.#isCollectingInput) {
        this.#buffer.set(input.subarray(read, read + count), this.#bufferPosition);
        read += count;
      } else {
        output.set(this.#buffer.subarray(this.#bufferPosition, this.#bufferPosition + count), written);
        written += count;
      }
      this.#bufferPosition += count;
      if (count < remaining) return { read, written, ended: false };

      const next = this.#reader.next(this.#buffer);
      if (next.done) {
        this.#reader = undefined;
        return { read, written, ended: next.value?.ended ?? true, flaw: next.value?.flaw };
      }
      this.#isCollectingInput = typeof next.value === "number";
      this.#buffer = typeof next.value === "number" ? new Uint8Array(next.value) : next.value;
      this.#bufferPosition = 0;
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

  *#readFrame(): FrameReader {
    const magic = yield 4;
    if (!isSkippableFrame(magic)) return yield* this.#format.read(magic);
    const size = readUint(yield 4, 0, 4);
    for (let remaining = size; remaining > 0; remaining -= SKIP_SIZE) yield Math.min(remaining, SKIP_SIZE);
    return undefined;
  }
}
