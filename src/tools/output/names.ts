// What the name of an output that is not an archive says about its compression.
import { OptionError } from "../../message/error.js";
import type { Compression } from "../../write/compression.js";

const COMPRESSION_EXTENSION = /\.(?:gz|zstd?)$/i;
/** The extensions of compressed formats that warcsmith does not write. */
const UNWRITABLE_EXTENSION = /\.(?:xz|lz4|bz2|br|zip|tgz)$/i;

/** The compression that a name stands for. */
export function compressionByName(path: string): Compression {
  if (!COMPRESSION_EXTENSION.test(path)) return "none";
  return /\.gz$/i.test(path) ? "gzip" : "zstd";
}

/** A name without its `.gz` or `.zst`. The extension that remains chooses the format. */
export function uncompressedName(path: string): string {
  return path.replace(COMPRESSION_EXTENSION, "");
}

/** Refuses a name that promises a compression which warcsmith does not write. */
export function refuseOtherCompressions(path: string): void {
  const extension = UNWRITABLE_EXTENSION.exec(path)?.[0];
  if (extension) throw new OptionError(`cannot write a ${extension} file; end the name in .gz or .zst`);
}

/** Refuses a name that promises compression, for an output that cannot have it. `reason` says why it cannot. */
export function refuseCompression(path: string, reason: string): void {
  const extension = (COMPRESSION_EXTENSION.exec(path) ?? UNWRITABLE_EXTENSION.exec(path))?.[0];
  if (extension) throw new OptionError(`${path} cannot end in ${extension}, because ${reason}`);
}

/** Refuses a compressed name for a Parquet file, which no program could then open. */
export function refuseCompressedParquet(path: string): void {
  refuseCompression(path, "Parquet compresses its own columns");
}
