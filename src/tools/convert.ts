import { listOf, type Sources } from "../storage/node/open.js";

import { type Problem, WarcError } from "../message/problem.js";
import type { BaseRecord } from "../warc/record.js";
import type { WarcRecord } from "../warc/record-types.js";
import type { WarcTarget } from "../write/node/create-warc.js";
import type { WriteOptions } from "../write/options.js";
import { Joiner } from "./joiner.js";
import { ArcUpgrader, bodyOf, canRestate, restated } from "./rewrite.js";
import { type Segment, segmentOf } from "./segments.js";
import { eachRecord, passOn, produce, type Produced, type SourceOptions } from "./sources.js";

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
    const joiner = new Joiner();
    const join = async (record: WarcRecord, segment: Segment): Promise<void> => {
      const joined = await joiner.add(record, segment);
      if (!joined) return;
      const { whole, segments } = joined;
      if (!canRestate(whole))
        return copy(segments, {
          ...whole.parts.place,
          code: "invalid-field",
          detail: "the first segment has an invalid field",
        });
      // The last segment is the one that says whether the whole was cut short.
      const truncated = whole.truncated === undefined ? segments.at(-1)!.truncated : undefined;
      await outlet.put({ ...restated(whole, /^WARC-Segment-/i), truncated, body: whole.block });
    };
    const copy = async (segments: readonly BaseRecord[], problem: Problem): Promise<void> => {
      passOn(new WarcError({ ...problem, detail: `${problem.detail}, so it was not joined` }), options);
      for (const record of segments) await outlet.put(record);
    };
    try {
      await eachRecord(sources, reading, (record) => {
        const segment = segmentOf(record);
        if (segment && options.joinSegments) return join(record, segment);
        const tooLarge =
          !segment && record.contentLength > (options.segmentSize ?? Infinity) && canRestate(record);
        return outlet.put(tooLarge ? { ...restated(record), body: bodyOf(record) } : arc.upgrade(record));
      });
      for (const { segments, problem } of joiner.incomplete()) await copy(segments, problem);
    } finally {
      await outlet.writer.idle;
      joiner.close();
    }
  });
}
