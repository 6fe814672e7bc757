// Goes through all the revisits of a collection, for the checks that `verify` and `dropFile` make.
import { referenceOf, type RevisitReference } from "../cdx/revisit-rules.js";
import { WarcError } from "../message/problem.js";
import { mapConcurrently } from "../runtime/concurrency.js";
import { lookupRowsOf } from "./candidates.js";
import { type Capture, EVERYTHING, REVISIT, splitArchiveName } from "./capture.js";
import type { Collection } from "./collection.js";
import { LookupTable } from "./lookup-table.js";
import { OriginalFinder } from "./revisits.js";

/** A revisit that cannot be replayed without its original. */
export interface SurveyedRevisit {
  readonly capture: Capture;
  readonly reference: RevisitReference;
  /** Why its record could not be read. The reference is then empty, and only the index's digest is known. */
  readonly failure?: WarcError;
}

const EMPTY_REFERENCE = { id: undefined, url: undefined, timestamp: undefined, isNotModified: false };

/** The name in the ledger of the file that has a record. */
export function fileNameOf({ file }: Pick<Capture, "file">): string {
  return splitArchiveName(file).name;
}

/** Makes one pass over the index, reads each revisit once, and finds originals in a time that does not grow. */
export class RevisitSurvey {
  readonly #collection: Collection;
  readonly #signal: AbortSignal | undefined;
  readonly #lookupTable: LookupTable;

  constructor(collection: Collection, signal: AbortSignal | undefined) {
    this.#collection = collection;
    this.#signal = signal;
    this.#lookupTable = new LookupTable((key) => lookupRowsOf(collection, key, true));
  }

  /** Yields the revisits that need an original, apart from those in some files. */
  async *revisits(skippedFiles: ReadonlySet<string>): AsyncIterable<SurveyedRevisit> {
    for await (const page of this.#collection.pages(EVERYTHING)) {
      this.#signal?.throwIfAborted();
      const captures = page.filter((row) => row.mime === REVISIT && !skippedFiles.has(fileNameOf(row)));
      for (const revisit of await mapConcurrently(captures, (capture) => this.#read(capture)))
        if (revisit) yield revisit;
    }
  }

  /** A finder that sees the collection as it would be without some files. */
  finderWithout(hiddenFiles: ReadonlySet<string>): OriginalFinder {
    return new OriginalFinder(this.#collection, {
      mayScanIndex: true,
      remembersMatches: true,
      lookupTable: this.#lookupTable,
      isFileHidden: (file) => hiddenFiles.has(fileNameOf({ file })),
    });
  }

  close(): void {
    this.#lookupTable.close();
  }

  async #read(capture: Capture): Promise<SurveyedRevisit | undefined> {
    try {
      const record = await this.#collection.record(capture);
      if (record.type !== "revisit") return undefined;
      const response = await record.http();
      // A redirect needs no body, so it is replayed without its original.
      if (response?.headers.has("Location")) return undefined;
      return { capture, reference: referenceOf(record) };
    } catch (error) {
      if (!(error instanceof WarcError)) throw error;
      return { capture, reference: EMPTY_REFERENCE, failure: error };
    }
  }
}
