// The decompressors and hashes that the portable code uses in a browser.
import { md5, sha1 } from "@noble/hashes/legacy.js";
import { sha224, sha256, sha384, sha512 } from "@noble/hashes/sha2.js";
import CRC32 from "crc-32";
import {
  Z_BUF_ERROR,
  Z_NO_FLUSH,
  Z_OK,
  Z_STREAM_END,
  zlibInflate,
  zlibInflateInit2,
  zlibInflateReset,
  ZStream,
} from "pako";
import { GzipDecompressor } from "./gzip.js";
import type { Decompressor, Platform, DecompressorStep } from "../message/platform.js";

/** zlib's window size as a power of two. A negative value asks for raw deflate data, without the zlib wrapper. */
const WINDOW_BITS = 15;

/**
 * Inflates with pako. A browser's own `DecompressionStream` will not do, because it throws at a second gzip member and
 * does not report where a member ends.
 */
class PakoInflater implements Decompressor {
  readonly #stream = new ZStream();

  constructor(format: "deflate" | "deflate-raw") {
    zlibInflateInit2(this.#stream, format === "deflate" ? WINDOW_BITS : -WINDOW_BITS);
  }

  step(input: Uint8Array, output: Uint8Array): DecompressorStep {
    const stream = Object.assign(this.#stream, {
      input,
      next_in: 0,
      avail_in: input.length,
      output,
      next_out: 0,
      avail_out: output.length,
    });
    const status = zlibInflate(stream, Z_NO_FLUSH);
    const read = stream.next_in;
    const written = stream.next_out;
    if (status === Z_OK || status === Z_BUF_ERROR) return { read, written, ended: false };
    if (status !== Z_STREAM_END) {
      return {
        read,
        written,
        ended: false,
        flaw: { code: "bad-compression", detail: `the compressed data is corrupt (${stream.msg})` },
      };
    }
    this.reset();
    return { read, written, ended: true };
  }

  reset(): void {
    zlibInflateReset(this.#stream);
  }

  close(): void {}
}

const HASHES = new Map(Object.entries({ md5, sha1, sha224, sha256, sha384, sha512 }));

/** Continues the CRC-32 `start` over more bytes. */
export const crc32 = (bytes: Uint8Array, start: number): number => CRC32.buf(bytes, start);

export const webPlatform: Platform = {
  async decompressor(format) {
    if (format === "gzip") return new GzipDecompressor({ inflater: new PakoInflater("deflate-raw"), crc32 });
    return format === "deflate" || format === "deflate-raw" ? new PakoInflater(format) : undefined;
  },
  hasher: (algorithm) => HASHES.get(algorithm)?.create(),
  hash: (algorithm, bytes) => HASHES.get(algorithm)?.(bytes),
};
