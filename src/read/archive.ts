import { concat, KIB, MIB, readUint, startsWith } from "../message/bytes.js";
import type { Platform } from "../message/platform.js";
import { WarcError } from "../message/problem.js";
import { arcFraming } from "../warc/arc.js";
import { knownFileKind } from "../warc/file-kind.js";
import { warcFraming } from "../warc/head.js";
import { ZSTD_MAGIC } from "../codecs/zstd-frame.js";
import {
  type Container,
  containerAt,
  guessContainer,
  startsWithDictionary,
  ZSTD,
} from "../codecs/container.js";
import { FeedInput, type ByteInput, storedInput } from "../storage/input.js";
import { MemberFeed, type ReadAhead } from "./member-feed.js";
import { paddingEnd } from "./padding.js";
import type { LocalSource, Source } from "../storage/source.js";

/** How an archive is compressed. */
export interface Compression {
  readonly container: Container;
  readonly dictionary: Uint8Array | undefined;
}

/** An archive's records as uncompressed bytes. Without a feed, positions are stored offsets. */
export interface Content {
  readonly input: ByteInput;
  readonly feed: MemberFeed | undefined;
  readonly start: number;
}

export interface ArchiveOptions {
  readonly start: number;
  readonly end: number;
  readonly platform: Platform;
  readonly readAhead?:
    ((source: LocalSource, compression: Compression, end: number) => ReadAhead | undefined) | undefined;
  readonly onPadding?: ((offset: number) => void) | undefined;
}

const MAX_DICTIONARY = 32 * MIB;
/** Below this many stored bytes, loading a faster decompressor takes longer than it saves. */
const BULK = 2 * MIB;

/** A source whose compression is known, so that it can be read from the start of any member. */
export class Archive {
  readonly source: Source;
  readonly compression: Compression | undefined;
  readonly #options: ArchiveOptions;
  /** The input that was used to recognise the compression. A stream has no other. */
  #first: ByteInput | undefined;

  private constructor(
    source: Source,
    compression: Compression | undefined,
    first: ByteInput,
    options: ArchiveOptions,
  ) {
    this.source = source;
    this.compression = compression;
    this.#first = first;
    this.#options = options;
  }

  static async open(
    source: Source,
    fetched: ByteInput | undefined,
    options: ArchiveOptions,
  ): Promise<Archive> {
    const stored = fetched ?? storedInput(source, options.start, options.end);
    try {
      return new Archive(source, await recognise(source, stored, options), stored, options);
    } catch (error) {
      await stored.close();
      throw error;
    }
  }

  /** The content from a stored offset, which `position` then stands for. `leading` is the reader's own pass. */
  async content(offset: number, position: number, leading: boolean): Promise<Content> {
    const { source, compression } = this;
    const { end, platform, readAhead, onPadding } = this.#options;
    const stored = this.#first ?? storedInput(source, offset, end);
    this.#first = undefined;
    stored.release(offset);
    if (!compression) return { input: stored, feed: undefined, start: offset };

    const { container, dictionary } = compression;
    const stop = source.kind === "local" ? Math.min(end, source.size) : end;
    const decompressor = await platform.decompressor(container.format, {
      dictionary,
      bulk: stop - offset > BULK,
    });
    if (!decompressor) {
      await stored.close();
      throw new WarcError({
        code: "unsupported",
        file: source.name,
        offset,
        detail: `cannot read ${container.format} here`,
      });
    }
    const ahead = leading && source.kind === "local" ? readAhead?.(source, compression, stop) : undefined;
    const parts = {
      source,
      stored,
      container,
      decompressor,
      ahead,
      onPadding: leading ? onPadding : undefined,
    };
    const feed = new MemberFeed(parts, offset, position);
    return { input: new FeedInput(feed, position), feed, start: position };
  }
}

/** Recognises compression by content: at the starting offset if that tells, since it saves a request. */
async function recognise(
  source: Source,
  stored: ByteInput,
  options: ArchiveOptions,
): Promise<Compression | undefined> {
  if (options.start === 0 || source.kind === "stream")
    return recogniseStart(source.name, stored, options.platform);
  const bytes = await stored.peek(options.start, 8);
  const container = bytes.length >= 8 ? containerAt(bytes) : undefined;
  if (container && container !== ZSTD) return { container, dictionary: undefined };
  if (bytes.length >= 8 && warcFraming.startsRecord(bytes)) return undefined;
  const start = storedInput(source, 0, Infinity);
  try {
    return await recogniseStart(source.name, start, options.platform);
  } finally {
    await start.close();
  }
}

async function recogniseStart(
  file: string,
  stored: ByteInput,
  platform: Platform,
): Promise<Compression | undefined> {
  let bytes = await stored.peek(0, 8);
  let container = containerAt(bytes);
  if (!container) {
    if (warcFraming.startsRecord(bytes)) return undefined;
    bytes = (await stored.peek(0, 256 * KIB)).subarray(0, 256 * KIB);
    bytes = bytes.subarray(paddingEnd(bytes, 0));
    if (bytes.length === 0 || arcFraming.startsRecord(bytes)) return undefined;
    container = containerAt(bytes) ?? (knownFileKind(bytes) ? undefined : guessContainer(bytes));
    return container && { container, dictionary: undefined };
  }
  if (bytes.length < 8 || !startsWithDictionary(bytes)) return { container, dictionary: undefined };

  const size = readUint(bytes, 4, 4);
  const fail = (code: "limit-exceeded" | "bad-compression" | "truncated", detail: string): never => {
    throw new WarcError({ code, file, offset: 0, detail: `the zstd dictionary ${detail}` });
  };
  if (size > MAX_DICTIONARY) fail("limit-exceeded", "is over the limit of 32 MiB");
  let input = (await stored.peek(8, size)).slice(0, size);
  if (input.length < size) fail("truncated", "is cut short");
  const decompressor = startsWith(input, ZSTD_MAGIC) ? await platform.decompressor("zstd") : undefined;
  if (!decompressor) return { container, dictionary: input };
  try {
    const pieces: Uint8Array[] = [];
    while (pieces.length <= MAX_DICTIONARY / MIB) {
      const output = new Uint8Array(MIB);
      const { read, written, ended, flaw } = decompressor.step(input, output);
      if (flaw || (!ended && written < MIB)) fail("bad-compression", "is corrupt");
      pieces.push(output.subarray(0, written));
      if (ended) return { container, dictionary: concat(pieces) };
      input = input.subarray(read);
    }
    return fail("limit-exceeded", "is over the limit of 32 MiB");
  } finally {
    decompressor.close();
  }
}
