import { errorAt, type Origin } from "../message/block.js";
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

const FORMATS = new Map<string, CompressionFormat>([
  ["gzip", "gzip"],
  ["x-gzip", "gzip"],
  ["deflate", "deflate"],
  ["x-deflate", "deflate"],
  ["br", "br"],
  ["zstd", "zstd"],
]);

/** Registered codings that we cannot undo. Any other word is a server's mistake, which browsers ignore. */
const UNSUPPORTED = new Set(["compress", "x-compress", "dcb", "dcz", "sdch", "aes128gcm", "exi", "bzip2"]);
const SIGNATURE =
  /^(?:\x89PNG|\xff\xd8\xff|GIF8|RIFF|%PDF|wOF[F2]|OTTO|OggS|ID3|PK\x03\x04|\x1f\x8b|\xff\xfe|\0asm|\0\0\x01\0|\0\x01\0\0|....ftyp)/s;
const MAX_CODINGS = 5;
const SAMPLE = 4 * KIB;

/** Decompressors write here, and the result is copied out before the next `await`. */
let scratch: Uint8Array | undefined;

/** Undoes content codings, given in the order in which they were applied. `cutShort` reports a truncated one. */
export function decodeContent(
  chunks: AsyncIterable<Uint8Array>,
  codings: readonly string[],
  origin: Origin,
  cutShort: (detail: string) => void,
): AsyncIterable<Uint8Array> {
  if (codings.length > MAX_CODINGS) {
    const detail = `the body has ${codings.length} content codings, over the limit of ${MAX_CODINGS}`;
    throw errorAt(origin.place, { code: "limit-exceeded", detail });
  }
  return codings.reduceRight((inner, coding) => undo(inner, coding, origin, cutShort), chunks);
}

async function* undo(
  chunks: AsyncIterable<Uint8Array>,
  coding: string,
  origin: Origin,
  cutShort: (detail: string) => void,
): AsyncIterable<Uint8Array> {
  const { place, context } = origin;
  const warn = (flaw: Flaw): void => context.warn?.(flaw, place);
  let decompressor: Decompressor | undefined;
  let format: CompressionFormat | undefined;
  let state: "sniffing" | "stored" | "decoding" | "between" | "over" = "sniffing";
  let decoded = 0;

  try {
    for await (let input of withSample(chunks)) {
      if (state === "sniffing") {
        format = formatOf(coding, input);
        decompressor = format && (await context.platform.decompressor(format));
        if (UNSUPPORTED.has(coding) || (format && !decompressor)) {
          throw errorAt(place, { code: "unsupported", detail: `cannot decode the content coding ${coding}` });
        }
        state = decompressor && isEncoded(input, format!, decompressor) ? "decoding" : "stored";
        if (state === "stored" && FORMATS.has(coding)) {
          warn({ code: "stale-coding", detail: `the header says ${coding}, but the body is stored decoded` });
        } else if (state === "stored") {
          warn({ code: "unknown-coding", detail: `ignored the unknown content coding ${quote(coding)}` });
        }
      }
      if (state === "stored") {
        yield input;
        continue;
      }
      for (let full = false; state !== "over" && (input.length > 0 || full);) {
        if (state === "between" && !startsMember(input, format!)) {
          warn({ code: "data-after-body", detail: `other bytes follow the ${coding} data` });
          state = "over";
          break;
        }
        scratch ??= new Uint8Array(256 * KIB);
        const { read, written, ended, flaw } = decompressor!.step(input, scratch);
        if (flaw?.code === "limit-exceeded") throw errorAt(place, flaw);
        if (flaw)
          throw errorAt(place, { code: "bad-coding", detail: `corrupt ${coding} body: ${flaw.detail}` });
        if ((decoded += written) > context.limits.decodedBytes) {
          throw errorAt(place, overLimit("the decoded size", "decodedBytes", context.limits));
        }
        input = input.subarray(read);
        full = written === scratch.length && !ended;
        state = ended ? "between" : "decoding";
        if (written > 0) yield scratch.slice(0, written);
      }
    }
    if (state === "decoding" && !hasEnded(decompressor!)) cutShort(`the ${coding} data ends early`);
  } finally {
    decompressor?.close();
  }
}

/** The same bytes, with a first chunk large enough to judge them by. */
async function* withSample(chunks: AsyncIterable<Uint8Array>): AsyncIterable<Uint8Array> {
  let sample: Uint8Array | undefined = NO_BYTES;
  for await (const chunk of chunks) {
    if (!sample) {
      yield chunk;
      continue;
    }
    sample = sample.length === 0 ? chunk : concat([sample, chunk]);
    if (sample.length < SAMPLE) continue;
    yield sample;
    sample = undefined;
  }
  if (sample?.length) yield sample;
}

/** Servers send "deflate" both with the zlib wrapper that the standard asks for, and without. */
function formatOf(coding: string, sample: Uint8Array): CompressionFormat | undefined {
  const format = FORMATS.get(coding);
  if (format !== "deflate") return format;
  if (startsMember(sample, "gzip") && sample.length > 2) return "gzip";
  const wrapped = (sample[0]! & 0x8f) === 8 && (sample[0]! * 256 + sample[1]!) % 31 === 0;
  return wrapped ? "deflate" : "deflate-raw";
}

function startsMember(bytes: Uint8Array, format: CompressionFormat): boolean {
  if (format === "gzip") return startsWith(bytes, [0x1f, 0x8b].slice(0, bytes.length));
  if (format !== "zstd") return false;
  const skippable = readUint(bytes, 0, 4) >>> 4 === 0x184d2a5;
  return skippable || startsWith(bytes, [0x28, 0xb5, 0x2f, 0xfd].slice(0, bytes.length));
}

/** Some crawlers store the decoded body under the original header. Formats without magic bytes get a trial. */
function isEncoded(sample: Uint8Array, format: CompressionFormat, decompressor: Decompressor): boolean {
  if (format === "gzip" || format === "zstd") return startsMember(sample, format);
  scratch ??= new Uint8Array(256 * KIB);
  const input = sample.subarray(0, SAMPLE);
  const { read, written, ended, flaw } = decompressor.step(input, scratch);
  const decodes =
    !flaw && !ended && (written === scratch.length || (read === input.length && hasEnded(decompressor)));
  decompressor.reset();
  // Other bytes are corrupt rather than stored decoded, unless they are recognisably something.
  return decodes || !(looksLikeText(sample) || SIGNATURE.test(toByteString(sample, 12)));
}

function hasEnded(decompressor: Decompressor): boolean {
  const { read, ended } = decompressor.step(Uint8Array.of(0), scratch!);
  return ended && read === 0;
}
