// Compresses an output as it is written, in bounded memory.
import { NO_BYTES } from "../../message/bytes.js";
import { type Compression, compressInChunks, type Compressor } from "../../write/compression.js";
import { ThreadedCompressor } from "../../write/node/threaded-compressor.js";
import type { Sink } from "../../write/sink.js";

/** Writes one gzip member, or a run of zstd frames, to a sink. The caller must call `end` or `abort`. */
export class CompressedStream {
  readonly #input: WritableStreamDefaultWriter<Uint8Array>;
  readonly #finished: Promise<void>;

  constructor(sink: Pick<Sink, "write">, compression: Compression) {
    const { readable, writable } = new TransformStream<Uint8Array, Uint8Array>();
    this.#input = writable.getWriter();
    this.#finished = compressInto(sink, readable, compression);
    // A failure is thrown by a later call. Until then it must not count as an unhandled rejection.
    this.#finished.catch(() => undefined);
  }

  /** Appends a copy of some bytes. */
  write(bytes: Uint8Array): Promise<void> {
    // The stream says only that it was cancelled. The reason is in `#finished`.
    return this.#input.write(new Uint8Array(bytes)).catch(() => this.#finished);
  }

  /** Writes all that remains. */
  async end(): Promise<void> {
    await Promise.allSettled([this.#input.close()]);
    await this.#finished;
  }

  /** Stops, and waits until nothing more can reach the sink. */
  async abort(): Promise<void> {
    await Promise.allSettled([this.#input.abort(), this.#finished]);
  }
}

async function compressInto(
  sink: Pick<Sink, "write">,
  content: AsyncIterable<Uint8Array>,
  compression: Compression,
): Promise<void> {
  const compressor: Compressor = new ThreadedCompressor({ compression });
  try {
    let isEmpty = true;
    for await (const bytes of compressInChunks(content, compressor, compression)) {
      isEmpty = false;
      await sink.write(bytes);
    }
    // A file of no bytes is not valid zstd.
    if (isEmpty) await sink.write(await compressor.compress(NO_BYTES.slice(), "member"));
  } finally {
    await compressor.close();
  }
}
