import { indexOfBytes, NO_BYTES } from "../../message/bytes.js";
import type { Decompressor, Step } from "../../message/platform.js";
import type { Flaw } from "../../message/problem.js";
import { require } from "../../runtime/require.js";

/**
 * XZ Embedded, as `xz-decompress` builds it. The package's stream class does not tell where a stream ends,
 * and lets only one file be open at a time, so this drives its WebAssembly directly. That is why the
 * package's version is pinned.
 */
interface Engine {
  readonly memory: { readonly buffer: ArrayBuffer };
  create_context(): number;
  destroy_context(context: number): void;
  supply_input(context: number, length: number): void;
  get_next_output(context: number): number;
}

interface Loader {
  _getModuleInstance(): Promise<void>;
  _moduleInstance: { exports: Engine };
}

/** The 32-bit fields of a context. */
const CAPACITY = 0;
const INPUT = 1;
const INPUT_USED = 2;
const OUTPUT = 4;
const OUTPUT_USED = 5;
const OK = 0;
const STREAM_END = 1;
const MEMORY_LIMIT = 4;
const NO_PROGRESS = 8;
/** A stream ends in "YZ". */
const FOOTER = [0x59, 0x5a];

class XzDecompressor implements Decompressor {
  readonly #engine: Engine;
  #context: number;
  /** Output that is decoded but not yet handed on. */
  #pending: Uint8Array = NO_BYTES;
  #status = OK;
  /** The engine may have more output, or its end, to show without more input. */
  #unsettled = false;

  constructor(engine: Engine) {
    this.#engine = engine;
    this.#context = engine.create_context();
  }

  step(input: Uint8Array, output: Uint8Array): Step {
    let read = 0;
    let written = 0;
    for (;;) {
      const piece = this.#pending.subarray(0, output.length - written);
      output.set(piece, written);
      written += piece.length;
      this.#pending = this.#pending.subarray(piece.length);
      if (this.#pending.length > 0) return { read, written, ended: false };
      if (this.#status !== OK) break;
      if (this.#unsettled) this.#run(NO_BYTES);
      else if (read < input.length) read += this.#run(input.subarray(read));
      else return { read, written, ended: false };
    }
    const status = this.#status;
    this.reset();
    if (status === STREAM_END) return { read, written, ended: true };
    const flaw: Flaw =
      status === MEMORY_LIMIT
        ? {
            code: "limit-exceeded",
            detail: "the xz dictionary is over the limit of 64 MiB; decompress with xz -d",
          }
        : {
            code: "bad-compression",
            detail: "the xz data is corrupt, or has a filter or check that needs xz -d",
          };
    return { read, written, ended: false, flaw };
  }

  reset(): void {
    this.close();
    this.#context = this.#engine.create_context();
    this.#pending = NO_BYTES;
    this.#status = OK;
    this.#unsettled = false;
  }

  close(): void {
    this.#engine.destroy_context(this.#context);
  }

  /** Decodes into `#pending`, and returns how much input that took. */
  #run(input: Uint8Array): number {
    const { memory } = this.#engine;
    let fields = new Uint32Array(memory.buffer, this.#context, 7);
    // The engine runs on from one stream into the next, unless it is given no input just where one ends.
    const most = input.subarray(0, fields[CAPACITY]);
    const offered = most.subarray(0, most[0] === FOOTER[1] ? 1 : (indexOfBytes(most, FOOTER) >>> 0) + 2);
    new Uint8Array(memory.buffer).set(offered, fields[INPUT]);
    this.#engine.supply_input(this.#context, offered.length);
    fields[OUTPUT_USED] = 0;
    const status = this.#engine.get_next_output(this.#context);
    this.#status = status === NO_PROGRESS ? OK : status;
    fields = new Uint32Array(memory.buffer, this.#context, 7); // The memory may have grown.
    this.#pending = new Uint8Array(memory.buffer, fields[OUTPUT], fields[OUTPUT_USED]).slice();
    this.#unsettled = offered.length > 0 || fields[OUTPUT_USED] === fields[CAPACITY];
    return fields[INPUT_USED]!;
  }
}

export async function xzDecompressor(): Promise<Decompressor> {
  const loader = (require("xz-decompress") as { XzReadableStream: Loader }).XzReadableStream;
  await loader._getModuleInstance();
  return new XzDecompressor(loader._moduleInstance.exports);
}
