// The `createWarc` of the main entry point, which writes to files, S3 objects and streams.
import type * as Os from "node:os";
import { basename } from "node:path";
import type { Writable } from "node:stream";
import { fileURLToPath } from "node:url";
import { nodePlatform } from "../../codecs/node/platform.js";
import { OptionError } from "../../message/error.js";
import { yieldToEventLoop } from "../../runtime/concurrency.js";
import { require } from "../../runtime/require.js";
import { ScratchFile } from "../../storage/node/scratch-file.js";
import { toTimestamp } from "../../warc/date.js";
import type { Compression } from "../compression.js";
import type { WriteOptions, WriterEnvironment } from "../options.js";
import { type Sink, webSink } from "../sink.js";
import { WarcWriter } from "../writer.js";
import { openOutput } from "./outputs.js";
import { nodeStreamSink } from "./stream-sink.js";
import { ThreadedCompressor } from "./threaded-compressor.js";

/** Where `createWarc` can write: a path, a `file:` or `s3:` URL, or a Node or web stream. */
export type WarcTarget = string | URL | Writable | WritableStream<Uint8Array>;

/** Where an interrupted writer stopped. */
export interface ResumePoint {
  /** The size of its `.open` file, to which the new writer appends. */
  readonly position?: number;
  /** The number of files that it had rotated, which is the serial number of the next file. */
  readonly serial?: number;
}

const writerEnvironment: WriterEnvironment = {
  platform: nodePlatform,
  createScratch: () => new ScratchFile(),
  createCompressor: (options) => new ThreadedCompressor(options),
  yieldToOtherWork: yieldToEventLoop,
};

/**
 * Starts writing a WARC file. The file is named `NAME.open` until `close()` has synced it. An existing file is refused
 * unless `overwrite` is set.
 *
 * ```ts
 * const writer = createWarc("out.warc.gz");
 * await writer.write({ type: "resource", url: "urn:example:note", body: "hello" });
 * await writer.close();
 * ```
 */
export function createWarc(target: WarcTarget, options: WriteOptions = {}): WarcWriter {
  return createWarcProtectingInputs(target, options, []);
}

/** Like `createWarc`, but it refuses to overwrite any of `inputs`, and it can continue an interrupted writer's output. */
export function createWarcProtectingInputs(
  target: WarcTarget,
  options: WriteOptions,
  inputs: readonly unknown[],
  { position, serial = 0 }: ResumePoint = {},
): WarcWriter {
  if (typeof target !== "string" && !(target instanceof URL)) return createStreamWriter(target, options);
  const path = target instanceof URL && target.protocol !== "s3:" ? fileURLToPath(target) : target.toString();
  const nextName =
    options.maxFileSize === undefined ? () => path : rotatedNames(path, options.crawlHost, serial);
  const openSink = (): Sink => openOutput(nextName(), { overwrite: options.overwrite, inputs, position });
  return new WarcWriter(writerEnvironment, openSink, options.compression ?? compressionOf(path), options);
}

function createStreamWriter(
  stream: Writable | WritableStream<Uint8Array>,
  options: WriteOptions,
): WarcWriter {
  if (options.maxFileSize !== undefined) throw new OptionError("only files can be rotated, not a stream");
  const end = options.end ?? (stream !== process.stdout && stream !== process.stderr);
  const openSink = (): Sink => ("getWriter" in stream ? webSink(stream, end) : nodeStreamSink(stream, end));
  return new WarcWriter(writerEnvironment, openSink, options.compression ?? "none", options);
}

/** The compression that a path's extension stands for. Throws if it stands for a format that cannot be written. */
export function compressionOf(path: string): Compression {
  const unwritable = /\.(?:xz|lz4|bz2|br|zip|open|wacz|arc(?:\.\w+)?)$/i.exec(path)?.[0];
  if (unwritable) {
    const remedy = /wacz/i.test(unwritable)
      ? "warcsmith wacz makes those"
      : "use .warc, .warc.gz or .warc.zst";
    throw new OptionError(`cannot write a ${unwritable} file; ${remedy}`);
  }
  if (/\.gz$/i.test(path)) return "gzip";
  return /\.zstd?$/i.test(path) ? "zstd" : "none";
}

/** Splits a path before an extension such as `.warc.gz`. The extension is empty if the path has no such one. */
export function splitExtension(path: string): { prefix: string; extension: string } {
  const extension = /(?:\.warc)?(?:\.gz|\.zstd?)?$/i.exec(basename(path))![0];
  return { prefix: path.slice(0, path.length - extension.length), extension };
}

/** Makes names of the form `Prefix-Timestamp-Serial-Crawlhost.warc.gz`, as annex C of the standard recommends. */
function rotatedNames(path: string, crawlHost: string | undefined, firstSerial: number): () => string {
  const { prefix, extension } = splitExtension(path);
  const hostName = (crawlHost ?? (require("node:os") as typeof Os).hostname()).replace(/[^\w.-]/g, "_");
  let nextSerial = firstSerial;
  return () => {
    const serial = String(nextSerial).padStart(5, "0");
    nextSerial++;
    return `${prefix}-${toTimestamp(new Date())}-${serial}-${hostName}${extension || ".warc"}`;
  };
}
