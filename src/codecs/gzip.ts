// Parses the header and trailer of gzip members (RFC 1952). The deflate data between them goes to the platform's inflater.
//
//   1F 8B 08 | flags | 6 bytes | extra? | name? | comment? | header CRC? | deflate data | CRC-32 | size mod 2^32
import { concat, KIB, NO_BYTES, readUint, startsWith } from "../message/bytes.js";
import type { Decompressor, DecompressorStep } from "../message/platform.js";
import type { Flaw } from "../message/problem.js";

export const GZIP_MAGIC: readonly number[] = [0x1f, 0x8b, 0x08];

// The bits of the flags byte.
const FHCRC = 0x02;
const FEXTRA = 0x04;
const FNAME = 0x08;
const FCOMMENT = 0x10;
const RESERVED = 0xe0;

const FIXED_HEADER_SIZE = 10;
const TRAILER_SIZE = 8;
/** The longest file name or comment that a header may have. */
const MAX_TEXT = 4 * KIB;
/** More than the largest header: 64 KiB of extra field, a name and a comment. */
const MAX_HEADER = 80 * KIB;

/** What `GzipDecompressor` needs from the platform. */
export interface GzipPrimitives {
  /** A raw deflate decompressor. */
  readonly inflater: Decompressor;
  readonly crc32: (bytes: Uint8Array, start: number) => number;
  /** A fast path for an intact member that is all in `input` and fits in `output`. Otherwise it returns `undefined`. */
  readonly decompressWhole?:
    ((input: Uint8Array, output: Uint8Array) => DecompressorStep | undefined) | undefined;
}

/** Decompresses gzip members. It parses the framing itself, so that the end of a member with a bad checksum is known. */
export class GzipDecompressor implements Decompressor {
  readonly #primitives: GzipPrimitives;
  #state: "header" | "data" | "trailer" = "header";
  /** The start of a header or trailer that was split between calls. */
  #partial: Uint8Array = NO_BYTES;
  #crc = 0;
  #size = 0;

  constructor(primitives: GzipPrimitives) {
    this.#primitives = primitives;
  }

  step(input: Uint8Array, output: Uint8Array): DecompressorStep {
    let read = 0;
    let written = 0;
    if (this.#state === "header") {
      const atMemberStart = this.#partial.length === 0;
      const bytes = atMemberStart ? input : concat([this.#partial, input.subarray(0, MAX_HEADER)]);
      const size = headerSize(bytes);
      if (typeof size !== "number") return { read, written, ended: false, flaw: size };
      const wholeMember = atMemberStart ? this.#primitives.decompressWhole?.(input, output) : undefined;
      if (wholeMember) return wholeMember;
      if (size > bytes.length) {
        this.#partial = bytes.slice();
        return { read: input.length, written, ended: false };
      }
      read = size - this.#partial.length;
      this.#partial = NO_BYTES;
      this.#state = "data";
    }
    if (this.#state === "data") {
      const step = this.#primitives.inflater.step(input.subarray(read), output);
      read += step.read;
      written = step.written;
      if (written > 0) this.#crc = this.#primitives.crc32(output.subarray(0, written), this.#crc);
      this.#size += written;
      if (!step.ended) return { read, written, ended: false, flaw: step.flaw };
      this.#state = "trailer";
    }
    const newBytes = input.subarray(read, read + TRAILER_SIZE - this.#partial.length);
    const trailer = this.#partial.length === 0 ? newBytes : concat([this.#partial, newBytes]);
    read += newBytes.length;
    if (trailer.length < TRAILER_SIZE) {
      this.#partial = trailer.slice();
      return { read, written, ended: false };
    }
    const flaw = this.#checkTrailer(trailer);
    this.#startMember();
    return { read, written, ended: true, flaw };
  }

  reset(): void {
    this.#primitives.inflater.reset();
    this.#startMember();
  }

  close(): void {
    this.#primitives.inflater.close();
  }

  #checkTrailer(trailer: Uint8Array): Flaw | undefined {
    if (readUint(trailer, 0, 4) !== this.#crc >>> 0)
      return { code: "bad-checksum", detail: "the gzip member fails its CRC check" };
    if (readUint(trailer, 4, 4) !== this.#size % 2 ** 32)
      return { code: "bad-checksum", detail: "the gzip member fails its size check" };
    return undefined;
  }

  #startMember(): void {
    this.#state = "header";
    this.#partial = NO_BYTES;
    this.#crc = 0;
    this.#size = 0;
  }
}

/** The size of the header that `bytes` start with. A result above `bytes.length` only means that more input is needed. */
function headerSize(bytes: Uint8Array): number | Flaw {
  if (bytes.length < FIXED_HEADER_SIZE) return FIXED_HEADER_SIZE;
  const flags = bytes[3]!;
  if (!startsWith(bytes, GZIP_MAGIC) || flags & RESERVED) {
    return { code: "bad-compression", detail: "the gzip header is corrupt" };
  }
  let size = FIXED_HEADER_SIZE;
  if (flags & FEXTRA) {
    // The extra field starts with its 16-bit length.
    size += 2;
    if (bytes.length < size) return size;
    size += readUint(bytes, FIXED_HEADER_SIZE, 2);
  }
  for (const textFlag of [FNAME, FCOMMENT]) {
    if (!(flags & textFlag)) continue;
    const length = bytes.subarray(size, size + MAX_TEXT).indexOf(0);
    if (length < 0 && bytes.length < size + MAX_TEXT) return Infinity;
    if (length < 0) return { code: "bad-compression", detail: "the gzip header has no end" };
    size += length + 1;
  }
  return flags & FHCRC ? size + 2 : size;
}

/** The most bytes in a stored (uncompressed) deflate block. */
export const MAX_STORED_BLOCK = 0xffff;

/**
 * The end of a stored deflate block that seems to contain the byte at `index`, or -1. Such a block starts with its 16-bit
 * length and that length's complement (RFC 1951, section 3.2.4), after a byte that is padded with zero bits.
 */
export function storedBlockEnd(bytes: Uint8Array, index: number): number {
  for (let at = index - 4; at >= 1 && at >= index - 4 - MAX_STORED_BLOCK; at--) {
    if ((bytes[at]! ^ bytes[at + 2]!) !== 0xff || (bytes[at + 1]! ^ bytes[at + 3]!) !== 0xff) continue;
    const end = at + 4 + readUint(bytes, at, 2);
    if (end > index && bytes[at - 1]! < 0x80) return end;
  }
  return -1;
}
