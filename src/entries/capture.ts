export type { ClientOptions } from "../capture/client.js";
export { crawl } from "../crawl/crawl.js";
export type { CrawlOptions, CrawlProgress, CrawlSummary, Outcome } from "../crawl/options.js";
export { createRecordingFetch } from "../capture/fetch.js";
export { type BrowsingOptions, recordBrowsing } from "../capture/headed.js";
export { type Recorder, type RecorderOptions, startRecorder } from "../capture/recorder.js";
export type { FetchOptions } from "../capture/redirects.js";
export type { Network } from "../net/dialer.js";
export { AddressRefused } from "../net/guard.js";
