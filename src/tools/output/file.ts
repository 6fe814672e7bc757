// Writes an output file that is not an archive, such as an index or a table.
import type { PendingFileOptions } from "../../storage/node/pending-file.js";
import type { Compression } from "../../write/compression.js";
import { withOutputs } from "../../write/node/outputs.js";
import type { Sink } from "../../write/sink.js";
import type { CompressedStream } from "./compressed-stream.js";
import { compressionByName, refuseOtherCompressions } from "./names.js";

/** Where the content of an output file goes. It is compressed on its way, if the file's name asks for that. */
export interface OutputFile {
  write(bytes: Uint8Array): void | Promise<void>;
  /** Ends the current gzip member or zstd frame, so that what follows can be read without it. */
  endMember(): Promise<void>;
}

export interface OutputFileOptions extends PendingFileOptions {
  /**
   * Says that the content is one archived file, of any type. If it already has the compression that the name stands for,
   * as a `.tar.gz` does, it is not compressed again.
   */
  readonly isPayload?: boolean | undefined;
}

const SIGNATURES = { gzip: Buffer.of(0x1f, 0x8b, 0x08), zstd: Buffer.of(0x28, 0xb5, 0x2f, 0xfd) };

/** Opens a file or an S3 object, and calls `work` with it. It gets its name only if `work` succeeds. */
export async function withOutputFile<T>(
  path: string,
  options: OutputFileOptions,
  work: (file: OutputFile) => Promise<T>,
): Promise<T> {
  if (!options.isPayload) refuseOtherCompressions(path);
  const compression = compressionByName(path);
  return withOutputs([path], options, async ([sink]) => {
    if (compression === "none") return work(uncompressedFile(sink!));
    const file = new CompressedFile(sink!, compression);
    try {
      const payload = options.isPayload ? new PayloadFile(sink!, file, SIGNATURES[compression]) : undefined;
      const result = await work(payload ?? file);
      await (payload ?? file).end();
      return result;
    } finally {
      await file.abort();
    }
  });
}

function uncompressedFile(sink: Sink): OutputFile {
  return { write: (bytes) => sink.write(bytes), endMember: () => Promise.resolve() };
}

class CompressedFile implements OutputFile {
  readonly #sink: Sink;
  readonly #compression: Compression;
  #member: CompressedStream | undefined;
  #hasMembers = false;

  constructor(sink: Sink, compression: Compression) {
    this.#sink = sink;
    this.#compression = compression;
  }

  async write(bytes: Uint8Array): Promise<void> {
    if (bytes.length === 0) return;
    this.#member ??= await this.#startMember();
    await this.#member.write(bytes);
  }

  async endMember(): Promise<void> {
    await this.#member?.end();
    this.#member = undefined;
  }

  /** Completes the content. Even if that is empty, the file gets a member, since it would be invalid without one. */
  async end(): Promise<void> {
    if (!this.#hasMembers) this.#member = await this.#startMember();
    await this.endMember();
  }

  /** Gives up a member that was not ended. */
  async abort(): Promise<void> {
    await this.#member?.abort();
  }

  async #startMember(): Promise<CompressedStream> {
    // This is loaded on first use, so that a command that compresses nothing starts quickly.
    const { CompressedStream } = await import("./compressed-stream.js");
    this.#hasMembers = true;
    return new CompressedStream(this.#sink, this.#compression);
  }
}

/** Holds back a payload's first bytes, until they show whether it still needs compressing. */
class PayloadFile implements OutputFile {
  readonly #sink: Sink;
  readonly #compressed: CompressedFile;
  readonly #signature: Buffer;
  #start = Buffer.alloc(0);
  #destination: Sink | CompressedFile | undefined;

  constructor(sink: Sink, compressed: CompressedFile, signature: Buffer) {
    this.#sink = sink;
    this.#compressed = compressed;
    this.#signature = signature;
  }

  async write(bytes: Uint8Array): Promise<void> {
    if (this.#destination) return this.#destination.write(bytes);
    this.#start = Buffer.concat([this.#start, bytes]);
    if (this.#start.length < this.#signature.length) return undefined;
    const isCompressed = this.#signature.equals(this.#start.subarray(0, this.#signature.length));
    this.#destination = isCompressed ? this.#sink : this.#compressed;
    return this.#destination.write(this.#start);
  }

  /** A payload is never divided into members. */
  endMember(): Promise<void> {
    return Promise.resolve();
  }

  async end(): Promise<void> {
    if (this.#destination === this.#sink) return;
    if (!this.#destination) await this.#compressed.write(this.#start);
    await this.#compressed.end();
  }
}
