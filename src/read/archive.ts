// Opens an archive's uncompressed content. The reader uses two coordinates throughout: an "offset" counts bytes of the file
// as it is stored, and a "position" counts bytes of the uncompressed content.
import type { Platform } from "../message/platform.js";
import { MIB } from "../message/bytes.js";
import { WarcError } from "../message/problem.js";
import { type ByteInput, FeedInput, storedInput } from "../storage/input.js";
import type { LocalSource, Source } from "../storage/source.js";
import { type ArchiveCompression, detectCompression } from "./detect-compression.js";
import { MemberFeed, type ReadAhead } from "./member-feed.js";

/** An archive's records as uncompressed bytes. */
export interface ArchiveContent {
  readonly input: ByteInput;
  /** What decompresses the file. An uncompressed file has no feed, and its positions equal its offsets. */
  readonly feed: MemberFeed | undefined;
  /** The position of the first byte. */
  readonly start: number;
}

/** Sets up decompression in other threads for a local file, up to the offset `end`. `undefined` declines. */
export type ReadAheadFactory = (
  source: LocalSource,
  compression: ArchiveCompression,
  end: number,
) => ReadAhead | undefined;

export interface ArchiveOptions {
  /** The offset at which reading starts. */
  readonly start: number;
  /** The offset at which reading stops. */
  readonly end: number;
  readonly platform: Platform;
  readonly readAhead?: ReadAheadFactory | undefined;
  /** Called for each run of padding between members. */
  readonly onPadding?: ((offset: number) => void) | undefined;
}

/** For fewer stored bytes than this, loading a faster decompressor takes longer than it saves. */
const MIN_BULK_SIZE = 2 * MIB;

/** A source whose compression is known, so that it can be read from the start of any member. */
export class Archive {
  readonly source: Source;
  readonly compression: ArchiveCompression | undefined;
  readonly #options: ArchiveOptions;
  /** The input that was opened to detect the compression. The first read reuses it, because a stream cannot be reopened. */
  #unusedInput: ByteInput | undefined;

  private constructor(
    source: Source,
    compression: ArchiveCompression | undefined,
    stored: ByteInput,
    options: ArchiveOptions,
  ) {
    this.source = source;
    this.compression = compression;
    this.#unusedInput = stored;
    this.#options = options;
  }

  /** Detects a source's compression. `openInput` is its stored bytes, if the caller has already begun to read them. */
  static async open(
    source: Source,
    openInput: ByteInput | undefined,
    options: ArchiveOptions,
  ): Promise<Archive> {
    const stored = openInput ?? storedInput(source, options.start, options.end);
    try {
      const compression = await detectCompression(source, stored, options.start, options.platform);
      return new Archive(source, compression, stored, options);
    } catch (error) {
      await stored.close();
      throw error;
    }
  }

  /**
   * Opens the content at the member that is stored at `offset`, whose first byte is counted as `position`. Only the main
   * pass over the file uses threads and reports padding; a second read of one record does neither.
   */
  async openContent(offset: number, position: number, pass: "main" | "reread"): Promise<ArchiveContent> {
    const { source, compression } = this;
    const { platform } = this.#options;
    const stored = this.#unusedInput ?? storedInput(source, offset, this.#options.end);
    this.#unusedInput = undefined;
    stored.release(offset);
    if (!compression) return { input: stored, feed: undefined, start: offset };

    const { container, dictionary } = compression;
    const end = source.kind === "local" ? Math.min(this.#options.end, source.size) : this.#options.end;
    const bulk = end - offset > MIN_BULK_SIZE;
    const decompressor = await platform.decompressor(container.format, { dictionary, bulk });
    if (!decompressor) {
      await stored.close();
      const detail = `cannot read ${container.format} here`;
      throw new WarcError({ code: "unsupported", file: source.name, offset, detail });
    }
    const isMainPass = pass === "main";
    const readAhead =
      isMainPass && source.kind === "local" ? this.#options.readAhead?.(source, compression, end) : undefined;
    const onPadding = isMainPass ? this.#options.onPadding : undefined;
    const feed = new MemberFeed(
      { source, stored, container, decompressor, readAhead, onPadding },
      offset,
      position,
    );
    return { input: new FeedInput(feed, position), feed, start: position };
  }
}
