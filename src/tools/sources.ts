// How the tools read a list of sources, and what they do when one of them fails.
import type { JobOptions } from "../jobs/cluster.js";
import { WarcError } from "../message/problem.js";
import { readWarc } from "../read/node/read.js";
import { listOf, type Sources, type WarcSource } from "../storage/node/open.js";
import type { WarcRecord } from "../warc/record-types.js";

/** The options with which a tool reads its sources. */
export interface SourceOptions extends Omit<JobOptions, "recordTypes" | "offset" | "length"> {
  /** Called when a source cannot be read, after which the tool goes on to the next. Without it, the error is thrown. */
  readonly onError?: ((error: WarcError) => void) | undefined;
}

/** Passes a source's failure to `onError`. It throws the error if there is no `onError`, or if no source caused it. */
export function reportSourceError(error: unknown, { onError }: SourceOptions): void {
  const isSourceError = error instanceof WarcError && error.code !== "unwritable";
  if (!onError || !isSourceError) throw error;
  onError(error);
}

/** Calls `visit` with each record of each source. */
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
          // If the visit failed because the record is damaged, the reader reports that when it moves on.
          if (await isSound(record)) throw error;
        }
      }
    } catch (error) {
      reportSourceError(error, options);
    }
  }
}

/** Reads a record to its end, and returns whether it is undamaged. The reader reports any damage when it moves on. */
export function isSound(record: WarcRecord): Promise<boolean> {
  return record.finish().then(
    () => true,
    () => false,
  );
}
