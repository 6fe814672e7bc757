import type { XXHashAPI } from "xxhash-wasm";

let loading: Promise<XXHashAPI> | undefined;

/** Loads xxHash, which is the checksum of LZ4 and zstd frames. */
export function loadXxhash(): Promise<XXHashAPI> {
  loading ??= import("xxhash-wasm").then((module) => module.default());
  return loading;
}
