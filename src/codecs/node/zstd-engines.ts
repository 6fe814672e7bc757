import type * as Whole from "@bokuweb/zstd-wasm";
import { MIB } from "../../message/bytes.js";
import { require } from "../../runtime/require.js";

/*
 * Two WebAssembly builds of libzstd, since no one package does both jobs on Node 20: the first is fast and takes
 * whole frames, and the second can stream with a dictionary but has a fixed 16 MiB of memory.
 */

export type WholeEngine = typeof Whole & { readonly context: number };

let whole: Promise<WholeEngine> | undefined;

export function loadWholeEngine(): Promise<WholeEngine> {
  return (whole ??= (async (): Promise<WholeEngine> => {
    const engine = require("@bokuweb/zstd-wasm") as typeof Whole;
    await engine.init();
    return { ...engine, context: engine.createDCtx() };
  })());
}

interface Native {
  delete(): void;
}

export interface NativeStream extends Native {
  begin(): boolean;
  beginUsingDict(dictionary: Native): boolean;
  transform(input: Uint8Array, onOutput: (output: Uint8Array) => void): boolean;
  flush(onOutput: (output: Uint8Array) => void): boolean;
}

export interface StreamEngine {
  readonly ZstdDecompressStreamBinding: new () => NativeStream;
  readonly createDecompressionDict: (dictionary: Uint8Array) => Native;
}

/** Whether the streaming engine has the memory for a frame. */
export function canStream(window: number, dictionarySize: number): boolean {
  return window <= 8 * MIB && window + 2 * dictionarySize <= 10 * MIB && dictionarySize <= 2 * MIB;
}

let idle: StreamEngine | undefined;

/** An engine for one stream at a time. */
export function takeStreamEngine(): Promise<StreamEngine> {
  const spare = idle;
  idle = undefined;
  if (spare) return Promise.resolve(spare);
  return new Promise((resolve) => {
    const start = require("zstd-codec/lib/zstd-codec-binding-wasm.js") as (module: object) => void;
    const module = {
      onRuntimeInitialized(): void {
        // The module has a `then` of its own, so a promise cannot resolve to it.
        const { ZstdDecompressStreamBinding, createDecompressionDict } = module as unknown as StreamEngine;
        resolve({ ZstdDecompressStreamBinding, createDecompressionDict });
      },
    };
    start(module);
  });
}

export function returnStreamEngine(engine: StreamEngine): void {
  idle = engine;
}
