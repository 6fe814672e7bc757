import { concat, KIB, NO_BYTES, readUint, startsWith } from "../message/bytes.js";
import type { Decompressor, Step } from "../message/platform.js";
import type { Flaw } from "../message/problem.js";

/*
 * A member (RFC 1952):
 *
 *   1F 8B 08 | flags | 6 bytes | extra? | name? | comment? | header CRC? | deflate data | CRC-32 | size mod 2^32
 */
export const GZIP_MAGIC: readonly number[] = [0x1f, 0x8b, 0x08];
const FHCRC = 0x02;
const FEXTRA = 0x04;
const FNAME = 0x08;
const FCOMMENT = 0x10;
const RESERVED = 0xe0;
/** For a file name or a comment. */
const MAX_TEXT = 4 * KIB;
const MAX_HEADER = 80 * KIB;

export interface GzipParts {
  /** A raw deflate decompressor. */
  readonly inflater: Decompressor;
  readonly crc32: (bytes: Uint8Array, start: number) => number;
  /** A faster way for a sound member that is all in `input` and fits `output`. */
  readonly whole?: ((input: Uint8Array, output: Uint8Array) => Step | undefined) | undefined;
}

/** Reads gzip framing itself, so that a member with a bad checksum still has a known end. */
export class GzipDecompressor implements Decompressor {
  readonly #parts: GzipParts;
  #state: "header" | "data" | "trailer" = "header";
  /** The part of a header or trailer that earlier calls brought. */
  #held: Uint8Array = NO_BYTES;
  #crc = 0;
  #size = 0;

  constructor(parts: GzipParts) {
    this.#parts = parts;
  }

  step(input: Uint8Array, output: Uint8Array): Step {
    let read = 0;
    let written = 0;
    if (this.#state === "header") {
      const bytes = this.#held.length === 0 ? input : concat([this.#held, input.subarray(0, MAX_HEADER)]);
      const size = headerSize(bytes);
      if (typeof size !== "number") return { read, written, ended: false, flaw: size };
      const whole = bytes === input ? this.#parts.whole?.(input, output) : undefined;
      if (whole) return whole;
      if (size > bytes.length) {
        this.#held = bytes.slice();
        return { read: input.length, written, ended: false };
      }
      read = size - this.#held.length;
      this.#held = NO_BYTES;
      this.#state = "data";
    }
    if (this.#state === "data") {
      const step = this.#parts.inflater.step(input.subarray(read), output);
      read += step.read;
      written = step.written;
      if (written > 0) this.#crc = this.#parts.crc32(output.subarray(0, written), this.#crc);
      this.#size += written;
      if (!step.ended) return { read, written, ended: false, flaw: step.flaw };
      this.#state = "trailer";
    }
    const piece = input.subarray(read, read + 8 - this.#held.length);
    const trailer = this.#held.length === 0 ? piece : concat([this.#held, piece]);
    read += piece.length;
    if (trailer.length < 8) {
      this.#held = trailer.slice();
      return { read, written, ended: false };
    }
    const wrong =
      readUint(trailer, 0, 4) !== this.#crc >>> 0
        ? "CRC"
        : readUint(trailer, 4, 4) !== this.#size % 2 ** 32 && "size";
    this.#restart();
    const flaw: Flaw | undefined = wrong
      ? { code: "bad-checksum", detail: `the gzip member fails its ${wrong} check` }
      : undefined;
    return { read, written, ended: true, flaw };
  }

  reset(): void {
    this.#parts.inflater.reset();
    this.#restart();
  }

  close(): void {
    this.#parts.inflater.close();
  }

  #restart(): void {
    this.#state = "header";
    this.#held = NO_BYTES;
    this.#crc = this.#size = 0;
  }
}

/** The header's size. If that is more than the bytes given, more are needed to tell. */
function headerSize(bytes: Uint8Array): number | Flaw {
  if (bytes.length < 10) return 10;
  const flags = bytes[3]!;
  if (!startsWith(bytes, GZIP_MAGIC) || flags & RESERVED) {
    return { code: "bad-compression", detail: "the gzip header is corrupt" };
  }
  if (flags & FEXTRA && bytes.length < 12) return 12;
  let size = flags & FEXTRA ? 12 + readUint(bytes, 10, 2) : 10;
  for (const text of [FNAME, FCOMMENT]) {
    if (!(flags & text)) continue;
    const length = bytes.subarray(size, size + MAX_TEXT).indexOf(0);
    if (length >= 0) size += length + 1;
    else
      return bytes.length < size + MAX_TEXT
        ? Infinity
        : { code: "bad-compression", detail: "the gzip header has no end" };
  }
  return flags & FHCRC ? size + 2 : size;
}

/** The longest run of bytes that deflate can store as they are. */
export const MAX_STORED_BLOCK = 0xffff;

/**
 * The end of a stored deflate block that seems to cover the byte at `index`, or -1. Such a block starts with its
 * length and that length's complement (RFC 1951, section 3.2.4), after a byte that ends in zero bits.
 */
export function storedBlockEnd(bytes: Uint8Array, index: number): number {
  for (let at = index - 4; at >= 1 && at >= index - 4 - MAX_STORED_BLOCK; at--) {
    if ((bytes[at]! ^ bytes[at + 2]!) !== 0xff || (bytes[at + 1]! ^ bytes[at + 3]!) !== 0xff) continue;
    const end = at + 4 + readUint(bytes, at, 2);
    if (end > index && bytes[at - 1]! < 0x80) return end;
  }
  return -1;
}
