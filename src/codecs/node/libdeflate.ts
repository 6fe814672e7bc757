import type Koffi from "koffi";
import type { Step } from "../../message/platform.js";
import { require } from "../../runtime/require.js";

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
  readonly #compressors = new Map<number, unknown>();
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
    const read = this.#read;
    const written = this.#written;
    if (
      this.#decompress(this.#decompressor, input, input.length, output, output.length, read, written) !== 0
    ) {
      return undefined;
    }
    return { read: read[0]! + read[1]!, written: written[0]! + written[1]!, ended: true };
  };

  /** Makes whole gzip members at one level. */
  gzipper(level: number): (input: Uint8Array) => Uint8Array {
    const compress = this.#library.func(
      "size_t libdeflate_gzip_compress(void *, const void *, size_t, void *, size_t)",
    );
    let compressor = this.#compressors.get(level);
    compressor ??= this.#allocate(
      "compressor",
      this.#library.func("void *libdeflate_alloc_compressor(int)")(level),
    );
    this.#compressors.set(level, compressor);
    let output = new Uint8Array(0);
    return (input) => {
      const bound = input.length + (input.length >> 8) + 1024;
      if (output.length < bound) output = new Uint8Array(2 * bound);
      const size = Number(compress(compressor, input, input.length, output, output.length));
      if (size === 0) throw new Error("libdeflate ran out of room");
      return output.slice(0, size);
    };
  }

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
