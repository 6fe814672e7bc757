// How the tools write a new archive, and when they keep it.
import { WarcsmithError } from "../message/error.js";
import type { Damage, WarcError } from "../message/problem.js";
import { MAX_LOOKAHEAD } from "../storage/input.js";
import type { WarcSource } from "../storage/node/open.js";
import { OutputRefused } from "../storage/node/output-path.js";
import type { BaseRecord } from "../warc/record.js";
import type { NewRecord } from "../write/new-record.js";
import { createWarcProtectingInputs, pathOf, type WarcTarget } from "../write/node/create-warc.js";
import type { WriteOptions } from "../write/options.js";
import type { WarcWriter } from "../write/writer.js";
import { LostInputs } from "./output/lost-inputs.js";
import type { SourceOptions } from "./sources.js";
import { stageParts } from "./staged-parts.js";

/** What a tool wrote. */
export interface Produced {
  /** How many records were written. */
  readonly records: number;
  /** The paths of the files that were written. It is empty if a source could not be read, or all was damaged. */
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
 * it fails, a source cannot be read, or damage leaves nothing, then no file is made or replaced. `inputs` are protected
 * from being overwritten.
 */
export async function writeArchive(
  target: WarcTarget,
  inputs: readonly WarcSource[],
  options: WriteOptions & SourceOptions,
  work: (output: RecordOutput, reading: SourceOptions) => Promise<void>,
): Promise<Produced> {
  const isFile = typeof target === "string" || target instanceof URL;
  const isSplit = isFile && options.maxFileSize !== undefined;
  const parts = isSplit ? await stageParts(pathOf(target), inputs, options) : undefined;
  const writer = createWarcProtectingInputs(target, options, inputs, parts);
  const output = new RecordOutput(writer);
  const emptyInputs = new LostInputs();
  const onWarning = emptyInputs.watchWarnings(isFile && options.overwrite, options.onWarning);
  const losses = new InputLosses({ ...options, onWarning });
  const discard = async (): Promise<void> => {
    await writer.abort({ discard: true });
    await parts?.discard();
  };
  try {
    await work(output, losses.reading);
    await output.drain();
    output.throwIfFailed();
    if (losses.spoil(output.records)) {
      await discard();
      return { records: 0, files: [] };
    }
    if (output.records === 0) emptyInputs.noteEmptyResult(inputs.length);
    emptyInputs.throwIfAny();
    await writer.close();
    await parts?.publish();
    return { records: output.records, files: writer.files };
  } catch (error) {
    await discard();
    throw unwrap(error);
  }
}

/** Notes what a tool's sources lacked. */
class InputLosses {
  /** The options to read with. They also report to the caller's own listeners. */
  readonly reading: SourceOptions;
  #hasSourceFailed = false;
  #hasDamage = false;
  /** Whether some source had sound bytes before its damage. */
  #hasSoundStart = false;

  constructor(options: SourceOptions) {
    const onError = (error: WarcError): void => {
      this.#hasSourceFailed = true;
      options.onError!(error);
    };
    const onDamage = (damage: Damage): void => {
      this.#hasDamage = true;
      this.#hasSoundStart ||= damage.offset > 0;
      options.onDamage!(damage);
    };
    this.reading = {
      ...options,
      onError: options.onError && onError,
      onDamage: options.onDamage && onDamage,
    };
  }

  /** Whether an output of this many records would be a false result. */
  spoil(recordCount: number): boolean {
    if (this.#hasSourceFailed) return true;
    const mayHaveMatchedNothing =
      this.#hasSoundStart && (this.reading.filter ?? this.reading.types) !== undefined;
    return recordCount === 0 && this.#hasDamage && !mayHaveMatchedNothing;
  }
}

function unwrap(error: unknown): unknown {
  const failure = error instanceof OutputFailed ? error.cause : error;
  // S3 reports an existing object on the first write, so unwrap that error too.
  return failure instanceof Error && failure.cause instanceof OutputRefused ? failure.cause : failure;
}
