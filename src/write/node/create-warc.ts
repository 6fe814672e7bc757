import type * as Os from "node:os";
import { basename } from "node:path";
import type { Writable } from "node:stream";
import { fileURLToPath } from "node:url";
import { openOutput } from "./outputs.js";
import { nodePlatform } from "../../codecs/node/platform.js";
import { require } from "../../runtime/require.js";
import { ScratchFile } from "../../storage/node/scratch-file.js";
import { yieldToEventLoop } from "../../runtime/concurrency.js";
import { OptionError } from "../../message/error.js";
import { toTimestamp } from "../../warc/date.js";
import type { Destination, WriteHost, WriteOptions } from "../options.js";
import type { Compression } from "../packer.js";
import { type Sink, webSink } from "../sink.js";
import { WarcWriter } from "../writer.js";
import { ThreadedPacker } from "./threaded-packer.js";

/** A path, or a Node or web stream. */
export type WarcTarget = string | URL | Writable | WritableStream<Uint8Array>;

const host: WriteHost = {
  platform: nodePlatform,
  scratch: () => new ScratchFile(),
  packer: (options) => new ThreadedPacker(options),
  turn: yieldToEventLoop,
};

/**
 * Starts a WARC file. It is called `NAME.open` until `close()` has synced it. An existing file is refused unless
 * `overwrite` is set.
 *
 * ```ts
 * const writer = createWarc("out.warc.gz");
 * await writer.write({ type: "resource", url: "urn:example:note", body: "hello" });
 * await writer.close();
 * ```
 */
export function createWarc(target: WarcTarget, options: WriteOptions = {}): WarcWriter {
  return createGuarded(target, options, []);
}

/** Where an interrupted writer left off: the bytes to keep of its `.open` file, or the number of files it rotated. */
export interface Resumed {
  readonly position?: number;
  readonly serial?: number;
}

/** The same, refusing to overwrite any of `inputs`. */
export function createGuarded(
  target: WarcTarget,
  options: WriteOptions,
  inputs: readonly unknown[],
  resumed: Resumed = {},
): WarcWriter {
  if (typeof target !== "string" && !(target instanceof URL)) {
    if (options.maxFileSize !== undefined) throw new OptionError("only files can be rotated, not a stream");
    const end = options.end ?? (target !== process.stdout && target !== process.stderr);
    const open = (): Sink =>
      "getWriter" in target ? webSink(target, "<stream>", end) : nodeSink(target, end);
    return new WarcWriter(host, open, options.compression ?? "none", options);
  }
  const path = target instanceof URL && target.protocol !== "s3:" ? fileURLToPath(target) : target.toString();
  const nextName =
    options.maxFileSize === undefined
      ? (): string => path
      : rotatedNames(path, options.crawlHost, resumed.serial ?? 0);
  const open: Destination = () =>
    openOutput(nextName(), { overwrite: options.overwrite, inputs, position: resumed.position });
  return new WarcWriter(host, open, options.compression ?? compressionOf(path), options);
}

export function compressionOf(path: string): Compression {
  const unwritable = /\.(?:xz|lz4|bz2|br|zip|open|wacz|arc(?:\.\w+)?)$/i.exec(path)?.[0];
  if (unwritable) {
    const remedy = /wacz/i.test(unwritable)
      ? "warcsmith wacz makes those"
      : "use .warc, .warc.gz or .warc.zst";
    throw new OptionError(`cannot write a ${unwritable} file; ${remedy}`);
  }
  return /\.gz$/i.test(path) ? "gzip" : /\.zstd?$/i.test(path) ? "zstd" : "none";
}

export function splitExtension(path: string): { prefix: string; extension: string } {
  const extension = /(?:\.warc)?(?:\.gz|\.zstd?)?$/i.exec(basename(path))![0];
  return { prefix: path.slice(0, path.length - extension.length), extension };
}

/** `Prefix-Timestamp-Serial-Crawlhost.warc.gz`, as the standard's annex C advises. */
function rotatedNames(path: string, crawlHost: string | undefined, first: number): () => string {
  const { prefix, extension } = splitExtension(path);
  const machine = (crawlHost ?? (require("node:os") as typeof Os).hostname()).replace(/[^\w.-]/g, "_");
  let serial = first;
  return () =>
    `${prefix}-${toTimestamp(new Date())}-${String(serial++).padStart(5, "0")}-${machine}${extension || ".warc"}`;
}

function nodeSink(stream: Writable, end: boolean): Sink {
  // The callbacks below get each error. Without a listener, the same error would also end the process.
  const ignore = (): void => undefined;
  stream.on("error", ignore);
  const settled = (start: (done: (error?: Error | null) => void) => void): Promise<void> =>
    new Promise((resolve, reject) => start((error) => (error ? reject(stream.errored ?? error) : resolve())));
  return {
    name: "<stream>",
    write: (bytes) => settled((done) => stream.write(bytes, done)),
    close: async () => (end ? settled((done) => stream.end(done)) : void stream.off("error", ignore)),
    async abort(_, reason) {
      if (end) stream.destroy(reason as Error);
    },
  };
}
