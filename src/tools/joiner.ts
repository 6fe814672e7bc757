import { ScratchFile } from "../storage/node/scratch-file.js";
import type { Problem } from "../message/problem.js";
import type { BaseRecord } from "../warc/record.js";
import { looseRecord } from "../warc/record-types.js";
import { scratchBlock } from "../write/spool.js";
import { joinedBlock } from "./joined.js";
import { type Segment, SegmentSets } from "./segments.js";

/** A record put together from its segments. */
export interface Joined {
  /** The first segment's header, with the whole block. */
  readonly whole: BaseRecord;
  readonly segments: readonly BaseRecord[];
}

/** Keeps segments on disk until the rest of their record turns up. They stay readable until `close`. */
export class Joiner {
  readonly #sets = new SegmentSets<Segment & { readonly record: BaseRecord }>();
  #file: ScratchFile | undefined;

  async add(record: BaseRecord, segment: Segment): Promise<Joined | undefined> {
    const file = (this.#file ??= new ScratchFile());
    const { head, context, place } = record.parts;
    const start = file.size;
    for await (const chunk of record.block) file.append(chunk);
    const kept = looseRecord(head, scratchBlock(file, start, segment.size), context, place);
    const segments = this.#sets.add({ ...segment, record: kept })?.map((one) => one.record);
    if (!segments) return undefined;
    const first = segments[0]!.parts;
    const block = await joinedBlock(segments.map((one) => one.parts.block));
    return { segments, whole: looseRecord(first.head, block, context, first.place) };
  }

  *incomplete(): Iterable<{ segments: BaseRecord[]; problem: Problem }> {
    for (const { segments, problem } of this.#sets.incomplete())
      yield { problem, segments: segments.map((one) => one.record) };
  }

  close(): void {
    this.#file?.close();
  }
}
