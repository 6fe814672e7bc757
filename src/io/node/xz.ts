import type { Decompressor, Step } from "../../message/platform.js";
import type { Flaw } from "../../message/problem.js";
import { require } from "./require.js";

/**
 * XZ Embedded, as `xz-decompress` builds it. The package's stream class stops silently after the first of several
 * xz streams, and lets only one file be open at a time, so this drives its WebAssembly directly. That is why the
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
const [CAPACITY, INPUT, INPUT_USED, OUTPUT, OUTPUT_USED] = [0, 1, 2, 4, 5];
const [OK, STREAM_END] = [0, 1];
const MEMORY_LIMIT = 4;

class XzDecompressor implements Decompressor {
  readonly #engine: Engine;
  #context: number;
  /** Output that is decoded but not yet handed on. */
  #pending: Uint8Array = new Uint8Array(0);
  #status = OK;
  /** The last call filled the engine's buffer, so there may be more output without more input. */
  #full = false;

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
      if (read === input.length && !this.#full) return { read, written, ended: false };
      read += this.#run(input.subarray(read));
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
    this.#pending = new Uint8Array(0);
    this.#status = OK;
    this.#full = false;
  }

  close(): void {
    this.#engine.destroy_context(this.#context);
  }

  /** Decodes into `#pending`, and returns how much input that took. */
  #run(input: Uint8Array): number {
    const { memory } = this.#engine;
    let fields = new Uint32Array(memory.buffer, this.#context, 7);
    const offered = input.subarray(0, fields[CAPACITY]);
    new Uint8Array(memory.buffer).set(offered, fields[INPUT]);
    this.#engine.supply_input(this.#context, offered.length);
    fields[OUTPUT_USED] = 0;
    this.#status = this.#engine.get_next_output(this.#context);
    fields = new Uint32Array(memory.buffer, this.#context, 7); // The memory may have grown.
    this.#pending = new Uint8Array(memory.buffer, fields[OUTPUT], fields[OUTPUT_USED]).slice();
    this.#full = fields[OUTPUT_USED] === fields[CAPACITY];
    return fields[INPUT_USED]!;
  }
}

export async function xzDecompressor(): Promise<Decompressor> {
  const loader = (require("xz-decompress") as { XzReadableStream: Loader }).XzReadableStream;
  await loader._getModuleInstance();
  return new XzDecompressor(loader._moduleInstance.exports);
}
