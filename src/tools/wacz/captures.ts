// Lists the captures of an archive in a WACZ, each with its index entry, its request and its values for the revisit rules.
import {
  CaptureIndexer,
  type IndexRow,
  type IndexRecipe,
  pairedEntries,
  type RequestKey,
} from "../../cdx/capture-job.js";
import { withRequestKey } from "../../cdx/cdx-recipe.js";
import { type CdxEntry, isReplayable } from "../../cdx/entry.js";
import type { MatchedCapture } from "../../cdx/original-matcher.js";
import type { PairedResponse } from "../../cdx/pairing.js";
import {
  candidateTerms,
  comparableDigest,
  referenceOf,
  type RevisitReference,
  revisitTerms,
} from "../../cdx/revisit-rules.js";
import type { Damage } from "../../message/problem.js";
import { surt } from "../../url/surt.js";
import type { BaseRecord, TargetRecord } from "../../warc/record.js";
import { RevisitRecord } from "../../warc/record-types.js";
import { indexedBody } from "./request-body.js";

/** A response, resource or revisit. */
export interface ArchivedCapture {
  readonly entry: CdxEntry;
  readonly id: string | undefined;
  /** The index key of its URL, without a request's method and body. */
  readonly urlKey: string;
  /** The fraction of a second in its date, which the entry's timestamp leaves out. */
  readonly milliseconds: number;
  /** It is set if the capture is a revisit. */
  readonly reference: RevisitReference | undefined;
  /** The offset of its request, if that was not a GET. */
  readonly requestOffset?: number | undefined;
}

/** Yields the captures among an archive's records, in order. `onDamage` is called for each that cannot be indexed. */
export async function* capturesOf(
  records: AsyncIterable<BaseRecord>,
  filename: string,
  onDamage: (damage: Damage) => void,
): AsyncIterable<ArchivedCapture> {
  const recipe: IndexRecipe<ArchivedCapture> = {
    pairsRequests: true,
    describeBody: ({ method, contentType }, body) =>
      /^(?:POST|PUT)$/i.test(method) ? indexedBody(contentType, body) : undefined,
    selects: isReplayable,
    filenameOf: () => filename,
    convert: toCapture,
  };
  async function* rowBatches(): AsyncIterable<IndexRow<ArchivedCapture>[]> {
    const rows: IndexRow<ArchivedCapture>[] = [];
    const indexer = new CaptureIndexer(recipe, (row) => rows.push(row));
    for await (const record of records) {
      await indexer.visit(record);
      if (rows.length > 0) yield rows.splice(0);
    }
    await indexer.flush();
    yield rows;
  }
  for await (const pairs of pairedEntries(rowBatches(), { onDamage })) yield* pairs.map(withRequest);
}

/** Returns a capture's values for the revisit rules, or `undefined` if it is no revisit and cannot be an original. */
export function toMatchedCapture<Locator>(
  { entry, id, urlKey, reference }: ArchivedCapture,
  locator: Locator,
): MatchedCapture<Locator> | undefined {
  const { url, key, timestamp, status } = entry;
  const facts = { url, key, timestamp, status: status || undefined, digest: comparableDigest(entry.digest) };
  const terms = candidateTerms(facts, { id, urlKey, isRevisit: reference !== undefined });
  return terms && { terms, revisit: reference && revisitTerms(facts, reference, surt), locator };
}

function toCapture(entry: CdxEntry, record: TargetRecord): ArchivedCapture {
  return {
    entry,
    id: record.id,
    urlKey: entry.key,
    milliseconds: record.date?.getUTCMilliseconds() ?? 0,
    reference: record instanceof RevisitRecord ? referenceOf(record) : undefined,
  };
}

function withRequest({ response, request }: PairedResponse<ArchivedCapture, RequestKey>): ArchivedCapture {
  if (!request) return response;
  const entry = { ...withRequestKey(response.entry, request), requestBody: request.bodyText };
  return { ...response, entry, requestOffset: request.offset };
}
