// How the tools write a new archive, and when they keep it.
import { WarcsmithError } from "../message/error.js";
import type { WarcError } from "../message/problem.js";
import { MAX_LOOKAHEAD } from "../storage/input.js";
import type { WarcSource } from "../storage/node/open.js";
import { isRegularFile, OutputRefused } from "../storage/node/output-path.js";
import { isS3Url } from "../storage/s3/address.js";
import type { BaseRecord } from "../warc/record.js";
import type { NewRecord } from "../write/new-record.js";
import { createWarcProtectingInputs, type WarcTarget } from "../write/node/create-warc.js";
import type { WriteOptions } from "../write/options.js";
import type { WarcWriter } from "../write/writer.js";
import type { SourceOptions } from "./sources.js";

/** What a tool wrote. */
export interface Produced {
  /** How many records were written. */
  readonly records: number;
  /** The paths of the files that were written. */
  readonly files: readonly string[];
}

/** Wraps a writer's error, so that the handlers for a source's errors do not take it for one of those. */
class OutputFailed extends WarcsmithError {
  constructor(cause: unknown) {
    super("io-failed", "the output failed", { cause });
  }
}

/** Queues records for a writer without waiting for each, so that several are compressed at the same time. */
export class RecordOutput {
  /** How many records have been written so far. */
  records = 0;
  /** The tool sets this if part of the input was lost. */
  hasLostInput = false;
  readonly #writer: WarcWriter;
  #failure: OutputFailed | undefined;

  constructor(writer: WarcWriter) {
    this.#writer = writer;
  }

  /** Queues a record, and waits until the writer has room for another. */
  async write(record: BaseRecord | NewRecord): Promise<void> {
    const written = this.#writer.write(record);
    // The reader must not move on while the writer streams a body from it, and that body may still prove damaged.
    if (isStreamed(record)) await written;
    written.then(
      () => {
        this.records++;
      },
      (error: unknown) => {
        this.#failure ??= new OutputFailed(error);
      },
    );
    await this.#writer.ready;
    this.throwIfFailed();
  }

  /** Waits until the writer has finished with every queued record. */
  async drain(): Promise<void> {
    await this.#writer.idle;
  }

  throwIfFailed(): void {
    if (this.#failure) throw this.#failure;
  }
}

/** Whether the writer will read a record's body as a stream, because the body is not in memory. */
function isStreamed(record: BaseRecord | NewRecord): boolean {
  if ("finish" in record) return record.length === undefined && record.contentLength > MAX_LOOKAHEAD;
  return !(record.body instanceof Uint8Array);
}

/**
 * Opens a tool's output, lets `work` fill it, and closes it. `work` has to read with the options that it is given. If
 * it fails, or no source could be read, no partial file is left. `inputs` are protected from being overwritten.
 */
export async function writeArchive(
  target: WarcTarget,
  inputs: readonly WarcSource[],
  options: WriteOptions & SourceOptions,
  work: (output: RecordOutput, reading: SourceOptions) => Promise<void>,
): Promise<Produced> {
  const writer = createWarcProtectingInputs(target, options, inputs);
  const output = new RecordOutput(writer);
  const replacesFile = mayReplaceFile(target, options);
  let hasSourceFailed = false;
  const onError = (error: WarcError): void => {
    hasSourceFailed = true;
    options.onError!(error);
  };
  try {
    await work(output, { ...options, onError: options.onError && onError });
    await output.drain();
    output.throwIfFailed();
    const wouldReplaceWithLess = hasSourceFailed && replacesFile;
    const isEverythingLost = output.records === 0 && (hasSourceFailed || output.hasLostInput);
    if (wouldReplaceWithLess || isEverythingLost) {
      await writer.abort({ discard: true });
      return { records: 0, files: [] };
    }
    await writer.close();
    return { records: output.records, files: writer.files };
  } catch (error) {
    await writer.abort({ discard: true });
    throw unwrap(error);
  }
}

function mayReplaceFile(target: WarcTarget, { maxFileSize, overwrite = false }: WriteOptions): boolean {
  if (typeof target !== "string" || maxFileSize !== undefined) return false;
  return isS3Url(target) ? overwrite : isRegularFile(target);
}

function unwrap(error: unknown): unknown {
  const failure = error instanceof OutputFailed ? error.cause : error;
  // S3 reports an existing object on the first write, so unwrap that error too.
  return failure instanceof Error && failure.cause instanceof OutputRefused ? failure.cause : failure;
}
