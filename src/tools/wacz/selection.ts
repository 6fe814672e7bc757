// Chooses the records of a WACZ that does not take all of its inputs, so that what it takes can still be replayed.
import { OriginalMatcher } from "../../cdx/original-matcher.js";
import type { Filter } from "../../filter/compile.js";
import { detachedString } from "../../message/bytes.js";
import type { TemporaryCopies } from "../../storage/node/slices.js";
import type { BaseRecord } from "../../warc/record.js";
import { ContinuationRecord } from "../../warc/record-types.js";
import { createWarc } from "../../write/node/create-warc.js";
import type { SourceOptions } from "../sources.js";
import { copiedArchive, type PackableArchive, recordsIn } from "./archives.js";
import { capturesOf, toMatchedCapture } from "./captures.js";

/** An archive, and the filter that chooses among its records. Without a filter, it is packed whole. */
export interface OfferedArchive {
  readonly archive: PackableArchive;
  readonly filter: Filter | undefined;
}

interface CaptureLocator {
  /** The position of its archive in the list. */
  readonly archive: number;
  readonly offset: number;
  readonly requestOffset: number | undefined;
  readonly isChosen: boolean;
}

interface FirstSegment {
  readonly archive: number;
  readonly offset: number;
}

/**
 * Returns the archives to pack. A filtered one becomes a copy with the records that match, and with those that any
 * chosen capture needs: a revisit's original, a request other than GET, and later segments.
 */
export async function selectRecords(
  offered: readonly OfferedArchive[],
  copies: TemporaryCopies,
  options: SourceOptions,
): Promise<PackableArchive[]> {
  const selection = new RecordSelection();
  await selection.choose(offered, options);
  const archives: PackableArchive[] = [];
  for (const [index, { archive, filter }] of offered.entries()) {
    if (!filter) {
      archives.push(archive);
      continue;
    }
    const { threads, limits, signal } = options;
    const reading = {
      threads,
      limits,
      signal,
      filter: (record: BaseRecord) => selection.includes(index, record),
    };
    const copy = await copies.add(archive.name, async (append) => {
      if (!selection.mayIncludeAny(index)) return;
      const writer = createWarc(new WritableStream({ write: append }), { compression: "gzip", threads });
      try {
        await writer.writeAll(recordsIn(archive.open(), reading));
        await writer.close();
      } catch (error) {
        await writer.abort({ discard: true });
        throw error;
      }
    });
    // A package needs an archive, even if nothing matches.
    const isLastChance = archives.length === 0 && index === offered.length - 1;
    if (copy.size > 0 || isLastChance) archives.push(copiedArchive(copy));
  }
  return archives;
}

class RecordSelection {
  /** For each archive, the offsets of the records to pack. */
  readonly #offsets: Set<number>[] = [];
  /** The first segment of each segmented record, by its id. */
  readonly #firstSegments = new Map<string, FirstSegment>();

  async choose(offered: readonly OfferedArchive[], options: SourceOptions): Promise<void> {
    const matcher = new OriginalMatcher<CaptureLocator>();
    try {
      for (const offer of offered) await this.#addArchive(offer, matcher, options);
      for (const { revisit, chain = [] } of matcher.matches()) {
        if (!revisit.isChosen) continue;
        for (const locator of chain) this.#include(locator);
      }
    } finally {
      matcher.close();
    }
  }

  mayIncludeAny(archive: number): boolean {
    return this.#offsets[archive]!.size > 0 || this.#firstSegments.size > 0;
  }

  includes(archive: number, record: BaseRecord): boolean {
    if (this.#offsets[archive]!.has(record.parts.filePosition.offset)) return true;
    const first =
      record instanceof ContinuationRecord && this.#firstSegments.get(record.segmentOriginId ?? "");
    return first ? this.#offsets[first.archive]!.has(first.offset) : false;
  }

  async #addArchive(
    { archive, filter }: OfferedArchive,
    matcher: OriginalMatcher<CaptureLocator>,
    { threads, limits, signal, strict, onWarning, onProgress }: SourceOptions,
  ): Promise<void> {
    const index = this.#offsets.length;
    const offsets = new Set<number>();
    this.#offsets.push(offsets);
    const noteRecord = (record: BaseRecord): boolean => {
      const { offset } = record.parts.filePosition;
      if (!filter || filter(record)) offsets.add(offset);
      if (record.segmentNumber === 1 && record.id)
        this.#firstSegments.set(detachedString(record.id), { archive: index, offset });
      // Every record is read, because one that does not match may be needed by one that does.
      return true;
    };
    // The quirks of a copy were reported while it was made, and those of a whole archive are when it is indexed.
    const reporting = filter && !archive.isCopy ? { strict, onWarning } : {};
    const records = recordsIn(archive.open(), {
      threads,
      limits,
      signal,
      onProgress,
      ...reporting,
      filter: noteRecord,
    });
    for await (const capture of capturesOf(records, archive.name, () => undefined)) {
      const { offset } = capture.entry;
      const locator = {
        archive: index,
        offset,
        requestOffset: capture.requestOffset,
        isChosen: offsets.has(offset),
      };
      if (locator.isChosen) this.#include(locator);
      const matched = toMatchedCapture(capture, locator);
      if (matched) matcher.add(matched);
    }
  }

  #include({ archive, offset, requestOffset }: CaptureLocator): void {
    this.#offsets[archive]!.add(offset);
    // Without its request, the answer to a POST would be replayed as the answer to a GET.
    if (requestOffset !== undefined) this.#offsets[archive]!.add(requestOffset);
  }
}
