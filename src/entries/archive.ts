export type { Capture, MatchType } from "../store/capture.js";
export type { Collection, CollectionSummary } from "../store/collection.js";
export type { IndexOptions, Ingested, IngestOptions, StoreReadOptions } from "../store/ingest.js";
export { openStore, type Store, temporaryStore } from "../store/store.js";
export type { Verified } from "../store/upkeep.js";
export type { Marked, SearchHit, SearchOptions, SearchResults } from "../store/text/results.js";
