// How the capture-indexing job is set up for a CDX or CDXJ index.
import type { Filter } from "../filter/compile.js";
import { compileFilter } from "../read/node/environment.js";
import { surt } from "../url/surt.js";
import type { BaseRecord } from "../warc/record.js";
import { typeNameOf } from "../warc/record-types.js";
import type { IndexRecipe, RequestKey } from "./capture-job.js";
import { type CdxEntry, isReplayable } from "./entry.js";
import { withQuery } from "./request-key.js";

/** Options that choose which records an index has, and how their keys are made. */
export interface EntryOptions {
  /** The record types to index. By default these are responses, resources and revisits. */
  readonly types?: readonly string[] | undefined;
  /** Set this to `false` to leave revisit records out. */
  readonly revisits?: boolean | undefined;
  /** Adds the method and body of each request other than GET to its response's key. */
  readonly postAppend?: boolean | undefined;
}

/** The recipe for the entries of a CDX index. */
export function cdxRecipe(
  options: EntryOptions & { readonly filter?: string | Filter | undefined },
  filenameOf: (record: BaseRecord) => string,
): IndexRecipe<CdxEntry> {
  const types = options.types && new Set(options.types.map((type) => type.toLowerCase()));
  const filter = typeof options.filter === "string" ? compileFilter(options.filter) : options.filter;
  return {
    pairsRequests: Boolean(options.postAppend),
    selects(record) {
      if (options.revisits === false && record.type === "revisit") return false;
      const hasChosenType = types ? types.has(typeNameOf(record).toLowerCase()) : isReplayable(record);
      return hasChosenType && (!filter || filter(record));
    },
    filenameOf,
    convert: (entry) => entry,
  };
}

/** An entry that has the method and body of its request, in its key and as fields, if that was not a GET. */
export function withRequestKey(entry: CdxEntry, request: RequestKey | undefined): CdxEntry {
  if (!request) return entry;
  const [, method, requestBody] = /^__wb_method=([^&]*)(?:&(.*))?$/s.exec(request.query)!;
  return { ...entry, key: surt(withQuery(entry.url, request.query)), method, requestBody };
}
