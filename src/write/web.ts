import { Deflate, gzip, Z_SYNC_FLUSH } from "pako";
import { concat } from "../message/bytes.js";
import { OptionError } from "../message/error.js";
import type { WriteHost, WriteOptions } from "./options.js";
import { webSink } from "./sink.js";
import { WarcWriter } from "./writer.js";
import { crc32, webPlatform } from "../codecs/web-platform.js";

type Level = 1 | 2 | 3 | 4 | 5 | 6 | 7 | 8 | 9;

function deflatePiece(bytes: Uint8Array, level: Level): Uint8Array {
  const deflate = new Deflate({ raw: true, level });
  const chunks: Uint8Array[] = [];
  deflate.onData = (chunk): void => void chunks.push(chunk.slice());
  deflate.push(bytes, Z_SYNC_FLUSH);
  return concat(chunks);
}

const host: WriteHost = {
  platform: webPlatform,
  scratch: undefined,
  turn: () => Promise.resolve(),
  packer({ compression, level = 6 }) {
    if (compression !== "gzip") throw new OptionError("a browser can write only plain and gzip archives");
    return {
      width: 1,
      crc32,
      pack: async (bytes, piece) =>
        piece ? deflatePiece(bytes, level as Level) : gzip(bytes, { level: level as Level }),
      close: () => Promise.resolve(),
    };
  },
};

export type WebWriteOptions = Pick<
  WriteOptions,
  "version" | "level" | "digest" | "warcinfo" | "segmentSize" | "end"
> & {
  readonly compression?: "none" | "gzip" | undefined;
};

/** Starts a WARC file on a stream, such as one from `createWritable()` or a `TransformStream`. */
export function createWarc(stream: WritableStream<Uint8Array>, options: WebWriteOptions = {}): WarcWriter {
  const open = (): ReturnType<typeof webSink> => webSink(stream, "<stream>", options.end ?? true);
  return new WarcWriter(host, open, options.compression ?? "none", { ...options, maxFileSize: undefined });
}
