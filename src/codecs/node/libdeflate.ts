// Calls the system's libdeflate through the optional package `koffi`. libdeflate is nearly twice as fast as zlib, but it
// works only on whole members.
import type Koffi from "koffi";
import { WarcsmithError } from "../../message/error.js";
import type { DecompressorStep } from "../../message/platform.js";
import { require } from "../../runtime/require.js";

type SharedLibrary = ReturnType<typeof Koffi.load>;

const LIBRARY_NAMES: Partial<Record<NodeJS.Platform, string[]>> = {
  darwin: ["libdeflate.0.dylib", "/opt/homebrew/lib/libdeflate.0.dylib", "/usr/local/lib/libdeflate.0.dylib"],
  win32: ["libdeflate.dll", "deflate.dll"],
};
const DEFAULT_LIBRARY_NAMES = ["libdeflate.so.0"];
const SUCCESS = 0;

/** The functions of libdeflate that warcsmith uses. */
export class Libdeflate {
  readonly #library: SharedLibrary;
  readonly #decompress: (...args: unknown[]) => number;
  readonly #decompressor: unknown;
  readonly #compressorsByLevel = new Map<number, unknown>();
  // Each of these receives a `size_t`. The values are under 2^32, so one half stays zero and the sum of the halves is the
  // value in either byte order.
  readonly #bytesRead = new Uint32Array(2);
  readonly #bytesWritten = new Uint32Array(2);

  constructor(library: SharedLibrary) {
    this.#library = library;
    this.#decompress = library.func(
      "int libdeflate_gzip_decompress_ex(void *, const void *, size_t, void *, size_t, void *, void *)",
    );
    const allocate = library.func("void *libdeflate_alloc_decompressor()");
    this.#decompressor = this.#freeAtExit("decompressor", allocate());
  }

  /** Inflates one member and checks its CRC. Returns `undefined` if it is corrupt, incomplete or too large for `output`. */
  readonly gunzip = (input: Uint8Array, output: Uint8Array): DecompressorStep | undefined => {
    const read = this.#bytesRead;
    const written = this.#bytesWritten;
    const status = this.#decompress(
      this.#decompressor,
      input,
      input.length,
      output,
      output.length,
      read,
      written,
    );
    if (status !== SUCCESS) return undefined;
    return { read: read[0]! + read[1]!, written: written[0]! + written[1]!, ended: true };
  };

  /** Returns a function that compresses its input into one gzip member at this level. */
  createGzip(level: number): (input: Uint8Array) => Uint8Array {
    const compress = this.#library.func(
      "size_t libdeflate_gzip_compress(void *, const void *, size_t, void *, size_t)",
    );
    const compressor = this.#compressorFor(level);
    let output = new Uint8Array(0);
    return (input) => {
      // This is more than incompressible input can grow to.
      const maxSize = input.length + (input.length >> 8) + 1024;
      if (output.length < maxSize) output = new Uint8Array(2 * maxSize);
      const size = Number(compress(compressor, input, input.length, output, output.length));
      if (size === 0) throw new WarcsmithError("internal", "libdeflate's output buffer was too small");
      return output.slice(0, size);
    };
  }

  #compressorFor(level: number): unknown {
    if (!this.#compressorsByLevel.has(level)) {
      const allocate = this.#library.func("void *libdeflate_alloc_compressor(int)");
      this.#compressorsByLevel.set(level, this.#freeAtExit("compressor", allocate(level)));
    }
    return this.#compressorsByLevel.get(level);
  }

  /** Checks an allocation, and frees it when this thread exits. Native memory would otherwise outlive a worker thread. */
  #freeAtExit(kind: "compressor" | "decompressor", pointer: unknown): unknown {
    if (!pointer) throw new WarcsmithError("internal", `libdeflate could not allocate a ${kind}`);
    process.once("exit", () => this.#library.func(`void libdeflate_free_${kind}(void *)`)(pointer));
    return pointer;
  }
}

let hasTriedToLoad = false;
let libdeflate: Libdeflate | undefined;

/** Loads libdeflate once. Returns `undefined` if it or `koffi` is not installed, or if `WARCSMITH_LIBDEFLATE=off`. */
export function loadLibdeflate(): Libdeflate | undefined {
  if (process.env.WARCSMITH_LIBDEFLATE === "off") return undefined;
  if (!hasTriedToLoad) libdeflate = findLibdeflate();
  hasTriedToLoad = true;
  return libdeflate;
}

function findLibdeflate(): Libdeflate | undefined {
  for (const name of LIBRARY_NAMES[process.platform] ?? DEFAULT_LIBRARY_NAMES) {
    try {
      return new Libdeflate((require("koffi") as typeof Koffi).load(name));
    } catch {
      // Try the next name. If none loads, zlib does the same work.
    }
  }
  return undefined;
}
