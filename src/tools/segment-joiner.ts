// Joins segments as a tool reads through its sources.
import type { Problem } from "../message/problem.js";
import { ScratchFile } from "../storage/node/scratch-file.js";
import type { BaseRecord } from "../warc/record.js";
import { detachedRecord } from "../warc/record-types.js";
import { scratchBlock } from "../write/spool.js";
import { concatenateBlocks } from "./joined-record.js";
import { type Segment, SegmentSets } from "./segments.js";

/** A record that was put together from its segments. */
export interface JoinedRecord {
  /** Has the first segment's header, and the blocks of all segments. */
  readonly record: BaseRecord;
  readonly segments: readonly BaseRecord[];
}

interface CopiedSegment extends Segment {
  /** The segment's record, with its block in the temporary file. */
  readonly copy: BaseRecord;
}

/** Keeps segments in a temporary file until their set is complete. Its records can be read until `close` is called. */
export class SegmentJoiner {
  readonly #sets = new SegmentSets<CopiedSegment>();
  #file: ScratchFile | undefined;

  /** Adds a segment. If that completes its set, it returns the joined record. */
  async add(record: BaseRecord, segment: Segment): Promise<JoinedRecord | undefined> {
    const completeSet = this.#sets.add({ ...segment, copy: await this.#copy(record) });
    if (!completeSet) return undefined;
    const segments = completeSet.map(({ copy }) => copy);
    const { head, filePosition } = segments[0]!.parts;
    const block = await concatenateBlocks(segments.map(({ parts }) => parts.block));
    return { segments, record: detachedRecord(head, block, record.parts.context, filePosition) };
  }

  /** Yields each set that is still incomplete, with a problem that says why. */
  *incomplete(): Iterable<{ segments: BaseRecord[]; problem: Problem }> {
    for (const { segments, problem } of this.#sets.incomplete())
      yield { problem, segments: segments.map(({ copy }) => copy) };
  }

  /** Removes the temporary file. */
  close(): void {
    this.#file?.close();
  }

  async #copy(record: BaseRecord): Promise<BaseRecord> {
    this.#file ??= new ScratchFile();
    const start = this.#file.size;
    for await (const chunk of record.block) this.#file.append(chunk);
    const { head, context, filePosition } = record.parts;
    return detachedRecord(head, scratchBlock(this.#file, start, record.contentLength), context, filePosition);
  }
}
