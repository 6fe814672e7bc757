import type * as Zlib from "node:zlib";
import { KIB } from "../../message/bytes.js";
import type { Decompressor, Step } from "../../message/platform.js";
import type { Flaw } from "../../message/problem.js";
import { require } from "../../runtime/require.js";

/**
 * The native object under a zlib stream. It is not documented, but `gunzipSync` and npm's own `tar` are built on
 * it, and it is the only way to decompress synchronously into a given buffer and learn where a member ends.
 */
interface Engine {
  readonly _writeState: Uint32Array;
  readonly _handle: {
    onerror: (message: string) => void;
    writeSync(
      flush: number,
      ...inputAndOutput: [Uint8Array, number, number, Uint8Array, number, number]
    ): void;
    reset(): void;
  };
  close(): void;
}

export type ZlibFormat = "deflate" | "deflate-raw" | "br";

/** A call that fails reports no output, so short calls lose little of what came before the fault. */
const SLICE = 16 * KIB;
const idle: Record<ZlibFormat, Engine[]> = { deflate: [], "deflate-raw": [], br: [] };

export function loadZlib(): typeof Zlib {
  return require("node:zlib") as typeof Zlib;
}

function createEngine(format: ZlibFormat): Engine {
  const zlib = loadZlib();
  const create = {
    deflate: zlib.createInflate,
    "deflate-raw": zlib.createInflateRaw,
    br: zlib.createBrotliDecompress,
  };
  return create[format]({ chunkSize: 64 }) as unknown as Engine;
}

export class ZlibDecompressor implements Decompressor {
  readonly #format: ZlibFormat;
  #engine: Engine | undefined;
  #flaw: Flaw | undefined;

  constructor(format: ZlibFormat) {
    this.#format = format;
  }

  step(input: Uint8Array, output: Uint8Array): Step {
    const { _handle: handle, _writeState: state } = (this.#engine ??= this.#take());
    let read = 0;
    let written = 0;
    for (;;) {
      const offered = Math.min(SLICE, input.length - read);
      handle.writeSync(0, input, read, offered, output, written, output.length - written);
      if (this.#flaw) return { read, written, ended: false, flaw: this.#flaw };
      const room = state[0]!;
      const unread = state[1]!;
      read += offered - unread;
      written = output.length - room;
      const ended = unread > 0 && room > 0;
      if (ended) handle.reset();
      if (ended || room === 0 || read === input.length) return { read, written, ended };
    }
  }

  reset(): void {
    if (this.#flaw) {
      this.#engine?.close();
      this.#engine = this.#flaw = undefined;
    }
    this.#engine?._handle.reset();
  }

  close(): void {
    this.reset();
    if (this.#engine && idle[this.#format].length < 4) idle[this.#format].push(this.#engine);
    else this.#engine?.close();
    this.#engine = undefined;
  }

  #take(): Engine {
    const engine = idle[this.#format].pop() ?? createEngine(this.#format);
    engine._handle.onerror = (message): void => {
      this.#flaw = { code: "bad-compression", detail: `the compressed data is corrupt (${message})` };
    };
    return engine;
  }
}
