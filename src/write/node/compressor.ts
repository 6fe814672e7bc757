import { loadLibdeflate } from "../../codecs/node/libdeflate.js";
import { loadXxhash } from "../../codecs/node/xxhash.js";
import { loadZlib } from "../../codecs/node/zlib.js";
import { loadWholeEngine } from "../../codecs/node/zstd-engines.js";
import { concat, NO_BYTES, plainBytes } from "../../message/bytes.js";
import { type PackOptions, uint32 } from "../packer.js";

/** Does what `Packer.pack` promises, in the calling thread. */
export type Compressor = (bytes: Uint8Array, piece: boolean) => Uint8Array;

const DEFAULT_LEVEL = { gzip: 6, zstd: 6 };

export async function createCompressor({ compression, level, dictionary }: PackOptions): Promise<Compressor> {
  if (compression === "zstd") return zstdCompressor(level ?? DEFAULT_LEVEL.zstd, dictionary ?? NO_BYTES);
  const zlib = loadZlib();
  const options = { level: level ?? DEFAULT_LEVEL.gzip };
  const whole = loadLibdeflate()?.gzipper(options.level);
  return (bytes, piece) => {
    if (piece)
      return plainBytes(zlib.deflateRawSync(bytes, { ...options, finishFlush: zlib.constants.Z_SYNC_FLUSH }));
    return whole?.(bytes) ?? plainBytes(zlib.gzipSync(bytes, options)).slice();
  };
}

let zstdContext: number | undefined;

async function zstdCompressor(level: number, dictionary: Uint8Array): Promise<Compressor> {
  const [engine, xxhash] = await Promise.all([loadWholeEngine(), loadXxhash()]);
  const context = (zstdContext ??= engine.createCCtx());
  return (bytes) => {
    // warc-zstd requires a checksum, which this build has no switch for: a flag, and the low half of XXH64 at the end.
    const checksum = uint32(Number(xxhash.h64Raw(bytes) & 0xffffffffn));
    const frame = concat([engine.compressUsingDict(context, bytes, dictionary, level), checksum]);
    frame[4]! |= 4;
    return frame;
  };
}
