// Keeps track of the segments into which a writer has split records that were too large for one file.
import type { Problem } from "../message/problem.js";
import { ContinuationRecord, type WarcRecord } from "../warc/record-types.js";

/** One segment of a record. */
export interface Segment {
  /** The record id of the first segment, which identifies the set. */
  readonly origin: string;
  /** The segment's position in its set, counting from 1. */
  readonly number: number;
  /** The size of the segment's block. */
  readonly size: number;
  /** The size of all the segments' blocks together. Only the last segment states it. */
  readonly total: number | undefined;
  readonly file: string;
  readonly offset: number;
}

/** The segments of one record that have been seen so far. */
interface PartialSet<T> {
  readonly segments: T[];
  size: number;
  total: number | undefined;
}

/** Describes a record as a segment, or returns `undefined` if it is not one. */
export function segmentOf(record: WarcRecord): Segment | undefined {
  const number = record.segmentNumber;
  if (number === undefined) return undefined;
  const isContinuation = record instanceof ContinuationRecord;
  const origin = isContinuation ? record.segmentOriginId : record.id;
  if (origin === undefined) return undefined;
  const total = isContinuation ? record.segmentTotalLength : undefined;
  return { origin, number, total, size: record.contentLength, ...record.parts.filePosition };
}

/** Collects segments into sets. They may come in any order and from any file. */
export class SegmentSets<T extends Segment> {
  readonly #setsByOrigin = new Map<string, PartialSet<T>>();

  /** Adds a segment. If that completes its set, it returns the set's segments in order. */
  add(segment: T): T[] | undefined {
    const set = this.#setsByOrigin.get(segment.origin) ?? { segments: [], size: 0, total: undefined };
    this.#setsByOrigin.set(segment.origin, set);
    set.segments.push(segment);
    set.size += segment.size;
    set.total ??= segment.total;
    if (set.size !== set.total) return undefined;
    set.segments.sort(byNumber);
    if (numberingFault(set.segments) !== undefined) return undefined;
    this.#setsByOrigin.delete(segment.origin);
    return set.segments;
  }

  /** Yields each set that is still incomplete, with a problem that says why. */
  *incomplete(): Iterable<{ segments: T[]; problem: Problem }> {
    for (const [origin, set] of this.#setsByOrigin) {
      const segments = set.segments.sort(byNumber);
      const { file, offset } = segments[0]!;
      const detail = `the record ${origin} is incomplete: ${numberingFault(segments) ?? sizeFault(set)}`;
      yield { segments, problem: { code: "incomplete-segments", file, offset, detail } };
    }
  }
}

function byNumber(a: Segment, b: Segment): number {
  return a.number - b.number;
}

/** Says where some sorted segments first depart from the numbers 1, 2, 3 and so on, if they do. */
function numberingFault(segments: readonly Segment[]): string | undefined {
  for (const [index, { number }] of segments.entries()) {
    const expected = index + 1;
    if (number > expected) return `segment ${expected} is missing`;
    if (number < expected) return `segment ${index} is repeated`;
  }
  return undefined;
}

function sizeFault({ size, total }: PartialSet<Segment>): string {
  if (total === undefined) return "its last segment is missing";
  return `its segments hold ${size} bytes, not the ${total} stated`;
}
