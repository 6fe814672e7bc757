import { listOf, type Sources } from "../io/node/host.js";
import { ScratchFile } from "../io/node/scratch-file.js";
import { WarcError } from "../message/problem.js";
import type { BaseRecord } from "../warc/record.js";
import { looseRecord, type WarcRecord } from "../warc/record-types.js";
import type { WarcTarget } from "../write/node/create-warc.js";
import type { WriteOptions } from "../write/options.js";
import { scratchBlock } from "../write/spool.js";
import { joinedBlock } from "./joined.js";
import { ArcUpgrader, bodyOf, restated } from "./rewrite.js";
import { type Segment, segmentOf, SegmentSets } from "./segments.js";
import { eachRecord, type Outlet, passOn, produce, type Produced, type SourceOptions } from "./sources.js";

export interface ConvertOptions extends SourceOptions, WriteOptions {
  /** Makes one record of each complete set of segments, from whichever sources they come. */
  readonly joinSegments?: boolean | undefined;
}

/**
 * Copies the records of some archives into a new one, or with `maxFileSize` into several. WARC records stay the same
 * byte for byte, and ARC records become valid WARC. With `filter`, this is what `warcsmith filter` does.
 */
export function convertWarc(
  sources: Sources,
  target: WarcTarget,
  options: ConvertOptions = {},
): Promise<Produced> {
  return produce(target, listOf(sources), options, async (outlet, reading) => {
    const arc = new ArcUpgrader();
    const joiner = options.joinSegments ? new Joiner(outlet) : undefined;
    try {
      await eachRecord(sources, reading, (record) => {
        const segment = segmentOf(record);
        if (segment && joiner) return joiner.add(record, segment);
        const tooLarge = !segment && record.contentLength > (options.segmentSize ?? Infinity);
        return outlet.put(tooLarge ? { ...restated(record), body: bodyOf(record) } : arc.upgrade(record));
      });
      await joiner?.finish(options);
    } finally {
      await outlet.writer.idle;
      joiner?.close();
    }
  });
}

/** Keeps segments on disk until the rest of their record turns up. */
class Joiner {
  readonly #outlet: Outlet;
  readonly #sets = new SegmentSets<Segment & { readonly record: BaseRecord }>();
  #file: ScratchFile | undefined;

  constructor(outlet: Outlet) {
    this.#outlet = outlet;
  }

  async add(record: WarcRecord, segment: Segment): Promise<void> {
    const file = (this.#file ??= new ScratchFile());
    const { head, context, place } = record.parts;
    const start = file.size;
    for await (const chunk of record.block) file.append(chunk);
    const kept = looseRecord(head, scratchBlock(file, start, segment.size), context, place);
    const segments = this.#sets.add({ ...segment, record: kept });
    if (!segments) return;
    const whole = await joinedBlock(segments.map((one) => one.record.parts.block));
    const joined = restated(segments[0]!.record, /^WARC-Segment-/i);
    await this.#outlet.put({ ...joined, truncated: truncation(segments), body: whole.chunks(0) });
  }

  /** Segments that could not be joined are copied as they are, and reported. */
  async finish(options: SourceOptions): Promise<void> {
    for (const { segments, problem } of this.#sets.incomplete()) {
      passOn(new WarcError({ ...problem, detail: `${problem.detail}, so it was not joined` }), options);
      for (const { record } of segments) await this.#outlet.put(record);
    }
  }

  close(): void {
    this.#file?.close();
  }
}

/** The last segment is the one that says whether the whole was cut short. */
function truncation(segments: readonly { readonly record: BaseRecord }[]): string | undefined {
  return segments[0]!.record.truncated === undefined ? segments.at(-1)!.record.truncated : undefined;
}
