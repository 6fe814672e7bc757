// A WebAssembly build of libzstd that compresses and decompresses whole frames. It is the faster of the two builds that
// warcsmith uses. No one package can also stream on Node 20, so `zstd-streaming.ts` has the other.
import { compressUsingDict, createCCtx, createDCtx, decompressUsingDict, init } from "@bokuweb/zstd-wasm";

/** In both functions, an empty dictionary means none. */
export interface OneShotZstd {
  compress(content: Uint8Array, dictionary: Uint8Array, level: number): Uint8Array;
  /** Returns `undefined` if the frame is corrupt. */
  decompress(frame: Uint8Array, dictionary: Uint8Array, maxContentSize: number): Uint8Array | undefined;
}

let loading: Promise<OneShotZstd> | undefined;

/** Loads the library, once for each thread. */
export function loadOneShotZstd(): Promise<OneShotZstd> {
  loading ??= instantiate();
  return loading;
}

async function instantiate(): Promise<OneShotZstd> {
  await init();
  const decompressionContext = createDCtx();
  const compressionContext = createCCtx();
  return {
    compress: (content, dictionary, level) =>
      compressUsingDict(compressionContext, content, dictionary, level),
    decompress(frame, dictionary, maxContentSize) {
      try {
        return decompressUsingDict(decompressionContext, frame, dictionary, {
          defaultHeapSize: maxContentSize,
        });
      } catch {
        return undefined;
      }
    },
  };
}
