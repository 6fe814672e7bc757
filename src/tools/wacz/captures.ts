// Lists the captures of an archive in a WACZ, each with its index entry, its request and its values for the revisit rules.
import {
  CaptureIndexer,
  type IndexRow,
  linksOf,
  type RequestKey,
  requestKeyOf,
} from "../../cdx/capture-job.js";
import { withRequestKey } from "../../cdx/cdx-recipe.js";
import { type CdxEntry, isReplayable } from "../../cdx/entry.js";
import type { MatchedCapture } from "../../cdx/original-matcher.js";
import { type PairedResponse, RequestPairer } from "../../cdx/pairing.js";
import { MAX_KEYED_BODY } from "../../cdx/request-key.js";
import { candidateTerms, referenceOf, type RevisitReference, revisitTerms } from "../../cdx/revisit-rules.js";
import { firstBytes } from "../../message/bytes.js";
import { type Damage, WarcError } from "../../message/problem.js";
import { surt } from "../../url/surt.js";
import type { Digest } from "../../warc/digest.js";
import { type BaseRecord, TargetRecord } from "../../warc/record.js";
import { RequestRecord, RevisitRecord } from "../../warc/record-types.js";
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

/** A request other than GET. */
interface KeyedRequest {
  readonly key: RequestKey;
  readonly body: string | undefined;
  readonly offset: number;
}

/** Yields the captures among an archive's records, in order. `onDamage` is called for each that cannot be indexed. */
export async function* capturesOf(
  records: AsyncIterable<BaseRecord>,
  filename: string,
  onDamage: (damage: Damage) => void,
): AsyncIterable<ArchivedCapture> {
  const rows: IndexRow<ArchivedCapture>[] = [];
  // The requests are paired here, because a WACZ needs more of them than the indexer keeps.
  const recipe = {
    pairsRequests: false,
    selects: isReplayable,
    filenameOf: () => filename,
    convert: toCapture,
  };
  const indexer = new CaptureIndexer(recipe, (row) => rows.push(row));
  const pairer = new RequestPairer<ArchivedCapture, KeyedRequest>();
  for await (const record of records) {
    if (!(record instanceof TargetRecord)) continue;
    if (record instanceof RequestRecord)
      pairer.addRequest(linksOf(record), await keyedRequestOf(record, onDamage));
    else await indexer.visit(record);
    for (const row of rows.splice(0)) {
      if (row.kind === "complete") pairer.addResponse(linksOf(record), row.entry);
      else if (row.kind === "damage") onDamage(row);
    }
    for (const pair of pairer.takeReady()) yield withRequest(pair);
  }
  for (const pair of pairer.takeAll()) yield withRequest(pair);
}

/** Returns a capture's values for the revisit rules, or `undefined` if it is no revisit and cannot be an original. */
export function toMatchedCapture<Place>(
  { entry, id, urlKey, reference }: ArchivedCapture,
  place: Place,
): MatchedCapture<Place> | undefined {
  const { url, key, timestamp, status } = entry;
  const facts = { url, key, timestamp, status: status || undefined, digest: comparableDigest(entry.digest) };
  const terms = candidateTerms(facts, { id, urlKey, isRevisit: reference !== undefined });
  return terms && { terms, revisit: reference && revisitTerms(facts, reference, surt), place };
}

function comparableDigest(digest: Digest | undefined): string | undefined {
  if (digest?.algorithm === "sha1") return digest.base32 ?? digest.value;
  return digest && `${digest.algorithm}:${digest.hex ?? digest.value}`;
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

async function keyedRequestOf(
  record: RequestRecord,
  onDamage: (damage: Damage) => void,
): Promise<KeyedRequest | undefined> {
  const { offset } = record.parts.filePosition;
  try {
    const key = await requestKeyOf(record);
    if (!key) return undefined;
    const http = (await record.http())!;
    const hasKeyedBody = /^(?:POST|PUT)$/i.test(http.method);
    const body = hasKeyedBody
      ? indexedBody(http.contentType, await firstBytes(http.payload, MAX_KEYED_BODY))
      : undefined;
    return { key, body, offset };
  } catch (error) {
    if (!(error instanceof WarcError) || error.code === "unreadable") throw error;
    onDamage({ code: error.code, detail: error.detail, file: error.file, offset, end: offset });
    return undefined;
  }
}

function withRequest({ response, request }: PairedResponse<ArchivedCapture, KeyedRequest>): ArchivedCapture {
  if (!request) return response;
  const entry = { ...withRequestKey(response.entry, request.key), requestBody: request.body };
  return { ...response, entry, requestOffset: request.offset };
}
