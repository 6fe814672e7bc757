import { checkCount } from "../read/reader.js";
import type { Sources } from "../storage/node/open.js";
import { OptionError } from "../message/error.js";
import type { FetchOptions } from "../capture/redirects.js";

export interface CrawlOptions extends FetchOptions {
  readonly seeds?: readonly string[] | undefined;
  /** Files that list seeds. */
  readonly urlFiles?: readonly string[] | undefined;
  /** Sitemaps or sitemap indexes, as paths or URLs. */
  readonly sitemaps?: readonly string[] | undefined;
  /** `out.warc.gz` by default. It may be a `.wacz`. */
  readonly output?: string | undefined;
  /** Carries on with an interrupted crawl to the same output. */
  readonly resume?: boolean | undefined;
  readonly overwrite?: boolean | undefined;
  /** Follows links on the first seed's domain. */
  readonly mirror?: boolean | undefined;
  /** Follows links on these domains instead, subdomains included. */
  readonly domains?: readonly string[] | undefined;
  /** Regular expressions, of which a link's URL must match one somewhere. They never apply to assets. */
  readonly accept?: readonly string[] | undefined;
  readonly reject?: readonly string[] | undefined;
  readonly ignoreRobots?: boolean | undefined;
  /** Requests at once to one host. 2 by default. */
  readonly concurrency?: number | undefined;
  /** Milliseconds between the starts of requests to one host. 200 by default. */
  readonly delay?: number | undefined;
  /** Further tries after a network failure, a 429 or a 5xx. 3 by default. */
  readonly retries?: number | undefined;
  /** How many links from a seed. */
  readonly maxDepth?: number | undefined;
  /** How many seeds and links to fetch. Their assets do not count. */
  readonly maxPages?: number | undefined;
  /** Bytes received, and milliseconds of this run, after which no request is started. */
  readonly maxBytes?: number | undefined;
  readonly maxDuration?: number | undefined;
  /** Starts a new file before one would pass this size. */
  readonly maxFileSize?: number | undefined;
  /** Earlier archives, whose payloads are not stored again. */
  readonly dedupeAgainst?: Sources | undefined;
  /** Renders each page in Chromium. */
  readonly browser?: boolean | undefined;
  /** With `browser`, adds a picture of each page as a resource record. */
  readonly screenshot?: boolean | undefined;
  readonly onProgress?: ((progress: CrawlProgress) => void) | undefined;
  /** Interrupts the crawl, which can then be resumed. */
  readonly signal?: AbortSignal | undefined;
}

export interface CrawlProgress {
  readonly captured: number;
  readonly queued: number;
  readonly failed: number;
  /** Received, headers included. */
  readonly bytes: number;
}

/** The URLs that had one outcome. */
export interface Outcome {
  readonly reason: string;
  readonly count: number;
  /** The first few. */
  readonly urls: readonly string[];
}

export interface CrawlSummary extends CrawlProgress {
  readonly files: readonly string[];
  /** The crawl was stopped by its signal, and its file is still called `NAME.open`. */
  readonly interrupted: boolean;
  /** How many seeds could not be captured. */
  readonly failedSeeds: number;
  readonly failures: readonly Outcome[];
  readonly skipped: readonly Outcome[];
}

export function checkCrawlOptions(options: CrawlOptions): void {
  if (options.output === "-")
    throw new OptionError("a crawl writes to a file, so that it can be resumed; name one");
  if (options.maxDepth && !options.mirror && !options.domains?.length)
    throw new OptionError("a depth needs links to follow; add --mirror or --domains");
  for (const name of ["delay", "retries", "maxDepth"] as const) checkCount(name, options[name], 0);
  for (const name of ["concurrency", "maxPages", "maxBytes", "maxDuration", "maxFileSize"] as const)
    checkCount(name, options[name], 1);
}
