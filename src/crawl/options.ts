// The options of a crawl.
import type { FetchOptions } from "../capture/options.js";
import { OptionError } from "../message/error.js";
import { checkCount } from "../read/reader.js";
import type { Sources } from "../storage/node/open.js";
import type { CrawlProgress } from "./report.js";
import { refuseInputAsOutput } from "../storage/node/output-path.js";

export const DEFAULT_CRAWL_OUTPUT = "out.warc.gz";

/** The options of `crawl` and `startCrawl`. */
export interface CrawlOptions extends FetchOptions {
  /** The URLs to start from. */
  readonly seeds?: readonly string[] | undefined;
  /** Paths of files that list seeds. `-` is standard input. */
  readonly urlFiles?: readonly string[] | undefined;
  /** Paths or URLs of sitemaps or sitemap indexes, whose pages become seeds. */
  readonly sitemaps?: readonly string[] | undefined;
  /** The path of the archive, which may be a `.wacz`. The default is `out.warc.gz`. */
  readonly output?: string | undefined;
  /** Continues an interrupted crawl to the same output, if there is one. */
  readonly resume?: boolean | undefined;
  /** Replaces an existing output, or an unfinished crawl to it. */
  readonly overwrite?: boolean | undefined;
  /** Follows links on the first seed's domain and its subdomains. */
  readonly mirror?: boolean | undefined;
  /** Follows links on these domains and their subdomains, instead of on the first seed's. */
  readonly domains?: readonly string[] | undefined;
  /** Follows only the links whose URL contains a match of one of these regular expressions. Assets are exempt. */
  readonly accept?: readonly string[] | undefined;
  /** Follows no link whose URL contains a match of one of these regular expressions. Assets are exempt. */
  readonly reject?: readonly string[] | undefined;
  /** Neither fetches nor obeys robots.txt. */
  readonly ignoreRobots?: boolean | undefined;
  /** How many requests may be in progress at one host. The default is 2. */
  readonly concurrency?: number | undefined;
  /** Milliseconds between the starts of requests to one host. The default is 200. */
  readonly delay?: number | undefined;
  /** How often to retry after a network failure, or a status of 429, 500, 502, 503 or 504. The default is 3. */
  readonly retries?: number | undefined;
  /** The most links to follow from a seed to a page. */
  readonly maxDepth?: number | undefined;
  /** The most seeds and links to fetch. Their assets do not count. */
  readonly maxPages?: number | undefined;
  /** Ends the crawl once this many bytes were received. It is also the default for `maxLength`. */
  readonly maxBytes?: number | undefined;
  /** Ends the crawl after this many milliseconds. A resumed crawl counts from zero again. */
  readonly maxDuration?: number | undefined;
  /** Starts a new archive before one would exceed this many bytes. */
  readonly maxFileSize?: number | undefined;
  /** Earlier archives, whose payloads are stored as revisit records if they come again. */
  readonly dedupeAgainst?: Sources | undefined;
  /** Renders each page in Chromium, to capture what its scripts request and link to. */
  readonly browser?: boolean | undefined;
  /** Adds a screenshot of each page as a resource record. It needs `browser`. */
  readonly screenshot?: boolean | undefined;
  /** Called with the crawl's counts about four times a second. */
  readonly onProgress?: ((progress: CrawlProgress) => void) | undefined;
  /** Interrupts the crawl when it aborts. The crawl can then be resumed. */
  readonly signal?: AbortSignal | undefined;
}

export function checkCrawlOptions(options: CrawlOptions): void {
  if (options.output === "-")
    throw new OptionError("a crawl writes to a file, so that it can be resumed; name one");
  refuseInputAsOutput(options.output, options.urlFiles ?? []);
  if (options.maxDepth && !options.mirror && !options.domains?.length)
    throw new OptionError("a depth needs links to follow", { code: "depth-without-links" });
  for (const name of ["delay", "retries", "maxDepth"] as const) checkCount(name, options[name], 0);
  for (const name of ["concurrency", "maxPages", "maxBytes", "maxDuration", "maxFileSize"] as const)
    checkCount(name, options[name], 1);
}
