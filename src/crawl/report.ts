// What a crawl reports, while it runs and when it ends.
import type { CrawlReasonCode } from "./reasons.js";

/** The counts of a crawl so far, including those of earlier runs that it resumes. */
export interface CrawlProgress {
  /** How many URLs were captured. A response such as a 404 counts as captured. */
  readonly captured: number;
  /** How many URLs are waiting or being fetched. */
  readonly queued: number;
  /** How many URLs could not be captured. */
  readonly failed: number;
  /** How many bytes were received, including HTTP headers. */
  readonly bytes: number;
}

/** What became of one URL of a crawl. */
export interface CrawlUrlEvent {
  /** The URL. It is not masked, so it may hold a secret from a seed's query. */
  readonly url: string;
  /** Whether the URL was captured, could not be captured, or was not requested at all. */
  readonly state: "captured" | "failed" | "skipped";
  /** Why it failed or was skipped. A captured URL has a code if its status is an error or it was truncated. */
  readonly code: CrawlReasonCode | undefined;
  /** The same in English. */
  readonly reason: string | undefined;
}

/** A group of URLs that failed or were skipped for the same reason. */
export interface Outcome {
  /** The reason as a stable code, for programs. */
  readonly code: CrawlReasonCode;
  /** The reason in English, for people. */
  readonly reason: string;
  /** How many URLs the group has. */
  readonly count: number;
  /** Up to five of the group's URLs. */
  readonly urls: readonly string[];
}

/** The result of a crawl that has finished or was interrupted. */
export interface CrawlSummary extends CrawlProgress {
  /**
   * The paths of the finished archives. It is empty if the crawl was interrupted, or got no response at all. A crawl
   * that failed does not replace an existing file, and its archive is then `NAME.partial.EXT`.
   */
  readonly files: readonly string[];
  /** Whether the crawl was stopped before its end. Its archive is then still called `NAME.open`. */
  readonly interrupted: boolean;
  /** How many seeds could not be captured. Seeds that a limit left out do not count. */
  readonly failedSeeds: number;
  /** The URLs that failed, had an error status or were truncated, in up to 100 groups, the largest first. */
  readonly failures: readonly Outcome[];
  /** The URLs that were not requested, in up to 100 groups, the largest first. */
  readonly skipped: readonly Outcome[];
}
