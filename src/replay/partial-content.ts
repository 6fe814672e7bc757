// Reassembles a file that was captured as 206 Partial Content responses, as audio and video often are.
import type { Capture } from "../store/capture.js";
import { MAX_FOR_HEADERS } from "../store/collection.js";
import type { CollectionView } from "../store/view.js";
import { ViewCache } from "./view-cache.js";
import { type Entity, payloadOf, sizeOf, sliceChunks } from "./entity.js";
import { type Memento, openMemento } from "./lookup/memento.js";
import { nearestCaptures } from "./lookup/nearest.js";

/** How many captures of the file's URL are examined. */
const MAX_EXAMINED = 2000;

/** The bytes of a file that one capture holds. `end` is exclusive. */
interface CapturedRange {
  readonly start: number;
  readonly end: number;
  readonly capture: Capture;
}

/** The ranges of the files that have been assembled, by the location of the capture that replay chose. */
const collectedRanges = new ViewCache<CapturedRange[]>(50_000);

function contentRangeOf({ headers }: Memento): { start: number; end: number; size: number } | undefined {
  const match = /^bytes (\d+)-(\d+)\/(\d+)$/i.exec(headers?.first("Content-Range") ?? "");
  if (!match) return undefined;
  const [, first, last, size] = match;
  return { start: Number(first), end: Number(last) + 1, size: Number(size) };
}

function contains({ start, end }: CapturedRange, offset: number): boolean {
  return start <= offset && offset < end;
}

function firstMissingByte(ranges: readonly CapturedRange[], from: number): number {
  let offset = from;
  for (const range of ranges.toSorted((a, b) => a.start - b.start)) {
    if (contains(range, offset)) offset = range.end;
  }
  return offset;
}

/** Collects the ranges that are closest in time to `first` and have its total size and ETag, until the file is whole. */
async function collectRanges(view: CollectionView, first: Memento, size: number): Promise<CapturedRange[]> {
  const etag = first.headers?.first("ETag");
  const ranges: CapturedRange[] = [];
  let examined = 0;
  for await (const capture of nearestCaptures(view, first.capture.key, first.capture.timestamp)) {
    const memento = capture.status === 206 ? await openMemento(view, capture, MAX_FOR_HEADERS) : undefined;
    const stated = memento && contentRangeOf(memento);
    if (memento && stated?.size === size && memento.headers?.first("ETag") === etag) {
      // A media player often disconnects before the end of the range that it asked for.
      const storedSize =
        memento.payloadResponse?.payloadView().size ?? (await sizeOf(await payloadOf(memento)));
      ranges.push({ start: stated.start, end: Math.min(stated.end, stated.start + storedSize), capture });
    }
    examined++;
    if (examined >= MAX_EXAMINED || firstMissingByte(ranges, 0) === size) break;
  }
  return ranges;
}

/** The file that a 206 response is a part of. `undefined` if the response does not state the file's size. */
export async function assembleRanges(view: CollectionView, first: Memento): Promise<Entity | undefined> {
  const size = contentRangeOf(first)?.size;
  if (size === undefined) return undefined;
  const key = `${await view.version()} ${first.capture.offset} ${first.capture.file}`;
  const known = collectedRanges.get(view, key);
  const ranges = known ?? (await collectRanges(view, first, size));
  if (!known) collectedRanges.set(view, key, ranges, ranges.length + 1);
  return {
    size,
    capturedUntil: (from) => firstMissingByte(ranges, from),
    async *chunks(from, until = size) {
      let offset = from;
      while (offset < until) {
        const range = ranges.find((candidate) => contains(candidate, offset));
        if (!range) return;
        const payload = await payloadOf((await openMemento(view, range.capture))!);
        yield* sliceChunks(payload, offset - range.start, Math.min(range.end, until) - range.start);
        offset = range.end;
      }
    },
  };
}
