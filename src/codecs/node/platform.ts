// The decompressors and hashes that Node provides to the portable code. Each is loaded when it is first needed.
import type * as Crypto from "node:crypto";
import { fromByteString } from "../../message/bytes.js";
import type { Platform } from "../../message/platform.js";
import { GzipDecompressor } from "../gzip.js";
import { loadLibdeflate } from "./libdeflate.js";
import { require } from "../../runtime/require.js";
import { loadZlib, ZlibDecompressor } from "./zlib.js";

let crypto: typeof Crypto | undefined;
let algorithms: Set<string> | undefined;

/** Returns `node:crypto` if it has this hash algorithm. */
function cryptoFor(algorithm: string): typeof Crypto | undefined {
  crypto ??= require("node:crypto") as typeof Crypto;
  algorithms ??= new Set(crypto.getHashes());
  return algorithms.has(algorithm) ? crypto : undefined;
}

export const nodePlatform: Platform = {
  async decompressor(format, options = {}) {
    switch (format) {
      case "gzip": {
        return new GzipDecompressor({
          inflater: new ZlibDecompressor("deflate-raw"),
          crc32: loadZlib().crc32,
          decompressWhole: options.bulk ? loadLibdeflate()?.gunzip : undefined,
        });
      }
      case "zstd":
        return (await import("./zstd.js")).zstdDecompressor(options.dictionary);
      case "lz4":
        return (await import("./lz4.js")).lz4Decompressor();
      case "xz":
        return (await import("./xz.js")).xzDecompressor();
      default:
        return new ZlibDecompressor(format);
    }
  },

  hasher: (algorithm) => cryptoFor(algorithm)?.createHash(algorithm),
  hash(algorithm, bytes) {
    // Node returns a short string faster than it returns a Buffer.
    const digest = cryptoFor(algorithm)?.hash(algorithm, bytes, "binary");
    return digest === undefined ? undefined : fromByteString(digest);
  },
};
