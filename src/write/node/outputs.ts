import { PendingFile, type PendingOptions } from "../../storage/node/pending-file.js";
import { isS3Url } from "../../storage/s3/address.js";
import { Upload } from "../../storage/s3/upload.js";
import { KIB } from "../../message/bytes.js";
import type { Sink } from "../sink.js";

/** A file or an object that has its name only once it is complete. */
export function openOutput(path: string, options: PendingOptions): PendingFile | Upload {
  return new (isS3Url(path) ? Upload : PendingFile)(path, options);
}

/** Text for a sink, gathered into large writes. */
export class TextOutput {
  readonly #sink: Pick<Sink, "write">;
  #text = "";

  constructor(sink: Pick<Sink, "write">) {
    this.#sink = sink;
  }

  /** A promise comes back when there is something to wait for. */
  write(text: string): Promise<void> | undefined {
    return (this.#text += text).length >= 256 * KIB ? this.flush() : undefined;
  }

  async flush(): Promise<void> {
    const bytes = Buffer.from(this.#text);
    this.#text = "";
    await this.#sink.write(bytes);
  }
}

/**
 * Runs some work with all of its outputs open, so that one that is refused costs no time. They get their names when the
 * work is done, and are removed if it fails.
 */
export async function withOutputs<T>(
  paths: readonly string[],
  options: PendingOptions,
  work: (sinks: Sink[]) => Promise<T>,
): Promise<T> {
  const sinks: Sink[] = [];
  try {
    for (const path of paths) await sinks[sinks.push(openOutput(path, options)) - 1]!.write(new Uint8Array());
    const result = await work(sinks);
    for (const sink of sinks) await sink.close();
    return result;
  } catch (error) {
    for (const sink of sinks) await sink.abort(undefined, error);
    throw error;
  }
}
