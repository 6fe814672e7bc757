import type { XXHashAPI } from "xxhash-wasm";

let loaded: Promise<XXHashAPI> | undefined;

/** The checksums of LZ4 and zstd frames. */
export function loadXxhash(): Promise<XXHashAPI> {
  return (loaded ??= import("xxhash-wasm").then((module) => module.default()));
}
