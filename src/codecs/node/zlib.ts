// Decompresses deflate and Brotli synchronously with Node's zlib.
import type * as Zlib from "node:zlib";
import { KIB } from "../../message/bytes.js";
import type { Decompressor, DecompressorStep } from "../../message/platform.js";
import type { Flaw } from "../../message/problem.js";
import { require } from "../../runtime/require.js";

/**
 * The private members of a zlib stream. They are not documented, but `gunzipSync` and npm's own `tar` are built on them.
 * They are the only way to decompress synchronously into a buffer of ours and learn where a member ends.
 */
interface ZlibStreamInternals {
  /** After each write, this holds the free space in the output and then the number of unread input bytes. */
  readonly _writeState: Uint32Array;
  readonly _handle: {
    onerror: (message: string) => void;
    writeSync(
      flush: number,
      input: Uint8Array,
      inputStart: number,
      inputLength: number,
      output: Uint8Array,
      outputStart: number,
      outputLength: number,
    ): void;
    reset(): void;
  };
  close(): void;
}

export type ZlibFormat = "deflate" | "deflate-raw" | "br";

const NO_FLUSH = 0;
/** A call that fails reports no output, so small calls lose little of the data that comes before a fault. */
const MAX_INPUT_PER_CALL = 16 * KIB;
/** Streams are slow to create, so up to this many of each format are kept for reuse. */
const MAX_IDLE_STREAMS = 4;
const idleStreams: Record<ZlibFormat, ZlibStreamInternals[]> = { deflate: [], "deflate-raw": [], br: [] };

/** Loads `node:zlib` when it is first needed, which keeps it out of start-up. */
export function loadZlib(): typeof Zlib {
  return require("node:zlib") as typeof Zlib;
}

function createStream(format: ZlibFormat): ZlibStreamInternals {
  const zlib = loadZlib();
  const factories = {
    deflate: zlib.createInflate,
    "deflate-raw": zlib.createInflateRaw,
    br: zlib.createBrotliDecompress,
  };
  // The stream's own output buffer is never used, so it gets the smallest size that Node allows.
  return factories[format]({ chunkSize: 64 }) as unknown as ZlibStreamInternals;
}

export class ZlibDecompressor implements Decompressor {
  readonly #format: ZlibFormat;
  #stream: ZlibStreamInternals | undefined;
  #flaw: Flaw | undefined;

  constructor(format: ZlibFormat) {
    this.#format = format;
  }

  step(input: Uint8Array, output: Uint8Array): DecompressorStep {
    this.#stream ??= this.#acquireStream();
    const { _handle: handle, _writeState: state } = this.#stream;
    let read = 0;
    let written = 0;
    for (;;) {
      const supplied = Math.min(MAX_INPUT_PER_CALL, input.length - read);
      handle.writeSync(NO_FLUSH, input, read, supplied, output, written, output.length - written);
      if (this.#flaw) return { read, written, ended: false, flaw: this.#flaw };
      const freeOutput = state[0]!;
      const unreadInput = state[1]!;
      read += supplied - unreadInput;
      written = output.length - freeOutput;
      // zlib stops with both input and output space left only at the end of the data.
      const ended = unreadInput > 0 && freeOutput > 0;
      if (ended) handle.reset();
      if (ended || freeOutput === 0 || read === input.length) return { read, written, ended };
    }
  }

  reset(): void {
    if (this.#flaw) {
      // A stream that has failed is not reused.
      this.#stream?.close();
      this.#stream = undefined;
      this.#flaw = undefined;
    }
    this.#stream?._handle.reset();
  }

  close(): void {
    this.reset();
    const idle = idleStreams[this.#format];
    if (this.#stream && idle.length < MAX_IDLE_STREAMS) idle.push(this.#stream);
    else this.#stream?.close();
    this.#stream = undefined;
  }

  #acquireStream(): ZlibStreamInternals {
    const stream = idleStreams[this.#format].pop() ?? createStream(this.#format);
    stream._handle.onerror = (message): void => {
      this.#flaw = { code: "bad-compression", detail: `the compressed data is corrupt (${message})` };
    };
    return stream;
  }
}
