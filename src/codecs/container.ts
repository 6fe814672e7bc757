// The compression formats in which an archive can be stored, and how to recognise them.
import { indexOfBytes, KIB, MIB, startsWith, utf8 } from "../message/bytes.js";
import type { CompressionFormat } from "../message/platform.js";
import { isSkippableFrame } from "./frames.js";
import { GZIP_MAGIC, MAX_STORED_BLOCK } from "./gzip.js";
import { DICTIONARY_MAGIC, MAX_BLOCK, ZSTD_MAGIC } from "./zstd-frame.js";

/**
 * A compression format for a whole archive. The file is a series of members, each of which can be decompressed alone.
 * "Member" is gzip's term; the code also uses it for a zstd or LZ4 frame and for an xz stream.
 */
export interface Container {
  readonly format: Extract<CompressionFormat, "gzip" | "zstd" | "lz4" | "xz">;
  /** The format's own term for a member, for use in messages. */
  readonly memberName: string;
  /** The bytes that each member starts with. */
  readonly magic: readonly number[];
  /** The most bytes that one block can store uncompressed. The members of a nested archive are visible in such a block. */
  readonly maxStoredBlock: number;
}

export const GZIP: Container = {
  format: "gzip",
  memberName: "gzip member",
  magic: GZIP_MAGIC,
  maxStoredBlock: MAX_STORED_BLOCK,
};
export const ZSTD: Container = {
  format: "zstd",
  memberName: "zstd frame",
  magic: ZSTD_MAGIC,
  maxStoredBlock: MAX_BLOCK,
};
export const LZ4: Container = {
  format: "lz4",
  memberName: "LZ4 frame",
  magic: [0x04, 0x22, 0x4d, 0x18],
  maxStoredBlock: 4 * MIB,
};
const XZ: Container = {
  format: "xz",
  memberName: "xz stream",
  magic: [0xfd, 0x37, 0x7a, 0x58, 0x5a, 0x00],
  maxStoredBlock: 64 * KIB,
};
const CONTAINERS = [GZIP, ZSTD, LZ4, XZ];

/** Enough bytes to recognise any container, and to read the size of a zstd dictionary. */
export const SIGNATURE_SIZE = 8;

/** Whether `bytes` start with a member. Input that is shorter than the magic bytes has to match as far as it goes. */
export function startsMember(container: Container, bytes: Uint8Array): boolean {
  for (let i = 0; i < container.magic.length && i < bytes.length; i++) {
    if (bytes[i] !== container.magic[i]) return allowsSkippableFrames(container) && isSkippableFrame(bytes);
  }
  return true;
}

function allowsSkippableFrames({ format }: Container): boolean {
  return format === "zstd" || format === "lz4";
}

/** The container whose member `bytes` start with, if any. */
export function containerAt(bytes: Uint8Array): Container | undefined {
  return bytes.length === 0 ? undefined : CONTAINERS.find((container) => startsMember(container, bytes));
}

/** The likeliest container for a file whose first bytes are damaged, or `undefined` if it seems to be uncompressed. */
export function guessContainer(bytes: Uint8Array): Container | undefined {
  const almostStartsWith = (magic: readonly number[]): boolean =>
    magic.filter((byte, i) => bytes[i] !== byte).length <= 1;
  if (almostStartsWith(DICTIONARY_MAGIC)) return ZSTD;
  return CONTAINERS.find(({ magic }) => almostStartsWith(magic)) ?? firstContainerIn(bytes);
}

/** The container whose magic bytes come first, unless an uncompressed WARC field comes before them. */
function firstContainerIn(bytes: Uint8Array): Container | undefined {
  const firstField = indexOfBytes(bytes, utf8("WARC-"));
  let earliestIndex = firstField < 0 ? Infinity : firstField;
  let earliest: Container | undefined;
  for (const container of CONTAINERS) {
    const index = indexOfBytes(bytes, container.magic);
    if (index >= 0 && index < earliestIndex) {
      earliest = container;
      earliestIndex = index;
    }
  }
  return earliest;
}

/** Whether `bytes` start with the frame in which warc-zstd stores its dictionary. */
export function startsWithDictionary(bytes: Uint8Array): boolean {
  return startsWith(bytes, DICTIONARY_MAGIC);
}
