// Opens output files and S3 objects, for the writer and for every tool that writes something other than a WARC file.
import { KIB, NO_BYTES } from "../../message/bytes.js";
import { PendingFile, type PendingFileOptions } from "../../storage/node/pending-file.js";
import { isS3Url } from "../../storage/s3/address.js";
import { Upload } from "../../storage/s3/upload.js";
import type { Sink } from "../sink.js";

/** `TextOutput` flushes when it holds this many characters. */
const FLUSH_SIZE = 256 * KIB;

/** Opens a file or an S3 object that gets its final name only when it is complete. */
export function openOutput(path: string, options: PendingFileOptions): PendingFile | Upload {
  return isS3Url(path) ? new Upload(path, options) : new PendingFile(path, options);
}

/** A sink that leaves a file under its temporary name, for a caller who names it later. */
export function withoutRenaming(file: PendingFile): Sink {
  return {
    name: file.name,
    start: file.start,
    write: (bytes) => file.write(bytes),
    sync: () => file.sync(),
    close: () => file.finish(),
    abort: (keptSize) => file.abort(keptSize),
  };
}

/** Buffers text, and writes it to a sink in large chunks. */
export class TextOutput {
  readonly #sink: Pick<Sink, "write">;
  #buffered = "";

  constructor(sink: Pick<Sink, "write">) {
    this.#sink = sink;
  }

  /** Returns a promise only when it flushes, so that the caller does not have to await every line. */
  write(text: string): Promise<void> | undefined {
    this.#buffered += text;
    return this.#buffered.length >= FLUSH_SIZE ? this.flush() : undefined;
  }

  async flush(): Promise<void> {
    const bytes = Buffer.from(this.#buffered);
    this.#buffered = "";
    await this.#sink.write(bytes);
  }
}

/**
 * Opens all the outputs before it starts the work, so that no time is wasted if one is refused. They get their final names
 * when the work is done, and are removed if it fails.
 */
export async function withOutputs<T>(
  paths: readonly string[],
  options: PendingFileOptions,
  work: (sinks: Sink[]) => Promise<T>,
): Promise<T> {
  const sinks: Sink[] = [];
  try {
    for (const path of paths) {
      const sink = openOutput(path, options);
      sinks.push(sink);
      // S3 reports an existing object only on the first write.
      await sink.write(NO_BYTES);
    }
    const result = await work(sinks);
    for (const sink of sinks) await sink.close();
    return result;
  } catch (error) {
    for (const sink of sinks) await sink.abort(undefined, error);
    throw error;
  }
}
