import type { Problem } from "../message/problem.js";
import { ContinuationRecord, type WarcRecord } from "../warc/record-types.js";

/** One segment of a record that was too large for one file. */
export interface Segment {
  /** The first segment's id. */
  readonly origin: string;
  readonly number: number;
  readonly size: number;
  /** The size of all the segments' blocks, which only the last one states. */
  readonly total: number | undefined;
  readonly file: string;
  readonly offset: number;
}

export function segmentOf(record: WarcRecord): Segment | undefined {
  const number = record.segmentNumber;
  if (number === undefined) return undefined;
  const continues = record instanceof ContinuationRecord;
  const origin = continues ? record.segmentOriginId : record.id;
  const total = continues ? record.segmentTotalLength : undefined;
  return origin === undefined
    ? undefined
    : { origin, number, total, size: record.contentLength, ...record.parts.place };
}

/** Gathers segments, which may come in any order and from any file. */
export class SegmentSets<T extends Segment> {
  readonly #sets = new Map<string, { readonly segments: T[]; size: number; total: number | undefined }>();

  /** Returns a record's segments in order, when this was the last one missing. */
  add(segment: T): T[] | undefined {
    const set = this.#sets.get(segment.origin) ?? { segments: [], size: 0, total: undefined };
    this.#sets.set(segment.origin, set);
    set.segments.push(segment);
    set.size += segment.size;
    set.total ??= segment.total;
    if (set.size !== set.total || !inOrder(set.segments).every(({ number }, i) => number === i + 1))
      return undefined;
    this.#sets.delete(segment.origin);
    return set.segments;
  }

  /** The sets that never became complete, each with what is wrong. */
  *incomplete(): Iterable<{ segments: T[]; problem: Problem }> {
    for (const [origin, { segments, size, total }] of this.#sets) {
      const gap = inOrder(segments).findIndex(({ number }, i) => number !== i + 1);
      let cause =
        total === undefined
          ? "its last segment is missing"
          : `its segments hold ${size} bytes, not the ${total} stated`;
      if (gap >= 0)
        cause = segments[gap]!.number > gap ? `segment ${gap + 1} is missing` : `segment ${gap} is repeated`;
      const { file, offset } = segments[0]!;
      yield {
        segments,
        problem: {
          code: "incomplete-segments",
          file,
          offset,
          detail: `the record ${origin} is incomplete: ${cause}`,
        },
      };
    }
  }
}

function inOrder<T extends Segment>(segments: T[]): T[] {
  return segments.sort((a, b) => a.number - b.number);
}
