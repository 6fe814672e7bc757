// A WebAssembly build of libzstd that decompresses a frame block by block, with or without a dictionary. It is slower
// than the one in `zstd-one-shot.ts`, and its memory is fixed at 16 MiB.
import instantiate from "zstd-codec/lib/zstd-codec-binding-wasm.js";
import { MIB } from "../../message/bytes.js";

/** An object in WebAssembly memory, which has to be freed by hand. */
interface WasmObject {
  delete(): void;
}

/** Each method returns `false` if it fails. */
interface WasmDecompressStream extends WasmObject {
  begin(): boolean;
  beginUsingDict(dictionary: WasmObject): boolean;
  transform(input: Uint8Array, onOutput: (output: Uint8Array) => void): boolean;
  flush(onOutput: (output: Uint8Array) => void): boolean;
}

/** One instance of the library. It has the memory for one stream at a time. */
export interface StreamingZstd {
  readonly ZstdDecompressStreamBinding: new () => WasmDecompressStream;
  readonly createDecompressionDict: (dictionary: Uint8Array) => WasmObject;
}

/** Whether an instance has the memory for a frame. */
export function canStream(windowSize: number, dictionarySize: number): boolean {
  return windowSize <= 8 * MIB && dictionarySize <= 2 * MIB && windowSize + 2 * dictionarySize <= 10 * MIB;
}

/** The instance that was released last. It is kept because a new one is slow to start. */
let idleInstance: StreamingZstd | undefined;

/** Gets an instance for the caller's sole use, until `releaseStreamingZstd`. */
export function acquireStreamingZstd(): Promise<StreamingZstd> {
  const instance = idleInstance;
  idleInstance = undefined;
  if (instance) return Promise.resolve(instance);
  return new Promise((resolve) => {
    const module = {
      onRuntimeInitialized(): void {
        // The module has a `then` method of its own, so a promise cannot resolve to the module itself.
        const { ZstdDecompressStreamBinding, createDecompressionDict } = module as unknown as StreamingZstd;
        resolve({ ZstdDecompressStreamBinding, createDecompressionDict });
      },
    };
    instantiate(module);
  });
}

export function releaseStreamingZstd(instance: StreamingZstd): void {
  idleInstance = instance;
}
