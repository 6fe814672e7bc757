import { DiskSet } from "../storage/sqlite/disk-set.js";
import { readWarc } from "../read/node/read.js";
import { MIB } from "../message/bytes.js";
import type { WarcRecord } from "../warc/record-types.js";
import type { WarcWriter } from "../write/writer.js";
import type { Capture } from "./capture.js";
import type { Collection } from "./collection.js";
import { confirmedBy, originalOf } from "./revisits.js";

/** How far from its response a request is looked for. */
const NEAR = 4 * MIB;

/** The place of the request that a response is keyed by. The index does not have it, but it lies close by. */
async function requestOf(
  collection: Collection,
  capture: Capture,
  response: WarcRecord,
): Promise<Capture | undefined> {
  const [name, entry] = capture.file.split(/#(.*)/s);
  const path = collection.files.locate((await collection.files.get(name!))!);
  const links = "concurrentTo" in response ? response.concurrentTo : [];
  for (const reach of [NEAR >> 7, NEAR]) {
    const start = Math.max(0, capture.offset - reach);
    const length = capture.offset + capture.length + reach - start;
    let nearest: Capture | undefined;
    for await (const record of readWarc(path, {
      entry,
      offset: start,
      length,
      threads: 1,
      onDamage: () => undefined,
    })) {
      if (record.type !== "request" || record.url !== response.url) continue;
      await record.finish().catch(() => undefined);
      if (record.offset === undefined || record.length === undefined) continue;
      const place = { ...capture, offset: record.offset, length: record.length };
      if (links.includes(record.id!) || record.concurrentTo.includes(response.id!)) return place;
      const isAdjacent =
        place.offset === capture.offset + capture.length || place.offset + place.length === capture.offset;
      if (isAdjacent && record.concurrentTo.length === 0) nearest ??= place;
    }
    if (nearest) return nearest;
  }
  return undefined;
}

/** Copies captures with all that replaying them takes: the originals of revisits, later segments, and requests other than GET. */
export async function writeExcerpt(
  collection: Collection,
  captures: AsyncIterable<Capture>,
  writer: WarcWriter,
): Promise<void> {
  const written = new DiskSet();
  async function* recordsFor(capture: Capture): AsyncIterable<WarcRecord> {
    if (!written.add(`${capture.offset} ${capture.file}`)) return;
    const record = await collection.storedRecord(capture);
    const original = await (record.type === "revisit"
      ? originalOf(collection, capture, record)
      : confirmedBy(collection, capture));
    if (original) yield* recordsFor(original);
    const request = capture.requestHash !== undefined && (await requestOf(collection, capture, record));
    const later = record.segmentNumber === 1 ? await collection.segmentsOf(record) : [];
    yield record;
    for (const other of request ? [request, ...later] : later) yield await collection.storedRecord(other);
  }
  async function* all(): AsyncIterable<WarcRecord> {
    for await (const capture of captures) yield* recordsFor(capture);
  }
  await writer.writeAll(all()).finally(() => written.close());
}
