import { checkCount } from "../read/reader.js";
import { MIB, startsWith } from "../message/bytes.js";
import type { Platform } from "../message/platform.js";
import { OptionError } from "../message/error.js";
import type { FieldsInit } from "./new-record.js";
import type { Compression, Packer, PackOptions } from "./packer.js";
import type { Sink } from "./sink.js";
import type { Scratch } from "./spool.js";

export interface WriteOptions {
  /** Of new records. `1.1` by default. Records that were read keep their own. */
  readonly version?: "1.1" | "1.0" | undefined;
  /** By default from the path's extension (`.gz`, `.zst`), and `none` for a stream. */
  readonly compression?: Compression | undefined;
  /** 1 to 9 for gzip, and 1 to 19 for zstd. Giving one recompresses records that were read. */
  readonly level?: number | undefined;
  /** A dictionary from `zstd --train`. It is stored at the start of each file. */
  readonly dictionary?: Uint8Array | undefined;
  /** `sha1` by default, since replay tools expect it. */
  readonly digest?: "sha1" | "sha256" | "sha512" | "md5" | undefined;
  /** Starts each file with a warcinfo record that has these fields. Rotated files always get one. */
  readonly warcinfo?: FieldsInit | undefined;
  /** Starts a new file before one would pass this many bytes. The path then gives the files' prefix and extension. */
  readonly maxFileSize?: number | undefined;
  /** The last part of rotated files' names. This machine's name by default. */
  readonly crawlHost?: string | undefined;
  /** Cuts new records whose block is larger than this into segments. */
  readonly segmentSize?: number | undefined;
  /** Replaces an existing file, once the new one is complete. */
  readonly overwrite?: boolean | undefined;
  /** Syncs to disk before each write resolves, so that records survive a power cut too. */
  readonly sync?: boolean | undefined;
  /** `false` leaves a stream open when the writer closes. */
  readonly end?: boolean | undefined;
  /** How many threads compress, the calling one included. By default one for each core, up to 8. */
  readonly threads?: number | undefined;
}

/** What writing needs from Node or from a browser. */
export interface WriteHost {
  readonly platform: Platform;
  readonly scratch: (() => Scratch) | undefined;
  packer(options: PackOptions): Packer;
  /** Lets other work run, so that more records can join a batch. */
  turn(): Promise<void>;
}

/** Opens the first sink, and with rotation the later ones. */
export type Destination = () => Sink;

const DICTIONARY_MAGIC = [0x37, 0xa4, 0x30, 0xec];

export function checkWriteOptions(options: WriteOptions, compression: Compression): void {
  const { version = "1.1", digest = "sha1", level, dictionary } = options;
  const oneOf = (name: string, value: string, allowed: string[]): void => {
    if (!allowed.includes(value))
      throw new OptionError(`${name} must be one of ${allowed.join(", ")}, not ${value}`);
  };
  oneOf("version", version, ["1.1", "1.0"]);
  oneOf("digest", digest, ["sha1", "sha256", "sha512", "md5"]);
  oneOf("compression", compression, ["none", "gzip", "zstd"]);
  for (const name of ["maxFileSize", "segmentSize", "threads", "level"] as const)
    checkCount(name, options[name], 1);
  if (level !== undefined && level > { none: 0, gzip: 9, zstd: 19 }[compression]) {
    throw new OptionError("level must be 1 to 9 for gzip or 1 to 19 for zstd, and a plain file has none");
  }
  if (dictionary && compression !== "zstd") throw new OptionError("a dictionary needs zstd compression");
  if (dictionary && (!startsWith(dictionary, DICTIONARY_MAGIC) || dictionary.length > 8 * MIB)) {
    throw new OptionError("the dictionary must be one of at most 8 MiB that zstd --train made");
  }
}
