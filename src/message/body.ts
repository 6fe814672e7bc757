import { errorAt, type Origin } from "./block.js";
import { concat } from "./bytes.js";
import { overLimit } from "./limits.js";
import type { MediaType } from "./media-type.js";

/** One way to see a block. */
export interface View {
  readonly contentType: MediaType | undefined;
  /** The size, if it is known without reading. */
  readonly size?: number | undefined;
  chunks(): AsyncIterable<Uint8Array>;
}

/**
 * Bytes of a record, read on demand. Read them before the loop moves on: after that every method throws
 * `body-unavailable`. The chunks are the caller's to keep.
 */
export class Body implements AsyncIterable<Uint8Array> {
  readonly #origin: Origin;
  readonly #view: () => View | Promise<View>;

  /** @internal */
  constructor(origin: Origin, view: () => View | Promise<View>) {
    this.#origin = origin;
    this.#view = view;
  }

  async *[Symbol.asyncIterator](): AsyncIterator<Uint8Array> {
    yield* (await this.#view()).chunks();
  }

  /** All of the bytes, up to `limits.bufferedBytes`. */
  bytes(): Promise<Uint8Array> {
    return this.#origin.block.hold(this.#gather());
  }

  /**
   * The text, in the charset that a byte order mark, the `Content-Type` or an HTML `<meta>` declares,
   * and otherwise in UTF-8.
   */
  text(): Promise<string> {
    return this.#origin.block.hold(this.#decode());
  }

  /** The bytes as a web stream. For a Node stream, use `Readable.from(body)`. */
  stream(): ReadableStream<Uint8Array> {
    const chunks = this[Symbol.asyncIterator]();
    return new ReadableStream<Uint8Array>(
      {
        async pull(controller): Promise<void> {
          const next = await chunks.next();
          if (next.done) controller.close();
          else controller.enqueue(next.value);
        },
        async cancel(): Promise<void> {
          await chunks.return?.();
        },
      },
      { highWaterMark: 0 },
    );
  }

  async #gather(): Promise<Uint8Array> {
    const view = await this.#view();
    const { place, context } = this.#origin;
    const check = (size: number): void => {
      if (size <= context.limits.bufferedBytes) return;
      const { code, detail } = overLimit("the body's size", "bufferedBytes", context.limits);
      throw errorAt(place, { code, detail: `${detail}; stream it instead` });
    };
    check(view.size ?? 0);
    const chunks: Uint8Array[] = [];
    let size = 0;
    for await (const chunk of view.chunks()) {
      check((size += chunk.length));
      chunks.push(chunk);
    }
    return chunks.length === 1 ? chunks[0]! : concat(chunks);
  }

  async #decode(): Promise<string> {
    const bytes = await this.#gather();
    const { contentType } = await this.#view();
    charsets ??= await import("./charset.js");
    return charsets.decodeText(bytes, contentType);
  }
}

/** Loaded on first use: its tables would slow every command's start. */
let charsets: typeof import("./charset.js") | undefined;

/** The block from an index on, as it is stored. */
export function storedView(origin: Origin, from: number, contentType: MediaType | undefined): View {
  return { contentType, size: origin.block.size - from, chunks: () => origin.block.chunks(from) };
}
