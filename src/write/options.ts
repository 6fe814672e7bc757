// The options of `createWarc`, and their checks.
import { MIB, startsWith } from "../message/bytes.js";
import { OptionError } from "../message/error.js";
import type { Platform } from "../message/platform.js";
import { checkCount } from "../read/reader.js";
import type { Compression, Compressor, CompressorOptions } from "./compression.js";
import type { FieldsInit } from "./new-record.js";
import type { ScratchSpace } from "./spool.js";

/** The options of `createWarc`. */
export interface WriteOptions {
  /** The WARC version of new records. The default is `1.1`. Copied records keep their own version. */
  readonly version?: "1.1" | "1.0" | undefined;
  /** How to compress each record. The default follows the path's extension (`.gz`, `.zst`), and is `none` for a stream. */
  readonly compression?: Compression | undefined;
  /** The compression level: 1 to 9 for gzip, or 1 to 19 for zstd. If it is set, copied records are recompressed too. */
  readonly level?: number | undefined;
  /** A dictionary from `zstd --train`, which is stored at the start of each file. */
  readonly dictionary?: Uint8Array | undefined;
  /** The algorithm for block and payload digests. The default is `sha1`, because replay tools expect it. */
  readonly digest?: "sha1" | "sha256" | "sha512" | "md5" | undefined;
  /** Starts each file with a warcinfo record that has these fields. Rotated files get one even without this option. */
  readonly warcinfo?: FieldsInit | undefined;
  /** Starts a new file before the current one would exceed this many bytes. The path then gives a prefix and an extension. */
  readonly maxFileSize?: number | undefined;
  /** The host name at the end of the names of rotated files. The default is this machine's name. */
  readonly crawlHost?: string | undefined;
  /** Splits a new record into segments if its block is larger than this many bytes. */
  readonly segmentSize?: number | undefined;
  /** Replaces an existing file, but only when the new one is complete. */
  readonly overwrite?: boolean | undefined;
  /** Syncs the file to disk before each write resolves, so that written records also survive a power cut. */
  readonly sync?: boolean | undefined;
  /** Whether closing the writer also ends its stream. The default is `true`, except for stdout and stderr. */
  readonly end?: boolean | undefined;
  /** How many threads compress records, including the calling thread. The default is one for each core, up to 8. */
  readonly threads?: number | undefined;
}

/** What the writer needs from Node or from a browser. */
export interface WriterEnvironment {
  readonly platform: Platform;
  /** Makes temporary space for a large body. Where it is `undefined`, bodies stay in memory. */
  readonly createScratch: (() => ScratchSpace) | undefined;
  createCompressor(options: CompressorOptions): Compressor;
  /** Lets other work run, so that more records can join the next batch of writes. */
  yieldToOtherWork(): Promise<void>;
}

/** The first bytes of a dictionary that `zstd --train` made (RFC 8878, section 5). */
const TRAINED_DICTIONARY_MAGIC = [0x37, 0xa4, 0x30, 0xec];
const MAX_DICTIONARY = 8 * MIB;
const MAX_LEVEL: Record<Compression, number> = { none: 0, gzip: 9, zstd: 19 };

/** Throws an `OptionError` for the first option that makes no sense. */
export function checkWriteOptions(options: WriteOptions, compression: Compression): void {
  const { version = "1.1", digest = "sha1", level, dictionary } = options;
  checkChoice("version", version, ["1.1", "1.0"]);
  checkChoice("digest", digest, ["sha1", "sha256", "sha512", "md5"]);
  checkChoice("compression", compression, ["none", "gzip", "zstd"]);
  for (const name of ["maxFileSize", "segmentSize", "threads", "level"] as const)
    checkCount(name, options[name], 1);
  if (level !== undefined && level > MAX_LEVEL[compression]) {
    throw new OptionError("level must be 1 to 9 for gzip or 1 to 19 for zstd, and a plain file has none");
  }
  if (dictionary && compression !== "zstd") throw new OptionError("a dictionary needs zstd compression");
  if (
    dictionary &&
    (!startsWith(dictionary, TRAINED_DICTIONARY_MAGIC) || dictionary.length > MAX_DICTIONARY)
  ) {
    throw new OptionError("the dictionary must be one of at most 8 MiB that zstd --train made");
  }
}

function checkChoice(name: string, value: string, choices: string[]): void {
  if (!choices.includes(value))
    throw new OptionError(`${name} must be one of ${choices.join(", ")}, not ${value}`);
}
