import type { Filter } from "../filter/compile.js";
import { firstBytes } from "../message/bytes.js";
import { type Damage, type Problem, WarcError } from "../message/problem.js";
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

type Options = EntryOptions & {
  readonly filter?: Filter | undefined;
  readonly onDamage?: ((damage: Damage) => void) | undefined;
};

/** What one record adds to an index. It has `links` if requests and responses are to be paired. */
interface Indexed {
  entry?: CdxEntry;
  request?: { readonly query: string | undefined };
  links?: Links;
}

/** Without `onDamage`, a record that cannot have an entry throws. */
export function recordIndexer(
  filename: (record: BaseRecord) => string,
  options: Options,
): (record: BaseRecord) => Promise<Indexed> {
  const types = options.types && new Set(options.types.map((type) => type.toLowerCase()));
  let named = { file: "\0", name: "" };
  const skip = (problem: Problem, record: BaseRecord): void => {
    if (!options.onDamage) throw problem instanceof WarcError ? problem : new WarcError(problem);
    // A record whose end is still unknown is damaged there, which the reader reports itself.
    if (record.offset !== undefined && record.length === undefined && problem.code !== "unindexable") return;
    const { code, detail, file, offset } = problem;
    options.onDamage({ code, detail, file, offset, end: offset + (record.length ?? 0) });
  };
  return async (record) => {
    const indexed: Indexed = {};
    if (!(record instanceof TargetRecord) || (options.revisits === false && record.type === "revisit"))
      return indexed;
    if (options.postAppend) indexed.links = linksOf(record);
    try {
      if (options.postAppend && record instanceof RequestRecord)
        indexed.request = { query: await queryOf(record) };
      if (
        (types ? types.has(typeNameOf(record).toLowerCase()) : isReplayable(record)) &&
        (!options.filter || options.filter(record))
      ) {
        if (record.file !== named.file) named = { file: record.file, name: filename(record) };
        indexed.entry = await describeCapture(record, named.name, (problem) => skip(problem, record));
      }
    } catch (error) {
      if (!(error instanceof WarcError) || error.code === "not-seekable" || error.code === "unreadable")
        throw error;
      skip(error, record);
    }
    return indexed;
  };
}

/** Turns records into index entries, in their order. */
export async function* entriesOf(
  records: AsyncIterable<BaseRecord>,
  filename: (record: BaseRecord) => string,
  options: Options,
): AsyncGenerator<CdxEntry, void> {
  const index = recordIndexer(filename, options);
  const pairing = new Pairing<CdxEntry, string | undefined>();
  for await (const record of records) {
    const { entry, request, links } = await index(record);
    if (!links) {
      if (entry) yield entry;
      continue;
    }
    if (request) pairing.addRequest(links, request.query);
    if (entry) pairing.addResponse(links, entry);
    for (const [ready, query] of pairing.ready(false)) yield keyed(ready, query);
  }
  for (const [ready, query] of pairing.ready(true)) yield keyed(ready, query);
}

export function keyed(entry: CdxEntry, query: string | undefined): CdxEntry {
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
