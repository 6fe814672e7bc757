// Copies some of a collection's captures into a new archive that can be replayed on its own.
import { KIB, MIB } from "../message/bytes.js";
import { readWarc } from "../read/node/read.js";
import { DiskSet } from "../storage/sqlite/disk-set.js";
import type { WarcRecord } from "../warc/record-types.js";
import type { WarcWriter } from "../write/writer.js";
import type { Capture } from "./capture.js";
import type { Collection } from "./collection.js";
import type { CollectionView } from "./view.js";
import { linksOf } from "../cdx/capture-job.js";
import { areLinked } from "../cdx/pairing.js";
import type { TargetRecord } from "../warc/record.js";

type RecordSpan = Pick<Capture, "file" | "offset" | "length">;

/** How far on each side of a response its request is searched for. The short distance is tried first. */
const SEARCH_DISTANCES = [32 * KIB, 4 * MIB];

function areAdjacent(a: RecordSpan, b: RecordSpan): boolean {
  return a.offset === b.offset + b.length || b.offset === a.offset + a.length;
}

/**
 * Finds the request that belongs to a response. Requests are not in the index, but they are stored near their
 * responses. A request that `WARC-Concurrent-To` links to the response is preferred to an unlinked one next to it.
 */
async function findRequest(
  collection: Collection,
  capture: Capture,
  response: WarcRecord,
): Promise<RecordSpan | undefined> {
  const { path, entry } = await collection.archiveOf(capture);
  const responseLinks = linksOf(response as TargetRecord);
  for (const distance of SEARCH_DISTANCES) {
    const offset = Math.max(0, capture.offset - distance);
    const length = capture.offset + capture.length + distance - offset;
    const records = readWarc(path, { entry, offset, length, threads: 1, onDamage: () => undefined });
    let adjacent: RecordSpan | undefined;
    for await (const record of records) {
      if (record.type !== "request" || record.url !== response.url) continue;
      await record.finish().catch(() => undefined);
      if (record.offset === undefined || record.length === undefined) continue;
      const location = { file: capture.file, offset: record.offset, length: record.length };
      if (areLinked(responseLinks, linksOf(record))) return location;
      if (record.concurrentTo.length === 0 && areAdjacent(location, capture)) adjacent ??= location;
    }
    if (adjacent) return adjacent;
  }
  return undefined;
}

/**
 * Writes each capture once, with the records that are needed to replay it: a revisit's original and the revisits that
 * lead to it, later segments, and the request if its method is not GET. An original that `view` hides is left out.
 */
export async function writeExcerpt(
  collection: Collection,
  view: CollectionView,
  captures: AsyncIterable<Capture>,
  writer: WarcWriter,
): Promise<void> {
  const written = new DiskSet();

  async function* recordsFor(capture: Capture): AsyncIterable<WarcRecord> {
    const isNew = written.add(`${capture.offset} ${capture.file}`);
    if (!isNew) return;
    const record = await collection.storedRecord(capture);
    const needed =
      record.type === "revisit" ? await view.chainOf(capture, record) : [await view.confirmedBy(capture)];
    for (const other of needed) if (other) yield* recordsFor(other);

    const isGet = capture.requestHash === undefined;
    const request = isGet ? undefined : await findRequest(collection, capture, record);
    const laterSegments = record.segmentNumber === 1 ? await collection.segmentsOf(record) : [];
    yield record;
    if (request) yield await collection.storedRecord(request);
    for (const segment of laterSegments) yield await collection.storedRecord(segment);
  }

  async function* allRecords(): AsyncIterable<WarcRecord> {
    for await (const capture of captures) yield* recordsFor(capture);
  }

  try {
    await writer.writeAll(allRecords());
  } finally {
    written.close();
  }
}
