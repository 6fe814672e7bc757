// The public way to read a record's bytes: as chunks, as a stream, or all at once.
import { errorAt, type LocatedBlock } from "./block.js";
import { concat } from "./bytes.js";
import { overLimit } from "./limits.js";
import type { MediaType } from "./media-type.js";

/** A block's bytes at one stage of decoding: as stored, without chunking, or decompressed. */
export interface BodyView {
  readonly contentType: MediaType | undefined;
  /** The size in bytes, if it is known without reading. */
  readonly size?: number | undefined;
  chunks(): AsyncIterable<Uint8Array>;
}

/** The charset decoder is loaded on first use, because its tables would slow the start of every command. */
let charsetModule: typeof import("./charset.js") | undefined;

/**
 * A record's block, payload or content, which is read on demand. Read it before the reader moves to the next
 * record: after that, every method throws an error with the code `body-unavailable`.
 */
export class Body implements AsyncIterable<Uint8Array> {
  readonly #located: LocatedBlock;
  readonly #openView: () => BodyView | Promise<BodyView>;

  /** @internal */
  constructor(located: LocatedBlock, openView: () => BodyView | Promise<BodyView>) {
    this.#located = located;
    this.#openView = openView;
  }

  /** Yields the bytes in chunks, with no limit on their total size. The caller may keep the chunks. */
  async *[Symbol.asyncIterator](): AsyncIterator<Uint8Array> {
    const view = await this.#openView();
    yield* view.chunks();
  }

  /** Reads all of the bytes into memory. Throws `limit-exceeded` if there are more than `limits.bufferedBytes`. */
  bytes(): Promise<Uint8Array> {
    return this.#located.block.hold(this.#readBytes());
  }

  /**
   * Reads all of the bytes and decodes them as text. The charset is the one that a byte order mark, the
   * `Content-Type` or an HTML `<meta>` declares, and otherwise UTF-8. The limit of `bytes()` applies.
   */
  text(): Promise<string> {
    return this.#located.block.hold(this.#readText());
  }

  /** Returns the bytes as a web stream. For a Node stream, use `Readable.from(body)`. */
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

  async #readBytes(): Promise<Uint8Array> {
    const view = await this.#openView();
    this.#checkBufferedSize(view.size ?? 0);
    const chunks: Uint8Array[] = [];
    let size = 0;
    for await (const chunk of view.chunks()) {
      size += chunk.length;
      this.#checkBufferedSize(size);
      chunks.push(chunk);
    }
    return chunks.length === 1 ? chunks[0]! : concat(chunks);
  }

  #checkBufferedSize(size: number): void {
    const { limits } = this.#located.context;
    if (size <= limits.bufferedBytes) return;
    const { code, detail } = overLimit("the body's size", "bufferedBytes", limits);
    throw errorAt(this.#located.filePosition, { code, detail: `${detail}; stream it instead` });
  }

  async #readText(): Promise<string> {
    const bytes = await this.#readBytes();
    const { contentType } = await this.#openView();
    charsetModule ??= await import("./charset.js");
    return charsetModule.decodeText(bytes, contentType);
  }
}

/** Returns a view of a block's stored bytes, from the index `from` to its end. */
export function storedView(
  located: LocatedBlock,
  from: number,
  contentType: MediaType | undefined,
): BodyView {
  return { contentType, size: located.block.size - from, chunks: () => located.block.chunks(from) };
}
