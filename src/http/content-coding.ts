// Decompresses HTTP bodies (`Content-Encoding`), allowing for headers that do not match what is stored.
import { errorAt, type LocatedBlock } from "../message/block.js";
import {
  concat,
  KIB,
  looksLikeText,
  NO_BYTES,
  readUint,
  startsWith,
  toByteString,
} from "../message/bytes.js";
import { overLimit } from "../message/limits.js";
import type { CompressionFormat, Decompressor } from "../message/platform.js";
import { type Flaw, quote } from "../message/problem.js";

const FORMATS_BY_CODING = new Map<string, CompressionFormat>([
  ["gzip", "gzip"],
  ["x-gzip", "gzip"],
  ["deflate", "deflate"],
  ["x-deflate", "deflate"],
  ["br", "br"],
  ["zstd", "zstd"],
]);

/** Real codings that cannot be decoded here. Any other name is a server's mistake, which browsers ignore. */
const UNSUPPORTED_CODINGS = new Set([
  "compress",
  "x-compress",
  "dcb",
  "dcz",
  "sdch",
  "aes128gcm",
  "exi",
  "bzip2",
]);

/** The first bytes of the binary formats that are common on the web: images, PDF, fonts, media, ZIP and so on. */
const FILE_SIGNATURE =
  /^(?:\x89PNG|\xff\xd8\xff|GIF8|RIFF|%PDF|wOF[F2]|OTTO|OggS|ID3|PK\x03\x04|\x1f\x8b|\xff\xfe|\0asm|\0\0\x01\0|\0\x01\0\0|....ftyp)/s;
const FILE_SIGNATURE_SIZE = 12;

const GZIP_MAGIC = [0x1f, 0x8b];
const ZSTD_MAGIC = [0x28, 0xb5, 0x2f, 0xfd];
/** The magic number of a skippable zstd frame, without its last four bits, which may have any value. */
const ZSTD_SKIPPABLE_MAGIC = 0x184d2a5;

const MAX_CODINGS = 5;
/** How many bytes are examined to tell whether a body is compressed. */
const SAMPLE_SIZE = 4 * KIB;

let sharedOutput: Uint8Array | undefined;

/** Returns the buffer that all decompressors write to. Its contents must be copied out before the next `await`. */
function outputBuffer(): Uint8Array {
  sharedOutput ??= new Uint8Array(256 * KIB);
  return sharedOutput;
}

/**
 * Decodes a body. `codings` are in the order in which they were applied. `onTruncated` is called if compressed data
 * ends early.
 */
export function decodeContent(
  chunks: AsyncIterable<Uint8Array>,
  codings: readonly string[],
  located: LocatedBlock,
  onTruncated: (detail: string) => void,
): AsyncIterable<Uint8Array> {
  if (codings.length > MAX_CODINGS) {
    const detail = `the body has ${codings.length} content codings, over the limit of ${MAX_CODINGS}`;
    throw errorAt(located.filePosition, { code: "limit-exceeded", detail });
  }
  let decoded = chunks;
  for (const coding of codings.toReversed()) decoded = decodeOneCoding(decoded, coding, located, onTruncated);
  return decoded;
}

async function* decodeOneCoding(
  chunks: AsyncIterable<Uint8Array>,
  coding: string,
  located: LocatedBlock,
  onTruncated: (detail: string) => void,
): AsyncIterable<Uint8Array> {
  let isFirstChunk = true;
  let decoder: ContentDecoder | undefined;
  try {
    for await (const chunk of withLargeFirstChunk(chunks)) {
      if (isFirstChunk) decoder = await openDecoder(coding, chunk, located);
      isFirstChunk = false;
      if (!decoder) {
        yield chunk;
        continue;
      }
      for (const decoded of decoder.push(chunk)) yield decoded;
    }
    if (decoder?.isTruncated()) onTruncated(`the ${coding} data ends early`);
  } finally {
    decoder?.close();
  }
}

/** Makes the decoder for a body that starts with `sample`. If the body is not compressed, it warns and makes none. */
async function openDecoder(
  coding: string,
  sample: Uint8Array,
  located: LocatedBlock,
): Promise<ContentDecoder | undefined> {
  const format = formatOf(coding, sample);
  if (!format && !UNSUPPORTED_CODINGS.has(coding)) {
    warn(located, { code: "unknown-coding", detail: `ignored the unknown content coding ${quote(coding)}` });
    return undefined;
  }
  const decompressor = format && (await located.context.platform.decompressor(format));
  if (!format || !decompressor) {
    throw errorAt(located.filePosition, {
      code: "unsupported",
      detail: `cannot decode the content coding ${coding}`,
    });
  }
  if (isCompressed(sample, format, decompressor))
    return new ContentDecoder(coding, format, decompressor, located);
  decompressor.close();
  warn(located, {
    code: "stale-coding",
    detail: `the header says ${coding}, but the body is stored decoded`,
  });
  return undefined;
}

/** Decompresses one body, which may consist of several members. */
class ContentDecoder {
  readonly #coding: string;
  readonly #format: CompressionFormat;
  readonly #decompressor: Decompressor;
  readonly #located: LocatedBlock;
  #state: "in-member" | "after-member" | "ignoring-rest" = "in-member";
  #decodedSize = 0;

  constructor(coding: string, format: CompressionFormat, decompressor: Decompressor, located: LocatedBlock) {
    this.#coding = coding;
    this.#format = format;
    this.#decompressor = decompressor;
    this.#located = located;
  }

  /** Yields all that the next chunk of the body decompresses to. */
  *push(chunk: Uint8Array): Iterable<Uint8Array> {
    const output = outputBuffer();
    let input = chunk;
    let mayHaveMoreOutput = false;
    while (this.#state !== "ignoring-rest" && (input.length > 0 || mayHaveMoreOutput)) {
      if (this.#state === "after-member" && !startsMember(input, this.#format)) {
        warn(this.#located, {
          code: "data-after-body",
          detail: `other bytes follow the ${this.#coding} data`,
        });
        this.#state = "ignoring-rest";
        return;
      }
      const { read, written, ended, flaw } = this.#decompressor.step(input, output);
      if (flaw) this.#fail(flaw);
      this.#countOutput(written);
      input = input.subarray(read);
      mayHaveMoreOutput = written === output.length && !ended;
      this.#state = ended ? "after-member" : "in-member";
      if (written > 0) yield output.slice(0, written);
    }
  }

  /** Whether the input ended inside a member. Call it after the last chunk. */
  isTruncated(): boolean {
    return this.#state === "in-member" && !isAtMemberEnd(this.#decompressor);
  }

  close(): void {
    this.#decompressor.close();
  }

  #countOutput(size: number): void {
    const { limits } = this.#located.context;
    this.#decodedSize += size;
    if (this.#decodedSize > limits.decodedBytes)
      this.#fail(overLimit("the decoded size", "decodedBytes", limits));
  }

  #fail(flaw: Flaw): never {
    if (flaw.code === "limit-exceeded") throw errorAt(this.#located.filePosition, flaw);
    const detail = `corrupt ${this.#coding} body: ${flaw.detail}`;
    throw errorAt(this.#located.filePosition, { code: "bad-coding", detail });
  }
}

function warn(located: LocatedBlock, flaw: Flaw): void {
  located.context.warn?.(flaw, located.filePosition);
}

/** Yields the same bytes, joining the first chunks until they are large enough to serve as a sample. */
async function* withLargeFirstChunk(chunks: AsyncIterable<Uint8Array>): AsyncIterable<Uint8Array> {
  let sample: Uint8Array | undefined = NO_BYTES;
  for await (const chunk of chunks) {
    if (!sample) {
      yield chunk;
      continue;
    }
    sample = sample.length === 0 ? chunk : concat([sample, chunk]);
    if (sample.length < SAMPLE_SIZE) continue;
    yield sample;
    sample = undefined;
  }
  if (sample?.length) yield sample;
}

/** Under the name "deflate", servers send zlib data as the standard asks, but also raw deflate and gzip. */
function formatOf(coding: string, sample: Uint8Array): CompressionFormat | undefined {
  const format = FORMATS_BY_CODING.get(coding);
  if (format !== "deflate") return format;
  if (startsMember(sample, "gzip") && sample.length > GZIP_MAGIC.length) return "gzip";
  return hasZlibHeader(sample) ? "deflate" : "deflate-raw";
}

/** RFC 1950, section 2.2: the method is 8, the window is at most 32 KiB, and the two bytes are a multiple of 31. */
function hasZlibHeader(bytes: Uint8Array): boolean {
  return (bytes[0]! & 0x8f) === 8 && (bytes[0]! * 256 + bytes[1]!) % 31 === 0;
}

/** Whether bytes start with the format's magic number, or with as much of it as there are bytes. */
function startsMember(bytes: Uint8Array, format: CompressionFormat): boolean {
  if (format === "gzip") return startsWith(bytes, GZIP_MAGIC.slice(0, bytes.length));
  if (format !== "zstd") return false;
  const isSkippableFrame = readUint(bytes, 0, 4) >>> 4 === ZSTD_SKIPPABLE_MAGIC;
  return isSkippableFrame || startsWith(bytes, ZSTD_MAGIC.slice(0, bytes.length));
}

/** Whether a body is really compressed. Some crawlers store the decoded body under the original header. */
function isCompressed(sample: Uint8Array, format: CompressionFormat, decompressor: Decompressor): boolean {
  if (format === "gzip" || format === "zstd") return startsMember(sample, format);
  // The other formats have no magic number, so the only test is to try them.
  if (canDecompress(sample.subarray(0, SAMPLE_SIZE), decompressor)) return true;
  // Unless the bytes are recognizable as text or as a known format, they are compressed and corrupt.
  return !looksLikeText(sample) && !FILE_SIGNATURE.test(toByteString(sample, FILE_SIGNATURE_SIZE));
}

/** Whether the input fills the output buffer or is exactly one member. The decompressor is reset afterwards. */
function canDecompress(input: Uint8Array, decompressor: Decompressor): boolean {
  const output = outputBuffer();
  const { read, written, ended, flaw } = decompressor.step(input, output);
  const succeeded =
    !flaw && !ended && (written === output.length || (read === input.length && isAtMemberEnd(decompressor)));
  decompressor.reset();
  return succeeded;
}

/** Formats without a trailer report their end only when they are offered one more byte, so this offers one. */
function isAtMemberEnd(decompressor: Decompressor): boolean {
  const { read, ended } = decompressor.step(Uint8Array.of(0), outputBuffer());
  return ended && read === 0;
}
