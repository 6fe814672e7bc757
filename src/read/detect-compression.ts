// Works out how an archive is compressed from its content, and loads its zstd dictionary if it has one.
import {
  type Container,
  containerAt,
  guessContainer,
  SIGNATURE_SIZE,
  startsWithDictionary,
  ZSTD,
} from "../codecs/container.js";
import { ZSTD_MAGIC } from "../codecs/zstd-frame.js";
import { concat, KIB, MIB, readUint, startsWith } from "../message/bytes.js";
import type { Decompressor, Platform } from "../message/platform.js";
import { type ProblemCode, WarcError } from "../message/problem.js";
import { type ByteInput, storedInput } from "../storage/input.js";
import type { Source } from "../storage/source.js";
import { arcFraming } from "../warc/arc.js";
import { knownFileKind } from "../warc/file-kind.js";
import { warcFraming } from "../warc/head.js";
import { paddingEnd } from "./padding.js";

/** How an archive is compressed. */
export interface ArchiveCompression {
  readonly container: Container;
  readonly dictionary: Uint8Array | undefined;
}

const MAX_DICTIONARY = 32 * MIB;
const TOO_LARGE = "is over the limit of 32 MiB";
/** How much of a file is searched for a member when its first bytes are padding or damage. */
const SEARCH_SIZE = 256 * KIB;

/**
 * Detects the compression of a source that will be read from the offset `start`, and returns `undefined` if it has none.
 * The bytes at that offset are tried first, because for a remote file that saves a request.
 */
export async function detectCompression(
  source: Source,
  stored: ByteInput,
  start: number,
  platform: Platform,
): Promise<ArchiveCompression | undefined> {
  if (start === 0 || source.kind === "stream") return detectAtFileStart(source.name, stored, platform);
  const bytes = await stored.peek(start, SIGNATURE_SIZE);
  if (bytes.length >= SIGNATURE_SIZE) {
    const container = containerAt(bytes);
    // A zstd file may have a dictionary at its start.
    if (container && container !== ZSTD) return { container, dictionary: undefined };
    if (warcFraming.startsRecord(bytes)) return undefined;
  }
  const wholeFile = storedInput(source, 0, Infinity);
  try {
    return await detectAtFileStart(source.name, wholeFile, platform);
  } finally {
    await wholeFile.close();
  }
}

async function detectAtFileStart(
  file: string,
  stored: ByteInput,
  platform: Platform,
): Promise<ArchiveCompression | undefined> {
  const bytes = await stored.peek(0, SIGNATURE_SIZE);
  const container = containerAt(bytes);
  if (container) {
    const hasDictionary = bytes.length >= SIGNATURE_SIZE && startsWithDictionary(bytes);
    return {
      container,
      dictionary: hasDictionary ? await readDictionary(file, stored, platform) : undefined,
    };
  }
  if (warcFraming.startsRecord(bytes)) return undefined;
  const guessed = await searchForContainer(stored);
  return guessed && { container: guessed, dictionary: undefined };
}

/** Looks further into a file that starts with neither a member nor a WARC record. */
async function searchForContainer(stored: ByteInput): Promise<Container | undefined> {
  const sample = (await stored.peek(0, SEARCH_SIZE)).subarray(0, SEARCH_SIZE);
  const bytes = sample.subarray(paddingEnd(sample, 0));
  if (bytes.length === 0 || arcFraming.startsRecord(bytes)) return undefined;
  return containerAt(bytes) ?? (knownFileKind(bytes) ? undefined : guessContainer(bytes));
}

/** Reads warc-zstd's first frame: four magic bytes, a 32-bit size, and a dictionary that may itself be compressed. */
async function readDictionary(file: string, stored: ByteInput, platform: Platform): Promise<Uint8Array> {
  const size = readUint(await stored.peek(0, SIGNATURE_SIZE), 4, 4);
  if (size > MAX_DICTIONARY) throw dictionaryError(file, "limit-exceeded", TOO_LARGE);
  const bytes = (await stored.peek(SIGNATURE_SIZE, size)).slice(0, size);
  if (bytes.length < size) throw dictionaryError(file, "truncated", "is cut short");
  const decompressor = startsWith(bytes, ZSTD_MAGIC) ? await platform.decompressor("zstd") : undefined;
  if (!decompressor) return bytes;
  try {
    return decompressDictionary(file, bytes, decompressor);
  } finally {
    decompressor.close();
  }
}

function decompressDictionary(file: string, frame: Uint8Array, decompressor: Decompressor): Uint8Array {
  const chunks: Uint8Array[] = [];
  let input = frame;
  while (chunks.length <= MAX_DICTIONARY / MIB) {
    const output = new Uint8Array(MIB);
    const { read, written, ended, flaw } = decompressor.step(input, output);
    if (flaw || (!ended && written < output.length))
      throw dictionaryError(file, "bad-compression", "is corrupt");
    chunks.push(output.subarray(0, written));
    if (ended) return concat(chunks);
    input = input.subarray(read);
  }
  throw dictionaryError(file, "limit-exceeded", TOO_LARGE);
}

function dictionaryError(file: string, code: ProblemCode, problem: string): WarcError {
  return new WarcError({ code, file, offset: 0, detail: `the zstd dictionary ${problem}` });
}
