import type { Filter } from "../filter/compile.js";
import { firstBytes } from "../message/bytes.js";
import { type Problem, WarcError } from "../message/problem.js";
import { surt } from "../url/surt.js";
import { type BaseRecord, CaptureRecord, TargetRecord } from "../warc/record.js";
import { RequestRecord, typeNameOf } from "../warc/record-types.js";
import { type CdxEntry, describeCapture, isReplayable } from "./entry.js";
import { type Links, Pairing } from "./pairing.js";
import { MAX_KEYED_BODY, requestQuery, type Sent, withQuery } from "./request-key.js";

export interface EntryOptions {
  /** The record types to index. By default these are responses, resources and revisits. */
  readonly types?: readonly string[] | undefined;
  /** `false` leaves revisits out. */
  readonly revisits?: boolean | undefined;
  /** Adds the method and body of each request other than GET to its response's key. */
  readonly postAppend?: boolean | undefined;
}

/** Turns records into index entries, in their order. `skip` is told of each record that cannot have one. */
export async function* entriesOf(
  records: AsyncIterable<BaseRecord>,
  filename: (record: BaseRecord) => string,
  options: EntryOptions & { readonly filter?: Filter | undefined },
  skip: (problem: Problem, record: BaseRecord) => void,
): AsyncGenerator<CdxEntry, void> {
  const types = options.types && new Set(options.types.map((type) => type.toLowerCase()));
  const pairing = options.postAppend ? new Pairing<CdxEntry, string | undefined>() : undefined;
  let named = { file: "\0", name: "" };

  for await (const record of records) {
    if (!(record instanceof TargetRecord) || (options.revisits === false && record.type === "revisit"))
      continue;
    let capture: CdxEntry | undefined;
    try {
      if (pairing && record instanceof RequestRecord)
        pairing.addRequest(linksOf(record), await queryOf(record));
      if (
        (types ? types.has(typeNameOf(record).toLowerCase()) : isReplayable(record)) &&
        (!options.filter || options.filter(record))
      ) {
        if (record.file !== named.file) named = { file: record.file, name: filename(record) };
        capture = await describeCapture(record, named.name, (problem) => skip(problem, record));
      }
    } catch (error) {
      if (!(error instanceof WarcError) || error.code === "not-seekable" || error.code === "unreadable")
        throw error;
      skip(error, record);
    }
    if (!pairing) {
      if (capture) yield capture;
      continue;
    }
    if (capture) pairing.addResponse(linksOf(record), capture);
    for (const [ready, query] of pairing.ready(false)) yield keyed(ready, query);
  }
  for (const [ready, query] of pairing?.ready(true) ?? []) yield keyed(ready, query);
}

function keyed(entry: CdxEntry, query: string | undefined): CdxEntry {
  return query === undefined ? entry : { ...entry, key: surt(withQuery(entry.url, query)) };
}

export function linksOf(record: TargetRecord): Links {
  return {
    id: record.id,
    url: record.url,
    concurrentTo: record instanceof CaptureRecord ? record.concurrentTo : [],
  };
}

async function queryOf(request: RequestRecord): Promise<string | undefined> {
  const sent = await sentBy(request);
  return sent && requestQuery(sent.method, sent.type, sent.body);
}

/** What a request other than GET sent, as far as that can matter to a key. */
export async function sentBy(request: RequestRecord): Promise<Sent | undefined> {
  const http = await request.http();
  if (!http || http.method === "GET") return undefined;
  const body = (await firstBytes(http.payload, MAX_KEYED_BODY)).subarray(0, MAX_KEYED_BODY);
  return { method: http.method, type: http.contentType, body };
}
