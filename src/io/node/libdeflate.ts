import type Koffi from "koffi";
import type { Step } from "../../message/platform.js";
import { require } from "./require.js";

type Library = ReturnType<typeof Koffi.load>;

const NAMES: Partial<Record<NodeJS.Platform, string[]>> = {
  darwin: ["libdeflate.0.dylib", "/opt/homebrew/lib/libdeflate.0.dylib", "/usr/local/lib/libdeflate.0.dylib"],
  win32: ["libdeflate.dll", "deflate.dll"],
};

/** The system's libdeflate, which is nearly twice as fast as zlib but works only on whole members. */
export class Libdeflate {
  readonly #library: Library;
  readonly #decompress: (...args: unknown[]) => number;
  readonly #decompressor: unknown;
  /** Two `size_t` results. Both are under 2^32, so the halves that are not used stay zero. */
  readonly #read = new Uint32Array(2);
  readonly #written = new Uint32Array(2);

  constructor(library: Library) {
    this.#library = library;
    this.#decompress = library.func(
      "int libdeflate_gzip_decompress_ex(void *, const void *, size_t, void *, size_t, void *, void *)",
    );
    this.#decompressor = this.#allocate(
      "decompressor",
      library.func("void *libdeflate_alloc_decompressor()")(),
    );
  }

  /** Inflates one member and checks its CRC. `undefined` if it is corrupt, incomplete or too large. */
  readonly gunzip = (input: Uint8Array, output: Uint8Array): Step | undefined => {
    const [read, written] = [this.#read, this.#written];
    if (
      this.#decompress(this.#decompressor, input, input.length, output, output.length, read, written) !== 0
    ) {
      return undefined;
    }
    return { read: read[0]! + read[1]!, written: written[0]! + written[1]!, ended: true };
  };

  /** A thread's native memory outlives the thread unless it is freed. */
  #allocate(kind: string, pointer: unknown): unknown {
    if (!pointer) throw new Error(`libdeflate could not allocate a ${kind}`);
    process.once("exit", () => this.#library.func(`void libdeflate_free_${kind}(void *)`)(pointer));
    return pointer;
  }
}

let loaded: Libdeflate | null | undefined;

/** `undefined` if the system lacks the library, the optional `koffi` is missing, or `WARCSMITH_LIBDEFLATE=off`. */
export function loadLibdeflate(): Libdeflate | undefined {
  if (process.env.WARCSMITH_LIBDEFLATE === "off") return undefined;
  if (loaded !== undefined) return loaded ?? undefined;
  loaded = null;
  for (const name of NAMES[process.platform] ?? ["libdeflate.so.0"]) {
    try {
      return (loaded = new Libdeflate((require("koffi") as typeof Koffi).load(name)));
    } catch {
      // zlib does the same work.
    }
  }
  return undefined;
}
