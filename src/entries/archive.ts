// The entry point `warcsmith/archive`: stores, their collections, and text search.
export type { Capture, MatchType } from "../store/capture.js";
export type { Collection, CollectionSummary } from "../store/collection.js";
export type {
  DropFileOptions,
  IndexOptions,
  Ingested,
  IngestOptions,
  ReindexOptions,
  StoreReadOptions,
} from "../store/options.js";
export { openStore, type Store, temporaryStore } from "../store/store.js";
export type { Verified } from "../store/verify.js";
export type { Marked, SearchHit, SearchOptions, SearchResults } from "../store/text/results.js";
