import { indexOfBytes, MIB, startsWith, utf8 } from "../message/bytes.js";
import type { CompressionFormat } from "../message/platform.js";
import { isSkippableFrame } from "./frames.js";
import { GZIP_MAGIC, MAX_STORED_BLOCK } from "./gzip.js";
import { DICTIONARY_MAGIC, MAX_BLOCK, ZSTD_MAGIC } from "./zstd-frame.js";

/** A way to compress an archive: as a series of members, each of which can be decompressed alone. */
export interface Container {
  readonly format: Extract<CompressionFormat, "gzip" | "zstd" | "lz4" | "xz">;
  /** What messages call a member. */
  readonly member: string;
  readonly magic: readonly number[];
  /** The longest run of content that a member can hold as it is, where another archive's members would show. */
  readonly verbatim: number;
}

export const GZIP: Container = {
  format: "gzip",
  member: "gzip member",
  magic: GZIP_MAGIC,
  verbatim: MAX_STORED_BLOCK,
};
export const ZSTD: Container = {
  format: "zstd",
  member: "zstd frame",
  magic: ZSTD_MAGIC,
  verbatim: MAX_BLOCK,
};
export const LZ4: Container = {
  format: "lz4",
  member: "LZ4 frame",
  magic: [4, 0x22, 0x4d, 0x18],
  verbatim: 4 * MIB,
};
const XZ: Container = {
  format: "xz",
  member: "xz stream",
  magic: [0xfd, 0x37, 0x7a, 0x58, 0x5a, 0],
  verbatim: 1 << 16,
};
const CONTAINERS = [GZIP, ZSTD, LZ4, XZ];

/** Whether `bytes` start with a member, or with as much of one as there are bytes. */
export function startsMember(container: Container, bytes: Uint8Array): boolean {
  for (let i = 0; i < container.magic.length && i < bytes.length; i++) {
    if (bytes[i] !== container.magic[i]) return container.magic.length === 4 && isSkippableFrame(bytes);
  }
  return true;
}

/** The container whose member starts here. */
export function containerAt(bytes: Uint8Array): Container | undefined {
  return bytes.length === 0 ? undefined : CONTAINERS.find((container) => startsMember(container, bytes));
}

/** The likeliest container for a file whose first bytes are damaged. `undefined` means none. */
export function guessContainer(bytes: Uint8Array): Container | undefined {
  const isNear = (magic: readonly number[]): boolean =>
    magic.filter((byte, i) => bytes[i] !== byte).length <= 1;
  const near = isNear(DICTIONARY_MAGIC) ? ZSTD : CONTAINERS.find(({ magic }) => isNear(magic));
  if (near) return near;
  let best: Container | undefined;
  let first = indexOfBytes(bytes, utf8("WARC-")) >>> 0;
  for (const container of CONTAINERS) {
    const at = indexOfBytes(bytes, container.magic) >>> 0;
    if (at < first) {
      best = container;
      first = at;
    }
  }
  return best;
}

export function startsWithDictionary(bytes: Uint8Array): boolean {
  return startsWith(bytes, DICTIONARY_MAGIC);
}
