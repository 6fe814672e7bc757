// Decompresses zstd frames. A frame that is all in memory is decoded in one call, and any other block by block.
import { concat, MIB, NO_BYTES, readUint, startsWith } from "../../message/bytes.js";
import type { Decompressor, DecompressorStep } from "../../message/platform.js";
import type { Flaw } from "../../message/problem.js";
import { brokenFrame, FrameDecompressor, type FrameFormat, type FrameReader } from "../frames.js";
import {
  BLOCK_HEADER_SIZE,
  CHECKSUM_SIZE,
  FIXED_HEADER_SIZE,
  type FrameHeader,
  headerSize,
  measureFrame,
  parseBlockHeader,
  parseHeader,
  ZSTD_MAGIC,
} from "../zstd-frame.js";
import { loadOneShotZstd, type OneShotZstd } from "./zstd-one-shot.js";
import {
  acquireStreamingZstd,
  canStream,
  releaseStreamingZstd,
  type StreamingZstd,
} from "./zstd-streaming.js";

const MAX_WINDOW = 128 * MIB;
/** A frame whose window is too large to stream is buffered and decoded in one call, up to this content size. */
const MAX_BUFFERED_CONTENT = 64 * MIB;
const CORRUPT: Flaw = { code: "bad-compression", detail: "the zstd frame is corrupt" };
const CORRUPT_AT_END: Flaw = { ...CORRUPT, detail: "the zstd frame is corrupt or fails its checksum" };

/** Decodes one frame, which it is given as the header and then one block at a time. */
interface ZstdFrameDecoder {
  /** Returns the content that is ready, or `undefined` if the frame is corrupt. */
  push(bytes: Uint8Array, isLast: boolean): Uint8Array[] | undefined;
  close(): void;
}

class ZstdFormat implements FrameFormat {
  readonly #oneShot: OneShotZstd;
  readonly #streaming: StreamingZstd;
  readonly #dictionary: Uint8Array;

  constructor(oneShot: OneShotZstd, streaming: StreamingZstd, dictionary: Uint8Array) {
    this.#oneShot = oneShot;
    this.#streaming = streaming;
    this.#dictionary = dictionary;
  }

  decompressWhole(input: Uint8Array, output: Uint8Array): DecompressorStep | undefined {
    const frame = measureFrame(input);
    if (!frame || frame.maxContentSize > output.length || frame.header.windowSize > MAX_WINDOW)
      return undefined;
    const stored = input.subarray(0, frame.storedSize);
    const content = this.#oneShot.decompress(stored, this.#dictionary, frame.maxContentSize);
    if (!content) return undefined;
    output.set(content);
    return { read: frame.storedSize, written: content.length, ended: true };
  }

  *read(magic: Uint8Array): FrameReader {
    if (!startsWith(magic, ZSTD_MAGIC)) return brokenFrame("expected a zstd frame");
    const descriptor = yield 1;
    const optionalFields = yield headerSize(descriptor[0]!) - FIXED_HEADER_SIZE;
    const headerBytes = concat([magic, descriptor, optionalFields]);
    const header = parseHeader(headerBytes);
    const decoder = this.#canStream(header) ? this.#streamingDecoder() : this.#bufferingDecoder();
    try {
      let flaw = this.#checkSupported(header, 0);
      if (!flaw && !decoder.push(headerBytes, false)) flaw = CORRUPT;
      let maxContentSize = 0;
      // A frame that cannot be decoded is still read to its end, because the next frame starts there.
      for (;;) {
        const blockHeader = yield BLOCK_HEADER_SIZE;
        const block = parseBlockHeader(blockHeader);
        if (!block) return flaw ? { flaw, ended: false } : brokenFrame("a zstd block header is corrupt");
        const checksumSize = block.isLast && header.hasChecksum ? CHECKSUM_SIZE : 0;
        const blockData = yield block.storedSize + checksumSize;
        maxContentSize += block.maxContentSize;
        flaw ??= this.#checkSupported(header, maxContentSize);
        if (flaw?.code === "limit-exceeded") return { flaw, ended: false };
        const content = flaw ? [] : decoder.push(concat([blockHeader, blockData]), block.isLast);
        if (!content) flaw = block.isLast ? CORRUPT_AT_END : CORRUPT;
        for (const chunk of content ?? []) yield chunk;
        if (block.isLast) return flaw && { flaw, ended: true };
      }
    } finally {
      decoder.close();
    }
  }

  close(): void {
    releaseStreamingZstd(this.#streaming);
  }

  #canStream(header: FrameHeader): boolean {
    return canStream(header.windowSize, this.#dictionary.length);
  }

  /** Why a frame cannot be decoded, if it cannot. `sizeSoFar` is used when the header states no content size. */
  #checkSupported(header: FrameHeader, sizeSoFar: number): Flaw | undefined {
    // A dictionary's id follows its four magic bytes.
    if (header.dictionaryId !== 0 && header.dictionaryId !== readUint(this.#dictionary, 4, 4)) {
      return {
        code: "bad-compression",
        detail: "the zstd frame needs a dictionary that the file does not start with",
      };
    }
    const canBuffer =
      header.windowSize <= MAX_WINDOW && (header.contentSize ?? sizeSoFar) <= MAX_BUFFERED_CONTENT;
    if (this.#canStream(header) || canBuffer) return undefined;
    const detail =
      `the zstd window of ${header.windowSize} bytes is over the limit (8 MiB, or 128 MiB in a frame of up to 64 MiB);` +
      " decompress the file with zstd -d --long=31";
    return { code: "limit-exceeded", detail };
  }

  #bufferingDecoder(): ZstdFrameDecoder {
    const buffered: Uint8Array[] = [];
    return {
      push: (bytes, isLast) => {
        buffered.push(bytes);
        if (!isLast) return [];
        const frame = concat(buffered);
        buffered.length = 0;
        const content = this.#oneShot.decompress(
          frame,
          this.#dictionary,
          measureFrame(frame)!.maxContentSize,
        );
        return content && [content];
      },
      close: () => undefined,
    };
  }

  #streamingDecoder(): ZstdFrameDecoder {
    const stream = new this.#streaming.ZstdDecompressStreamBinding();
    const dictionary =
      this.#dictionary.length > 0 ? this.#streaming.createDecompressionDict(this.#dictionary) : undefined;
    const hasBegun = dictionary ? stream.beginUsingDict(dictionary) : stream.begin();
    return {
      push(bytes): Uint8Array[] | undefined {
        const content: Uint8Array[] = [];
        const collect = (output: Uint8Array): void => {
          content.push(output);
        };
        const succeeded = hasBegun && stream.transform(bytes, collect) && stream.flush(collect);
        return succeeded ? content : undefined;
      },
      close(): void {
        stream.delete();
        dictionary?.delete();
      },
    };
  }
}

export async function zstdDecompressor(dictionary: Uint8Array = NO_BYTES): Promise<Decompressor> {
  const [oneShot, streaming] = await Promise.all([loadOneShotZstd(), acquireStreamingZstd()]);
  return new FrameDecompressor(new ZstdFormat(oneShot, streaming, dictionary));
}
