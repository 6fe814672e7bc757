import { concat, MIB, NO_BYTES, readUint, startsWith } from "../../message/bytes.js";
import type { Decompressor, Step } from "../../message/platform.js";
import type { Flaw } from "../../message/problem.js";
import { brokenFrame, FrameDecompressor, type FrameFormat, type FrameReader } from "../frames.js";
import {
  type FrameHeader,
  headerSize,
  measureFrame,
  parseBlockHeader,
  parseHeader,
  ZSTD_MAGIC,
} from "../zstd-frame.js";
import {
  canStream,
  loadWholeEngine,
  returnStreamEngine,
  type StreamEngine,
  takeStreamEngine,
  type WholeEngine,
} from "./zstd-engines.js";

const MAX_WINDOW = 128 * MIB;
/** The largest frame that is decoded in one piece because its window is too large to stream. */
const MAX_WHOLE = 64 * MIB;
const CORRUPT: Flaw = { code: "bad-compression", detail: "the zstd frame is corrupt" };

/** Takes a frame piece by piece, and gives its content or `undefined` if it is corrupt. */
interface Sink {
  take(piece: Uint8Array, last: boolean): Uint8Array[] | undefined;
  close(): void;
}

class ZstdFormat implements FrameFormat {
  readonly #whole: WholeEngine;
  readonly #streams: StreamEngine;
  readonly #dictionary: Uint8Array;

  constructor(whole: WholeEngine, streams: StreamEngine, dictionary: Uint8Array) {
    this.#whole = whole;
    this.#streams = streams;
    this.#dictionary = dictionary;
  }

  whole(input: Uint8Array, output: Uint8Array): Step | undefined {
    const frame = measureFrame(input);
    if (!frame || frame.bound > output.length || frame.header.window > MAX_WINDOW) return undefined;
    const content = this.#decode(input.subarray(0, frame.size), frame.bound);
    if (!content) return undefined;
    output.set(content);
    return { read: frame.size, written: content.length, ended: true };
  }

  *read(magic: Uint8Array): FrameReader {
    if (!startsWith(magic, ZSTD_MAGIC)) return brokenFrame("expected a zstd frame");
    const descriptor = yield 1;
    const start = concat([magic, descriptor, yield headerSize(descriptor[0]!) - 5]);
    const header = parseHeader(start);
    const streamed = canStream(header.window, this.#dictionary.length);
    const sink = streamed ? this.#streamingSink() : this.#gatheringSink();
    try {
      let flaw = this.#refusal(header, streamed, header.contentSize ?? 0);
      if (!flaw && !sink.take(start, false)) flaw = CORRUPT;
      let bound = 0;
      // A frame that cannot be decoded is still followed to its end, where the next one starts.
      for (let last = false; !last;) {
        const blockStart = yield 3;
        const block = parseBlockHeader(blockStart);
        if (!block) return flaw ? { flaw, ended: false } : brokenFrame("a zstd block header is corrupt");
        last = block.last;
        const rest = yield block.stored + (last && header.hasChecksum ? 4 : 0);
        flaw ??= this.#refusal(header, streamed, header.contentSize ?? (bound += block.bound));
        if (flaw?.code === "limit-exceeded") return { flaw, ended: false };
        const content = flaw ? [] : sink.take(concat([blockStart, rest]), last);
        if (!content)
          flaw = last ? { ...CORRUPT, detail: "the zstd frame is corrupt or fails its checksum" } : CORRUPT;
        for (const piece of content ?? []) yield piece;
      }
      return flaw && { flaw, ended: true };
    } finally {
      sink.close();
    }
  }

  close(): void {
    returnStreamEngine(this.#streams);
  }

  #refusal(header: FrameHeader, streamed: boolean, size: number): Flaw | undefined {
    if (header.dictionaryId !== 0 && header.dictionaryId !== readUint(this.#dictionary, 4, 4)) {
      return {
        code: "bad-compression",
        detail: "the zstd frame needs a dictionary that the file does not start with",
      };
    }
    if (streamed || (header.window <= MAX_WINDOW && size <= MAX_WHOLE)) return undefined;
    const detail =
      `the zstd window of ${header.window} bytes is over the limit (8 MiB, or 128 MiB in a frame of up to 64 MiB);` +
      " decompress the file with zstd -d --long=31";
    return { code: "limit-exceeded", detail };
  }

  #decode(frame: Uint8Array, bound: number): Uint8Array | undefined {
    try {
      return this.#whole.decompressUsingDict(this.#whole.context, frame, this.#dictionary, {
        defaultHeapSize: bound,
      });
    } catch {
      return undefined;
    }
  }

  #gatheringSink(): Sink {
    const pieces: Uint8Array[] = [];
    const take = (piece: Uint8Array, last: boolean): Uint8Array[] | undefined => {
      pieces.push(piece);
      if (!last) return [];
      const frame = concat(pieces.splice(0));
      const content = this.#decode(frame, measureFrame(frame)!.bound);
      return content && [content];
    };
    return { take, close: () => undefined };
  }

  #streamingSink(): Sink {
    const stream = new this.#streams.ZstdDecompressStreamBinding();
    const dictionary = this.#dictionary.length > 0 && this.#streams.createDecompressionDict(this.#dictionary);
    const begun = dictionary ? stream.beginUsingDict(dictionary) : stream.begin();
    return {
      take(piece): Uint8Array[] | undefined {
        const content: Uint8Array[] = [];
        const keep = (output: Uint8Array): void => void content.push(output);
        return begun && stream.transform(piece, keep) && stream.flush(keep) ? content : undefined;
      },
      close(): void {
        stream.delete();
        if (dictionary) dictionary.delete();
      },
    };
  }
}

export async function zstdDecompressor(dictionary: Uint8Array = NO_BYTES): Promise<Decompressor> {
  const [whole, streams] = await Promise.all([loadWholeEngine(), takeStreamEngine()]);
  return new FrameDecompressor(new ZstdFormat(whole, streams, dictionary));
}
