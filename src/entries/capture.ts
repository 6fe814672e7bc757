// `warcsmith/capture`: crawling, and recording a program's or a browser's traffic.
export { createRecordingFetch } from "../capture/fetch.js";
export { type BrowsingOptions, recordBrowsing } from "../capture/headed.js";
export type { ClientOptions, FetchOptions } from "../capture/options.js";
export { type Recorder, type RecorderOptions, startRecorder } from "../capture/recorder.js";
export { crawl, startCrawl } from "../crawl/crawl.js";
export type { CrawlEvents, CrawlHandle, CrawlPhase, CrawlStatus } from "../crawl/crawl.js";
export type { CrawlOptions } from "../crawl/options.js";
export type { CrawlReasonCode } from "../crawl/reasons.js";
export type { CrawlProgress, CrawlSummary, CrawlUrlEvent, Outcome } from "../crawl/report.js";
export type { Network } from "../net/dialer.js";
export { AddressRefused } from "../net/guard.js";
