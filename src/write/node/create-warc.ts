// The `createWarc` of the main entry point, which writes to files, S3 objects and streams.
import type { Writable } from "node:stream";
import { fileURLToPath } from "node:url";
import { nodePlatform } from "../../codecs/node/platform.js";
import { ArgumentError, OptionError } from "../../message/error.js";
import { yieldToEventLoop } from "../../runtime/concurrency.js";
import { ScratchFile } from "../../storage/node/scratch-file.js";
import type { Compression } from "../compression.js";
import type { WriteOptions, WriterEnvironment } from "../options.js";
import { type Sink, webSink } from "../sink.js";
import { WarcWriter } from "../writer.js";
import { rotatedNames, type SeriesStart } from "./names.js";
import { openOutput } from "./outputs.js";
import { nodeStreamSink } from "./stream-sink.js";
import { ThreadedCompressor } from "./threaded-compressor.js";

/** Where `createWarc` can write: a path, a `file:` or `s3:` URL, or a Node or web stream. */
export type WarcTarget = string | URL | Writable | WritableStream<Uint8Array>;

/** How the files of a writer are named and opened, for a caller that manages them itself. */
export interface FileHandling extends SeriesStart {
  readonly openSink?: (name: string) => Sink;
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

/** Like `createWarc`, but it refuses to overwrite any of `inputs`, and the caller can manage the files. */
export function createWarcProtectingInputs(
  target: WarcTarget,
  options: WriteOptions,
  inputs: readonly unknown[],
  handling: FileHandling = {},
): WarcWriter {
  if (typeof target !== "string" && !(target instanceof URL)) return createStreamWriter(target, options);
  const path = pathOf(target);
  const nextName =
    options.maxFileSize === undefined ? () => path : rotatedNames(path, options.crawlHost, handling);
  const { openSink = (name): Sink => openOutput(name, { overwrite: options.overwrite, inputs }) } = handling;
  const compression = options.compression ?? compressionOf(path);
  return new WarcWriter(writerEnvironment, () => openSink(nextName()), compression, options);
}

/** The local path or the `s3:` URL that a target names. */
export function pathOf(target: string | URL): string {
  return target instanceof URL && target.protocol !== "s3:" ? fileURLToPath(target) : target.toString();
}

function createStreamWriter(
  stream: Writable | WritableStream<Uint8Array>,
  options: WriteOptions,
): WarcWriter {
  const isStream =
    typeof stream === "object" && stream !== null && ("getWriter" in stream || "write" in stream);
  if (!isStream) throw new ArgumentError("the output must be a path, a URL or a writable stream");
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
