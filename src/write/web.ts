// The `createWarc` of `warcsmith/web`, which compresses with pako on the calling thread.
import { Deflate, gzip, Z_SYNC_FLUSH } from "pako";
import { crc32, webPlatform } from "../codecs/web-platform.js";
import { concat } from "../message/bytes.js";
import { OptionError } from "../message/error.js";
import { type Compressor, type CompressorOptions, DEFAULT_LEVEL } from "./compression.js";
import type { WriteOptions, WriterEnvironment } from "./options.js";
import { type Sink, webSink } from "./sink.js";
import { WarcWriter } from "./writer.js";

type GzipLevel = 1 | 2 | 3 | 4 | 5 | 6 | 7 | 8 | 9;

function deflateChunk(bytes: Uint8Array, level: GzipLevel): Uint8Array {
  const deflate = new Deflate({ raw: true, level });
  const output: Uint8Array[] = [];
  deflate.onData = (data): void => {
    output.push(data.slice());
  };
  deflate.push(bytes, Z_SYNC_FLUSH);
  return concat(output);
}

function createCompressor(options: CompressorOptions): Compressor {
  if (options.compression !== "gzip")
    throw new OptionError("a browser can write only plain and gzip archives");
  const level = (options.level ?? DEFAULT_LEVEL) as GzipLevel;
  return {
    concurrency: 1,
    crc32,
    compress: async (bytes, form) =>
      form === "member" ? gzip(bytes, { level }) : deflateChunk(bytes, level),
    close: () => Promise.resolve(),
  };
}

const webEnvironment: WriterEnvironment = {
  platform: webPlatform,
  createScratch: undefined,
  createCompressor,
  yieldToOtherWork: () => Promise.resolve(),
};

/** The options of `createWarc` in a browser. */
export interface WebWriteOptions extends Pick<
  WriteOptions,
  "version" | "level" | "digest" | "warcinfo" | "segmentSize" | "end"
> {
  /** How to compress each record. The default is `none`. */
  readonly compression?: "none" | "gzip" | undefined;
}

/** Starts writing a WARC file to a stream, such as one from `createWritable()` or a `TransformStream`. */
export function createWarc(stream: WritableStream<Uint8Array>, options: WebWriteOptions = {}): WarcWriter {
  const openSink = (): Sink => webSink(stream, options.end ?? true);
  return new WarcWriter(webEnvironment, openSink, options.compression ?? "none", {
    ...options,
    maxFileSize: undefined,
  });
}
