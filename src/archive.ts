export type { Capture, MatchType } from "./archive/capture.js";
export type { Collection, CollectionSummary } from "./archive/collection.js";
export type { IndexOptions, Ingested, IngestOptions, StoreReadOptions } from "./archive/ingest.js";
export { openStore, type Store, temporaryStore } from "./archive/store.js";
export type { Verified } from "./archive/upkeep.js";
export type { Marked, SearchHit, SearchOptions, SearchResults } from "./archive/text/results.js";
