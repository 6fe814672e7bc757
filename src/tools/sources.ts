import { REACH } from "../storage/input.js";
import { listOf, type Sources, type WarcSource } from "../storage/node/open.js";
import { isRegularFile, OutputRefused } from "../storage/node/output-path.js";
import { readWarc } from "../read/node/read.js";
import { isS3Url } from "../storage/s3/address.js";
import type { JobOptions } from "../jobs/cluster.js";
import { WarcError } from "../message/problem.js";
import type { WarcRecord } from "../warc/record-types.js";
import { createGuarded, type WarcTarget } from "../write/node/create-warc.js";
import type { WriteOptions } from "../write/options.js";
import type { WarcWriter } from "../write/writer.js";

/** How a tool reads its sources. */
export interface SourceOptions extends Omit<JobOptions, "recordTypes" | "offset" | "length"> {
  /** Told of a source that cannot be read, after which the others still are. Without it, that throws. */
  readonly onError?: ((error: WarcError) => void) | undefined;
}

/** Hands a source's failure to `onError` if there is one, and throws anything else. */
export function passOn(error: unknown, { onError }: SourceOptions): void {
  if (!onError || !(error instanceof WarcError) || error.code === "unwritable") throw error;
  onError(error);
}

/** Calls `visit` with each record of each source. A record that proves damaged while it is visited is left to the reader. */
export async function eachRecord(
  sources: Sources,
  options: SourceOptions,
  visit: (record: WarcRecord, source: WarcSource) => void | Promise<void>,
): Promise<void> {
  for (const source of listOf(sources)) {
    try {
      for await (const record of readWarc(source, options)) {
        try {
          await visit(record, source);
        } catch (error) {
          if (await isSound(record)) throw error;
        }
      }
    } catch (error) {
      passOn(error, options);
    }
  }
}

/** Reads a record to its end. If it is damaged there, its reader reports that when it moves on. */
export function isSound(record: WarcRecord): Promise<boolean> {
  return record.finish().then(
    () => true,
    () => false,
  );
}

/** Hands records to a writer without waiting for each, so that they are compressed side by side. */
export class RecordOutput {
  readonly writer: WarcWriter;
  records = 0;
  /** Some of the input was lost. */
  lossy = false;
  readonly #failures: unknown[] = [];

  constructor(writer: WarcWriter) {
    this.writer = writer;
  }

  async put(record: Parameters<WarcWriter["write"]>[0]): Promise<void> {
    const written = this.writer.write(record);
    // A body that streams needs its reader to stay put, and may yet prove damaged.
    const streams =
      "finish" in record
        ? record.length === undefined && record.contentLength > REACH
        : !(record.body instanceof Uint8Array);
    if (streams) await written;
    written.then(
      () => this.records++,
      (error: unknown) => this.#failures.push(error),
    );
    await this.writer.ready;
    this.check();
  }

  check(): void {
    if (this.#failures.length > 0) throw new OutputFailed(this.#failures[0]);
  }
}

/** Carries a writer's failure past the handlers for a source's. */
class OutputFailed extends Error {
  constructor(cause: unknown) {
    super("the output failed", { cause });
  }
}

export interface Produced {
  /** How many records were written. */
  readonly records: number;
  readonly files: readonly string[];
}

/** Makes a tool's output. If the work fails, or no source could be read, no partial file is left. */
export async function produce(
  target: WarcTarget,
  inputs: readonly WarcSource[],
  options: WriteOptions & SourceOptions,
  work: (outlet: RecordOutput, reading: SourceOptions) => Promise<void>,
): Promise<Produced> {
  const writer = createGuarded(target, options, inputs);
  const replaces =
    typeof target === "string" &&
    options.maxFileSize === undefined &&
    (isS3Url(target) ? options.overwrite : isRegularFile(target));
  const outlet = new RecordOutput(writer);
  let failures = 0;
  const { onError } = options;
  const noteError = (error: WarcError): void => {
    failures++;
    onError!(error);
  };
  try {
    await work(outlet, { ...options, onError: onError && noteError });
    await writer.idle;
    outlet.check();
    // An incomplete result does not replace an earlier file, and an empty one is no result.
    if ((failures > 0 && replaces) || (outlet.records === 0 && (failures > 0 || outlet.lossy))) {
      await writer.abort({ discard: true });
      return { records: 0, files: [] };
    }
    await writer.close();
    return { records: outlet.records, files: writer.files };
  } catch (error) {
    await writer.abort({ discard: true });
    const failure = error instanceof OutputFailed ? error.cause : error;
    // That an object exists shows only at the first write.
    throw (failure as Error).cause instanceof OutputRefused ? (failure as Error).cause : failure;
  }
}
