// Compresses synchronously, on whichever thread calls it.
import { loadLibdeflate } from "../../codecs/node/libdeflate.js";
import { loadXxhash } from "../../codecs/node/xxhash.js";
import { loadZlib } from "../../codecs/node/zlib.js";
import { CHECKSUM_FLAG, DESCRIPTOR_INDEX } from "../../codecs/zstd-frame.js";
import { concat, NO_BYTES, plainBytes } from "../../message/bytes.js";
import { type CompressedForm, type CompressorOptions, DEFAULT_LEVEL, encodeUint32 } from "../compression.js";

/** The synchronous counterpart of `Compressor.compress`. */
export type CompressSync = (bytes: Uint8Array, form: CompressedForm) => Uint8Array;

export async function loadCompressSync(options: CompressorOptions): Promise<CompressSync> {
  const { compression, level = DEFAULT_LEVEL, dictionary = NO_BYTES } = options;
  return compression === "zstd" ? loadZstd(level, dictionary) : loadGzip(level);
}

function loadGzip(level: number): CompressSync {
  const zlib = loadZlib();
  const libdeflateGzip = loadLibdeflate()?.createGzip(level);
  return (bytes, form) => {
    if (form === "deflate-chunk")
      return plainBytes(zlib.deflateRawSync(bytes, { level, finishFlush: zlib.constants.Z_SYNC_FLUSH }));
    if (libdeflateGzip) return libdeflateGzip(bytes);
    // zlib returns a view of a larger buffer. A copy lets that buffer be freed while the record waits in the queue.
    return plainBytes(zlib.gzipSync(bytes, { level })).slice();
  };
}

async function loadZstd(level: number, dictionary: Uint8Array): Promise<CompressSync> {
  const { loadOneShotZstd } = await import("../../codecs/node/zstd-one-shot.js");
  const [zstd, xxhash] = await Promise.all([loadOneShotZstd(), loadXxhash()]);
  return (bytes) => {
    // warc-zstd requires a checksum, and this build of libzstd has no option for one. So it is added here: a flag in the
    // header, and the low 32 bits of the content's XXH64 at the end.
    const checksum = encodeUint32(Number(xxhash.h64Raw(bytes) & 0xffffffffn));
    const frame = concat([zstd.compress(bytes, dictionary, level), checksum]);
    frame[DESCRIPTOR_INDEX]! |= CHECKSUM_FLAG;
    return frame;
  };
}
