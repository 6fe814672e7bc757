// Decompresses xz streams with XZ Embedded, as the package `xz-decompress` builds it for WebAssembly.
//
// The package's stream class does not report where a stream ends, and lets only one file be open at a time. So this file
// calls the WebAssembly exports directly, which is why the package's version is pinned.
import xzPackage from "xz-decompress";
import { indexOfBytes, NO_BYTES } from "../../message/bytes.js";
import type { Decompressor, DecompressorStep } from "../../message/platform.js";
import type { Flaw } from "../../message/problem.js";

interface XzExports {
  readonly memory: { readonly buffer: ArrayBuffer };
  create_context(): number;
  destroy_context(context: number): void;
  supply_input(context: number, length: number): void;
  get_next_output(context: number): number;
}

/** The private static members of the package's stream class. */
interface XzLoader {
  _getModuleInstance(): Promise<void>;
  _moduleInstance: { exports: XzExports };
}

// The indexes of the 32-bit fields of a context.
const BUFFER_SIZE = 0;
const INPUT_ADDRESS = 1;
const INPUT_USED = 2;
const OUTPUT_ADDRESS = 4;
const OUTPUT_USED = 5;
const FIELD_COUNT = 7;

// The statuses that `get_next_output` returns. Any other means corrupt or unsupported data.
const OK = 0;
const STREAM_END = 1;
const MEMORY_LIMIT = 4;
const NO_PROGRESS = 8;

/** Every stream ends in "YZ". */
const FOOTER_MAGIC = [0x59, 0x5a];

const DICTIONARY_TOO_LARGE: Flaw = {
  code: "limit-exceeded",
  detail: "the xz dictionary is over the limit of 64 MiB; decompress with xz -d",
};
const CORRUPT: Flaw = {
  code: "bad-compression",
  detail: "the xz data is corrupt, or has a filter or check that needs xz -d",
};

class XzDecompressor implements Decompressor {
  readonly #wasm: XzExports;
  #context: number;
  /** Output that has been decoded but not yet returned. */
  #pending: Uint8Array = NO_BYTES;
  #status = OK;
  /** Whether a call without input may still give more output, or report the end of the stream. */
  #needsDraining = false;

  constructor(wasm: XzExports) {
    this.#wasm = wasm;
    this.#context = wasm.create_context();
  }

  step(input: Uint8Array, output: Uint8Array): DecompressorStep {
    let read = 0;
    let written = 0;
    for (;;) {
      const chunk = this.#pending.subarray(0, output.length - written);
      output.set(chunk, written);
      written += chunk.length;
      this.#pending = this.#pending.subarray(chunk.length);
      if (this.#pending.length > 0) return { read, written, ended: false };
      if (this.#status !== OK) break;
      if (this.#needsDraining) this.#decode(NO_BYTES);
      else if (read < input.length) read += this.#decode(input.subarray(read));
      else return { read, written, ended: false };
    }
    const status = this.#status;
    this.reset();
    if (status === STREAM_END) return { read, written, ended: true };
    return { read, written, ended: false, flaw: status === MEMORY_LIMIT ? DICTIONARY_TOO_LARGE : CORRUPT };
  }

  reset(): void {
    this.close();
    this.#context = this.#wasm.create_context();
    this.#pending = NO_BYTES;
    this.#status = OK;
    this.#needsDraining = false;
  }

  close(): void {
    this.#wasm.destroy_context(this.#context);
  }

  /** Decodes into `#pending`, and returns how many bytes of input were used. */
  #decode(input: Uint8Array): number {
    const { memory } = this.#wasm;
    let fields = new Uint32Array(memory.buffer, this.#context, FIELD_COUNT);
    const supplied = upToPossibleFooter(input.subarray(0, fields[BUFFER_SIZE]));
    new Uint8Array(memory.buffer).set(supplied, fields[INPUT_ADDRESS]);
    this.#wasm.supply_input(this.#context, supplied.length);
    fields[OUTPUT_USED] = 0;
    const status = this.#wasm.get_next_output(this.#context);
    this.#status = status === NO_PROGRESS ? OK : status;
    // The memory may have grown, which detaches the old view.
    fields = new Uint32Array(memory.buffer, this.#context, FIELD_COUNT);
    this.#pending = new Uint8Array(memory.buffer, fields[OUTPUT_ADDRESS], fields[OUTPUT_USED]).slice();
    this.#needsDraining = supplied.length > 0 || fields[OUTPUT_USED] === fields[BUFFER_SIZE];
    return fields[INPUT_USED]!;
  }
}

/**
 * Cuts the input where a stream could end. The decoder continues from one stream into the next without saying so, unless
 * its input runs out exactly between them.
 */
function upToPossibleFooter(input: Uint8Array): Uint8Array {
  // The footer's first byte may have been in the previous input.
  if (input[0] === FOOTER_MAGIC[1]) return input.subarray(0, 1);
  const index = indexOfBytes(input, FOOTER_MAGIC);
  return index < 0 ? input : input.subarray(0, index + FOOTER_MAGIC.length);
}

export async function xzDecompressor(): Promise<Decompressor> {
  const loader = xzPackage.XzReadableStream as unknown as XzLoader;
  await loader._getModuleInstance();
  return new XzDecompressor(loader._moduleInstance.exports);
}
